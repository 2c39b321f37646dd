#pragma once

#include <utility>
#include <vector>

#include "wick/layers/nn/module.h"

namespace wick {

/// Puts a model in training mode until the end of the scope, and then restores each module's mode. A model that is in
/// training mode already is not changed, so parts of it that are in eval mode stay so.
class TrainingModeScope {
 public:
  explicit TrainingModeScope(nn::Module& model) {
    if (model.is_training()) return;
    save_modes(model);
    model.train();
  }
  ~TrainingModeScope() {
    for (const auto& [module, training] : saved_modes_) module->train(training);
  }
  TrainingModeScope(const TrainingModeScope&) = delete;
  TrainingModeScope& operator=(const TrainingModeScope&) = delete;

 private:
  void save_modes(nn::Module& module) {
    saved_modes_.emplace_back(&module, module.is_training());
    for (const auto& child : module.children()) save_modes(*child.module);
  }

  std::vector<std::pair<nn::Module*, bool>> saved_modes_;  // parents first
};

}  // namespace wick
