#include "wick/data/image_files.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <format>
#include <ranges>

#include "wick/core/require.h"
#include "wick/data/image/decode.h"
#include "wick/data/image/preprocess.h"
#include "wick/data/limits.h"
#include "wick/data/memory.h"
#include "wick/data/parallel.h"
#include "wick/data/placeholder_file.h"
#include "wick/data/rearrange.h"

namespace wick::data {
namespace {

constexpr ImageSize mixed_image_size{64, 64};

struct ImageFile {
  explicit ImageFile(const FileEntry& entry) {
    const auto stream = entry.open_raw();
    name = stream->name();
    bytes = read_image_bytes(*stream);
  }

  Image decode(ImageSize size) const try {
    return decode_image_for_size(size, bytes, name);
  } catch (const std::bad_alloc&) {
    const ImageSize full_size = read_image_size(bytes, name);
    reject("{} does not fit in memory with its {} x {} pixels.\nSave it smaller.", name, full_size.height,
           full_size.width);
  }

  std::string name;
  std::string bytes;
};

/// Decodes one split. A file that throws InputError is recorded in `errors_`, and left out of later passes.
class ImageSetReader {
 public:
  ImageSetReader(const std::vector<LabelledImage>& images, const std::string& origin)
      : images_{images}, origin_{origin}, names_(images.size()), errors_(images.size()) {}

  /// Returns the size shared by all images, or `mixed_image_size` as soon as two differ.
  ImageSize find_common_size() {
    std::atomic<ImageSize> common{};
    std::atomic<bool> is_mixed = false;
    for_each_file(is_mixed, [&](std::size_t, const ImageFile& file) {
      const ImageSize size = read_image_size(file.bytes, file.name);
      if (ImageSize first{}; !common.compare_exchange_strong(first, size) && first != size) is_mixed = true;
    });
    const ImageSize size = is_mixed ? mixed_image_size : common.load();
    require(3 * size.area() <= limits::sample_values,
            "the images have {} x {} pixels, which is above the limit of {} values in a sample.\nSet image_size.",
            size.height, size.width, limits::sample_values);
    return size;
  }

  /// If `channels` is 0, decodes as grayscale unless an image has color.
  Tensor decode_images(ImageSize size, int channels) {
    std::atomic<bool> has_color = false;
    const Tensor images =
        generate_images({std::max(channels, 1), size.height, size.width}, has_color, [&](const ImageFile& file) {
          Image image = file.decode(size);
          if (channels == 0 && !is_grayscale(image)) has_color = true;
          return resize_and_crop(std::move(image), size, std::max(channels, 1));
        });
    return has_color ? decode_images(size, 3) : images;
  }

  Tensor preprocess_images(const Shape& sample, const ForegroundStatistics& foreground) {
    return generate_images(sample, false, [&](const ImageFile& file) {
      PreprocessedImage result = preprocess_image(file.bytes, file.name, sample, foreground);
      if (result.is_extracted) ++extracted_count_;
      return std::move(result.image);
    });
  }

  /// Drops the unreadable files' rows of `pixels`.
  Samples make_samples(const Tensor& pixels) && {
    Samples samples{.origin = origin_, .images = pixels};
    LabelReader labels{origin_};
    std::vector<std::size_t> rows;
    for (std::size_t i = 0; i < images_.size(); ++i) {
      if (!errors_[i].empty()) continue;
      rows.push_back(i);
      labels.add(images_[i].label);
      samples.files.push_back(std::move(names_[i]));
    }
    samples.labels = labels.finish();
    if (extracted_count_ > 0) {
      samples.notes.push_back(std::format(
          "{} of the {} images in {} are unlike the training images, so their foreground is extracted and normalized.",
          extracted_count_.load(), rows.size(), origin_));
    }
    if (error_count_ == 0) return samples;
    samples.warnings.push_back(std::format("skipped {} unreadable {}: {}", error_count_.load(),
                                           error_count_ == 1 ? "file" : "files", list_errors(" ")));
    const std::size_t values = pixels.shape().count() / pixels.size(0);
    samples.images =
        generate_samples<std::uint8_t>(pixels.shape().with(0, static_cast<int>(rows.size())), origin_, [&](auto kept) {
          for (auto next = kept.begin(); const std::size_t row : rows)
            next = std::ranges::copy(pixels.view<std::uint8_t>().subspan(row * values, values), next).out;
        });
    return samples;
  }

 private:
  Tensor generate_images(const Shape& sample, const std::atomic<bool>& is_cancelled, const auto& convert) {
    const Shape shape{static_cast<int>(images_.size()), sample[0], sample[1], sample[2]};
    const std::string description = std::format("{}, at an image_size of {} x {},", origin_, sample[1], sample[2]);
    return generate_samples<std::uint8_t>(shape, description, [&](std::span<std::uint8_t> pixels) {
      for_each_file(is_cancelled, [&](std::size_t i, const ImageFile& file) {
        write_planes(convert(file), pixels.subspan(i * sample.count(), sample.count()));
        names_[i] = file.name;
      });
    });
  }

