#include "wick/data/file.h"

#include <sys/resource.h>

#include <array>
#include <csignal>

#include "wick/data/stream.h"
#include "wick/tests/data/samples.h"
#include "wick/tests/data/throws.h"

namespace wick::test {
namespace {

namespace fs = std::filesystem;

long count_files(const fs::path& directory) { return std::distance(fs::directory_iterator{directory}, {}); }

TEST(File, IsWrittenWithItsDirectoriesAndThenReplaced) {
  const TemporaryDirectory directory;
  const fs::path path = directory / "a/b/file";
  const std::string large(200'000, '\0');
  data::write_file(path, large);
  EXPECT_EQ(data::read_file(path), large);
  data::write_file(path, "");
  EXPECT_EQ(data::read_file(path), "");
  EXPECT_EQ(count_files(directory / "a/b"), 1);
  EXPECT_EQ(fs::status(path).permissions(), fs::status(directory.write("plain", "")).permissions());
}

TEST(File, IsUnchangedAfterAPartialWrite) {
  const TemporaryDirectory directory;
  const fs::path path = directory.write("file", "old");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const auto failed = throws<std::system_error>([&] { data::write_file(path, std::string(2000, 'x')); },
                                                {"cannot write " + path.string(), "File too large"});
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);

  EXPECT_TRUE(failed);
  EXPECT_EQ(data::read_file(path), "old");
  EXPECT_EQ(count_files(directory.path()), 1);
}

TEST(File, ConcatenatesChunksAndRemovesOnlyTemporaryFiles) {
  const TemporaryDirectory directory;
  data::write_file(directory / "notes.tmp", std::array<std::string_view, 3>{"ab", "", "c"});
  directory.write(".wick-7-0.tmp", "half");
  data::remove_temporary_files(directory.path());
  EXPECT_EQ(data::read_file(directory / "notes.tmp"), "abc");
  EXPECT_EQ(count_files(directory.path()), 1);
}

TEST(File, DoesNotReplaceADirectory) {
  const TemporaryDirectory directory;
  directory.write("taken/file", "");
  EXPECT_TRUE(throws<std::system_error>([&] { data::write_file(directory / "taken", "x"); }, {"taken", "directory"}));
  EXPECT_EQ(count_files(directory.path()), 1);
}

TEST(File, ReadErrorNamesFileAndCause) {
  const TemporaryDirectory directory;
  EXPECT_TRUE(throws([&] { data::read_file(directory / "absent"); }, {"absent", "No such file"}));
  EXPECT_TRUE(throws([&] { data::read_file(directory.path()); }, {"Is a directory"}));
  EXPECT_TRUE(throws([&] { data::read_file(directory.write("big", "12345"), 4); }, {"big", "limit of 4 bytes"}));
  EXPECT_EQ(data::read_file(directory / "big", 5), "12345");
}

TEST(File, ParallelReadPreservesOrder) {
  const TemporaryDirectory directory;
  std::string content((21 << 20) + 5, '\0');
  for (std::size_t i = 0; i < content.size(); i += 1021) content[i] = static_cast<char>(i % 251);
  const auto stream = data::open_file(directory.write("large", content));
  EXPECT_EQ(stream->read_header(3), content.substr(0, 3));
  EXPECT_TRUE(stream->read_rest().view() == std::string_view{content}.substr(3));
}

}  // namespace
}  // namespace wick::test
