#include "wick/data/array/array_search.h"

#include <tuple>

#include "wick/core/require.h"
#include "wick/data/array/array_names.h"
#include "wick/data/strings.h"

namespace wick::data {
namespace {

namespace fs = std::filesystem;

using SetKey = std::tuple<std::string, std::string, bool>;
using Sets = std::map<SetKey, ArraySet>;

SetKey make_set_key(const ArrayName& name) {
  return {name.directory, name.prefix, name.split_kind != SplitKind::unsplit};
}

bool is_npz_name(std::string_view name) { return to_lower(name).ends_with(".npz"); }

void add_array(Sets& sets, const FileEntry& entry, const std::optional<ArrayName>& name, bool is_idx) {
  if (!name) return;
  ArraySet& set = sets[make_set_key(*name)];
  set.is_idx = is_idx;
  ArrayPair& pair = set.splits[name->split_kind];
  (name->labels ? pair.labels : pair.images).push_back(entry);
}

Sets group_idx_files(const std::vector<FileEntry>& entries) {
  Sets sets;
  for (const FileEntry& entry : entries) {
    if (!has_image_extension(entry.path)) add_array(sets, entry, parse_idx_name(entry.path), true);
  }
  return sets;
}

void add_npy_files(Sets& sets, const std::vector<FileEntry>& entries) {
  for (const FileEntry& entry : entries) {
    if (has_image_extension(entry.path)) continue;
    if (entry.file_name() == "arr_2.npy") {
      reject(
          "{} is one of more than two arrays without names, so their roles are unknown.\n"
          "Name them: numpy.savez(file, x_train=..., y_train=..., x_test=..., y_test=...).",
          entry.open_raw()->name());
    }
    add_array(sets, entry, parse_npy_name(entry.path), false);
  }
}

Sets group_npy_files(const std::vector<FileEntry>& entries, const std::function<bool(const FileEntry&)>& should_open) {
  Sets sets;
  add_npy_files(sets, entries);
  for (const FileEntry& entry : entries) {
    if (is_npz_name(entry.path) && should_open(entry)) add_npy_files(sets, list_archive(entry, entry.path + '/'));
  }
  return sets;
}

std::optional<ArraySet> get_unique_set(Sets sets, const SearchContext& search) {
  if (search.scope != SearchScope::anywhere)
    std::erase_if(sets, [](const auto& set) { return !get<0>(set.first).empty(); });
  if (sets.empty()) return std::nullopt;
  if (sets.size() == 1) return std::move(sets.begin()->second);
  std::vector<std::string> examples;
  std::map<std::string, std::string> members;  ///< example path to array name
  for (const auto& [key, set] : sets) {
    const ArrayPair& pair = set.splits.begin()->second;
    const fs::path file = search.path / (pair.images.empty() ? pair.labels : pair.images).front().path;
    const fs::path example = is_npz_name(file.parent_path().native()) ? file.parent_path() : file;
    const auto [other, is_new] = members.emplace(example, file.stem());
    require(is_new,
            "{} has the arrays {} and {}, whose names are of different sets.\n"
            "Name them x_train, y_train, x_val, y_val, x_test and y_test, and save any others in a separate file.",
            example.string(), other->second, file.stem().string());
    examples.push_back(example);
  }
  reject_ambiguous_source(search, "sets of arrays", examples);
}

}  // namespace

std::optional<ArraySet> find_array_set(const SearchContext& search) {
  if (auto set = get_unique_set(group_idx_files(search.entries), search)) return set;
  return get_unique_set(group_npy_files(search.entries, [&](const FileEntry& npz) { return search.is_in_scope(npz); }),
                        search);
}

std::optional<ArraySet> find_sibling_array_set(const fs::path& file) {
  const auto parse_name = [](const fs::path& path) {
    return parse_npy_name(is_npz_name(path.native()) ? path / "arr_0.npy" : path);
  };
  const bool is_idx = parse_idx_name(file).has_value();
  std::optional<ArrayName> name = is_idx ? parse_idx_name(file) : parse_name(file);
  if (!name) return std::nullopt;
  const std::vector<FileEntry> entries = list_directory(name->directory.empty() ? "." : name->directory, 1);
  name->directory.clear();
  const auto is_sibling = [&](const FileEntry& npz) {
    return make_set_key(parse_name(npz.path).value()) == make_set_key(*name);
  };
  Sets sets = is_idx ? group_idx_files(entries) : group_npy_files(entries, is_sibling);
  const auto set = sets.find(make_set_key(*name));
  return set == sets.end() ? std::nullopt : std::optional{std::move(set->second)};
}

}  // namespace wick::data
