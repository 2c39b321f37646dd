#include "wick/layers/io/classifier.h"

#include <algorithm>
#include <utility>

#include "wick/core/require.h"
#include "wick/core/settings.h"
#include "wick/data/image_files.h"
#include "wick/layers/train/replay.h"

namespace wick {
namespace {

Tensor reshape_to_samples(const Tensor& images, const Shape& sample) {
  require(images.dtype() != DType::int32, "predict: images hold int32, not uint8 or float32");
  const Shape& shape = images.shape();
  const auto count = static_cast<int>(std::max<std::int64_t>(shape.count() / sample.count(), 1));
  const Shape full{count, sample[0], sample[1], sample[2]};
  const bool grey =
      sample[0] == 1 && (shape == Shape{count, sample[1], sample[2]} || shape == Shape{sample[1], sample[2]});
  require(shape == full || shape == data::get_input_shape(full) || shape == sample || grey,
          "predict: images are {}, but the model takes [samples, {}, {}, {}]", shape, sample[0], sample[1], sample[2]);
  return reshape(images, full);
}

Tensor compute_probabilities(Classifier& classifier, const Tensor& samples, bool transposed) {
  const NoGrad no_grad;
  const int count = samples.size(0);
  const auto known = static_cast<int>(classifier.classes.size());
  // Uses a Split, so that preprocessing is bitwise identical to training's.
  const data::Split split =
      data::Split{samples, Tensor::from(std::vector<std::int32_t>(count), {count}), known, classifier.normalization}.to(
          classifier.device);

  std::vector<float> all;
  for (const data::Batch& batch : split.batches({.size = choose_evaluation_batch_size(split)})) {
    const Tensor logits = classifier.model(transposed ? transpose(batch.images) : batch.images);
    const std::vector<float> part = softmax(logits).to_vector();
    all.insert(all.end(), part.begin(), part.end());
  }
  return Tensor::from(all, {count, static_cast<int>(all.size() / count)});
}

/// The statistics were measured after any transposition, but an input image is matched to them before.
data::ImageStatistics get_image_statistics(const ModelInfo& info, const PreprocessOptions& options) {
  data::ImageStatistics statistics = info.image_statistics;
  if (options.raw) statistics.foreground.reset();
  if (statistics.foreground && info.transpose && info.schema.from_image_files)
    std::swap(statistics.foreground->row, statistics.foreground->column);
  return statistics;
}

}  // namespace

std::string Classifier::get_label(int output) const {
  return output < std::ssize(classes) ? classes[output] : "(spare output)";
}

Tensor Classifier::probabilities(const Tensor& images) {
  if (schema.scale == data::Scale::raw && images.dtype() == DType::uint8) {
    const std::vector<std::uint8_t> bytes = images.to_vector<std::uint8_t>();
    return probabilities(Tensor::from<float>({bytes.begin(), bytes.end()}, images.shape()));
  }
  return compute_probabilities(
      *this, reshape_to_samples(images, transpose ? Shape{input[0], input[2], input[1]} : input), transpose);
}

std::vector<std::string> Classifier::predict(const Tensor& images) {
  std::vector<std::string> labels;
  for (const int index : argmax(probabilities(images), 1).to_vector<std::int32_t>()) labels.push_back(get_label(index));
  return labels;
}

data::PreprocessedImage Classifier::see(const std::filesystem::path& image, const PreprocessOptions& options) const {
  const std::string name = image.string();
  require(data::is_image_shape(input), "{} is an image, but the model takes samples of {}.\nGive it a data file.", name,
          input);
  const std::string bytes = data::read_image_bytes(*data::open_file(image));
  const bool is_transposed = transpose && schema.from_image_files;
  data::PreprocessedImage preprocessed = data::preprocess_image(bytes, name, is_transposed ? schema.shape : input,
                                                                get_image_statistics(*this, options).foreground);
  preprocessed.image = apply_orientation(std::move(preprocessed.image), {.transpose = is_transposed});
  return preprocessed;
}

data::InputSchema Classifier::get_scoring_schema(const PreprocessOptions& options) const {
  data::InputSchema scoring_schema = schema;
  scoring_schema.image_statistics = get_image_statistics(*this, options);
  return scoring_schema;
}

Tensor Classifier::probabilities(std::span<const data::PreprocessedImage> images) {
  require(!images.empty(), "predict: there are no images");
  const auto length = static_cast<std::size_t>(input.count());
  const Shape shape{static_cast<int>(images.size()), input[0], input[1], input[2]};
  const Tensor bytes = Tensor::generate<std::uint8_t>(shape, [&](std::span<std::uint8_t> planes) {
    for (std::size_t i = 0; i < images.size(); ++i) {
      require(images[i].image.pixels.size() == length, "predict: an image is not {}, as the model's are", input);
      write_planes(images[i].image, planes.subspan(i * length, length));
    }
  });
  return compute_probabilities(*this, scale_to_value_range(image_statistics, bytes), false);
}

std::string Classifier::predict(const std::filesystem::path& image) {
  const data::PreprocessedImage images[] = {see(image)};
  return get_label(argmax(probabilities(images), 1).to_vector<std::int32_t>().front());
}

}  // namespace wick