  void for_each_file(const std::atomic<bool>& is_cancelled, const auto& visit) {
    const std::size_t max_error_count = std::min(std::max(images_.size() / 100, 5UZ), images_.size() - 1);
    for_each_index(images_.size(), [&](std::size_t i) {
      if (is_cancelled || !errors_[i].empty() || error_count_ > max_error_count + 30) return;
      try {
        visit(i, ImageFile{images_[i].file});
      } catch (const InputError& error) {
        errors_[i] = error.what();
        ++error_count_;
      }
    });
    if (error_count_ <= max_error_count) return;
    reject("{} has more than {} unreadable files among its {} images:\n  {}", origin_, max_error_count, images_.size(),
           list_errors("\n  "));
  }

  /// With only the first error's hint.
  std::string list_errors(std::string_view separator) const {
    std::vector<std::string> causes;
    for (const std::string& error : errors_) {
      if (!error.empty()) causes.push_back(error.substr(0, error.find('\n')));
    }
    const std::string& first = *std::ranges::find_if_not(errors_, &std::string::empty);
    return format_truncated_list(causes, separator) + first.substr(causes.front().size());
  }

  const std::vector<LabelledImage>& images_;
  const std::string& origin_;
  std::vector<std::string> names_;
  std::vector<std::string> errors_;
  std::atomic<std::size_t> error_count_ = 0;
  std::atomic<std::size_t> extracted_count_ = 0;
};

Samples read_images(const std::vector<LabelledImage>& images, const std::string& origin, const LoadOptions& options,
                    const InputSchema* schema) {
  ImageSetReader reader{images, origin};
  if (schema == nullptr) {
    const auto& requested = options.image_size;
    const ImageSize size = requested ? ImageSize{requested->front(), requested->back()} : reader.find_common_size();
    const Tensor pixels = reader.decode_images(size, options.channels.value_or(0));
    return std::move(reader).make_samples(pixels);
  }
  const Shape& shape = schema->shape;
  require(is_image_shape(shape), "{} holds images, but the training samples are {}, not grayscale or color images.",
          origin, shape);
  // If the training arrays are stored transposed, upright images are transposed to match.
  const Orientation orientation{.transpose = options.transpose && !schema->from_image_files};
  const ImageSize size = orientation.transform_size({shape[1], shape[2]});
  const ImageStatistics statistics = schema->image_statistics.value_or(ImageStatistics{});
  const Tensor pixels = statistics.foreground
                            ? reader.preprocess_images({shape[0], size.height, size.width}, *statistics.foreground)
                            : reader.decode_images(size, shape[0]);
  Samples samples = std::move(reader).make_samples(pixels);
  samples.images = scale_to_value_range(statistics, samples.images);
  if (orientation.transpose) samples.images = transpose_images(samples.images);
  return samples;
}

}  // namespace

Tensor scale_to_value_range(const ImageStatistics& statistics, const Tensor& bytes) {
  if (statistics.black == 0 && statistics.white == 1) return bytes;
  return generate_samples<float>(bytes.shape(), "a copy of the images", [&](std::span<float> values) {
    std::ranges::transform(bytes.view<std::uint8_t>(), values.begin(),
                           [&](int byte) { return std::lerp(statistics.black, statistics.white, byte / 255.0); });
  });
}

std::string read_image_bytes(Stream& file) {
  const std::string_view prefix = file.peek();
  if (has_image_signature(prefix)) return std::string{file.read_rest(max_image_bytes).view()};
  reject_placeholder_file(file.name(), prefix);
  return std::string{prefix};  // Enough for the decoder to reject; the rest may be a decompression bomb.
}

Source::Reader make_image_reader(std::vector<LabelledImage> images, const std::string& origin,
                                 const LoadOptions& options, std::vector<std::string> notes) {
  LabelReader reader{origin};
  for (const LabelledImage& image : images) reader.add(image.label);
  const Labels labels = reader.finish();
  std::vector<std::vector<LabelledImage>> by_class(labels.classes.size());
  for (std::size_t i = 0; i < images.size(); ++i) by_class[labels.indices[i]].push_back(std::move(images[i]));
  images.assign_range(by_class | std::views::join | std::views::as_rvalue);
  return [images = std::move(images), origin, notes = std::move(notes), &options](const InputSchema* schema) {
    if (images.empty()) return Samples{.origin = origin};
    Samples samples = read_images(images, origin, options, schema);
    samples.notes.insert_range(samples.notes.begin(), notes);
    return samples;
  };
}

}  // namespace wick::data
