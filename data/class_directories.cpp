#include "wick/data/class_directories.h"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <set>

#include "wick/core/require.h"
#include "wick/data/image_files.h"
#include "wick/data/image_labels.h"
#include "wick/data/strings.h"

namespace wick::data {
namespace {

/// All images under one directory, recursively. Its path is the first `prefix_length` bytes of their paths.
struct ImageDirectory {
  std::vector<const FileEntry*> images;
  std::size_t prefix_length = 0;

  /// Includes the trailing slash; empty for the root.
  std::string path() const { return images.front()->path.substr(0, prefix_length); }

  /// Images directly in this directory, such as a preview, are omitted.
  std::map<std::string, ImageDirectory> list_subdirectories() const {
    std::map<std::string, ImageDirectory> directories;
    for (const FileEntry* image : images) {
      const std::size_t slash = image->path.find('/', prefix_length);
      if (slash == std::string::npos) continue;
      ImageDirectory& directory = directories[image->path.substr(prefix_length, slash - prefix_length)];
      directory.images.push_back(image);
      directory.prefix_length = slash + 1;
    }
    return directories;
  }

  bool is_nested() const {
    const auto is_deeper = [&](const FileEntry* image) { return image->directory().size() > prefix_length; };
    return 2 * std::ranges::count_if(images, is_deeper) > std::ssize(images);
  }

  /// Descends through directories that contain only one other directory, as is common in archives.
  ImageDirectory skip_wrappers() const {
    ImageDirectory directory = *this;
    for (auto inner = list_subdirectories(); inner.size() == 1 && inner.begin()->second.is_nested();) {
      directory = std::move(inner.begin()->second);
      inner = directory.list_subdirectories();
    }
    return directory;
  }

