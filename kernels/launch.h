// A launch is a unit of work for a back end: a single op, or a group of them. A group means its ops in the order of
// for_each_op(); a back end may fuse them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wick/kernels/descriptors.h"

namespace wick::kernels {

/// A classifier's last layer, its loss and its input gradient. Rows are independent throughout. All outputs are
/// written.
struct FusedLinearCrossEntropy {
  static constexpr const char* name = "head";
  static constexpr int max_classes = 32;
  LinearForward logits;
  CrossEntropy loss;
  std::optional<LinearInputGradient> back;

  void for_each_op(const auto& visit) const {
    visit(logits), visit(loss);
    if (back) visit(*back);
  }
  void count_traffic(Traffic& traffic) const {
    for_each_op([&](const auto& op) { op.count_traffic(traffic); });
  }
};

/// A convolution and a training-mode batch norm of its output, whose statistics can be the convolution's epilogue.
struct ConvBatchNorm {
  static constexpr const char* name = "conv_batch_norm";
  ConvForward conv;
  BatchNorm norm;

  void for_each_op(const auto& visit) const { visit(conv), visit(norm); }
};

/// Likewise for a convolution's input gradient that is the `dy` of a batch norm's gradient.
struct ConvBatchNormGradient {
  static constexpr const char* name = "conv_batch_norm_gradient";
  ConvInputGradient conv;
  BatchNormGradient norm;

  void for_each_op(const auto& visit) const { visit(conv), visit(norm); }
};

/// Weight gradients that do not depend on each other.
struct WeightGradients {
  static constexpr const char* name = "weight_gradients";
  std::vector<ConvWeightGradient> convs;
  std::vector<LinearWeightGradient> linears;
  std::vector<ApplyUpdate> updates = {};  ///< of other parameters, from gradients that are complete

  void for_each_op(const auto& visit) const {
    std::ranges::for_each(linears, visit);
    std::ranges::for_each(convs, visit);
    std::ranges::for_each(updates, visit);
  }
};

/// Updates of different parameters.
struct Updates {
  static constexpr const char* name = "updates";
  std::vector<ApplyUpdate> each;

  void for_each_op(const auto& visit) const { std::ranges::for_each(each, visit); }
};

using LaunchDescriptor =
    OpVariant<FusedLinearCrossEntropy, ConvBatchNorm, ConvBatchNormGradient, WeightGradients, Updates>;

/// Calls `visit` with the launch's op, or with each op of its group.
void for_each_op(const LaunchDescriptor& descriptor, const auto& visit) {
  std::visit(
      [&](const auto& launch) {
        if constexpr (requires { launch.for_each_op(visit); }) {
          launch.for_each_op(visit);
        } else {
          visit(launch);
        }
      },
      descriptor);
}

/// The operands that a launch reads and writes, by their start addresses. Different addresses never overlap. A launch
/// that lists no writes keeps its order with all others.
struct Accesses {
  std::vector<const void*> reads;
  std::vector<const void*> writes;
};

struct Launch {
  LaunchDescriptor descriptor;
  std::string label;  ///< the layers that it serves, for people and profilers
  Accesses accesses = {};
};

}  // namespace wick::kernels
