#pragma once

#include <limits>
#include <memory>
#include <string>

#include "wick/apps/recipe/recipe.h"
#include "wick/layers/nn/module.h"
#include "wick/layers/optim/optimizer.h"

namespace wick::recipe {

/// The properties of a dataset that determine a model's sizes.
struct Task {
  std::string data;  ///< for messages
  Shape batch;       ///< [samples, channels, height, width]
  int classes = 0;
};

struct MemoryLimit {
  double bytes = std::numeric_limits<double>::infinity();
  std::string owner = {};  ///< such as "this machine"
};

/// On the CPU, with weights drawn from the recipe's seed. Throws InputError, naming the layer, if the model does not
/// fit the task. A layer that would exceed the limit is rejected before it is allocated.
nn::Sequential build_model(const Recipe& recipe, const Task& task, const MemoryLimit& limit = {});

/// An upper bound on training memory, excluding the dataset. `activations` is the element count for one batch.
double estimate_training_bytes(const Recipe& recipe, double parameters, double activations);

/// Without the schedule, which depends on the data.
std::unique_ptr<optim::Optimizer> build_optimizer(const Recipe& recipe, const nn::Module& model);

}  // namespace wick::recipe
