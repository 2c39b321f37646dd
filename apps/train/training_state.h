// Copies the state of a model and its optimizer to and from a checkpoint.
#pragma once

#include <cstdint>

#include "wick/apps/train/checkpoint.h"

namespace wick::train {

/// The model's current weights and buffers. Values are immutable, so nothing is copied.
nn::NamedTensors snapshot_state(const nn::Module& model);

/// Assigns `values` to the model's tensors, on their devices.
void assign_state(const nn::Module& model, const nn::NamedTensors& values);

/// A checkpoint without optimizer state or position, which is complete for a run that has taken no step.
Checkpoint make_checkpoint(const Run& run, const nn::Module& model);

void add_moments(Checkpoint& checkpoint, const nn::Module& model, const optim::Optimizer& optimizer);

/// Restores a new `model` and `optimizer` from `checkpoint`, which was written after `steps` steps.
void restore_training(nn::Module& model, optim::Optimizer& optimizer, const Checkpoint& checkpoint, std::int64_t steps);

}  // namespace wick::train
