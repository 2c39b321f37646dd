#include "wick/apps/plot/canvas.h"

#include <gtest/gtest.h>
#include <stb_image.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "wick/tests/apps/plot/pixels.h"

namespace wick::plot {
namespace {

using Points = std::vector<Point>;
using std::numbers::pi;

constexpr Color black{0, 0, 0};

Image render_image(const auto& draw) {
  Canvas canvas{100, 100};
  draw(canvas);
  return std::move(canvas).finish();
}

/// The total coverage, in pixels.
double measure_coverage(const auto& draw) {
  double area = 0;
  for (const int channel : render_image(draw).rgb) area += (255 - channel) / (3 * 255.0);
  return area;
}

TEST(Canvas, ARectangleCoversPixelsByArea) {
  const Image image = render_image([](Canvas& canvas) { canvas.fill({1.5, 2, 4, 3.25}, black); });
  EXPECT_EQ(get_pixel(image, 2, 2).red, 0);
  EXPECT_EQ(get_pixel(image, 1, 2).red, 127);
  EXPECT_EQ(get_pixel(image, 2, 3).red, 191);
  EXPECT_EQ(get_pixel(image, 1, 3).red, 223);
  EXPECT_EQ(get_pixel(image, 4, 2).red, 255);
}

TEST(Canvas, StrokeAreaIsIndependentOfAngle) {
  for (int degrees = 0; degrees < 360; degrees += 5) {
    const double angle = degrees * pi / 180;
    const Points line{{50.3, 50.1}, {50.3 + 40 * std::cos(angle), 50.1 + 40 * std::sin(angle)}};
    const double area = measure_coverage([&](Canvas& canvas) { canvas.stroke(line, 3, black); });
    EXPECT_NEAR(area, 40 * 3 + pi * 1.5 * 1.5, 1.5) << degrees;
  }
}

TEST(Canvas, JoinsAreRoundAndBlendedOnce) {
  const Image image = render_image([](Canvas& canvas) {
    canvas.stroke(Points{{10, 50}, {50, 50}, {50, 90}}, 12, black.with_opacity(0.5));
  });
  EXPECT_EQ(*std::ranges::min_element(image.rgb), 128);
  EXPECT_EQ(get_pixel(image, 52, 47).red, 128);
  EXPECT_EQ(get_pixel(image, 55, 44).red, 255);
}

TEST(Canvas, AllMarkersHaveEqualArea) {
  for (const Marker marker : {Marker::circle, Marker::square, Marker::diamond}) {
    EXPECT_NEAR(measure_coverage([&](Canvas& canvas) {
                  canvas.draw_marker({40.2, 30.7}, marker, 10, black);
                }),
                100 * pi, 2);
  }
}

TEST(Canvas, FillBetweenHasNoSeams) {
  const auto band = [](Canvas& canvas) {
    canvas.fill_between(Points{{10, 20}, {30.5, 10}, {50, 20}}, Points{{10, 40}, {30.5, 40}, {50, 40}},
                        black.with_opacity(0.2));
  };
  const Image image = render_image(band);
  for (int x = 10; x < 50; ++x) EXPECT_EQ(get_pixel(image, x, 30).red, 204) << x;
  EXPECT_NEAR(measure_coverage(band), 0.2 * (40 * 20 + 40 * 5), 1);
}

TEST(Canvas, ClipsToTheImageBounds) {
  EXPECT_EQ(measure_coverage([](Canvas& canvas) {
              canvas.fill({-1e12, -1e12, 0, 1e12}, black);
              canvas.stroke(Points{{105, -500}, {105, 500}}, 4, black);
              canvas.draw_marker({50, -10}, Marker::square, 5, black);
              canvas.draw_mask({.width = 2, .height = 2, .coverage = {255, 255, 255, 255}}, 99, -1, black);
            }),
            1);
}

TEST(Png, DecodesToTheSamePixels) {
  const Image image = render_image([](Canvas& canvas) { canvas.stroke(Points{{3, 4}, {90, 70}}, 5, {200, 100, 7}); });
  const std::string png = encode_png(image);
  Image decoded;
  stbi_uc* rgb = stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(png.data()), static_cast<int>(png.size()),
                                       &decoded.width, &decoded.height, nullptr, 3);
  ASSERT_NE(rgb, nullptr);
  decoded.rgb.assign(rgb, rgb + std::ptrdiff_t{3} * decoded.width * decoded.height);
  stbi_image_free(rgb);
  EXPECT_EQ(decoded.width, image.width);
  EXPECT_EQ(decoded.rgb, image.rgb);
  EXPECT_LT(png.size(), image.rgb.size() / 10);
}

}  // namespace
}  // namespace wick::plot
