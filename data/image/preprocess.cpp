#include "wick/data/image/preprocess.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "wick/data/image/decode.h"
#include "wick/data/image/filters.h"
#include "wick/data/image/foreground_geometry.h"
#include "wick/data/image/foreground_mask.h"
#include "wick/data/image/image.h"

namespace wick::data {
namespace {

int round_to_int(double value) { return static_cast<int>(std::lround(value)); }

int get_longer_side(ImageSize size) { return std::max(size.height, size.width); }

Image make_opaque(Image image) {
  if (!image.has_alpha()) return image;
  std::int64_t lightness = 0;
  for (std::size_t i = 0; i < image.pixels.size(); i += image.channels) {
    lightness += image.pixels[i + image.channels - 1] * (compute_luma(&image.pixels[i], image.channels) - 128);
  }
  return composite_alpha(std::move(image), lightness > 0 ? 0 : 255);
}

/// Returns the resized and inverted image if that matches `statistics`, which preserves its gray levels.
std::optional<Image> try_invert_only(const Image& image, const Shape& input, const ForegroundStatistics& statistics) {
  if (statistics.has_color || std::abs(1.0 * image.size.height * input[2] / image.size.width / input[1] - 1) > 0.02)
    return std::nullopt;
  const Image output = invert_image(resize_and_crop(image, {input[1], input[2]}, 1));
  return matches_statistics(output, statistics) ? std::optional{convert_channels(output, input[0])} : std::nullopt;
}

/// Takes each pixel's highest-contrast channel: luma loses yellow on white and blue on black.
Image extract_max_contrast(const Image& image, bool dark) {
  Image mask = subtract_background(dark ? std::array{255, 255, 255} : std::array{0, 0, 0}, image);
  return dark ? invert_image(std::move(mask)) : mask;
}

struct Polarity {
  std::optional<int> channel;  ///< the channel to segment; luma if unset
  bool dark = false;
};

/// A segmented foreground, at the working resolution.
struct Foreground {
  Image image;
  int downscale_factor;  ///< source pixels per pixel of `image`, along each axis
  Polarity polarity;
  Image mask;
  ForegroundGeometry geometry;
};

class ImageNormalizer {
 public:
  ImageNormalizer(const Shape& input, const ForegroundStatistics& statistics)
      : size_{input[1], input[2]}, channels_{input[0]}, statistics_{statistics} {}

  /// The side of a square image with enough resolution for segmentation.
  int get_working_side() const { return std::max(320, 2 * get_longer_side(size_)); }

  Foreground find_foreground(const Image& image, const std::optional<Polarity>& known = std::nullopt) const {
    Foreground foreground{.downscale_factor =
                              std::max(1, static_cast<int>(std::sqrt(image.size.area()) / get_working_side()))};
    foreground.image = downsample_image(image, foreground.downscale_factor);
    const MaskOptions options{statistics_.solid, get_longer_side(foreground.image.size) > 4 * get_longer_side(size_)};
    const std::optional<int> channel = find_high_contrast_channel(foreground.image);
    Image gray = channel ? extract_channel(foreground.image, *channel) : convert_channels(foreground.image, 1);
    const bool dark = known && known->channel == channel ? known->dark : has_dark_foreground(gray);
    if (statistics_.has_color && !channel) gray = extract_max_contrast(foreground.image, dark);
    foreground.polarity = {channel, dark};
    foreground.mask = extract_foreground_mask(std::move(gray), dark, options);
    foreground.geometry = measure_geometry(foreground.mask, statistics_.solid);
    return foreground;
  }

  /// Whether the segmented region is a sheet of paper on a desk rather than the drawing on it.
  bool is_paper_sheet(const Foreground& foreground) const {
    const auto [height, width] = foreground.geometry.box.size;
    return !statistics_.solid && foreground.geometry.fill > 0.72 &&
           2 * std::min(height, width) > foreground.geometry.side() &&
           foreground.geometry.side() > 3 * get_longer_side(size_);
  }

