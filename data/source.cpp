#include "wick/data/source.h"

#include <algorithm>
#include <format>

#include "wick/core/require.h"
#include "wick/data/archive.h"
#include "wick/data/array/array_file.h"
#include "wick/data/array/array_names.h"
#include "wick/data/array/array_set.h"
#include "wick/data/array/class_arrays.h"
#include "wick/data/cifar.h"
#include "wick/data/class_directories.h"
#include "wick/data/image/decode.h"
#include "wick/data/image_labels.h"
#include "wick/data/limits.h"
#include "wick/data/placeholder_file.h"
#include "wick/data/table/table_set.h"
#include "wick/data/text_file.h"

namespace wick::data {
namespace {

namespace fs = std::filesystem;

std::optional<Source> find_arrays(const SearchContext& search) {
  const auto set = find_array_set(search);
  return set ? std::optional{open_array_set(*set, search.path)} : std::nullopt;
}

std::optional<Source> search_entries(const fs::path& path, const std::vector<FileEntry>& entries,
                                     const LoadOptions& options) {
  for (const SearchScope scope : {SearchScope::top_with_splits, SearchScope::top, SearchScope::anywhere}) {
    for (const auto find : {find_arrays, find_cifar, find_images_with_table, find_class_directories, find_tables,
                            find_images_named_by_class, find_class_arrays}) {
      if (auto source = find({path, entries, scope, options})) return source;
    }
  }
  return std::nullopt;
}

bool has_archive_extension(const fs::path& file) {
  const fs::path suffix = file.extension();
  return suffix == ".zip" || suffix == ".tar" || suffix == ".tgz" || file.stem().extension() == ".tar";
}

std::optional<Source> search_directory(const fs::path& directory, const LoadOptions& options) {
  std::vector<FileEntry> entries = list_directory(directory, limits::directory_depth);
  remove_output_files(entries);
  if (auto source = search_entries(directory, entries, options)) return source;
  std::vector<FileEntry> members;
  for (const FileEntry& entry : entries) {
    if (!entry.directory().empty() || !has_archive_extension(entry.path)) continue;
    std::ranges::move(list_archive(entry, entry.path + '/', options.encoding), std::back_inserter(members));
  }
  if (auto source = search_entries(directory, members, options)) return source;
  for (const FileEntry& entry : entries)
    reject_unsupported_table(directory / entry.path, to_lower(fs::path{entry.path}.extension().native()));
  return std::nullopt;
}

bool is_array(Stream& stream) { return is_npy(stream) || stream.peek().starts_with(std::string_view{"\0\0", 2}); }

std::optional<Source> search_file(const fs::path& path, const LoadOptions& options) {
  const FileEntry file = make_file_entry(path);
  std::vector<FileEntry> members = list_archive(file, {}, options.encoding);
  // A multi-file archive is self-contained. For a single array, zipped or not, search its sibling files.
  if (members.size() <= 1)
    if (const auto set = find_sibling_array_set(path)) return open_array_set(*set, path);
  if (!members.empty()) {
    if (auto source = search_entries(path, members, options)) return source;
    if (std::ranges::contains(members, "xl/workbook.xml", &FileEntry::path)) reject_unsupported_table(path, ".xlsx");
    if (members.size() > 1) {
      std::vector<std::string> names(members.size());
      std::ranges::transform(members, names.begin(), &FileEntry::path);
      require(!names.front().ends_with(".npy"),
              "{} holds {}, and their names do not say which are samples and which labels.\n"
              "Name them x and y, or x_train, y_train, x_test and y_test.",
              path.string(), format_truncated_list(names));
      return std::nullopt;
    }
  }
  if (is_cifar_name(file.file_name())) return open_cifar_file(path);
  const auto stream = file.open();
  if (is_array(*stream) || has_image_signature(stream->peek())) return std::nullopt;
  return Source{.train = [file, &options](const InputSchema* schema) { return read_table(file, options, schema); }};
}

/// The test images in an npz file, or else its only images, or else its only array.
FileEntry find_images_member(const std::vector<FileEntry>& members, const fs::path& file) {
  if (members.size() == 1) return members.front();
  const LoadOptions options;
  if (const auto set = find_array_set({file, members, SearchScope::anywhere, options})) {
    const ArrayPair& last = set->splits.rbegin()->second;
    if (!last.images.empty()) return last.images.front();
  }
  reject("{} holds {} files, and none is named like an array of samples, such as x or x_test.\nGive one data file.",
         file.string(), members.size());
}

}  // namespace

bool SearchContext::is_in_scope(const FileEntry& entry) const {
  const std::string_view directory = entry.directory();
  return scope == SearchScope::anywhere || directory.empty() ||
         parse_split_word(to_lower(directory.substr(0, directory.size() - 1))) != SplitKind::unsplit;
}

std::string format_skipped_note(const std::vector<std::string>& names) {
  return std::format("Skipped, since it is not named like train, val or test: {}.", format_truncated_list(names));
}

void reject_ambiguous_source(const SearchContext& search, std::string_view description,
                             const std::vector<std::string>& files) {
  reject("{} holds {} different {}.\nChoose one by giving one of these, unpacked if it is in an archive:\n  {}",
         search.path.string(), files.size(), description, format_truncated_list(files, "\n  "));
}

Source open_source(const fs::path& path, const LoadOptions& options) {
  if (auto source = fs::is_directory(path) ? search_directory(path, options) : search_file(path, options)) {
    if (!source->evaluation) return *source;
    Source::Reader& role = source->test ? source->validation : source->test;
    require(!role, "{} has samples for evaluation beside those for validation and testing.\nMove one elsewhere.",
            path.string());
    role = source->evaluation;
    return *source;
  }
  reject(
      "{} holds no dataset that wick can read.\nGive a CSV or npz file, a directory of images with one subdirectory "
      "per class, CIFAR's binary batches, or IDX files with names like train-images-idx3-ubyte.",
      path.string());
}

Samples read_without_labels(const fs::path& file, const InputSchema& schema) {
  const std::vector<FileEntry> members = list_archive(make_file_entry(file));
  const FileEntry entry = members.empty() ? make_file_entry(file) : find_images_member(members, file);
  if (is_cifar_name(entry.file_name())) return read_cifar_batches({entry});
  if (!is_array(*entry.open())) return read_table_features(entry, schema);
  ArrayFile array{entry};
  array.reshape_if_single_sample(schema.shape.count());
  return {.origin = array.name(), .images = array.read_images()};
}

}  // namespace wick::data
