#include "wick/apps/fetch/fetch.h"

#include <gmock/gmock.h>

#include <format>

#include "wick/data/file.h"
#include "wick/tests/apps/fetch/server.h"
#include "wick/tests/data/packing.h"
#include "wick/tests/data/throws.h"

namespace wick::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* sha256_of_abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

struct Fetch : testing::Test {
  /// Fetches two files that should both hold "abc".
  fetch::FetchResult fetch_from(const Server::Handler& handler) const {
    const Server server{handler};
    return fetch::fetch_dataset({"set", server.url(), {{"a.gz", sha256_of_abc}, {"b.gz", sha256_of_abc}}}, options);
  }

  /// Whether fetching from a server that always sends `bytes` throws with `phrases` and writes no file.
  testing::AssertionResult fails_with(const std::string& bytes, const std::vector<std::string>& phrases) const {
    const auto failed = throws<fetch::DownloadError>([&] { fetch_from([&](auto&) { return bytes; }); }, phrases);
    return fs::is_empty(cache.path()) ? failed : testing::AssertionFailure() << "a file was left";
  }

  TemporaryDirectory cache;
  ScopedEnvironmentVariable cache_home{"XDG_CACHE_HOME", cache.path()};
  ScopedEnvironmentVariable no_proxy{"no_proxy", "*"};
  fetch::FetchOptions options{.retry_delay = std::chrono::milliseconds{1}};
  std::string valid_gzip = compress("abc");
};

TEST_F(Fetch, AcceptsAnyCompressionOfTheContent) {
  const auto fetched =
      fetch_from([&](const std::string& path) { return make_response(path == "/a.gz" ? valid_gzip : "abc"); });
  EXPECT_EQ(fetched.directory, cache / "wick/set");
  EXPECT_EQ(fetched.downloaded, 2);
  EXPECT_EQ(data::read_file(fetched.directory / "a.gz"), valid_gzip);
  EXPECT_EQ(data::read_file(fetched.directory / "b.gz"), "abc");
}

TEST_F(Fetch, SkipsValidFilesAndReplacesCorruptFiles) {
  options.output_directory = cache.path();
  cache.write("set/a.gz", valid_gzip);
  cache.write("set/b.gz", valid_gzip.substr(0, valid_gzip.size() - 1));
  std::string requested_paths;
  EXPECT_EQ(fetch_from([&](const std::string& path) {
              return requested_paths += path, make_response(valid_gzip);
            }).downloaded,
            1);
  EXPECT_EQ(requested_paths, "/b.gz");
  EXPECT_EQ(data::read_file(cache / "set/b.gz"), valid_gzip);
}

TEST_F(Fetch, FollowsARedirect) {
  const auto handler = [&](const std::string& path) {
    return path == "/moved" ? make_response(valid_gzip) : make_response("", "302 Found\r\nLocation: /moved");
  };
  EXPECT_EQ(fetch_from(handler).downloaded, 2);
}

TEST_F(Fetch, RejectsInvalidContent) {
  EXPECT_TRUE(
      fails_with(make_response(compress("abd")), {"/a.gz has the wrong checksum", sha256_of_abc, "WICK_MIRROR"}));
  EXPECT_TRUE(fails_with(make_response(valid_gzip.substr(0, valid_gzip.size() - 3)), {"truncated"}));
  EXPECT_TRUE(fails_with(make_response("<html>Sign in to this network</html>"), {"web page"}));
  EXPECT_TRUE(fails_with(make_response(""), {"is empty"}));
  EXPECT_TRUE(fails_with(make_response(valid_gzip, "404 Not Found"), {"/a.gz", "404"}));
  const std::string full_response = make_response(valid_gzip);
  EXPECT_TRUE(
      fails_with(full_response.substr(0, full_response.size() - valid_gzip.size() + 5), {"cut off after 5 bytes"}));
}

TEST_F(Fetch, KeepsTheFilesBeforeTheOneThatFailed) {
  const auto handler = [&](const std::string& path) { return make_response(path == "/a.gz" ? valid_gzip : "other"); };
  EXPECT_TRUE(throws<fetch::DownloadError>([&] { fetch_from(handler); }, {"b.gz"}));
  EXPECT_TRUE(fs::exists(cache / "wick/set/a.gz"));
  EXPECT_FALSE(fs::exists(cache / "wick/set/b.gz"));
}

