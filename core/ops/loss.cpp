#include "wick/core/ops/loss.h"

#include "wick/core/autograd.h"
#include "wick/core/ops/call.h"
#include "wick/core/ops/reduce.h"
#include "wick/core/require.h"

namespace wick {

CrossEntropyOutputs compute_cross_entropy(const Tensor& logits, const Tensor& labels,
                                          const CrossEntropyOptions& options) {
  require_floats("cross_entropy", logits, {}, options.class_weights);
  require_defined("cross_entropy", labels);
  require(logits.shape().rank() == 2 && labels.shape() == Shape{logits.size(0)},
          "cross_entropy: logits {} and labels {} are not [batch, classes] and [batch]", logits.shape(),
          labels.shape());
  require(labels.dtype() == DType::int32, "cross_entropy: labels hold {}, not int32", labels.dtype());
  require(labels.device() == logits.device(), "cross_entropy: logits are on {}, but labels are on {}", logits.device(),
          labels.device());
  require(0 <= options.label_smoothing && options.label_smoothing <= 1,
          "cross_entropy: label_smoothing {} is not between 0 and 1", options.label_smoothing);
  if (options.class_weights.defined()) {
    require(options.class_weights.shape() == Shape{logits.size(1)},
            "cross_entropy: class_weights {} do not fit logits {}", options.class_weights.shape(), logits.shape());
  }

  const Scoped label{settings().label, "loss"};
  Call call{logits.device(), kernels::CrossEntropy{.batch = logits.size(0),
                                                   .classes = logits.size(1),
                                                   .label_smoothing = static_cast<float>(options.label_smoothing)}};
  call.read(call->logits, logits, {});
  call.read(call->labels, labels);
  call.read(call->class_weights, options.class_weights, {});
  const Tensor losses = call.write_if_needed(call->losses, labels.shape());
  const Tensor gradient = call.write_if_needed(call->gradient, logits.shape());
  const Tensor predictions = call.write_if_needed(call->predictions, labels.shape());
  const auto backward = [=](const Tensor& dy) { return Gradients{is_unit_gradient(dy) ? gradient : gradient * dy}; };
  return {differentiable(reduce_all(losses, kernels::Reduction::mean), {logits}, backward), losses, predictions};
}

void require_labels_below(int classes, const Tensor& labels) {
  if (0 <= labels.value()->min_value && labels.value()->max_value < classes) return;
  // The bounds may be those of a larger tensor, of which these labels are a valid slice.
  require_single_step("cross_entropy, on labels that may not all be classes of the logits");
  for (const int label : labels.to_vector<std::int32_t>()) {
    require(0 <= label && label < classes, "cross_entropy: label {} is not one of the logits' {} classes", label,
            classes);
  }
}

Tensor cross_entropy(const Tensor& logits, const Tensor& labels, const CrossEntropyOptions& options) {
  Tensor loss = compute_cross_entropy(logits, labels, options).loss;
  require_labels_below(logits.size(1), labels);
  return loss;
}

namespace {

void require_pair(std::string_view op, const Tensor& x, const Tensor& target) {
  require_floats(op, x, {target});
  require(x.shape() == target.shape(), "{}: input {} and target {} differ in shape", op, x.shape(), target.shape());
}

}  // namespace

Tensor mse_loss(const Tensor& x, const Tensor& target) {
  require_pair("mse_loss", x, target);
  const Tensor error = x - target;
  const double scale = 1.0 / count_elements(x);
  return differentiable(squared_norm(error) * scale, {error}, [=, error = error.detach()](const Tensor& dy) {
    return Gradients{error * (dy * (2 * scale))};
  });
}

// As in PyTorch, the logarithms are clamped at -100 and the gradient's denominator at 1e-12.
Tensor binary_cross_entropy(const Tensor& probabilities, const Tensor& target) {
  require_pair("binary_cross_entropy", probabilities, target);
  const Tensor p = probabilities.detach();
  const Tensor t = target.detach();
  const Tensor log_p = maximum(log(p), -100);
  const Tensor log_one_minus_p = maximum(log(1 - p), -100);
  return mean(differentiable((t - 1) * log_one_minus_p - t * log_p, {probabilities, target}, [=](const Tensor& dy) {
    return Gradients{dy * (p - t) / maximum(p * (1 - p), 1e-12), dy * (log_one_minus_p - log_p)};
  }));
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target) {
  require_pair("binary_cross_entropy_with_logits", logits, target);
  return mean(softplus(logits) - logits * target);
}

}  // namespace wick
