#include "wick/apps/fetch/download.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <exception>
#include <format>
#include <memory>
#include <optional>
#include <thread>

namespace wick::fetch {
namespace {

/// State shared by the libcurl callbacks. Exceptions must not unwind through C, so they are stored in `error`.
struct Transfer {
  const std::string& file;
  const FetchOptions& options;
  std::string body = {};
  curl_off_t offset = 0;  ///< the bytes of `body` that earlier requests received
  bool too_large = false;
  std::exception_ptr error = nullptr;

  bool run_and_catch(const auto& callback) noexcept try {
    callback();
    return true;
  } catch (...) {
    error = std::current_exception();
    return false;
  }
};

std::size_t on_bytes(const char* bytes, std::size_t /*always 1*/, std::size_t count, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  transfer.too_large = transfer.body.size() + count > transfer.options.max_bytes;
  return !transfer.too_large && transfer.run_and_catch([&] { transfer.body.append(bytes, count); }) ? count : 0;
}

int on_progress(void* context, curl_off_t total, curl_off_t bytes, curl_off_t /*to send*/, curl_off_t /*sent*/) {
  auto& transfer = *static_cast<Transfer*>(context);
  const auto report = [&] {
    transfer.options.progress({transfer.file, transfer.offset + bytes, total > 0 ? transfer.offset + total : 0});
  };
  return transfer.run_and_catch(report) ? 0 : 1;
}

struct RequestFailure {
  CURLcode status;
  std::string cause;
  long http_status = 0;
  std::chrono::seconds retry_after{};
};

/// Appends the rest of `url` to `transfer.body`.
std::optional<RequestFailure> send_request(const std::string& url, Transfer& transfer) {
  const FetchOptions& options = transfer.options;
  transfer.offset = std::ssize(transfer.body);
  std::array<char, CURL_ERROR_SIZE> error_buffer{};
  const std::unique_ptr<CURL, void (*)(CURL*)> curl{curl_easy_init(), &curl_easy_cleanup};
  if (!curl) throw DownloadError{"libcurl could not be initialized."};

  const auto set_option = [&](CURLoption option, auto value) { curl_easy_setopt(curl.get(), option, value); };
  set_option(CURLOPT_URL, url.c_str());
  set_option(CURLOPT_USERAGENT, "wick");
  set_option(CURLOPT_FOLLOWLOCATION, 1L);
  set_option(CURLOPT_MAXREDIRS, 10L);
  set_option(CURLOPT_FAILONERROR, 1L);
  set_option(CURLOPT_NOSIGNAL, 1L);
  set_option(CURLOPT_CONNECTTIMEOUT, long{options.timeout_seconds});
  set_option(CURLOPT_LOW_SPEED_TIME, long{options.timeout_seconds});
  set_option(CURLOPT_LOW_SPEED_LIMIT, 100L);  // bytes per second
  set_option(CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(options.max_bytes));
  set_option(CURLOPT_ERRORBUFFER, error_buffer.data());
  set_option(CURLOPT_WRITEFUNCTION, &on_bytes);
  set_option(CURLOPT_WRITEDATA, &transfer);
  set_option(CURLOPT_XFERINFOFUNCTION, &on_progress);
  set_option(CURLOPT_XFERINFODATA, &transfer);
  set_option(CURLOPT_NOPROGRESS, options.progress ? 0L : 1L);
  set_option(CURLOPT_RESUME_FROM_LARGE, transfer.offset);
  // The curl program reads these variables, but libcurl does not.
  for (const auto& [name, option] : {std::pair{"SSL_CERT_FILE", CURLOPT_CAINFO}, {"SSL_CERT_DIR", CURLOPT_CAPATH}}) {
    if (const char* path = std::getenv(name); path != nullptr && *path != '\0') set_option(option, path);
  }

  const CURLcode status = curl_easy_perform(curl.get());
  if (transfer.error) std::rethrow_exception(transfer.error);
  if (status == CURLE_OK) return std::nullopt;

  RequestFailure failure{status, error_buffer[0] != '\0' ? error_buffer.data() : curl_easy_strerror(status)};
  if (status == CURLE_PARTIAL_FILE) failure.cause = std::format("it was cut off after {} bytes", transfer.body.size());
  if (status == CURLE_FILESIZE_EXCEEDED || transfer.too_large)
    failure.cause = std::format("it is larger than the limit of {} bytes", options.max_bytes);
  if (status == CURLE_PEER_FAILED_VERIFICATION)
    failure.cause += ".\nFor a private certificate authority, set SSL_CERT_FILE to its PEM file";
  curl_off_t retry_after = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &failure.http_status);
  curl_easy_getinfo(curl.get(), CURLINFO_RETRY_AFTER, &retry_after);
  failure.retry_after = std::chrono::seconds{std::max<curl_off_t>(retry_after, 0)};
  return failure;
}

/// A host that is unreachable or silent before the first byte counts as dead, so that the next mirror starts at once.
bool is_transient(const RequestFailure& failure, bool has_received_bytes) {
  switch (failure.status) {
    case CURLE_HTTP_RETURNED_ERROR:
      return std::ranges::contains(std::array{408, 429, 500, 502, 503, 504}, failure.http_status);
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      return true;
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_COULDNT_CONNECT:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_SSL_CONNECT_ERROR:
      return has_received_bytes;
    default:
      return false;
  }
}

}  // namespace

std::string download(const std::string& url, const std::string& file, const FetchOptions& options) {
  Transfer transfer{file, options};
  std::size_t max_received_bytes = 0;
  int retry_count = 0;
  while (const std::optional<RequestFailure> failure = send_request(url, transfer)) {
    if (failure->status == CURLE_RANGE_ERROR && transfer.offset > 0) {
      transfer.body.clear();  // The server has no range requests, so the download restarts.
      continue;
    }
    if (transfer.body.size() > max_received_bytes) retry_count = 0;
    max_received_bytes = std::max(max_received_bytes, transfer.body.size());
    const std::string message = std::format("cannot download {}: {}.", url, failure->cause);
    if (!is_transient(*failure, max_received_bytes > 0) || retry_count >= options.max_retries)
      throw DownloadError{message};
    if (failure->retry_after > options.max_retry_after) {
      throw DownloadError{std::format("{} Its Retry-After of {} s exceeds the limit of {} s.", message,
                                      failure->retry_after.count(), options.max_retry_after.count())};
    }
    const auto delay =
        std::max<std::chrono::milliseconds>(failure->retry_after, options.retry_delay * (1 << retry_count++));
    if (options.warn)
      options.warn(std::format("{}\nRetrying in {:g} s.", message, std::chrono::duration<double>{delay}.count()));
    std::this_thread::sleep_for(delay);
  }
  return std::move(transfer.body);
}

}  // namespace wick::fetch
