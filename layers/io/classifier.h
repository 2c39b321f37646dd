// A trained model with its preprocessing. load_model() in saved_model.h creates one.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "wick/data/image/preprocess.h"
#include "wick/data/input_schema.h"
#include "wick/data/split.h"
#include "wick/layers/nn/architecture.h"

namespace wick {

struct ModelInfo {
  std::string recipe = {};                ///< the TOML that it was trained by
  std::vector<std::string> classes = {};  ///< the label of each output
  Shape input = {};                       ///< one sample as the layers see it: [channels, height, width]
  data::Normalization normalization = {};
  bool transpose = false;  ///< whether a raw image has its rows and columns swapped first
  nn::Architecture layers = {};
  data::InputSchema schema = {};                ///< how its data files are read
  data::ImageStatistics image_statistics = {};  ///< statistics of its training images
  std::string data_fingerprint = {};            ///< the checksum of the dataset that it was trained and tested on
  std::vector<std::string> class_names = {};    ///< the display name of each class, or empty
};

struct PreprocessOptions {
  bool raw = false;  ///< only resize, without matching the foreground to the training images
};

/// Takes images as a data file holds them, on any device: uint8, or float32 scaled as bytes / 255. A model with the raw
/// scale takes either type unscaled. The shape is [samples, channels, height, width]; the dimension of a single sample
/// or channel may be omitted.
struct Classifier : ModelInfo {
  nn::Sequential model;  ///< in eval mode; its input is preprocessed and its output is logits
  Device device;

  /// Its class, or "(spare output)" where the model has more outputs than classes.
  std::string get_label(int output) const;
  /// [samples, outputs], on the CPU.
  Tensor probabilities(const Tensor& images);
  std::vector<std::string> predict(const Tensor& images);

  /// Decodes an image file and matches it to the training images. Transposes it only if training also read
  /// image files. Thread-safe. Throws InputError.
  data::PreprocessedImage see(const std::filesystem::path& image, const PreprocessOptions& options = {}) const;
  /// The schema with which data::load_for_scoring() preprocesses images as see() does.
  data::InputSchema get_scoring_schema(const PreprocessOptions& options) const;
  /// [images, outputs], on the CPU.
  Tensor probabilities(std::span<const data::PreprocessedImage> images);
  std::string predict(const std::filesystem::path& image);
};

}  // namespace wick
