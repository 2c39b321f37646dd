#include "wick/apps/terminal/text.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace wick::terminal {
namespace {

TEST(Printable, PreservesOrdinaryText) {
  for (const char* text : {"", "lr=0.1 <b> a\\b", "增加隐藏层大小", "Égypte 🚀"}) EXPECT_EQ(make_printable(text), text);
}

TEST(Printable, EscapesControlCharacters) {
  EXPECT_EQ(make_printable("\x1b[2Jx\a"), "\\x1b[2Jx\\x07");
  EXPECT_EQ(make_printable("a\r\n\tb\x7f"), "a\\r\\n\\tb\\x7f");
  EXPECT_EQ(make_printable(std::string_view{"a\0b", 3}), "a\\x00b");
  EXPECT_EQ(make_printable("\xc2\x9b"), "\\u009b");
  EXPECT_EQ(make_printable(std::string{'\xe2', '\x80', '\xae'}), "\\u202e");
  EXPECT_EQ(make_printable(std::string{'\xe2', '\x81', '\xa7'}), "\\u2067");
}

TEST(Printable, EscapesInvalidUtf8) {
  EXPECT_EQ(make_printable("caf\xe9!"), "caf\\xe9!");
  EXPECT_EQ(make_printable("\xe5\xa2"), "\\xe5\\xa2");
  EXPECT_EQ(make_printable("\xc0\x9b"), "\\xc0\\x9b");
  EXPECT_EQ(make_printable("\xed\xa0\x80"), "\\xed\\xa0\\x80");
}

TEST(Printable, KeepsOnlyTheLineFeedsOfAMessage) { EXPECT_EQ(make_printable_lines("a\r\nb\x1b"), "a\\r\nb\\x1b"); }

TEST(Printable, MakesAnyBytesSafeToTruncateAndPrint) {
  std::mt19937 random{1};
  for (int iteration = 0; iteration < 500; ++iteration) {
    std::string bytes(random() % 40, ' ');
    for (char& byte : bytes) byte = static_cast<char>(random());
    const int width = static_cast<int>(random() % 30);
    const std::string text = truncate_middle(make_printable(bytes), width);
    EXPECT_EQ(make_printable(text), text);
    EXPECT_LE(get_display_width(text), width);
    EXPECT_TRUE(std::ranges::none_of(text, [](unsigned char byte) { return byte < ' '; }));
  }
}

TEST(DisplayWidth, CountsColumnsRatherThanBytes) {
  EXPECT_EQ(get_display_width("使用LeakyReLU"), 13);
  EXPECT_EQ(get_display_width("e\u0301"), 1);
  EXPECT_EQ(pad_right("使用", 6), "使用  ");
  EXPECT_EQ(pad_left("使用", 6), "  使用");
  EXPECT_EQ(pad_right("使用", 3), "使用");
}

TEST(TruncateMiddle, KeepsBothEnds) {
  EXPECT_EQ(truncate_middle("lr=0.1 hidden=64", 16), "lr=0.1 hidden=64");
  EXPECT_EQ(truncate_middle("lr=0.1 hidden=64", 11), "lr=0.1…n=64");
  EXPECT_EQ(truncate_middle("abc", 1), "…");
  EXPECT_EQ(truncate_middle("abc", 0), "");
}

TEST(TruncateMiddle, NeverSplitsACharacter) {
  EXPECT_EQ(truncate_middle("增加隐藏层大小", 8), "增加…小");
  EXPECT_EQ(truncate_middle("e\u0301e\u0301xxxxe\u0301", 4), "e\u0301e\u0301…e\u0301");
}

}  // namespace
}  // namespace wick::terminal
