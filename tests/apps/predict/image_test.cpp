#include <algorithm>
#include <random>

#include "wick/data/image/decode.h"
#include "wick/data/image/image.h"
#include "wick/tests/apps/predict/glyph_images.h"
#include "wick/tests/data/throws.h"

namespace wick::test {
namespace {

using namespace std::string_literals;
using data::Image;
using Bytes = std::vector<std::uint8_t>;

Image decode_file(const std::string& file) { return data::decode_image(file, "x"); }

Image make_random_image(data::ImageSize size, int channels) {
  Image image{size, channels, Bytes(size.area() * channels)};
  std::ranges::generate(image.pixels, std::minstd_rand{7});
  return image;
}

TEST(Images, OfEveryKindOfPngAndBmpKeepTheirValues) {
  for (const int channels : {1, 2, 3, 4}) {
    const Image image = make_random_image({5, 7}, channels);
    EXPECT_EQ(decode_file(make_png(image)), image);
    EXPECT_EQ(is_grayscale(image), channels < 3);
  }
  EXPECT_EQ(decode_file(make_bmp(make_random_image({5, 7}, 3))), make_random_image({5, 7}, 3));
  EXPECT_EQ(decode_file(make_raw_png({1, 2}, 16, 0, "\0\x12\x12\xFF\xFF"s)).pixels, (Bytes{0x12, 255}));
  const Image palette =
      decode_file(make_raw_png({1, 2}, 1, 3, "\0\x80"s, make_png_chunk("PLTE", "\1\1\1\x09\x09\x09")));
  EXPECT_EQ(palette.pixels, (Bytes{9, 9, 9, 1, 1, 1}));
  EXPECT_TRUE(is_grayscale(palette));
}

TEST(Images, AreTurnedUprightByTheirExif) {
  const Bytes upright[] = {{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1}, {4, 5, 6, 1, 2, 3},
                           {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3}, {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
  for (int code = 1; code <= 8; ++code) {
    const data::ImageSize size = code < 5 ? data::ImageSize{2, 3} : data::ImageSize{3, 2};
    const std::string png = make_raw_png({2, 3}, 8, 0, "\0\1\2\3\0\4\5\6"s, make_png_chunk("eXIf", make_exif(code)));
    EXPECT_EQ(decode_file(png), (Image{size, 1, upright[code - 1]})) << code;
    EXPECT_EQ(data::read_image_size(make_jpeg(make_random_image({2, 3}, 3), 90, code), "x"), size);
  }
}

TEST(Images, ShrinkWhileAJpegIsDecodedButNoFurtherThanAsked) {
  const std::string file = make_jpeg(draw({.page = {160, 200}}));
  EXPECT_EQ(data::decode_image(file, "x", 40).size, (data::ImageSize{40, 50}));
  EXPECT_EQ(data::decode_image(file, "x", 41).size, (data::ImageSize{80, 100}));
}

TEST(Images, ThatAreTruncatedAnywhereAreRejected) {
  const Image image = make_random_image({9, 9}, 3);
  for (const std::string& file : {make_png(image), make_bmp(image), make_jpeg(image)}) {
    for (std::size_t length = 0; length < file.size(); length += 7) {
      const char* cause = length < 60 ? "x " : "x is truncated";
      EXPECT_TRUE(throws([&] { decode_file(file.substr(0, length)); }, {cause}))
          << length << " of " << file.substr(0, 4);
    }
  }
}

TEST(Images, ThatCannotBeReadAreNamedWithTheCause) {
  std::string flipped = make_png(make_random_image({9, 9}, 3));
  flipped[100] ^= 1;
  const std::pair<std::string, std::string> cases[] = {
      {flipped, "checksum"},
      {"\0\0\0\x18"s + "ftypheic", "HEIC"},
      {"RIFF1234WEBPVP8 ", "WebP"},
      {"BMI,weight,height,age,label", "not a PNG"},
      {make_raw_png({20'000, 20'000}, 8, 0, ""), "limit of 250 million"},
      {make_raw_png({0, 5}, 8, 0, ""), "zero pixels"}};
  for (const auto& each : cases) EXPECT_TRUE(throws([&] { decode_file(each.first); }, {"x ", each.second}));
}

TEST(Fit, KeepsTheBytesOfWhatNeedsNoScaling) {
  const Image image = make_random_image({6, 8}, 3);
  EXPECT_EQ(resize_and_crop(image, {6, 8}, 3), image);
  EXPECT_EQ(resize_and_crop(Image{{1, 5}, 1, {1, 2, 3, 4, 5}}, {1, 3}, 3).pixels, (Bytes{2, 2, 2, 3, 3, 3, 4, 4, 4}));
  EXPECT_EQ(resize_and_crop(Image{{1, 2}, 3, {255, 0, 0, 7, 7, 7}}, {1, 2}, 1).pixels, (Bytes{76, 7}));
}

TEST(Fit, ScalesToCoverAndCropsAboutTheCentre) {
  for (const int height : {2, 13, 200}) {
    const Image thirds = map_pixels(draw({.page = {height, 3 * height}}), 1,
                                    [](double, double, double x, int) { return 3 * x >= 1 && 3 * x < 2 ? 90 : 255; });
    EXPECT_EQ(resize_and_crop(thirds, {4, 4}, 1).pixels, Bytes(16, 90)) << height;
  }
}

TEST(Fit, ShowsForegroundThatIsOnlyInTheAlphaChannel) {
  EXPECT_EQ(resize_and_crop(Image{{1, 2}, 2, {0, 255, 0, 0}}, {1, 2}, 1).pixels, (Bytes{0, 255}));
  EXPECT_EQ(resize_and_crop(Image{{1, 2}, 2, {255, 255, 255, 0}}, {1, 2}, 1).pixels, (Bytes{255, 0}));
}

TEST(Images, AreResampledToPillowsValues) {
  const Image image{{3, 5}, 1, {0, 200, 40, 250, 100, 90, 10, 160, 30, 220, 255, 60, 0, 180, 20}};
  EXPECT_EQ(resample_image(image, {2, 2}).pixels, (Bytes{90, 140, 98, 96}));
  EXPECT_EQ(resample_image(image, {4, 3}).pixels, (Bytes{86, 122, 164, 67, 107, 148, 99, 81, 120, 171, 53, 89}));
}

}  // namespace
}  // namespace wick::test
