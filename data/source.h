// Finding a dataset of any format in a file, a directory or an archive.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "wick/data/dataset.h"
#include "wick/data/listing.h"
#include "wick/data/samples.h"
#include "wick/data/strings.h"

namespace wick::data {

/// One lazy reader per split. A reader takes the training schema, or null when it reads the training split.
struct Source {
  using Reader = std::function<Samples(const InputSchema*)>;

  Reader train = nullptr;  ///< or all samples, if the source has no splits
  Reader validation = nullptr;
  Reader evaluation = nullptr;  ///< open_source() reassigns it to `test` or `validation`
  Reader test = nullptr;
  std::vector<std::string> notes = {};  ///< about files that the search skipped

  Reader& operator[](SplitKind split_kind) {
    if (split_kind == SplitKind::validation) return validation;
    if (split_kind == SplitKind::evaluation) return evaluation;
    return split_kind == SplitKind::test ? test : train;
  }
};

/// Throws InputError if there is no dataset at `path`, or more than one. `options` must outlive the result.
Source open_source(const std::filesystem::path& path, const LoadOptions& options);

/// The images or rows of one file, whether or not it has labels.
Samples read_without_labels(const std::filesystem::path& file, const InputSchema& schema);

/// Scopes are tried in order for all formats, so that the most likely dataset takes precedence over stray files.
enum class SearchScope : std::uint8_t { top_with_splits, top, anywhere };

struct SearchContext {
  const std::filesystem::path& path;
  const std::vector<FileEntry>& entries;
  SearchScope scope;
  const LoadOptions& options;

  /// The top scopes include split directories such as train/.
  bool is_in_scope(const FileEntry& entry) const;
};

std::string format_skipped_note(const std::vector<std::string>& names);

/// Throws InputError for several candidate datasets of the kind `description`, listing one file of each.
[[noreturn]] void reject_ambiguous_source(const SearchContext& search, std::string_view description,
                                          const std::vector<std::string>& files);

}  // namespace wick::data
