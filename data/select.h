#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wick/data/dataset.h"

namespace wick::data {

struct Selection {
  /// Original labels, such as "3", to keep in every split; empty keeps all. Their order does not matter.
  std::vector<std::string> keep_classes = {};
  /// Keeps the first `per_class` training samples of each class.
  std::optional<int> per_class = std::nullopt;
  /// The fraction of each class's training samples held out for validation, unless the source has a validation split.
  double validation = 0;
  std::uint64_t split_seed = 0;
  Normalization normalization = {};
  /// Computes `normalization` per channel from the remaining training samples.
  bool auto_normalize = false;

  bool operator==(const Selection&) const = default;
};

/// A split that loses no sample shares its images with `dataset`, so a sweep can load once and select for each trial.
/// Every split of the result holds the normalization.
Dataset select(const Dataset& dataset, const Selection& selection);

}  // namespace wick::data
