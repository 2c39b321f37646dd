#include "wick/data/image/preprocess.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "wick/data/image/decode.h"
#include "wick/data/image/filters.h"
#include "wick/tests/apps/predict/glyph_images.h"

namespace wick::test {
namespace {

using data::Image;

Shape get_shape(const Image& image) { return {image.channels, image.size.height, image.size.width}; }

std::vector<float> make_samples(const std::function<Image(int)>& make) {
  std::vector<float> samples;
  for (int i = 0; i < 2 * glyph_kinds; ++i) {
    const Image image = make(i);
    std::vector<std::uint8_t> planes(image.pixels.size());
    write_planes(image, planes);
    for (const int byte : planes) samples.push_back(static_cast<float>(byte) / 255);
  }
  return samples;
}

/// Preprocesses images like a model that was trained on the output of `make`.
struct PreprocessorFixture {
  explicit PreprocessorFixture(const std::function<Image(int)>& make)
      : input{get_shape(make(0))}, style{data::measure_image_statistics(make_samples(make), input)} {}
  data::PreprocessedImage operator()(const std::string& file) const {
    return data::preprocess_image(file, "x", input, style.foreground);
  }

  Shape input;
  data::ImageStatistics style;
};

Image draw_default_glyph(int i) { return draw({i % glyph_kinds}); }

/// Below 0.7 for glyphs of different kinds.
double get_cosine_similarity(const Image& a, const Image& b) {
  const auto dot = [](const Image& x, const Image& y) {
    return std::inner_product(x.pixels.begin(), x.pixels.end(), y.pixels.begin(), 0.0);
  };
  return dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
}

/// Renders `drawing` with the given grey levels, multiplied by `light`, plus noise.
Image simulate_photo(const Image& drawing, double background, double foreground,
                     const std::function<double(double, double)>& light) {
  std::minstd_rand random{1};
  return map_pixels(drawing, 1, [&](double cover, double y, double x, int) {
    return std::lerp(background, foreground, cover) * light(y, x) + static_cast<double>(random() % 13) - 6;
  });
}

double get_uniform_light(double /*y*/, double /*x*/) { return 1; }
double get_gradient_light(double y, double x) { return 0.4 + 0.3 * (x + y); }
double get_ruled_light(double y, double /*x*/) { return std::fmod(y, 0.2) < 0.013 ? 0.7 : 1; }
double get_radial_light(double y, double x) { return 1 - (x - 0.5) * (x - 0.5) - (y - 0.4) * (y - 0.4); }

std::map<std::string, std::string> make_glyph_variants(int kind) {
  const Image drawing = draw({kind, {150, 200}, 50, 110, 80});
  const auto in_alpha = [&](int shade) {
    return make_png(map_pixels(
        drawing, 4, [&](double foreground, double, double, int c) { return c < 3 ? shade : 255 * foreground; }));
  };
  Image specked = simulate_photo(drawing, 220, 90, get_uniform_light);
  for (int i = 1; i < 12; ++i) {
    for (int y = 0; y < 3; ++y) std::fill_n(specked.row(i * 37 % 140 + y) + i * 53 % 90 + 3, 3, 0);
  }
  Image sideways{{200, 150}, 1};  // to be turned clockwise
  for (int x = 199; x >= 0; --x) {
    for (int y = 0; y < 150; ++y) sideways.pixels.push_back(255 - drawing.row(y)[x]);
  }
  const Image on_desk =
      map_pixels(draw({kind, {200, 220}, 70, 90, 60}), 1, [](double foreground, double y, double x, int) {
        return std::max(std::abs(x - 0.5), std::abs(y - 0.5)) < 0.4 ? 230 - 190 * foreground : 70;
      });
  const auto red_on_green = [](double foreground, double, double, int c) {
    return std::array{255 * foreground, 130 - 130 * foreground, 0.0}[c];
  };
  const auto green_on_red = [&](double foreground, double y, double x, int c) {
    return red_on_green(1 - foreground, y, x, c);
  };
  std::string twelve_bits;
  for (std::size_t i = 0; i < drawing.pixels.size(); ++i) {
    if (i % drawing.size.width == 0) twelve_bits += '\0';
    const int value = 4000 - 14 * drawing.pixels[i];
    twelve_bits += {static_cast<char>(value >> 8), static_cast<char>(value)};
  }
  return {
      {"red on green", make_png(map_pixels(drawing, 3, red_on_green))},
      {"green on red", make_jpeg(map_pixels(drawing, 3, green_on_red))},
      {"12 bits of 16", make_raw_png(drawing.size, 16, 0, twelve_bits)},
      {"light on dark", make_png(drawing)},
      {"dark on light", make_bmp(invert_image(drawing))},
      {"shifted", make_png(draw({kind, {28, 28}, 2, 11}))},
      {"black in alpha", in_alpha(0)},
      {"white in alpha", in_alpha(255)},
      {"pencil on grey", make_jpeg(simulate_photo(drawing, 150, 100, get_uniform_light), 40)},
      {"slope", make_jpeg(simulate_photo(drawing, 235, 30, get_gradient_light), 60)},
      {"lamp", make_jpeg(simulate_photo(drawing, 235, 60, get_radial_light), 60)},
      {"chalk", make_jpeg(simulate_photo(drawing, 60, 230, get_radial_light), 60)},
      {"shadow", make_png(simulate_photo(drawing, 235, 30, [](double y, double x) { return x + y > 1.3 ? 0.5 : 1; }))},
      {"bands",
       make_png(simulate_photo(drawing, 235, 30, [](double, double x) { return 0.8 + 0.2 * std::cos(9 * x); }))},
      {"ruled", make_png(simulate_photo(drawing, 235, 30, get_ruled_light))},
      {"specks", make_png(specked)},
      {"sideways", make_jpeg(sideways, 80, 6)},
      {"on a desk", make_png(on_desk)},
      {"tight", make_png(invert_image(draw({kind, {90, 70}, 5, 5, 80})))},
      {"fine pen", make_jpeg(invert_image(draw({kind, {480, 640}, 200, 90, 200, 0.012})))}};
}

TEST(Preprocess, MakesAForegroundLookLikeTheTrainingSetsHoweverItIsShown) {
  const PreprocessorFixture preprocessor{draw_default_glyph};
  for (int kind = 0; kind < glyph_kinds; ++kind) {
    for (const auto& [name, file] : make_glyph_variants(kind)) {
      const data::PreprocessedImage seen = preprocessor(file);
      EXPECT_FALSE(seen.blank) << name;
      EXPECT_GT(get_cosine_similarity(seen.image, draw_default_glyph(kind)), 0.9) << name << ", glyph " << kind;
    }
  }
}

TEST(Preprocess, SeparatesForegroundFromBackgroundBesideTheEdgeOfATable) {
  const PreprocessorFixture preprocessor{draw_default_glyph};
  for (int strip = 0; strip < 24; ++strip) {
    const int kind = strip % glyph_kinds;
    const auto light = [&](double, double x) { return x > 0.8 + 0.005 * strip ? 0.3 : 1; };
    const Image photo = simulate_photo(draw({kind, {150, 200}, 50, 40, 44, 0.08}), 225, 110, light);
    EXPECT_GT(get_cosine_similarity(preprocessor(make_jpeg(photo, 75)).image, draw_default_glyph(kind)), 0.85) << strip;
  }
}

TEST(Preprocess, StretchesTheBitsThatAPngUsesButTrainingDoesNot) {
  const std::string grey_and_alpha = make_raw_png({1, 2}, 16, 4, {"\0\x01\x20\xFF\xFF\x0F\xFF\x80\x00", 9});
  EXPECT_EQ(data::decode_image(grey_and_alpha, "x"), (Image{{1, 2}, 2, {1, 255, 15, 128}}));
  EXPECT_EQ(data::decode_image(grey_and_alpha, "x", 0, data::BitDepth::used), (Image{{1, 2}, 2, {18, 255, 255, 128}}));
}

TEST(Preprocess, ZoomsInOnASmallForegroundOnALargePage) {
  const Image seen =
      PreprocessorFixture{draw_default_glyph}(make_jpeg(invert_image(draw({3, {1300, 1400}, 900, 300, 26})))).image;
  EXPECT_GT(get_cosine_similarity(seen, draw_default_glyph(3)), 0.9);
}

TEST(Preprocess, LeavesATrainingSampleAsItIs) {
  const PreprocessorFixture preprocessor{draw_default_glyph};
  EXPECT_EQ(preprocessor(make_png(draw_default_glyph(2))).image, draw_default_glyph(2));
  EXPECT_EQ(preprocessor(make_png(invert_image(draw_default_glyph(2)))).image, draw_default_glyph(2));
}

TEST(Preprocess, MatchesDarkForegroundsInAnOblongFrame) {
  const auto make = [](int i) { return draw({i % glyph_kinds, {24, 40}, 3, 13}); };
  const PreprocessorFixture preprocessor{[&](int i) { return convert_channels(invert_image(make(i)), 3); }};
  const Image seen = preprocessor(make_png(draw({2, {150, 120}, 20, 30, 80}))).image;
  EXPECT_GT(get_cosine_similarity(invert_image(seen), convert_channels(make(2), 3)), 0.9);
}

TEST(Preprocess, KeepsTheColourOfAForegroundIfTheTrainingSetHasColours) {
  const auto in_channel = [](int i) {
    return map_pixels(draw_default_glyph(i), 3,
                      [&](double foreground, double, double, int c) { return c == i % 3 ? 255 * foreground : 0; });
  };
  const Image green_on_white =
      map_pixels(draw({1, {150, 200}, 50, 110, 80}), 3,
                 [](double foreground, double, double, int c) { return c == 1 ? 255 : 255 - 255 * foreground; });
  EXPECT_GT(get_cosine_similarity(PreprocessorFixture{in_channel}(make_png(green_on_white)).image, in_channel(1)), 0.9);
}

TEST(Preprocess, OnlyResizesForAModelOfPhotos) {
  const PreprocessorFixture preprocessor{
      [](int i) { return simulate_photo(draw_default_glyph(i), 40.0 + 25 * i, 128, get_gradient_light); }};
  ASSERT_FALSE(preprocessor.style.foreground);
  const Image image = draw({1, {60, 90}, 5, 30, 40});
  EXPECT_EQ(preprocessor(make_png(image)).image, resize_and_crop(image, {28, 28}, 1));
  EXPECT_FALSE(preprocessor(make_png(image)).blank);
  EXPECT_TRUE(preprocessor(make_png(draw({.top = 100}))).blank);
}

TEST(Preprocess, FindsNoForegroundInABlankImage) {
  const PreprocessorFixture preprocessor{draw_default_glyph};
  for (const data::ImageSize size : {data::ImageSize{1, 1}, {1, 300}, {28, 28}, {300, 200}}) {
    const Image nothing = draw({.page = size, .top = 1000});
    for (const std::string& file :
         {make_png(nothing), make_jpeg(simulate_photo(nothing, 220, 0, get_gradient_light), 50)}) {
      EXPECT_TRUE(preprocessor(file).blank) << size.height << 'x' << size.width;
    }
    std::minstd_rand random{2};
    const auto grainy_blue = [&](double, double, double, int c) { return c == 2 ? 200 + random() % 21 : 100; };
    EXPECT_TRUE(preprocessor(make_png(map_pixels(nothing, 3, grainy_blue))).blank) << size.height << 'x' << size.width;
  }
}

TEST(Preprocess, GivesTheModelsSizeForAnyImage) {
  const PreprocessorFixture preprocessor{draw_default_glyph};
  std::minstd_rand random{5};
  for (int round = 0; round < 150; ++round) {
    const auto side = [&] { return static_cast<int>(1 + random() % (2 << random() % 8)); };
    const data::ImageSize size{side(), side()};
    const auto noise_period = static_cast<unsigned>(side() * side());
    const Image image = map_pixels(draw({.page = size}), 1 + round % 4, [&](double, double, double, int) {
      return random() % noise_period == 0 ? static_cast<int>(random() % 256) : round % 3 * 127;
    });
    EXPECT_EQ(get_shape(preprocessor(make_png(image)).image), preprocessor.input);
  }
}

TEST(Style, OfFloatsHasTheirOwnBlackAndWhite) {
  std::vector<float> samples = make_samples(draw_default_glyph);
  for (float& value : samples) value = 4 * value - 1;
  const data::ImageStatistics style =
      data::measure_image_statistics(samples, {1, 28, 28}, data::measure_value_range(samples));
  EXPECT_EQ(style, (data::ImageStatistics{-1, 3, PreprocessorFixture{draw_default_glyph}.style.foreground}));
}

}  // namespace
}  // namespace wick::test