  /// Whether the foreground is small enough to need segmenting again at a higher resolution.
  bool is_small(const Foreground& foreground) const {
    return foreground.geometry.side() < 2 * get_longer_side(size_) &&
           4 * foreground.geometry.side() < get_longer_side(foreground.mask.size);
  }

  Image render_image(const Foreground& foreground) const {
    if (foreground.geometry.peak == 0) return render_mask({size_, 1, std::vector<std::uint8_t>(size_.area())});
    const double dilation = compute_dilation(foreground.geometry);
    const Box window = compute_crop_window(foreground, dilation);
    Image mask = dilation > 0 ? dilate_strokes(foreground.mask, window, dilation)
                              : sample_window(foreground.mask, window, size_);
    if (!statistics_.has_color || dilation > 0) return render_mask(mask);

    Image output = convert_channels(sample_window(foreground.image, window, size_), channels_);
    for (std::size_t i = 0; i < output.pixels.size(); ++i) {
      const int background = statistics_.background[i % channels_];
      const int alpha = std::min(255, mask.pixels[i / channels_] * (statistics_.solid ? 4 : 1));
      output.pixels[i] = background + (output.pixels[i] - background) * alpha / 255;
    }
    const bool visible =
        get_max_pixel(subtract_background(statistics_.background, output)) > 255 * statistics_.contrast.min / 2;
    return visible ? output : render_mask(mask);
  }

 private:
  static Image sample_window(const Image& image, const Box& window, ImageSize size) {
    // Downsample first, since `window` may be many times larger than the image.
    const int factor = std::max(1, window.size.height / (8 * size.height));
    Image part = crop_image(downsample_image(image, factor), window.scaled(1.0 / factor));
    return part.size == size ? part : resample_image(part, size);
  }

  /// Returns the width in mask pixels to add to thin strokes to match the typical training stroke width.
  double compute_dilation(const ForegroundGeometry& geometry) const {
    const double typical_stroke = statistics_.stroke.typical;
    if (statistics_.solid || typical_stroke > 0.5 || geometry.stroke / geometry.side() > 0.6 * typical_stroke) return 0;
    return (typical_stroke * geometry.side() - geometry.stroke) / (1 - typical_stroke);
  }

  /// Returns the region that maps to the model input. It may extend beyond the image.
  Box compute_crop_window(const Foreground& foreground, double dilation) const {
    ForegroundGeometry geometry = foreground.geometry;
    const ImageSize full_size = foreground.mask.size;
    const bool same_shape = std::abs(1.0 * full_size.height * size_.width / full_size.width / size_.height - 1) < 0.02;
    if (same_shape && has_typical_framing(geometry, full_size, statistics_))
      return {0, 0, full_size};  // Position may encode the class.

    geometry.box = geometry.box.expand_by(round_to_int(dilation / 2));
    double scale = geometry.get_relative_extent(size_) / statistics_.extent.typical;
    if (std::abs(scale - 1) < 0.07)
      scale = std::max(1.0, geometry.get_relative_extent(size_));  // Avoids resampling blur.
    const ImageSize size{std::max(1, round_to_int(size_.height * scale)),
                         std::max(1, round_to_int(size_.width * scale))};
    const Point center = geometry.center(statistics_.use_centroid);
    return {round_to_int(center.row - statistics_.row.typical * size.height),
            round_to_int(center.column - statistics_.column.typical * size.width), size};
  }

  Image dilate_strokes(const Image& mask, const Box& window, double dilation) const {
    constexpr int supersampling = 4;
    Image supersampled = sample_window(mask, window, {supersampling * size_.height, supersampling * size_.width});
    const int radius = round_to_int(dilation / 2 * supersampled.size.height / window.size.height);
    supersampled = dilate_image(std::move(supersampled), radius);
    // Restore the contrast lost by strokes thinner than a pixel.
    const int white_level = std::max(1, get_max_pixel(supersampled) * 3 / 4);
    for (std::uint8_t& value : supersampled.pixels) value = std::min(255, value * 255 / white_level);
    return downsample_image(std::move(supersampled), supersampling);
  }

