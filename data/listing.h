// A uniform file listing for directories and archives.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "wick/data/stream.h"

namespace wick::data {

/// Thread-safe, and may be opened repeatedly.
struct FileEntry {
  std::string path;  ///< relative to the directory or archive
  std::function<std::unique_ptr<Stream>()> open_raw;

  /// The content from its start: decompressed, and unpacked if it is an archive of one file.
  std::unique_ptr<Stream> open() const;
  std::string_view file_name() const { return std::string_view{path}.substr(path.rfind('/') + 1); }
  /// Includes the trailing slash; empty for a file in the root.
  std::string_view directory() const { return std::string_view{path}.substr(0, path.rfind('/') + 1); }
};

FileEntry make_file_entry(const std::filesystem::path& file);

/// Whether any component of `path` is hidden or is OS metadata, such as __MACOSX or Thumbs.db.
bool is_ignored_path(const std::filesystem::path& path);

/// Lists files sorted by path, omitting ignored paths. A `depth` of 0 lists only the files directly in `directory`.
std::vector<FileEntry> list_directory(const std::filesystem::path& directory, int depth);

/// Removes what wick itself wrote below the data: the files of runs and sweeps, and the charts of other commands.
void remove_output_files(std::vector<FileEntry>& entries);

/// Lists an archive recursively, prepending `prefix` to each path. Returns an empty list for a non-archive.
/// Unless every path is UTF-8, all are decoded from `encoding`, if it is given.
std::vector<FileEntry> list_archive(const FileEntry& archive, const std::string& prefix = {},
                                    const std::string& encoding = {});

}  // namespace wick::data
