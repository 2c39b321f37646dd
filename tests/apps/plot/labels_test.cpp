#include "wick/apps/plot/labels.h"

#include <gtest/gtest.h>

#include "wick/apps/plot/typesetting.h"

namespace wick::plot {
namespace {

using Names = std::vector<std::string>;

constexpr LabelStyle style{.item_type = "trial", .size = 15, .max_width = 200};

TEST(Labels, ChineseGetsItsOwnGlyphs) {
  if (!is_drawable("增加")) GTEST_SKIP() << "no Chinese font is installed";
  const Names names{"增加隐藏层大小", "使用LeakyReLU"};
  EXPECT_EQ(Labels(names, style).texts, names);
  EXPECT_NE(render_text("增", 15).coverage, render_text("加", 15).coverage);
}

TEST(Labels, AnUndrawableNameGetsANumberedAlias) {
  const std::string unassigned = "a\U0003fff0";
  const Labels labels{Names{"Égypte", unassigned}, style};
  EXPECT_EQ(labels.texts, (Names{"Égypte", "trial #2"}));
  EXPECT_EQ(labels.aliases, (std::vector<Alias>{{.label = "trial #2", .name = unassigned}}));
}

TEST(Labels, ControlCharactersAreEscaped) { EXPECT_EQ(Labels(Names{"a\n\xff"}, style).texts[0], "a\\n\\xff"); }

TEST(Labels, LongNamesAreTruncatedAndStayDistinct) {
  const std::string filler(100, 'W');
  const Labels labels{Names{filler + "1" + filler, filler + "2" + filler, "same", "same"}, style};
  EXPECT_LE(labels.width, style.max_width);
  EXPECT_GT(labels.width, style.max_width - 2 * style.size);
  EXPECT_TRUE(labels.texts[0].starts_with("#1 …W"));
  EXPECT_TRUE(labels.texts[1].starts_with("#2 …W"));
  EXPECT_NE(labels.texts[1].find("W2"), std::string::npos);
  EXPECT_EQ(labels.texts[3], "#4 same");
}

TEST(Labels, ScriptsThatNeedShapingAreNumberedEvenWithAFont) {
  const Labels labels{Names{"Ωж", "مرحبا", "net שלום", "ສະບາຍດີ", "हिन्दी"}, style};
  EXPECT_EQ(labels.texts, (Names{"Ωж", "trial #2", "trial #3", "trial #4", "trial #5"}));
  EXPECT_EQ(labels.aliases.size(), 4);
}

TEST(Typesetting, RotatesAMaskCounterclockwise) {
  const Mask line{.width = 3, .height = 2, .coverage = {1, 2, 3, 4, 5, 6}};
  EXPECT_EQ(rotate_mask(line).coverage, (std::vector<std::uint8_t>{3, 6, 2, 5, 1, 4}));
}

}  // namespace
}  // namespace wick::plot