  /// Renders `mask` with the training set's background color and typical contrast.
  Image render_mask(const Image& mask) const {
    const bool dark = statistics_.background[0] + statistics_.background[1] + statistics_.background[2] > 3 * 127;
    const double gain = (dark ? -255 : 255) * statistics_.contrast.typical / std::max(1, get_max_pixel(mask));
    Image output{size_, channels_};
    for (const int intensity : mask.pixels) {
      for (int c = 0; c < channels_; ++c) {
        output.pixels.push_back(std::clamp(statistics_.background[c] + round_to_int(intensity * gain), 0, 255));
      }
    }
    return output;
  }

  ImageSize size_;
  int channels_;
  const ForegroundStatistics& statistics_;
};

PreprocessedImage resize_only(std::string_view bytes, const std::string& name, const Shape& input) {
  const ImageSize size{input[1], input[2]};
  PreprocessedImage result{resize_and_crop(decode_image_for_size(size, bytes, name), size, input[0])};
  const auto* first = result.image.pixels.data();
  const int last = input[0] - 1;
  result.blank = get_max_pixel(subtract_background({first[0], first[last / 2], first[last]}, result.image)) <= 2;
  return result;
}

}  // namespace

PreprocessedImage preprocess_image(std::string_view bytes, const std::string& name, const Shape& input,
                                   const std::optional<ForegroundStatistics>& statistics) {
  PreprocessedImage resized = resize_only(bytes, name, input);
  if (!statistics || matches_statistics(resized.image, *statistics)) return resized;
  const ImageNormalizer normalizer{input, *statistics};
  // Low training contrast suggests that the training images also had unused high bits, so do not rescale.
  const BitDepth depth = statistics->contrast.typical > 0.25 ? BitDepth::used : BitDepth::stored;
  Image image = decode_image(bytes, name, normalizer.get_working_side(), depth);
  if (auto inverted = try_invert_only(image, input, *statistics))
    return {.image = *std::move(inverted), .is_extracted = true};

  image = make_opaque(std::move(image));
  Box searched{0, 0, image.size};
  Foreground foreground = normalizer.find_foreground(image);
  const auto to_image_box = [&](const Box& box) {
    const Box scaled = box.scaled(foreground.downscale_factor);
    return Box{searched.top + scaled.top, searched.left + scaled.left, scaled.size}.clip_to(searched);
  };
  if (normalizer.is_paper_sheet(foreground)) {
    const Box sheet = to_image_box(foreground.geometry.box.expand_by(-foreground.geometry.side() / 30));
    Foreground drawing = normalizer.find_foreground(crop_image(image, sheet),
                                                    Polarity{foreground.polarity.channel, !foreground.polarity.dark});
    if (drawing.geometry.peak > 0) std::tie(foreground, searched) = std::pair{std::move(drawing), sheet};
  }
  if (foreground.geometry.peak > 0 && normalizer.is_small(foreground)) {
    Box region = to_image_box(foreground.geometry.box.expand_by(foreground.geometry.side() / 2 + 2));
    const int shorter = std::min(image.size.height, image.size.width);
    // Decode a downscaled JPEG again only if `region` has fewer pixels than the model input.
    const int required_side = shorter * std::max(input[1], input[2]) / get_longer_side(region.size);
    if (required_side > shorter && read_image_size(bytes, name) != image.size) {
      image = decode_image(bytes, name, 2 * required_side);
      region = region.scaled(1.0 * std::min(image.size.height, image.size.width) / shorter).clip_to({0, 0, image.size});
    }
    Foreground refined = normalizer.find_foreground(crop_image(image, region), foreground.polarity);
    if (refined.geometry.peak > 0) foreground = std::move(refined);
  }
  return {normalizer.render_image(foreground), foreground.geometry.peak == 0, true};
}

}  // namespace wick::data
