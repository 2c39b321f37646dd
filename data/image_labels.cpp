#include "wick/data/image_labels.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <unordered_map>

#include "wick/core/require.h"
#include "wick/data/image_files.h"
#include "wick/data/table/table.h"
#include "wick/data/text_file.h"

namespace wick::data {
namespace {

using ImagesBySplit = std::map<SplitKind, std::vector<LabelledImage>>;

std::string_view remove_extension(std::string_view path) { return path.substr(0, path.rfind('.')); }

/// The split that the directories of `path` name, or else `train`.
SplitKind get_directory_split(const FileEntry& file) {
  SplitKind result = SplitKind::train;
  for (const auto directory : std::views::split(file.directory(), '/')) {
    if (const SplitKind named = parse_split_name(std::string_view{directory}); named != SplitKind::unsplit)
      result = named;
  }
  return result;
}

std::vector<const FileEntry*> list_images(const SearchContext& search) {
  std::vector<const FileEntry*> images;
  for (const FileEntry& entry : search.entries) {
    if (has_image_extension(entry.path)) images.push_back(&entry);
  }
  return images;
}

Source make_image_source(ImagesBySplit splits, std::vector<std::string> notes, const SearchContext& search) {
  Source source{.notes = std::move(notes)};
  for (auto& [split_kind, images] : splits) {
    const std::string origin = search.path / images.front().file.directory();
    source[split_kind] = make_image_reader(std::move(images), origin, search.options);
  }
  return source;
}

/// Looks an image up by a cell: its path or any trailing part of that, with or without the extension.
class ImageIndex {
 public:
  explicit ImageIndex(const std::vector<const FileEntry*>& images) {
    for (const FileEntry* image : images) {
      has_repeated_names_ = has_repeated_names_ || by_name_.contains(image->file_name());
      by_name_.emplace(image->file_name(), image);
      by_name_.emplace(remove_extension(image->file_name()), image);
    }
  }

  /// Of several matches, those in a directory of `preferred` come first. Null if there is no match, or several remain.
  const FileEntry* find_image(std::string cell, SplitKind preferred) const {
    std::ranges::replace(cell, '\\', '/');
    if (cell.starts_with("./")) cell.erase(0, 2);
    const std::size_t name_offset = cell.rfind('/') + 1;
    const auto [begin, end] = by_name_.equal_range(std::string_view{cell}.substr(name_offset));
    const std::string directory = '/' + cell.substr(0, name_offset);
    std::vector<const FileEntry*> matches;
    for (const FileEntry* image : std::ranges::subrange{begin, end} | std::views::values) {
      if (('/' + std::string{image->directory()}).ends_with(directory)) matches.push_back(image);
    }
    // Where splits number their images alike, a missing training image must not resolve to a test image.
    const auto is_test_image = [](auto* image) { return get_directory_split(*image) == SplitKind::test; };
    if (has_repeated_names_ && name_offset == 0 && preferred != SplitKind::test) std::erase_if(matches, is_test_image);
    if (matches.size() > 1)
      std::erase_if(matches, [&](auto* image) { return get_directory_split(*image) != preferred; });
    return matches.size() == 1 ? matches.front() : nullptr;
  }

