// Which training sets get foreground extraction, and which images it is applied to.
#include <gtest/gtest.h>

#include <functional>

#include "wick/data/image/preprocess.h"
#include "wick/tests/data/samples.h"

namespace wick::test {
namespace {

/// An L of strokes `side` / 8 wide, whose horizontal stroke may be paler. It is centered at `offset` from the center.
struct LetterShape {
  int side = 16;
  int level = 255;
  int offset = 0;
  int horizontal_level = level;

  int get_pixel(int y, int x, data::ImageSize size) const {
    y -= (size.height - side) / 2;
    x -= (size.width - side) / 2 + offset;
    if (y < 0 || x < 0 || y >= side || x >= side) return 0;
    return x < side / 8 ? level : y >= side - side / 8 ? horizontal_level : 0;
  }

  std::string encode(data::ImageSize size, bool is_inverted = false) const {
    std::string pixels;
    for (int i = 0; i < size.height * size.width; ++i) {
      const int value = get_pixel(i / size.width, i % size.width, size);
      pixels.append(3, static_cast<char>(is_inverted ? 255 - value : value));
    }
    return make_bmp_file(size.height, size.width, pixels);
  }
};

const Shape letter_input{1, 28, 28};

std::optional<data::ForegroundStatistics> measure_letters(const std::function<LetterShape(int)>& make_letter) {
  std::vector<float> samples(20UZ * 784);
  for (int i = 0; i < std::ssize(samples); ++i)
    samples[i] = static_cast<float>(make_letter(i / 784).get_pixel(i / 28 % 28, i % 28, {28, 28})) / 255;
  return data::measure_image_statistics(samples, letter_input).foreground;
}

const auto normalized_letters = measure_letters([](int) { return LetterShape{}; });

TEST(Foreground, IsExtractedOnlyForASetOfOneSizeContrastAndPosition) {
  EXPECT_TRUE(normalized_letters);
  EXPECT_FALSE(measure_letters([](int i) { return LetterShape{.side = i % 2 == 0 ? 16 : 24}; }));
  EXPECT_FALSE(measure_letters([](int i) { return LetterShape{.level = i % 2 == 0 ? 255 : 150}; }));
  EXPECT_FALSE(measure_letters([](int i) { return LetterShape{.offset = i % 2 == 0 ? -3 : 3}; }));
}

TEST(Foreground, IsNotExtractedForASetOfFilledShapes) {
  std::vector<float> squares(20UZ * 784);
  for (int i = 0; i < std::ssize(squares); ++i)
    squares[i] = std::max(std::abs(i / 28 % 28 - 14), std::abs(i % 28 - 14)) < 10 ? 1 : 0;
  EXPECT_FALSE(data::measure_image_statistics(squares, letter_input).foreground);
}

TEST(Foreground, IsNotExtractedFromAnImageLikeTheTrainingSetsOfAnyAspectRatio) {
  const std::string wide = LetterShape{}.encode({28, 50});
  const data::PreprocessedImage result = data::preprocess_image(wide, "x", letter_input, normalized_letters);
  EXPECT_FALSE(result.is_extracted);
  EXPECT_EQ(result.image, data::preprocess_image(wide, "x", letter_input, std::nullopt).image);
}

TEST(Foreground, KeepsAPaleStroke) {
  const auto extract = [](int horizontal_level) {
    return data::preprocess_image(LetterShape{96, 220, 20, horizontal_level}.encode({300, 400}, true), "x",
                                  letter_input, normalized_letters);
  };
  const data::PreprocessedImage even = extract(220);
  const data::PreprocessedImage pale = extract(45);
  EXPECT_TRUE(pale.is_extracted);
  int overlap = 0;
  int total = 0;
  for (std::size_t i = 0; i < even.image.pixels.size(); ++i) {
    overlap += std::min(even.image.pixels[i], pale.image.pixels[i]);
    total += std::max(even.image.pixels[i], pale.image.pixels[i]);
  }
  EXPECT_GT(overlap, 0.8 * total);
}

}  // namespace
}  // namespace wick::test
