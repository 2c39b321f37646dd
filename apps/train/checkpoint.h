// The state needed to resume a run. docs/formats.md describes its file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "wick/apps/train/run.h"
#include "wick/layers/train/epoch.h"

namespace wick::train {

/// The RNG state and the step count are not stored: both follow from the seed and the position.
struct Checkpoint {
  std::string recipe;
  Fingerprints fingerprints;

  nn::NamedTensors weights;
  nn::NamedTensors exp_avg;  ///< by their parameters' names
  nn::NamedTensors exp_avg_sq;
  nn::NamedTensors best_weights;

  std::vector<Epoch> epochs;
  int best_epoch = 0;
  double seconds = 0;
  EpochPosition position;    ///< in the epoch that follows `epochs`
  double epoch_seconds = 0;  ///< elapsed in the incomplete epoch
};

/// Syncs the file and its directory before returning.
void write_checkpoint(const std::filesystem::path& directory, const Checkpoint& checkpoint);

/// Its tensors are on the CPU. Throws InputError, with the cause, if the file is damaged or from a newer wick.
Checkpoint read_checkpoint(const std::filesystem::path& directory);

}  // namespace wick::train
