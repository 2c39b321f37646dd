#pragma once

#include "wick/core/ops.h"

namespace wick {

/// The outputs of one pass over the logits. An unused one is not computed.
struct CrossEntropyOutputs {
  Tensor loss;         ///< the differentiable mean of `losses`
  Tensor losses;       ///< of each sample; 0 where the label is not among the logits
  Tensor predictions;  ///< int32; of each sample
};

/// cross_entropy() with its per-sample outputs. It accepts out-of-range labels, as a test split may have.
CrossEntropyOutputs compute_cross_entropy(const Tensor& logits, const Tensor& labels,
                                          const CrossEntropyOptions& options = {});

/// Throws unless all labels are classes below `classes`.
void require_labels_below(int classes, const Tensor& labels);

}  // namespace wick
