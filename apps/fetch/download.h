#pragma once

#include <string>

#include "wick/apps/fetch/fetch.h"

namespace wick::fetch {

/// Returns the response body of `url`. Retries transient errors, and resumes an incomplete body with a Range request.
/// `file` is passed to `options.progress`. Throws DownloadError.
std::string download(const std::string& url, const std::string& file, const FetchOptions& options);

}  // namespace wick::fetch