TEST_F(Fetch, ReportsARefusedConnection) {
  EXPECT_TRUE(throws<fetch::DownloadError>([&] { fetch_from({}); }, {"127.0.0.1", "connect", "WICK_MIRROR"}));
}

TEST_F(Fetch, TimesOutOnAnUnresponsiveServer) {
  options.timeout_seconds = 1;
  EXPECT_TRUE(fails_with("", {"too slow"}));
}

TEST_F(Fetch, RetriesA503AfterItsRetryAfter) {
  std::vector<std::chrono::steady_clock::time_point> request_times;
  const auto handler = [&](const std::string& /*path*/) {
    request_times.push_back(std::chrono::steady_clock::now());
    return request_times.size() == 1 ? make_response("busy", "503 Unavailable\r\nRetry-After: 1")
                                     : make_response("abc");
  };
  EXPECT_EQ(fetch_from(handler).downloaded, 2);
  ASSERT_EQ(request_times.size(), 3U);
  EXPECT_GE(request_times[1] - request_times[0], std::chrono::seconds{1});
}

TEST_F(Fetch, RetriesOnlyTransientErrorsAndWithinTheLimits) {
  const auto count_requests = [&](const std::string& status, const std::string& phrase) {
    int request_count = 0;
    const auto handler = [&](const std::string& /*path*/) { return ++request_count, make_response("", status); };
    EXPECT_TRUE(throws<fetch::DownloadError>([&] { fetch_from(handler); }, {phrase}));
    return request_count;
  };
  EXPECT_EQ(count_requests("429 Too Many Requests", "429"), 1 + options.max_retries);
  EXPECT_EQ(count_requests("404 Not Found", "404"), 1);
  EXPECT_EQ(count_requests("503 Unavailable\r\nRetry-After: 86400", "Retry-After of 86400 s exceeds"), 1);
}

TEST_F(Fetch, ResumesACutConnectionAsLongAsItMakesProgress) {
  options.max_retries = 1;
  fetch::Progress last;
  options.progress = [&](const fetch::Progress& progress) { last = progress; };
  std::vector<std::size_t> range_starts;
  {
    // Each response declares the rest of the file, and ends after one byte.
    const Server server{[&](const std::string& /*path*/) {
      const std::size_t start = range_starts.emplace_back(server.get_range_start());
      const std::string status =
          start == 0 ? "200 OK" : std::format("206 Partial\r\nContent-Range: bytes {}-2/3", start);
      const std::string response = make_response(std::string{"abc"}.substr(start), status);
      return response.substr(0, response.size() - (2 - start));
    }};
    fetch::fetch_dataset({"set", server.url(), {{"a", sha256_of_abc}}}, options);
  }
  EXPECT_THAT(range_starts, testing::ElementsAre(0, 1, 2));
  EXPECT_EQ(data::read_file(cache / "wick/set/a"), "abc");
  EXPECT_EQ(last.bytes, 3);
  EXPECT_EQ(last.total, 3);
}

TEST_F(Fetch, RestartsACutConnectionIfTheServerIgnoresRanges) {
  const std::string response = make_response("abc");
  int request_count = 0;
  fetch_from([&](const std::string& /*path*/) {
    return response.substr(0, response.size() - (++request_count == 1 ? 1 : 0));
  });
  EXPECT_EQ(data::read_file(cache / "wick/set/a.gz"), "abc");
}

TEST_F(Fetch, FallsBackToTheNextMirrorAndKeepsUsingIt) {
  options.timeout_seconds = 1;
  std::vector<std::string> warnings;
  options.warn = [&](const std::string& message) { warnings.push_back(message); };
  const Server refusing{{}};
  const Server silent{[](const std::string& /*path*/) { return ""; }};
  const Server corrupt{[](const std::string& /*path*/) { return make_response("abd"); }};
  const Server working{[](const std::string& /*path*/) { return make_response("abc"); }};
  const std::vector<fetch::RemoteFile> files{{"a", sha256_of_abc}, {"b", sha256_of_abc}};
  EXPECT_EQ(fetch::fetch_dataset({"set", refusing.url(), files, {silent.url(), corrupt.url(), working.url()}}, options)
                .downloaded,
            2);
  ASSERT_EQ(warnings.size(), 3U);
  EXPECT_THAT(warnings.back(), testing::EndsWith("Trying " + working.url() + "."));
  EXPECT_TRUE(throws<fetch::DownloadError>(
      [&] {
        fetch::fetch_dataset({"other", refusing.url(), files, {corrupt.url()}}, options);
      },
      {refusing.url(), corrupt.url(), "wrong checksum"}));
}