 private:
  bool has_repeated_names_ = false;
  std::unordered_multimap<std::string_view, const FileEntry*> by_name_;
};

/// A CSV file that may list images.
class LabelTable {
 public:
  LabelTable(const FileEntry& file, const ImageIndex& index, const std::string& encoding)
      : index_{index}, split_kind_{parse_split_name(file.file_name())} {
    const auto stream = file.open();
    // Most tables name no image, and may be large, so the first lines decide.
    const std::string_view prefix = stream->peek(1 << 14);
    const auto is_separator = [](char c) { return std::string_view{",;\t|\"\r\n"}.contains(c); };
    const auto names_image = [&](auto cell) { return find_image(std::string_view{cell}) != nullptr; };
    if (std::ranges::none_of(
            prefix | std::views::chunk_by([&](char a, char b) { return !is_separator(a) && !is_separator(b); }),
            names_image))
      return;
    const std::string_view text = text_.emplace(*stream, encoding).view();
    table_ = parse_table(stream->name(), text, false, nullptr);
    const auto count_images = [&](int column) {
      const auto rows = std::span{table_.rows}.first(std::min(table_.rows.size(), 100UZ));
      std::set<const FileEntry*> images;
      for (const std::string_view row : rows) images.insert(find_image(get_cell(row, column)));
      images.erase(nullptr);
      return 2 * images.size() >= rows.size() ? images.size() : 0;
    };
    const int column = std::ranges::max(std::views::iota(0, table_.width()), {}, count_images);
    if (count_images(column) == 0) return;
    // A wider table whose ids merely equal the images' stems holds features, and is the dataset itself.
    const std::string last_cell = get_cell(table_.rows.back(), column);
    if (table_.width() > 2 && !has_image_extension(last_cell) && last_cell.find_first_of("/\\") == std::string::npos)
      return;
    file_column_ = column;
    if (has_header()) table_ = parse_table(stream->name(), text, true, nullptr);
  }

  bool lists_images() const { return file_column_ >= 0; }

  /// Adds nothing if the table has no column of labels.
  void add_images(const LoadOptions& options, ImagesBySplit& splits, std::vector<std::string>& notes) const {
    const int label_column = find_label_column(options);
    if (label_column < 0) return;
    const auto split_column =
        static_cast<int>(std::ranges::find(table_.columns, "split", to_lower) - table_.columns.begin());
    std::vector<std::string> missing;
    for (const std::string_view row : table_.rows) {
      const std::string cell = get_cell(row, file_column_);
      const FileEntry* const image = find_image(cell);
      if (image == nullptr) {
        missing.push_back(format_excerpt(cell));
        continue;
      }
      SplitKind split_kind =
          split_column < table_.width() ? parse_split_name(get_cell(row, split_column)) : split_kind_;
      if (split_kind == SplitKind::unsplit) split_kind = get_directory_split(*image);
      splits[split_kind].emplace_back(*image, get_cell(row, label_column));
    }
    require(missing.empty(),
            "{} names images that are missing, or that match several files: {}.\nAdd them, or remove their rows.",
            table_.name, format_truncated_list(missing));
    notes.push_back(
        std::format("The images' labels are in {} of {}.", table_.describe_column(label_column), table_.name));
  }

 private:
  const FileEntry* find_image(std::string_view cell) const {
    return index_.find_image(std::string{cell}, split_kind_ == SplitKind::unsplit ? SplitKind::train : split_kind_);
  }

  std::string get_cell(std::string_view row, int column) const {
    const Cells cells = split_cells(row, table_.dialect.delimiter);
    return column < std::ssize(cells) ? unescape_cell(cells[column]) : "";
  }

  bool has_header() const { return find_image(get_cell(table_.rows.front(), file_column_)) == nullptr; }

  int find_label_column(const LoadOptions& options) const {
    const auto& names = table_.columns;
    const int width = table_.width();
    if (width == 1) return -1;
    const auto find_named = [&](const auto& matches) {
      return static_cast<int>(std::ranges::find_if(names, matches) - names.begin());
    };
    int column = width == 2 ? 1 - file_column_ : find_named([](const std::string& name) {
      return is_one_of(to_lower(name), {"label", "class", "target"});
    });
    if (const auto& chosen = options.label_column) {
      const int* const index = std::get_if<int>(&*chosen);
      column = index != nullptr
                   ? (*index + width) % width
                   : find_named([&](const std::string& name) { return name == std::get<std::string>(*chosen); });
    }
    if (column >= 0 && column < width && column != file_column_) return column;
    if (split_kind_ == SplitKind::test) return -1;
    reject(
        "{} names images, but which of its columns has their labels is ambiguous: {}.\nChoose with --set "
        "label_column=NAME.",
        table_.name, format_truncated_list(names));
  }

