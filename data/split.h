#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "wick/core/ops/load_batch.h"
#include "wick/core/tensor.h"

namespace wick::data {

/// Batches hold (x - mean) / std, after bytes are scaled to 0..1. Each list has one number, or one per channel.
struct Normalization {
  std::vector<double> mean{0.0};
  std::vector<double> std{1.0};

  bool operator==(const Normalization&) const = default;
};

Shape get_sample_shape(const Tensor& images);

/// Returns the model input shape: `stored` itself, or [size, features] for numeric features [size, features, 1, 1].
Shape get_input_shape(const Shape& stored);

struct Batch {
  Tensor images;  ///< float32, of input_shape()
  Tensor labels;  ///< int32 [size]
};

/// Random changes to each image of a batch, made on its device.
struct Augmentation {
  int shift = 0;      ///< maximum translation in pixels per axis; padded with stored zeros
  bool flip = false;  ///< horizontal, with probability 0.5

  bool operator==(const Augmentation&) const = default;
};

struct BatchOptions {
  int size = 64;
  bool shuffle = false;
  /// With `epoch`, fixes the shuffled order and the augmentation. Without one, they follow manual_seed().
  std::optional<std::uint64_t> seed = std::nullopt;
  int epoch = 0;
  Augmentation augment = {};
};

class Batches;
struct TableValues;

/// Labelled images, such as a dataset's training split. Copies share the samples, and any thread may read them.
struct Split {
  Tensor images;    ///< uint8 or float32 [samples, channels, height, width], as stored; undefined in an empty split
  Tensor labels;    ///< int32 [samples], each an index into the dataset's classes
  int classes = 0;  ///< training class count; a label >= `classes` does not occur in training
  Normalization normalization;
  /// Each sample's row index in the source. Null for the identity mapping.
  std::shared_ptr<const std::vector<int>> rows = nullptr;
  /// The source's file names by row index, if each sample has a file.
  std::shared_ptr<const std::vector<std::string>> files = nullptr;
  /// The source's cells by row index, if `images` encodes them. select() fits the encoding again from these.
  std::shared_ptr<const TableValues> table = nullptr;

  int size() const { return images.defined() ? images.size(0) : 0; }
  /// Returns the sample's file name, or else its one-based row in the source.
  std::string sample_name(int index) const;
  /// Returns the sample count per class: the training classes, then any others up to the highest label present.
  std::vector<int> class_counts() const;
  Split to(Device device) const;
  /// One pass over the samples. The last batch may be short.
  Batches batches(const BatchOptions& options = {}) const;
};

/// A range of Batch. Nothing is copied until a batch is used, and then on the split's device.
class Batches {
 public:
  Batches(Split split, const BatchOptions& options);

  int size() const;
  Batch operator[](int index) const { return steps(index, 1); }
  /// Returns a step input for `count` equal-sized batches starting at `first`, for a replayed step. See core/run.h.
  Batch steps(int first, int count) const;

  struct Iterator {
    const Batches* batches;
    int index;

    Batch operator*() const { return (*batches)[index]; }
    Iterator& operator++() { return ++index, *this; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, size()}; }

 private:
  Split split_;
  int batch_size_;
  std::vector<std::int32_t> order_;
  std::vector<kernels::AugmentParams> augment_params_;
  ChannelAffine affine_;
};

}  // namespace wick::data
