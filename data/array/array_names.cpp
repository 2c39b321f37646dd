#include "wick/data/array/array_names.h"

#include <algorithm>
#include <vector>

namespace wick::data {
namespace {

namespace fs = std::filesystem;

bool is_idx_content_word(std::string_view word) { return is_one_of(word, {"images", "image", "labels", "label"}); }

bool is_idx_word(std::string_view word) { return word.starts_with("idx") || word == "ubyte"; }

/// Matches an element type, a compression suffix or a duplicate marker, as in "labels (1).gz".
bool is_ignorable_suffix(std::string_view word) {
  return is_compression_suffix(word) ||
         is_one_of(word.substr(0, word.find_last_not_of("0123456789") + 1),
                   {"", "byte", "sbyte", "short", "int", "uint", "float", "double", "bin", "copy"});
}

std::optional<ArrayName> parse_idx_file_name(const fs::path& file) {
  const std::vector<std::string> words = split_words(file.native());
  const auto content = std::ranges::find_if(words.rbegin(), words.rend(), is_idx_content_word);
  if (content == words.rend()) return std::nullopt;

  ArrayName name{.labels = content->starts_with("label")};
  for (const std::string& word : words) {
    if (parse_split_word(word) != SplitKind::unsplit) {
      name.split_kind = parse_split_word(word);
    } else if (&word < &*content) {
      name.prefix += (name.prefix.empty() ? "" : "-") + word;
    } else if (&word > &*content && !is_idx_word(word) && !is_ignorable_suffix(word)) {
      return std::nullopt;  // for example train-labels.csv, or a .part download
    }
  }
  if (name.split_kind == SplitKind::unsplit && std::ranges::none_of(words, is_idx_word)) return std::nullopt;
  return name;
}

bool is_labels_word(std::string_view word) {
  return is_one_of(word, {"y", "ys", "labels", "label", "targets", "target"});
}

bool is_images_word(std::string_view word) {
  return is_one_of(word, {"x", "xs", "images", "image", "imgs", "img", "data", "features", "inputs", "pixels"});
}

/// Like split_words(), but also splits compounds such as "xtrain" and "trainLabels".
std::vector<std::string> split_npy_words(const fs::path& stem) {
  std::vector<std::string> words;
  const auto is_compound = [](std::string_view split, std::string_view content) {
    return parse_split_word(split) != SplitKind::unsplit && (is_images_word(content) || is_labels_word(content));
  };
  for (const std::string& word : split_words(stem.native())) {
    std::size_t offset = 1;
    while (offset < word.size() && !is_compound(word.substr(0, offset), word.substr(offset)) &&
           !is_compound(word.substr(offset), word.substr(0, offset))) {
      ++offset;
    }
    words.push_back(word.substr(0, offset));
    if (offset < word.size()) words.push_back(word.substr(offset));
  }
  return words;
}

/// Updates `name` from `words`. Returns whether they identify the array as images or labels.
bool read_npy_words(const std::vector<std::string>& words, ArrayName& name) {
  for (const std::string& word : words) {
    if (parse_split_word(word) != SplitKind::unsplit) {
      name.split_kind = parse_split_word(word);
    } else if (!is_labels_word(word) && !is_images_word(word)) {
      name.prefix += word + '-';
    }
  }
  name.labels = std::ranges::any_of(words, is_labels_word);
  return name.labels || std::ranges::any_of(words, is_images_word);
}

ArrayName apply_directory(ArrayName name, const fs::path& directory) {
  const SplitKind directory_split = parse_split_word(to_lower(directory.filename().native()));
  if (name.split_kind == SplitKind::unsplit) name.split_kind = directory_split;
  name.directory = directory_split != SplitKind::unsplit || parse_idx_file_name(directory.filename())
                       ? directory.parent_path()
                       : directory;
  return name;
}

}  // namespace

std::optional<ArrayName> parse_idx_name(const fs::path& path) {
  const auto name = parse_idx_file_name(path.filename());
  return name ? std::optional{apply_directory(*name, path.parent_path())} : name;
}

std::optional<ArrayName> parse_npy_name(const fs::path& path) {
  if (to_lower(path.extension().native()) != ".npy") return std::nullopt;
  fs::path directory = path.parent_path();
  ArrayName name;
  bool archive_names_role = false;
  if (to_lower(directory.extension().native()) == ".npz") {
    archive_names_role = read_npy_words(split_npy_words(directory.stem()), name);
    directory = directory.parent_path();
  }
  const std::vector<std::string> words = split_npy_words(path.stem());
  // numpy.savez(file, x, y) numbers its arrays.
  if (path.stem() == "arr_0" || path.stem() == "arr_1") {
    name.labels = (archive_names_role && name.labels) || path.stem() == "arr_1";
  } else if (!read_npy_words(words, name) || is_one_of(words.back(), {"names", "name", "mean", "std", "ids"})) {
    return std::nullopt;
  }
  return apply_directory(name, directory);
}

}  // namespace wick::data
