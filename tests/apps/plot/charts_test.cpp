// Checks charts through their captions, and the pixels at the captions' coordinates.

#include "wick/apps/plot/charts.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <stdexcept>

#include "wick/apps/plot/theme.h"
#include "wick/tests/apps/plot/pixels.h"

namespace wick::plot {
namespace {

const double nan = std::nan("");

bool contains_text(const Chart& chart, std::string_view text) {
  return std::ranges::any_of(chart.captions, [&](const Caption& caption) { return caption.text.contains(text); });
}

Point find_caption(const Chart& chart, const std::string& text) {
  for (const Caption& caption : chart.captions) {
    if (caption.text == text) return caption.box.center();
  }
  throw std::out_of_range{"no caption reads " + text};
}

/// The color at the x of caption `column` and the y of caption `row`, plus `offset`.
Color get_pixel_at(const Chart& chart, const std::string& column, const std::string& row, Point offset = {}) {
  return get_pixel(chart.image, static_cast<int>(find_caption(chart, column).x + offset.x),
                   static_cast<int>(find_caption(chart, row).y + offset.y));
}

Curves make_accuracy_curves(const std::vector<Series>& series) {
  return {.quantity = Quantity::rate, .series = series};
}

TEST(Curves, PassThroughTheTicksOfTheirValues) {
  const Chart chart =
      draw(make_accuracy_curves({{.name = "a", .values = {0.95, 0.99}}, {.name = "b", .values = {0.98, 0.96}}}));
  EXPECT_EQ(get_pixel_at(chart, "1", "95%"), theme::palette[0]);
  EXPECT_EQ(get_pixel_at(chart, "2", "99%"), theme::palette[0]);
  EXPECT_EQ(get_pixel_at(chart, "2", "96%"), theme::palette[1]);
  EXPECT_GT(find_caption(chart, "a").x, find_caption(chart, "2").x + 50);
  EXPECT_TRUE(contains_text(chart, "does not start at zero"));
}

TEST(Curves, LeaveAGapForAValueThatIsNotFinite) {
  const Chart chart = draw(make_accuracy_curves({{.values = {0.95, 0.97, nan, 0.97, HUGE_VAL, 0.99}}}));
  EXPECT_NE(get_pixel_at(chart, "3", "97%"), theme::palette[0]);
  EXPECT_EQ(get_pixel_at(chart, "4", "97%"), theme::palette[0]);
  EXPECT_TRUE(contains_text(chart, "not finite"));
}

TEST(Curves, ShadeTheirBand) {
  const Chart chart = draw(make_accuracy_curves({{.values = {0.97, 0.97}, .low = {0.95, 0.95}, .high = {0.99, 0.99}}}));
  EXPECT_NE(get_pixel_at(chart, "1", "98%", {20, 5}), theme::background);
  EXPECT_EQ(get_pixel_at(chart, "1", "99%", {20, -5}), theme::background);
}

TEST(Curves, ClampTheAxisAt100Percent) {
  const Chart chart = draw(make_accuracy_curves({{.values = {1, 1}}}));
  EXPECT_EQ(get_pixel_at(chart, "1", "100.0%"), theme::palette[0]);
  EXPECT_FALSE(contains_text(chart, "100.1%"));
}

TEST(Curves, OfLossesThatSpanDecadesAreLogarithmic) {
  const Chart chart = draw(Curves{.series = {{.values = {2, 0.1, 0.02}}}});
  EXPECT_EQ(get_pixel_at(chart, "3", "0.02"), theme::palette[0]);
  EXPECT_TRUE(contains_text(chart, "logarithmic"));
  EXPECT_FALSE(contains_text(draw(Curves{.series = {{.values = {2, 0.1, 0}}}}), "vertical axis"));
}

TEST(Curves, LabelTheirLastValues) {
  const Chart chart =
      draw(make_accuracy_curves({{.values = {0.95, 0.97}}, {.values = {0.96, nan}}, {.values = {0.99, 0.99}}}));
  EXPECT_NEAR(find_caption(chart, "97.00%").y, find_caption(chart, "97%").y, 1);
  EXPECT_NEAR(find_caption(chart, "96.00%").y, find_caption(chart, "96%").y, 1);
  const Chart close = draw(Curves{.series = {{.values = {0.5001}}, {.values = {0.5}}, {.values = {0.1}}}});
  EXPECT_NEAR(find_caption(close, "0.5000").y - find_caption(close, "0.5001").y, 18, 1);
}

TEST(Curves, ExcludeDivergedLossesFromTheAxisRange) {
  const Chart chart = draw(Curves{.series = {{.values = {2, 1, 0.5}}, {.values = {2.2, 1e9, 1e24}}}});
  EXPECT_EQ(get_pixel_at(chart, "2", "1.0"), theme::palette[0]);
  EXPECT_TRUE(contains_text(chart, "1.00e+24"));
  EXPECT_TRUE(contains_text(chart, "above 2.5"));
  EXPECT_TRUE(contains_text(draw(Curves{.series = {{.values = {2.2, 1e9, 1e24}}}}), "1e24"));
}

TEST(Comparison, EndsEachBarAtItsValue) {
  const Chart chart = draw(Comparison{.trials = {{.name = "a", .results = {0.95}}, {.name = "b", .results = {0.97}}}});
  EXPECT_EQ(get_pixel_at(chart, "95.0%", "a", {-2, 0}), theme::bar);
  EXPECT_EQ(get_pixel_at(chart, "95.0%", "a", {2, 0}), theme::track);
  EXPECT_EQ(get_pixel_at(chart, "97.0%", "b", {-2, 0}), theme::bar);
  EXPECT_EQ(find_caption(chart, "97.00%").y, find_caption(chart, "b").y);
  EXPECT_TRUE(contains_text(chart, "start at 94.5%, not at zero"));
}

TEST(Comparison, GivesTheMeanAndSampleDeviationOfRepeats) {
  const Chart chart = draw(Comparison{.trials = {{.name = "a", .results = {0.95, 0.96, nan, 0.97}},
                                                 {.name = "b", .annotation = "diverged"},
                                                 {.name = "c"}}});
  EXPECT_EQ(find_caption(chart, "96.00% ± 1.00").y, find_caption(chart, "a").y);
  EXPECT_EQ(get_pixel_at(chart, "96.0%", "a"), theme::accent);
  EXPECT_EQ(get_pixel_at(chart, "96.5%", "a"), theme::foreground);
  EXPECT_NEAR(find_caption(chart, "diverged").y, find_caption(chart, "b").y, 1);
  EXPECT_NEAR(find_caption(chart, "no result").y, find_caption(chart, "c").y, 1);
}

TEST(Comparison, DoesNotScaleLosses) {
  const Chart chart = draw(Comparison{
      .quantity = Quantity::loss, .trials = {{.name = "a", .results = {0.5}}, {.name = "b", .results = {2, 3, 4}}}});
  EXPECT_EQ(get_pixel_at(chart, "0.5", "a", {-2, 0}), theme::bar);
  EXPECT_EQ(get_pixel_at(chart, "0.5", "a", {2, 0}), theme::track);
  EXPECT_EQ(find_caption(chart, "3.0000 ± 1.0000").y, find_caption(chart, "b").y);
  EXPECT_FALSE(contains_text(chart, "%"));
}

TEST(Comparison, ClipsADivergedLoss) {
  const Chart chart = draw(Comparison{
      .quantity = Quantity::loss,
      .trials = {{.name = "a", .results = {0.5}}, {.name = "b", .results = {1}}, {.name = "c", .results = {5, 900}}}});
  EXPECT_EQ(get_pixel_at(chart, "0.4", "a"), theme::bar);
  EXPECT_EQ(get_pixel_at(chart, "0.6", "a", {2, 0}), theme::track);
  EXPECT_TRUE(contains_text(chart, "Bars beyond 1.0 are cut off."));
}

TEST(Comparison, DrawsEachDifferenceIntervalBesideItsBar) {
  const Chart chart = draw(
      Comparison{.trials = {{.name = "a", .results = {0.9}},
                            {.name = "b", .results = {0.93}, .difference = {0.03, 0.015, 0.045, "higher", true}},
                            {.name = "c", .results = {0.89}, .difference = {-0.01, -0.03, 0.01, "within noise"}}}});
  EXPECT_EQ(get_pixel_at(chart, "2", "b"), theme::palette[0]);
  EXPECT_NE(get_pixel_at(chart, "2", "c"), theme::muted);
  EXPECT_EQ(get_pixel_at(chart, "−2", "c"), theme::muted);
  EXPECT_EQ(find_caption(chart, "+3.00").y, find_caption(chart, "b").y);
  EXPECT_EQ(find_caption(chart, "within noise").y, find_caption(chart, "c").y);
}

TEST(Curves, LabelOnlyPrioritySeriesWhenThereAreTooMany) {
  Curves curves{.priority_order = {29, 4}};
  for (int i = 0; i < 30; ++i) curves.series.push_back({"s" + std::to_string(i), {1.0 + i}});
  curves.series[4].name = "\U0003fff0";
  const Chart chart = draw(curves);
  EXPECT_LT(find_caption(chart, "s29").y, find_caption(chart, "trial #5").y);
  EXPECT_TRUE(contains_text(chart, "28 others"));
}

TEST(HeatMap, PositionsRatesAndExcludesOutliersFromTheColorScale) {
  const Chart chart =
      draw(HeatMap{.rows = {"r1", "r2"}, .columns = {"c1", "c2", "c3"}, .rates = {0.1, 0.96, 0.97, nan, 0.975, 0.98}});
  EXPECT_EQ(find_caption(chart, "97.00").y, find_caption(chart, "r1").y);
  EXPECT_NEAR(find_caption(chart, "97.00").x, find_caption(chart, "c3").x, 1);
  EXPECT_EQ(get_pixel_at(chart, "c1", "r2"), theme::background);
  EXPECT_GT(get_pixel_at(chart, "c2", "r1", {0, 30}).red, get_pixel_at(chart, "c3", "r2", {0, 30}).red + 200);
  EXPECT_TRUE(contains_text(chart, "All below 96.0%"));
}

TEST(HeatMap, FlagsCellsWithMissingRuns) {
  HeatMap map{.rows = {"r"}, .columns = {"a", "b"}, .rates = {0.9, 0.8}};
  EXPECT_FALSE(contains_text(draw(map), "red corner"));
  map.annotations = {"", "1 of 4 diverged"};
  const Chart chart = draw(map);
  EXPECT_NEAR(find_caption(chart, "1 of 4 diverged").x, find_caption(chart, "b").x, 1);
  EXPECT_EQ(get_pixel_at(chart, "b", "r", {186, -217}), theme::accent);
  EXPECT_NE(get_pixel_at(chart, "a", "r", {186, -217}), theme::accent);
  EXPECT_TRUE(contains_text(chart, "red corner"));
}

/// A pixel of the tile whose first caption is `caption`, measured from the tile's lower left corner.
Color get_tile_pixel(const Chart& chart, std::string_view caption, int right, int up) {
  const auto found = std::ranges::find(chart.captions, caption, &Caption::text);
  if (found == chart.captions.end()) throw std::out_of_range{std::string{caption}};
  return get_pixel(chart.image, static_cast<int>(found->box.left) + 1 + right,
                   static_cast<int>(found->box.top) - 7 - up);
}

TEST(ImageGrid, PreservesColorOrientationAndAspectRatio) {
  // Two rows of four: red above, and blue then green below.
  const std::vector<float> values{1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 1, 0, 0};
  const Chart chart =
      draw(ImageGrid{.channels = 3, .height = 2, .width = 4, .classes = {"cat", "dog"}, .tiles = {{values, 1, 0}}});
  EXPECT_EQ(get_tile_pixel(chart, "true dog", 10, 10), (Color{0, 0, 255}));
  EXPECT_EQ(get_tile_pixel(chart, "true dog", 200, 10), (Color{0, 255, 0}));
  EXPECT_EQ(get_tile_pixel(chart, "true dog", 10, 100), (Color{255, 0, 0}));
  EXPECT_EQ(get_tile_pixel(chart, "true dog", 10, 120), theme::background);
  EXPECT_TRUE(contains_text(chart, "pred. cat"));
}

TEST(ImageGrid, NormalizesOutOfRangePixelsAndDownsamplesLargeImages) {
  std::vector<float> stripes(std::size_t{448} * 448, -2);
  for (std::size_t i = 0; i < stripes.size(); i += 2) stripes[i] = 6;
  const Chart chart = draw(ImageGrid{.height = 448, .width = 448, .tiles = {{.values = stripes, .annotation = "x"}}});
  EXPECT_EQ(get_tile_pixel(chart, "x", 50, 50), (Color{128, 128, 128}));
  EXPECT_TRUE(contains_text(chart, "Black is -2 and white is 6"));
}

TEST(ImageGrid, DrawsFeaturesAsBarsAroundZero) {
  const Chart chart =
      draw(ImageGrid{.channels = 2, .height = 1, .width = 1, .tiles = {{.values = {2, -2}, .annotation = "x"}}});
  EXPECT_EQ(get_tile_pixel(chart, "x", 60, 70), theme::palette[0]);
  EXPECT_EQ(get_tile_pixel(chart, "x", 60, 20), theme::track);
  EXPECT_EQ(get_tile_pixel(chart, "x", 180, 20), theme::palette[1]);
}

TEST(ImageGrid, NamesTheEightFeaturesFarthestFromZero) {
  const Chart chart = draw(ImageGrid{.channels = 9,
                                     .height = 1,
                                     .width = 1,
                                     .tiles = {{.values = {1, -3, 0.1F, 2, 1, 1, 1, 1, 1}}},
                                     .feature_names = {"a", "fare", "pclass", "age", "e", "f", "g", "h", "i"}});
  EXPECT_LT(find_caption(chart, "fare").y, find_caption(chart, "age").y);
  EXPECT_FALSE(contains_text(chart, "pclass"));
  EXPECT_TRUE(contains_text(chart, "8 of its 9 features"));
}

TEST(ClassScores, DistinguishNoSamplesFromZeroAccuracy) {
  const Chart chart = draw(ClassScores{.classes = {{"cat", 0}, {"dog", nan}, {"eel", 1}}, .overall = 0.5});
  EXPECT_EQ(find_caption(chart, "0.00%").y, find_caption(chart, "cat").y);
  EXPECT_NEAR(find_caption(chart, "no samples").y, find_caption(chart, "dog").y, 1);
  EXPECT_FALSE(contains_text(chart, "not at zero"));
}

TEST(Histograms, BarHeightsMatchBinCounts) {
  const Chart chart =
      draw(Histograms{.tensors = {{"fc.bias", {.low = -1, .high = 1, .counts = {20, 40}, .non_finite_count = 3}}}});
  EXPECT_EQ(get_pixel_at(chart, "−0.4", "20", {0, 3}), theme::palette[0]);
  EXPECT_NE(get_pixel_at(chart, "−0.4", "20", {0, -3}), theme::palette[0]);
  EXPECT_EQ(get_pixel_at(chart, "0.4", "40", {0, 3}), theme::palette[0]);
  EXPECT_TRUE(contains_text(chart, "63 values, 3 not finite"));
}

TEST(ConfusionMatrix, ColorsCellsByRowFraction) {
  const Chart chart = draw(ConfusionMatrix{.classes = {"cat", "dog"}, .counts = {{900, 100}, {0, 7}}});
  EXPECT_NEAR(find_caption(chart, "100").y, find_caption(chart, "cat").y, 1);
  EXPECT_GT(find_caption(chart, "100").x, find_caption(chart, "900").x);
  const auto get_lightness = [&](const std::string& count) { return get_pixel_at(chart, count, count, {0, 40}).green; };
  EXPECT_LT(get_lightness("7"), get_lightness("900"));
  EXPECT_LT(get_lightness("900"), get_lightness("100"));
  EXPECT_LT(get_lightness("100"), get_lightness("0"));
  EXPECT_THROW(draw(ConfusionMatrix{.classes = {"cat", "dog"}, .counts = {{1, 2}, {3}}}), std::invalid_argument);
}

TEST(Heading, UndrawableTextGetsAnAlias) {
  const Chart chart = draw(Curves{.heading = {.title = "Loss", .subtitle = "net \U0003fff0"}});
  EXPECT_TRUE(contains_text(chart, "net name #1"));
  EXPECT_EQ(chart.aliases, (std::vector<Alias>{{.label = "name #1", .name = "\U0003fff0"}}));
}

TEST(Charts, AreIdenticalAcrossThreads) {
  const auto png = [] {
    return encode_png(draw(make_accuracy_curves({{.name = "使用Ω", .values = {0.5, 0.7}}})).image);
  };
  std::array<std::future<std::string>, 4> futures;
  for (auto& future : futures) future = std::async(std::launch::async, png);
  for (auto& future : futures) EXPECT_TRUE(future.get() == png());
}

}  // namespace
}  // namespace wick::plot
