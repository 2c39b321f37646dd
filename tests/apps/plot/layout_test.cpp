// For any item count and name length, no caption overlaps another or the image border.

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <tuple>

#include "wick/apps/plot/charts.h"
#include "wick/apps/plot/theme.h"
#include "wick/tests/apps/plot/pixels.h"

namespace wick::plot {
namespace {

bool intersects(const Rect& a, const Rect& b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

void expect_no_overlap(const Chart& chart) {
  const Image& image = chart.image;
  for (int x = 0; x < image.width; ++x) {
    ASSERT_TRUE(get_pixel(image, x, 0) == theme::background &&
                get_pixel(image, x, image.height - 1) == theme::background);
  }
  for (int y = 0; y < image.height; ++y) {
    ASSERT_TRUE(get_pixel(image, 0, y) == theme::background &&
                get_pixel(image, image.width - 1, y) == theme::background);
  }
  for (auto caption = chart.captions.begin(); caption != chart.captions.end(); ++caption) {
    const Rect& box = caption->box;
    ASSERT_TRUE(box.left > 0 && box.top > 0 && box.right < image.width && box.bottom < image.height) << caption->text;
    for (auto other = chart.captions.begin(); other != caption; ++other) {
      if (intersects(box, other->box)) FAIL() << caption->text << " overlaps " << other->text;
    }
  }
}

/// The parameters are the item count and the name length.
class Layout : public testing::TestWithParam<std::tuple<int, int>> {
 protected:
  std::string make_name(int index) const { return std::string(name_length, 'W') + std::to_string(index); }

  /// About one value in eight is NaN.
  std::vector<double> make_rates(int size) {
    std::vector<double> values(size);
    for (double& value : values)
      value = random() % 8 == 0 ? std::nan("") : 1 - static_cast<double>(random() % 50) / 1e3;
    return values;
  }

  const int count = std::get<0>(GetParam());
  const int name_length = std::get<1>(GetParam());
  const Heading heading{.title = make_name(0), .subtitle = make_name(1)};
  std::mt19937 random{1};
};

TEST_P(Layout, OfCurves) {
  for (const Quantity quantity : {Quantity::rate, Quantity::loss}) {
    Curves curves{.heading = heading, .y_label = make_name(2), .quantity = quantity, .band_description = make_name(3)};
    const int epochs = count == 2 ? 1200 : 1 + count / 20;
    for (int i = 0; i < count; ++i)
      curves.series.push_back({make_name(i), make_rates(epochs), make_rates(epochs), make_rates(epochs)});
    if (count > 2 && quantity == Quantity::loss) curves.series[0].values[0] = 1e308;
    expect_no_overlap(draw(curves));
  }
}

TEST_P(Layout, OfAComparison) {
  Comparison comparison{.heading = heading, .value_label = make_name(2)};
  for (int i = 0; i < count; ++i)
    comparison.trials.push_back({make_name(i), make_rates((i + 1) % 4), i % 3 == 0 ? make_name(i) : ""});
  expect_no_overlap(draw(comparison));
  for (Trial& trial : comparison.trials) trial.difference = {-0.1234, -make_rates(1)[0], 0.01, "cannot be told"};
  expect_no_overlap(draw(comparison));
}

TEST_P(Layout, OfClassScores) {
  ClassScores scores{.heading = heading, .overall = 1};
  for (int i = 0; i < count; ++i) scores.classes.push_back({make_name(i), make_rates(1)[0]});
  expect_no_overlap(draw(scores));
}

TEST_P(Layout, OfHistograms) {
  Histograms histograms{.heading = heading};
  for (int i = 0; i < count; ++i) {
    const float scale = std::pow(-10.0F, static_cast<float>(i % 37 - 12));
    const std::vector<float> values{scale, scale * (1 + static_cast<float>(i % 3) * (i % 2 == 0 ? 1e-4F : -1.7F))};
    histograms.tensors.push_back({make_name(i), compute_histogram(values)});
    histograms.tensors.back().histogram.counts[0] = i * i * i;
  }
  expect_no_overlap(draw(histograms));
}

TEST_P(Layout, OfAConfusionMatrix) {
  ConfusionMatrix confusion{.heading = heading};
  for (int i = 0; i < count; ++i) {
    confusion.classes.push_back(make_name(i));
    confusion.counts.emplace_back(count, i % 2 * 12345);
  }
  expect_no_overlap(draw(confusion));
}

TEST_P(Layout, OfAHeatMap) {
  HeatMap map{.heading = heading, .row_label = make_name(2), .column_label = make_name(3), .value_label = make_name(4)};
  for (int i = 0; i < 2 + count % 25; ++i) map.rows.push_back(make_name(i));
  for (int i = 0; i < 1 + count / 3; ++i) map.columns.push_back(make_name(i));
  map.rates = make_rates(static_cast<int>(map.rows.size() * map.columns.size()));
  map.annotations.assign(map.rates.size(), "1 of 4 diverged");
  expect_no_overlap(draw(map));
}

TEST_P(Layout, OfAnImageGrid) {
  ImageGrid grid{.heading = heading, .height = 1 + count % 4, .width = 3};
  for (int i = 0; i < count; ++i) {
    grid.classes.push_back(make_name(i));
    grid.tiles.push_back({std::vector<float>(std::size_t{3} * grid.height), i, count - 1 - i, make_name(i)});
  }
  expect_no_overlap(draw(grid));
}

INSTANTIATE_TEST_SUITE_P(Sizes, Layout,
                         testing::Combine(testing::Values(0, 1, 2, 21, 41, 230), testing::Values(0, 150)));

}  // namespace
}  // namespace wick::plot
