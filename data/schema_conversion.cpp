#include "wick/data/schema_conversion.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "wick/core/ops.h"
#include "wick/core/require.h"
#include "wick/data/memory.h"
#include "wick/data/rearrange.h"

namespace wick::data {
namespace {

struct ValueRange {
  bool bytes = true;        ///< all values are integers in [0, 255]
  float max_magnitude = 0;  ///< for uint8, the scan stops at the first value above `bright`

  static constexpr float bright = 200;
};

ValueRange measure_range(const Tensor& images) {
  ValueRange range;
  if (images.dtype() == DType::uint8) {
    for (const std::uint8_t value : images.view<std::uint8_t>()) {
      range.max_magnitude = std::max<float>(range.max_magnitude, value);
      if (range.max_magnitude > ValueRange::bright) break;
    }
    return range;
  }
  for (const float value : images.view()) {
    range.max_magnitude = std::max(range.max_magnitude, std::abs(value));
    range.bytes = range.bytes && value >= 0 && value <= 255 && value == static_cast<float>(static_cast<int>(value));
    if (!range.bytes && range.max_magnitude > 1) break;
  }
  return range;
}

/// Integers in [0, 255] have the byte scale whatever their dtype, unless all are 0 or 1 in a wider dtype.
Scale infer_scale(const Tensor& images, const ValueRange& range) {
  if (images.dtype() == DType::uint8 || (range.bytes && range.max_magnitude > 1)) return Scale::bytes;
  return range.max_magnitude <= 1 ? Scale::unit : Scale::raw;
}

std::optional<Shape> infer_square_shape(int values) {
  for (const int channels : {1, 3}) {
    const auto side = static_cast<int>(std::lround(std::sqrt(values / channels)));
    if (channels * side * side == values) return Shape{channels, side, side};
  }
  return std::nullopt;
}

/// Decides from the row length and the value range whether a row is an image or a feature vector.
void infer_row_shape(int values, const ValueRange& range, const LoadOptions& options, InputSchema& schema) {
  if (options.image_size) {
    const auto [height, width] = *options.image_size;
    schema.shape = {values == 3 * height * width ? 3 : 1, height, width};
    if (schema.shape.count() == values) return;
  }
  constexpr int mnist_values = 28 * 28;
  const bool bright = schema.scale == Scale::bytes && range.max_magnitude > ValueRange::bright;
  const auto image = infer_square_shape(values);
  const bool is_image =
      image && (*image)[1] >= (bright ? 5 : 8) && (schema.scale != Scale::raw || values == mnist_values);
  if (!is_image && !(bright && values >= 64)) schema.scale = Scale::raw;
  schema.shape = is_image && !options.keep_rows ? *image : Shape{values, 1, 1};
}

template <class To>
Tensor convert_dtype(const Tensor& images, const std::string& origin, float divisor = 1) {
  return visit_pixels(images, [&](auto from) {
    return generate_samples<To>(images.shape(), origin, [&](std::span<To> to) {
      std::ranges::transform(from, to.begin(), [&](float value) { return static_cast<To>(value / divisor); });
    });
  });
}

double compute_fraction(const Tensor& images, const auto& predicate) {
  return visit_pixels(images, [&](auto values) {
    return static_cast<double>(std::ranges::count_if(values, predicate)) / static_cast<double>(values.size());
  });
}

/// Whether more than 5% of the values exceed 8 in magnitude, too many to be outliers of [-1, 1].
bool is_unscaled(const Tensor& images) {
  return compute_fraction(images, [](float value) { return std::abs(value) > 8; }) > 0.05;
}

/// Whether the values above 2 sum to more than the other magnitudes, which a few outliers in [0, 1] data do not.
template <class T>
bool is_byte_scaled(std::span<const T> values) {
  double balance = 0;
  for (const float value : values) balance += value > 2 ? value : -std::abs(value);
  return balance > 0;
}

bool is_byte_scaled(const Tensor& images) {
  return visit_pixels(images, [](auto values) { return is_byte_scaled(values); });
}

[[noreturn]] void reject_scale(const Samples& samples, bool larger) {
  reject(
      "the values in {} are far {} than the training values, and only {} lie from -1 to 1.\n"
      "Scale both in the same way, or neither.",
      samples.origin, larger ? "larger" : "smaller", larger ? "those" : "they");
}

Tensor to_float32(const Samples& samples) {
  return samples.images.dtype() == DType::uint8 ? convert_dtype<float>(samples.images, samples.origin) : samples.images;
}

Tensor convert_to_raw_scale(const Samples& samples, std::optional<Magnitude> training_magnitude) {
  const std::optional<Magnitude> magnitude = training_magnitude ? infer_magnitude(samples.images) : std::nullopt;
  if (magnitude && magnitude != training_magnitude) reject_scale(samples, magnitude == Magnitude::large);
  return to_float32(samples);
}

Tensor convert_to_byte_scale(const Samples& samples) {
  const Tensor& images = samples.images;
  if (images.dtype() == DType::uint8) return images;
  const ValueRange range = measure_range(images);
  if (range.bytes) return convert_dtype<std::uint8_t>(images, samples.origin);
  const auto is_fractional = [](float value) { return value != std::floor(value); };
  const auto is_integer_above_1 = [&](float value) { return value > 1 && !is_fractional(value); };
  const bool already_divided = range.max_magnitude <= 1 ||
                               (!is_byte_scaled(images) &&
                                compute_fraction(images, is_fractional) > compute_fraction(images, is_integer_above_1));
  // Noise and resampling give slightly negative values; many strongly negative ones indicate normalized data.
  const float negative_threshold = -0.125F * (already_divided ? 1.0F : 255.0F);
  require(compute_fraction(images, [&](float value) { return value < negative_threshold; }) <= 0.25,
          "{} has many negative values, but the training samples were bytes.\n"
          "Give them from 0 to 255 or from 0 to 1. wick normalizes them as it did in training.",
          samples.origin);
  return already_divided ? images : convert_dtype<float>(images, samples.origin, 255);
}

Tensor convert_to_unit_scale(const Samples& samples) {
  const Tensor& images = samples.images;
  const ValueRange range = measure_range(images);
  if (range.max_magnitude <= 1) return to_float32(samples);
  if (range.bytes && is_byte_scaled(images))
    return images.dtype() == DType::uint8 ? images : convert_dtype<std::uint8_t>(images, samples.origin);
  if (is_unscaled(images)) reject_scale(samples, true);
  return to_float32(samples);
}

/// Decides for each row of a table whether it is in 0..255 or in 0..1, so that no row affects another.
Tensor convert_pixel_rows(const Samples& samples, const InputSchema& schema) {
  Tensor checked = schema.scale == Scale::bytes ? convert_to_byte_scale(samples) : convert_to_unit_scale(samples);
  if (checked.dtype() == DType::uint8 && schema.scale == Scale::bytes) return checked;
  const Tensor images = to_float32(samples);
  const auto width = static_cast<std::size_t>(images.size(1));
  return generate_samples<float>(images.shape(), samples.origin, [&](std::span<float> output) {
    for (std::size_t offset = 0; offset < output.size(); offset += width) {
      const auto row = images.view().subspan(offset, width);
      const auto fraction_count = std::ranges::count_if(row, [](float value) { return value != std::floor(value); });
      const auto large_count = std::ranges::count_if(row, [](float value) { return value >= 2; });
      const bool is_bytes =
          schema.scale == Scale::bytes
              ? large_count >= fraction_count || is_byte_scaled(row)
              : fraction_count == 0 && large_count > std::ranges::count(row, 1.0F) && is_byte_scaled(row);
      const float divisor = is_bytes ? 255 : 1;
      std::ranges::transform(row, &output[offset], [&](float value) { return value / divisor; });
    }
  });
}

Tensor convert_scale(const Samples& samples, const InputSchema& schema) {
  if (samples.is_from_image_files()) return samples.images;
  if (schema.scale == Scale::raw) return convert_to_raw_scale(samples, schema.magnitude);
  if (samples.table && samples.table_schema.columns.empty()) return convert_pixel_rows(samples, schema);
  return schema.scale == Scale::bytes ? convert_to_byte_scale(samples) : convert_to_unit_scale(samples);
}

Tensor reshape_samples(const Tensor& images, const Shape& sample) {
  return reshape(images, {images.size(0), sample[0], sample[1], sample[2]});
}

}  // namespace

InputSchema infer_schema(Samples& samples, const LoadOptions& options) {
  const Tensor& images = samples.images;
  const ValueRange range = measure_range(images);
  InputSchema schema{.scale = infer_scale(images, range),
                     .table = samples.table_schema,
                     .from_image_files = samples.is_from_image_files()};
  if (samples.table && !schema.table.pixels) {
    schema.scale = Scale::raw;
    schema.shape = {images.size(1), 1, 1};
  } else if (images.shape().rank() == 2) {
    infer_row_shape(images.size(1), range, options, schema);
    schema.table.pixels = samples.table && (schema.scale != Scale::raw || !is_feature_shape(schema.shape));
  } else {
    schema.shape = get_sample_shape(images);
  }
  if (schema.scale == Scale::bytes && range.max_magnitude < 32 && !schema.from_image_files) {
    samples.notes.push_back(std::format(
        "Its values are bytes, so they are divided by 255, but reach only {}. Consider normalize = \"auto\".",
        range.max_magnitude));
  }
  if (is_feature_shape(schema.shape) && images.shape().rank() == 2) {
    require(!options.image_size && !options.channels && !options.transpose,
            "{} has rows of {} features, which are not images of the given size.\n"
            "Remove image_size, channels and transpose, or give image_size = [height, width] of the image in a row.",
            samples.origin, images.size(1));
    return schema;
  }
  const auto [height, width] = options.image_size.value_or(std::array{schema.shape[1], schema.shape[2]});
  const Shape requested{options.channels.value_or(schema.shape[0]), height, width};
  schema.resized = options.image_size || options.channels;
  schema.shape = requested;
  if (schema.scale != Scale::bytes && images.dtype() == DType::float32 && is_image_shape(schema.shape)) {
    schema.image_statistics = measure_value_range(images.view());
  }
  return schema;
}

std::optional<Magnitude> infer_magnitude(const Tensor& images) {
  constexpr int min_samples = 20;
  if (images.size(0) < min_samples) return std::nullopt;
  if (measure_range(images).max_magnitude <= 1) return Magnitude::unit;
  return is_unscaled(images) ? std::optional{Magnitude::large} : std::nullopt;
}

Tensor convert_to_schema(const Samples& samples, const InputSchema& schema) {
  Tensor images = convert_scale(samples, schema);
  const bool rows = images.shape().rank() == 2;
  const std::int64_t values = images.shape().count() / images.size(0);
  if (values == schema.shape.count() &&
      (rows || is_feature_shape(schema.shape) || get_sample_shape(images) == schema.shape)) {
    return reshape_samples(images, schema.shape);
  }
  if (rows) {
    const auto image = infer_square_shape(images.size(1));
    require(image && schema.resized, "{} has {} values in a row, but the training samples are {}, with {} values.",
            samples.origin, values, schema.shape, schema.shape.count());
    images = reshape_samples(images, image.value());
  }
  require(schema.resized,
          "the images in {} are {}, but the training images are {}.\nAll need one size and number of channels.",
          samples.origin, get_sample_shape(images), schema.shape);
  require(images.dtype() == DType::uint8 && images.size(1) <= 4 && (schema.shape[0] == 1 || schema.shape[0] == 3),
          "the images in {} are {} {}, and only grayscale or color images of bytes can be changed to {}.\n"
          "Remove image_size and channels.",
          samples.origin, images.dtype(), get_sample_shape(images), schema.shape);
  return resize_images(images, schema.shape);
}

}  // namespace wick::data
