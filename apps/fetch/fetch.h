// Downloads the known datasets. Nothing else in wick uses the network.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace wick::fetch {

/// A network failure, server error or invalid response, as opposed to invalid user input.
class DownloadError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct RemoteFile {
  std::string name;
  std::string checksum;  ///< hexadecimal SHA-256, or MD5 if it has 32 digits
  /// If false, `checksum` covers the decompressed content, so that a mirror may recompress the file.
  bool hashes_raw_bytes = false;
};

struct RemoteDataset {
  std::string name;
  std::string url;  ///< the base URL of the files
  std::vector<RemoteFile> files;
  std::vector<std::string> mirror_urls = {};  ///< base URLs that are tried in order if `url` fails
};

/// $WICK_MIRROR, a space-separated list, replaces all URLs. Throws InputError, listing the known datasets, if `name` is
/// unknown.
RemoteDataset find_remote_dataset(const std::string& name);

struct Progress {
  std::string file;
  std::int64_t bytes = 0;
  std::int64_t total = 0;  ///< 0 without a Content-Length
};

struct FetchOptions {
  /// The parent of the dataset's directory. Empty selects the cache directory.
  std::filesystem::path output_directory = {};
  /// Called as data arrives. An exception aborts the download and is rethrown.
  std::function<void(const Progress&)> progress = {};
  /// Called with the cause before each retry and each change of mirror.
  std::function<void(const std::string& message)> warn = {};
  /// Applies to connecting and to a stalled transfer.
  int timeout_seconds = 30;
  /// The limit on consecutive retries of a URL that receive no new bytes.
  int max_retries = 4;
  /// The delay before the first of those retries. It doubles for each further one, and a Retry-After header may raise
  /// it.
  std::chrono::milliseconds retry_delay{500};
  /// A URL that demands a longer Retry-After counts as failed.
  std::chrono::seconds max_retry_after{120};
  /// The size limit per file, both before and after decompression.
  std::size_t max_bytes = std::size_t{256} << 20;
};

struct FetchResult {
  std::filesystem::path directory;
  int downloaded = 0;  ///< file count, excluding valid existing files
};

/// Writes each file after verifying its checksum. Throws DownloadError, or std::system_error on a write error.
FetchResult fetch_dataset(const RemoteDataset& dataset, const FetchOptions& options = {});

}  // namespace wick::fetch
