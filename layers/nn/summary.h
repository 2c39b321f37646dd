// A model's layers, shapes and costs, derived without computing any tensor.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wick/layers/nn/module.h"

namespace wick {

struct LayerSummary {
  std::string name;
  Shape output;  ///< with the batch dimension
  std::int64_t parameters = 0;
  std::int64_t multiply_adds = 0;  ///< of the forward pass over the whole input
};

struct ModelSummary {
  std::vector<LayerSummary> layers;
  Shape output;
  std::int64_t parameters = 0;  ///< a weight that layers share counts once
  std::int64_t multiply_adds = 0;
  std::int64_t parameter_bytes = 0;
  std::int64_t activation_bytes = 0;  ///< the input and every layer's output; fusion keeps fewer than these
};

/// The output shape of `module` for `input`. Running statistics and dropout state are unchanged.
Shape infer_output_shape(nn::Module& module, const Shape& input);

/// Propagates the shape `input`, which includes the batch dimension, through the layers. Throws InputError, naming the
/// layer, on a mismatch. A residual block has a row for its sum, followed by the rows of its branches.
ModelSummary summarize(const nn::Sequential& model, const Shape& input);

}  // namespace wick
