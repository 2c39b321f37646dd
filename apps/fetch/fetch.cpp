#include "wick/apps/fetch/fetch.h"

#include <openssl/evp.h>

#include <algorithm>
#include <format>
#include <memory>

#include "wick/apps/fetch/download.h"
#include "wick/core/require.h"
#include "wick/data/archive.h"
#include "wick/data/file.h"
#include "wick/data/locate.h"
#include "wick/data/placeholder_file.h"

namespace wick::fetch {
namespace {

namespace fs = std::filesystem;

std::string compute_checksum(data::Stream& stream, const EVP_MD* method, std::size_t max_bytes) {
  const auto check = [](int status) {
    if (status != 1) throw std::runtime_error{"OpenSSL could not compute a checksum."};
  };
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context{EVP_MD_CTX_new(), &EVP_MD_CTX_free};
  check(context ? EVP_DigestInit_ex(context.get(), method, nullptr) : 0);
  std::size_t total = 0;
  for (auto chunk = stream.next_chunk(); !chunk.empty(); chunk = stream.next_chunk()) {
    total += chunk.size();
    require(total <= max_bytes, "{} unpacks to more than the limit of {} bytes.", stream.name(), max_bytes);
    check(EVP_DigestUpdate(context.get(), chunk.data(), chunk.size()));
  }
  std::vector<unsigned char> digest(EVP_MD_size(method));
  check(EVP_DigestFinal_ex(context.get(), digest.data(), nullptr));
  return join(digest | std::views::transform([](unsigned byte) { return std::format("{:02x}", byte); }), "");
}

/// Throws InputError unless `stream` matches `file.checksum`.
void verify_checksum(std::unique_ptr<data::Stream> stream, const RemoteFile& file, const FetchOptions& options) {
  constexpr std::size_t md5_digits = 32;
  const bool is_md5 = file.checksum.size() == md5_digits;
  if (!file.hashes_raw_bytes) stream = data::decompress(std::move(stream));
  data::reject_placeholder_file(stream->name(), stream->peek());
  const std::string actual = compute_checksum(*stream, is_md5 ? EVP_md5() : EVP_sha256(), options.max_bytes);
  require(actual == file.checksum, "{} has the wrong checksum: its {}{} is {}, not {}.", stream->name(),
          file.hashes_raw_bytes ? "" : "content's ", is_md5 ? "MD5" : "SHA-256", actual, file.checksum);
}

bool is_valid_file(const fs::path& path, const RemoteFile& file, const FetchOptions& options) try {
  verify_checksum(data::open_file(path), file, options);
  return true;
} catch (const InputError&) {
  return false;
}

std::string download_verified(const std::string& url, const RemoteFile& file, const FetchOptions& options) try {
  std::string bytes = download(url, file.name, options);
  verify_checksum(data::open_bytes(url, bytes), file, options);
  return bytes;
} catch (const InputError& error) {
  // Keeps only the first line: the hints that follow apply to local files.
  const std::string_view message = error.what();
  throw DownloadError{std::string{message.substr(0, message.find('\n'))}};
}

/// Rotates each base URL that fails to the back, so that a dead host delays only one file.
std::string download_from_mirrors(std::vector<std::string>& base_urls, const RemoteFile& file,
                                  const FetchOptions& options) {
  std::string errors;
  for (std::size_t attempt = 1;; ++attempt) {
    try {
      return download_verified(base_urls.front() + '/' + file.name, file, options);
    } catch (const DownloadError& error) {
      if (attempt == base_urls.size()) throw DownloadError{errors + error.what()};
      errors += std::format("{}\n", error.what());
      std::ranges::rotate(base_urls, base_urls.begin() + 1);
      if (options.warn) options.warn(std::format("{}\nTrying {}.", error.what(), base_urls.front()));
    }
  }
}

}  // namespace

FetchResult fetch_dataset(const RemoteDataset& dataset, const FetchOptions& options) {
  const fs::path root = options.output_directory.empty() ? data::get_cache_directory() : options.output_directory;
  require(!root.empty(), "there is no cache directory to download into.\nSet HOME or XDG_CACHE_HOME.");
  FetchResult fetched{.directory = root / dataset.name};
  std::vector<std::string> base_urls{dataset.url};
  base_urls.append_range(dataset.mirror_urls);
  for (const RemoteFile& file : dataset.files) {
    if (is_valid_file(fetched.directory / file.name, file, options)) continue;
    try {
      data::write_file(fetched.directory / file.name, download_from_mirrors(base_urls, file, options));
    } catch (const DownloadError& error) {
      throw DownloadError{std::format("{}\nTry again, set WICK_MIRROR to another copy's URL, or put the files in {}.",
                                      error.what(), fetched.directory.string())};
    }
    ++fetched.downloaded;
  }
  return fetched;
}

}  // namespace wick::fetch
