// A checksum of a dataset's samples, labels and classes, independent of their path.
#pragma once

#include <span>
#include <string>

#include "wick/apps/train/run.h"

namespace wick::train {

std::string compute_fingerprint(const data::Dataset& data);

/// Sets each run's `fingerprints.data`. Shared tensors are hashed once.
void set_data_fingerprints(std::span<Run> runs);

}  // namespace wick::train