  /// Returns the outermost directories, including this one, that contain a training split with class subdirectories.
  std::vector<ImageDirectory> find_split_roots() const {
    std::vector<ImageDirectory> found;
    for (std::vector<ImageDirectory> pending{*this}; !pending.empty();) {
      ImageDirectory directory = std::move(pending.back());
      pending.pop_back();
      auto inner = directory.list_subdirectories();
      const auto is_train_split = [](const auto& child) {
        return parse_split_name(child.first) == SplitKind::train && child.second.is_nested();
      };
      if (std::ranges::any_of(inner, is_train_split)) {
        found.push_back(std::move(directory));
      } else {
        for (auto& child : inner) pending.push_back(std::move(child.second));
      }
    }
    return found;
  }
};

using Subdirectories = std::map<std::string, ImageDirectory>;

std::vector<std::string> make_class_notes(const ImageDirectory& directory, const Subdirectories& classes,
                                          const SearchContext& search) {
  const std::string path = directory.path();
  std::vector<std::string> skipped;
  for (const FileEntry& entry : search.entries) {
    const bool in_class = entry.directory().size() > path.size();
    if (entry.path.starts_with(path) && in_class != has_image_extension(entry.path)) skipped.push_back(entry.path);
  }
  std::vector<std::string> notes;
  if (classes.empty()) return notes;
  if (!skipped.empty()) {
    notes.push_back(std::format("Skipped, since it is not an image in a class directory: {}{}.", skipped.front(),
                                skipped.size() > 1 ? std::format(" and {} more", skipped.size() - 1) : ""));
  }
  std::set<std::vector<std::string>> layouts;
  for (const auto& child : classes | std::views::values)
    layouts.emplace(std::from_range, child.list_subdirectories() | std::views::keys);
  if (classes.size() > 1 && layouts.size() == 1 && layouts.begin()->size() > 1) {
    notes.push_back(std::format(
        "Each class has the directories {}. If those are the classes, name the directories above them train and test.",
        format_truncated_list(*layouts.begin())));
  }
  return notes;
}

/// Throws if one of `classes` looks like the dataset itself, beside examples or a second copy.
void require_no_inner_dataset(const Subdirectories& classes, const ImageDirectory& parent, const std::string& origin) {
  for (const auto& [name, directory] : classes) {
    if (classes.size() < 2 || !directory.is_nested()) continue;
    const std::vector<std::string> inner{std::from_range,
                                         directory.skip_wrappers().list_subdirectories() | std::views::keys};
    // A few examples beside the classes are flat, and fewer than half of an average class.
    const bool is_dominant =
        2 * inner.size() * (parent.images.size() - directory.images.size()) < directory.images.size() &&
        std::ranges::count_if(classes | std::views::values, &ImageDirectory::is_nested) == 1;
    const bool repeats_siblings =
        std::ranges::all_of(inner, [&](const std::string& each) { return classes.contains(each); });
    if (inner.size() < 2 || !(is_dominant || repeats_siblings)) continue;
    reject(
        "the classes in {} are ambiguous. They may be its directories ({}) or those in {} ({}).\n"
        "For the second, give that directory as the data. For the first, move its images out of their subdirectories.",
        origin, format_truncated_list({std::vector<std::string>{std::from_range, classes | std::views::keys}}), name,
        format_truncated_list(inner));
  }
}

Source::Reader read_classes(const ImageDirectory& directory, const SearchContext& search) {
  const std::string origin = search.path / directory.path();
  const Subdirectories classes = directory.list_subdirectories();
  require_no_inner_dataset(classes, directory, origin);
  std::vector<LabelledImage> images;
  for (const auto& [name, class_directory] : classes) {
    for (const FileEntry* image : class_directory.images) images.emplace_back(*image, name);
  }
  return make_image_reader(std::move(images), origin, search.options, make_class_notes(directory, classes, search));
}

/// Splits such as seg_train and seg_test differ only in the split's word. Classes such as train_station and test_tube
/// differ in another.
bool differ_beyond_split_word(const std::vector<std::string>& names) {
  std::set<std::vector<std::string>> remainders;
  for (const std::string& name : names) {
    std::vector<std::string> words = split_words(name);
    std::erase_if(words, [](const std::string& word) {
      return parse_split_name(word) != SplitKind::unsplit ||
             word.find_first_not_of("0123456789") == std::string::npos ||
             is_one_of(word, {"set", "data", "dataset", "images", "imgs"});
    });
    if (!words.empty()) remainders.insert(std::move(words));
  }
  return remainders.size() > 1;
}

/// A class may also be named "train", but then it usually contains its images directly.
bool has_splits(const Subdirectories& directories) {
  return std::ranges::any_of(directories, [](const auto& directory) {
    return parse_split_name(directory.first) != SplitKind::unsplit && directory.second.is_nested();
  });
}

Source read_splits(const ImageDirectory& set, const SearchContext& search) {
  const std::string origin = search.path / set.path();
  const Subdirectories directories = set.list_subdirectories();
  Source source;
  std::vector<std::string> splits;
  std::vector<std::string> others;
  for (const auto& [name, directory] : directories) {
    const SplitKind split_kind = parse_split_name(name);
    (split_kind == SplitKind::unsplit ? others : splits).push_back(name);
    if (split_kind == SplitKind::unsplit) continue;
    require(!source[split_kind], "{} has {} and another directory for the same split.\nMove one elsewhere.", origin,
            name);
    source[split_kind] = read_classes(directory.skip_wrappers(), search);
  }
  if (others.empty()) return source;
  require((splits.size() > 1 && !differ_beyond_split_word(splits)) ||
              (splits.size() == 1 && others.size() == 1 && !directories.at(others.front()).is_nested()),
          "{} has {} beside {}, and they may be splits or classes.\n"
          "For splits, name them train, val and test, or give only the one to read. For classes, rename {}.",
          origin, format_truncated_list(splits), format_truncated_list(others), format_truncated_list(splits));
  source.notes.push_back(format_skipped_note(others));
  return source;
}

/// Returns the unique dataset with splits below `root`, if any.
std::optional<Source> find_inner_splits(const ImageDirectory& root, const SearchContext& search) {
  const std::vector<ImageDirectory> sets = root.find_split_roots();
  if (sets.empty()) return std::nullopt;
  if (sets.size() > 1) {
    std::vector<std::string> paths(sets.size());
    std::ranges::transform(sets, paths.begin(), [&](const ImageDirectory& set) { return search.path / set.path(); });
    std::ranges::sort(paths);
    reject_ambiguous_source(search, "sets of images", paths);
  }
  Source source = read_splits(sets.front(), search);
  if (const std::size_t outside = root.images.size() - sets.front().images.size(); outside > 0) {
    source.notes.push_back(std::format("The splits are in {}, and the images outside it are skipped: {} of {}.",
                                       sets.front().path(), outside, root.images.size()));
  }
  return source;
}

}  // namespace

std::optional<Source> find_class_directories(const SearchContext& search) {
  ImageDirectory all;
  for (const FileEntry& entry : search.entries)
    if (has_image_extension(entry.path)) all.images.push_back(&entry);
  const ImageDirectory root = search.scope == SearchScope::anywhere ? all.skip_wrappers() : all;
  const auto directories = root.list_subdirectories();
  if (directories.empty() ||
      find_images_named_by_class({search.path, search.entries, SearchScope::anywhere, search.options}))
    return std::nullopt;
  if (has_splits(directories)) return read_splits(root, search);
  if (search.scope == SearchScope::top_with_splits || (search.scope == SearchScope::top && directories.size() == 1))
    return {};
  if (auto source = find_inner_splits(root, search)) return source;

  // Splits without classes, such as train/ and test/, unlike the classes test1/ and test2/.
  std::set<SplitKind> splits;
  for (const auto& directory : directories) splits.insert(parse_split_name(directory.first));
  if (splits.size() == directories.size() && !splits.contains(SplitKind::unsplit)) {
    const std::vector<std::string> names{std::from_range, directories | std::views::keys};
    require(search.scope != SearchScope::anywhere || !differ_beyond_split_word(names),
            "{} has {}, and they may be splits or classes.\nFor splits, give each a directory for each class. For "
            "classes, rename them.",
            search.path.string(), format_truncated_list(names));
    return {};
  }
  return Source{.train = read_classes(root, search)};
}

}  // namespace wick::data
