#include "wick/data/archive.h"

#include <gtest/gtest.h>

#include "wick/core/error.h"
#include "wick/tests/data/packing.h"

namespace wick::test {
namespace {

using namespace std::string_literals;

std::string gunzip_string(const std::string& bytes) {
  return std::string{data::gunzip(data::open_bytes("a.gz", bytes))->read_rest().view()};
}

/// With an extra field as bgzip writes one, a file name and a comment.
std::string make_member(const std::string& content, const std::string& name) {
  constexpr std::size_t plain_header = 10;
  return "\x1f\x8b\x08\x1c\0\0\0\0\0\3\6\0BC\2\0xy"s + name + "\0a comment\0"s + compress(content).substr(plain_header);
}

std::string make_test_text() {
  std::string text;
  for (int i = 0; i < 200; ++i) text += std::to_string(i * i);
  return text;
}

TEST(Gzip, MembersMaySpanChunkBoundaries) {
  constexpr std::size_t chunk = 1 << 16;
  const std::string text = make_test_text();
  const std::string rest = make_member("", "empty") + make_member(text, "last");
  for (std::size_t shift = 0; shift < make_member(text, "").size() + rest.size(); ++shift) {
    ASSERT_EQ(gunzip_string(make_member(text, std::string(chunk - shift, 'n')) + rest), text + text) << shift;
  }
}

TEST(Gzip, TruncationOrCorruptionNeverYieldsWrongBytes) {
  const std::string text = make_test_text();
  const std::string intact = make_member(text, "name");
  for (std::size_t offset = 0; offset < intact.size(); ++offset) {
    EXPECT_THROW(gunzip_string(intact.substr(0, offset)), InputError) << offset;
    std::string changed = intact;
    changed[offset] = static_cast<char>(changed[offset] ^ 1 << offset % 8);
    try {
      EXPECT_EQ(gunzip_string(changed), text) << offset;
    } catch (const InputError& error) {
      EXPECT_TRUE(std::string_view{error.what()}.starts_with("a.gz is "));
    }
  }
}

}  // namespace
}  // namespace wick::test