TEST_F(Fetch, TrustsTheCertificatesInSslCertFile) {
  const Server server{[](const std::string& /*path*/) { return make_response("abc"); }, cache / "server.pem"};
  const auto fetch_file = [&] { return fetch::fetch_dataset({"set", server.url(), {{"a", sha256_of_abc}}}, options); };
  EXPECT_TRUE(throws<fetch::DownloadError>(fetch_file, {"certificate", "SSL_CERT_FILE"}));
  const ScopedEnvironmentVariable certificates{"SSL_CERT_FILE", cache / "server.pem"};
  EXPECT_EQ(fetch_file().downloaded, 1);
}

TEST_F(Fetch, TheMirrorVariableReplacesEveryBuiltInUrl) {
  const ScopedEnvironmentVariable mirror{"WICK_MIRROR", "http://127.0.0.1:1/a/ http://127.0.0.1:1/b"};
  const fetch::RemoteDataset dataset = fetch::find_remote_dataset("mnist");
  EXPECT_EQ(dataset.url, "http://127.0.0.1:1/a");
  EXPECT_THAT(dataset.mirror_urls, testing::ElementsAre("http://127.0.0.1:1/b"));
}

TEST_F(Fetch, LimitsDeclaredReceivedAndDecompressedSize) {
  options.max_bytes = 1000;
  const std::string large(2000, 'x');
  EXPECT_TRUE(fails_with(make_response(large), {"larger than the limit of 1000"}));
  EXPECT_TRUE(fails_with("HTTP/1.0 200 OK\r\n\r\n" + large, {"larger than the limit of 1000"}));
  EXPECT_TRUE(fails_with(make_response(compress(large)), {"unpacks to more than the limit of 1000"}));
}

TEST_F(Fetch, ProgressCallbackCanAbortTheDownload) {
  const auto handler = [&](const std::string& /*path*/) { return make_response(valid_gzip); };
  options.progress = [](const fetch::Progress& /*progress*/) { throw std::range_error{"stop"}; };
  EXPECT_TRUE(throws<std::range_error>([&] { fetch_from(handler); }, {"stop"}));

  fetch::Progress last;
  options.progress = [&](const fetch::Progress& progress) { last = progress; };
  EXPECT_EQ(fetch_from(handler).downloaded, 2);
  EXPECT_EQ(last.file, "b.gz");
  EXPECT_EQ(last.bytes, valid_gzip.size());
  EXPECT_EQ(last.total, valid_gzip.size());
}

TEST_F(Fetch, TheMirrorReplacesTheBaseUrl) {
  std::string requested_paths;
  {
    const Server server{[&](const std::string& path) { return requested_paths = path, make_response(valid_gzip); }};
    const ScopedEnvironmentVariable mirror{"WICK_MIRROR", server.url() + "/copy/"};
    const fetch::RemoteDataset dataset = fetch::find_remote_dataset("mnist");
    ASSERT_EQ(dataset.url, server.url() + "/copy");
    ASSERT_THAT(dataset.mirror_urls, testing::IsEmpty());
    EXPECT_TRUE(throws<fetch::DownloadError>([&] { fetch::fetch_dataset(dataset); }, {"wrong checksum"}));
  }
  EXPECT_EQ(requested_paths, "/copy/train-images-idx3-ubyte.gz");
}

TEST_F(Fetch, VerifiesRawBytesWithMd5OrSha256) {
  const auto fetch_file = [](const std::string& body, const char* checksum) {
    const Server server{[&](const auto&) { return make_response(body); }};
    return fetch::fetch_dataset({"set", server.url(), {{checksum, checksum, true}}}).downloaded;
  };
  for (const char* checksum : {"900150983cd24fb0d6963f7d28e17f72", sha256_of_abc}) {
    EXPECT_TRUE(throws<fetch::DownloadError>([&] { fetch_file(valid_gzip, checksum); }, {"wrong checksum", checksum}));
    EXPECT_EQ(fetch_file("abc", checksum), 1);
  }
}

TEST_F(Fetch, UnknownNameErrorListsTheDatasets) {
  EXPECT_TRUE(
      throws([] { fetch::find_remote_dataset("../x"); }, {"\"../x\"", "mnist, fashion-mnist, kmnist, cifar10"}));
}

}  // namespace
}  // namespace wick::test