  const ImageIndex& index_;
  SplitKind split_kind_;
  std::optional<TextFile> text_;
  Table table_;
  int file_column_ = -1;
};

/// "cat" for cat.0.jpg, cat_12.png or "cat (3).jpg". Empty unless the stem ends in a separator and a number.
std::string_view parse_class_prefix(std::string_view file_name) {
  std::string_view stem = remove_extension(file_name);
  if (stem.ends_with(')')) stem.remove_suffix(1);
  const std::string_view with_separator = stem.substr(0, stem.find_last_not_of("0123456789") + 1);
  const std::string_view name = with_separator.substr(0, with_separator.find_last_not_of("._- (") + 1);
  return with_separator.size() < stem.size() && name.size() < with_separator.size() ? name : "";
}

/// Whether two directories hold images of one split, as class directories do.
bool has_class_directories(const std::vector<const FileEntry*>& images) {
  std::map<SplitKind, std::string_view> directories;
  return std::ranges::any_of(images, [&](const FileEntry* image) {
    if (image->directory().empty()) return false;
    return directories.try_emplace(get_directory_split(*image), image->directory()).first->second != image->directory();
  });
}

}  // namespace

std::optional<Source> find_images_with_table(const SearchContext& search) {
  const auto is_table = [&](const FileEntry& entry) {
    const std::string name = to_lower(entry.file_name());
    return (name.ends_with(".csv") || name.ends_with(".tsv")) && !name.contains("submission") &&
           search.is_in_scope(entry);
  };
  if (std::ranges::none_of(search.entries, is_table)) return std::nullopt;
  const std::vector<const FileEntry*> images = list_images(search);
  if (images.size() < 2 || (!search.options.label_column && has_class_directories(images))) return std::nullopt;

  const ImageIndex index{images};
  ImagesBySplit splits;
  std::vector<std::string> notes;
  for (const FileEntry& file : search.entries | std::views::filter(is_table)) {
    if (const LabelTable table{file, index, search.options.encoding}; table.lists_images())
      table.add_images(search.options, splits, notes);
  }
  if (splits.empty()) return std::nullopt;
  std::set<std::string_view> labelled;
  for (const LabelledImage& image : splits | std::views::values | std::views::join) {
    require(labelled.insert(image.file.path).second,
            "{} is in two rows of the tables in {}.\nKeep one row for each image.", image.file.path,
            search.path.string());
  }
  if (labelled.size() < images.size())
    notes.push_back(
        std::format("Images without a label are left out: {} of {}.", images.size() - labelled.size(), images.size()));
  return make_image_source(std::move(splits), std::move(notes), search);
}

std::optional<Source> find_images_named_by_class(const SearchContext& search) {
  std::vector<const FileEntry*> images = list_images(search);
  if (search.scope != SearchScope::anywhere || has_class_directories(images)) return std::nullopt;
  if (std::ranges::any_of(images, [](const FileEntry* image) { return !image->directory().empty(); }))
    std::erase_if(images, [](const FileEntry* image) { return image->directory().empty(); });

  ImagesBySplit splits;
  std::map<SplitKind, std::vector<std::string>> unnamed;
  std::set<std::string_view> classes;
  for (const FileEntry* image : images) {
    const SplitKind split_kind = get_directory_split(*image);
    const std::string_view name = parse_class_prefix(image->file_name());
    if (name.empty()) {
      unnamed[split_kind].push_back(image->path);
    } else {
      splits[split_kind].emplace_back(*image, std::string{name});
      classes.insert(name);
    }
  }
  if (classes.size() < 2 || 2 * classes.size() > images.size()) return std::nullopt;
  std::vector<std::string> notes{"Each image's class is its file name before the number."};
  for (const auto& [split_kind, paths] : unnamed) {
    require(!splits.contains(split_kind),
            "{} has images named like cat.0.jpg, and others without a class in their name: {}.\n"
            "Rename or remove those, or move each class into its own directory.",
            search.path.string(), format_truncated_list(paths));
    notes.push_back(
        std::format("{} images such as {} have no labels, so they are left out.", paths.size(), paths.front()));
  }
  return make_image_source(std::move(splits), std::move(notes), search);
}

}  // namespace wick::data
