// Batches, losses and optimizers.
#include "wick/tests/kernels/cases/families.h"

namespace wick::cases {
namespace {

using kernels::Activation;
using kernels::LinearShape;

/// Every choice of outputs but none.
std::vector<LossOptions> list_loss_outputs() {
  std::vector<LossOptions> losses;
  for (int bits = 1; bits < 8; ++bits) losses.push_back({(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0});
  return losses;
}

constexpr LossOptions smoothed_loss{.label_smoothing = 0.1F, .invalid_labels = true, .steps = 3};

/// Class weights that are all positive, partly zero, and all zero.
constexpr std::array weighted_losses{
    LossOptions{.class_weights = Values{.center = 2}},
    LossOptions{.label_smoothing = 0.1F, .invalid_labels = true, .steps = 2, .class_weights = Values{0.6F, 0, 1}},
    LossOptions{.class_weights = Values{0.6F, 0, 1}}, LossOptions{.label_smoothing = 0.1F, .class_weights = Values{0}}};

}  // namespace

WICK_CASE_FAMILY(cross_entropy) {
  Cases cases{cross_entropy(3, 4, {.steps = many_steps}), cross_entropy(9, 10, {.label_smoothing = 1})};
  for (const auto& [batch, classes] : {std::array{1, 1},
                                       {7, 2},
                                       {64, 10},
                                       {9, 7},
                                       {5, 17},
                                       {33, 31},
                                       {4, 32},
                                       {31, 33},
                                       {3, 65},
                                       {6, 1031},
                                       {1031, 3}}) {
    cases.insert(cases.end(), {cross_entropy(batch, classes), cross_entropy(batch, classes, smoothed_loss)});
  }
  for (const LossOptions& loss : weighted_losses) {
    for (const auto& [batch, classes] : {std::array{1, 2}, {13, 10}, {5, 67}, {1031, 3}})
      cases.push_back(cross_entropy(batch, classes, loss));
    cases.push_back(cross_entropy(19, 10, loss, {.spread = 1e4F}));
  }
  for (const LossOptions& loss : list_loss_outputs()) cases.push_back(cross_entropy(13, 10, loss));
  for (const Values logits : {Values{.spread = 1e4F}, Values{.center = 1e4F}, Values{.center = -1e4F},
                              Values{0.5F, 1e4F}, Values{0.5F, -1e4F}, Values{0, 3}, Values{0.97F, nan}}) {
    cases.insert(cases.end(), {cross_entropy(19, 10, {}, logits), cross_entropy(19, 37, smoothed_loss, logits)});
  }
  return cases;
}

WICK_CASE_FAMILY(fused_linear_cross_entropy) {
  constexpr LinearShape odd{13, 37, 10};
  Cases cases{fused_linear_cross_entropy({2, 5, 3}, true, {}, {.steps = many_steps}),
              fused_linear_cross_entropy(odd, true, {.x = {.spread = 3e3F}}),
              fused_linear_cross_entropy(odd, true, {.x = {0.99F, nan}})};
  std::size_t i = 0;
  for (const LinearShape& shape : list_linear_shapes()) {
    if (shape.out > kernels::FusedLinearCrossEntropy::max_classes) continue;
    cases.insert(cases.end(), {fused_linear_cross_entropy(shape, false), fused_linear_cross_entropy(shape, true),
                               fused_linear_cross_entropy(shape, true, make_full_fusion(i++), smoothed_loss)});
  }
  for (const LossOptions& loss : list_loss_outputs())
    cases.push_back(fused_linear_cross_entropy(odd, loss.gradient, {.bias = true}, loss));
  for (const Activation activation_backward : activations)
    cases.push_back(fused_linear_cross_entropy(odd, true, {.activation = activation_backward, .x = {0.8F}}));
  for (const Activation activation_backward : smooth_activations) {
    cases.push_back(fused_linear_cross_entropy(
        odd, true,
        {.activation = activation_backward, .x = {.center = needs_positive(activation_backward) ? 2.0F : 0}}));
  }
  for (const LossOptions& loss : weighted_losses) {
    cases.insert(cases.end(), {fused_linear_cross_entropy(odd, false, {}, loss),
                               fused_linear_cross_entropy({301, 9, 5}, true, make_full_fusion(1), loss)});
  }
  for (const Values x : sparse_values)
    cases.push_back(fused_linear_cross_entropy(odd, true, {.activation = relu, .x = x}));
  return cases;
}

WICK_CASE_FAMILY(load_batch) {
  Cases cases{load_batch({.size = 3, .pixels = 5, .steps = many_steps})};
  for (const bool floats : {false, true}) {
    for (const auto& [size, channels, pixels] : {std::array{1, 1, 1},
                                                 {64, 1, 784},
                                                 {5, 3, 1024},
                                                 {7, 1, 15},
                                                 {9, 1, 17},
                                                 {33, 3, 7},
                                                 {3, 2, 65},
                                                 {5, 37, 1},
                                                 {300, 1, 4}}) {
      cases.push_back(load_batch({size, channels, pixels, floats}));
      cases.push_back(load_batch({size, channels, pixels, floats, true, true, 3}));
    }
    cases.insert(cases.end(),
                 {load_batch({7, 3, 11, floats, true, false}), load_batch({7, 3, 11, floats, false, true})});
    // Flips only, small shifts, and shifts that move most images out of frame.
    for (const auto& [channels, height, width] :
         {std::array{1, 28, 28}, {3, 8, 8}, {3, 5, 19}, {2, 11, 3}, {1, 1, 7}}) {
      for (const int max_shift : {0, 2, height + width}) {
        cases.push_back(load_batch({.size = 9,
                                    .channels = channels,
                                    .pixels = height * width,
                                    .floats = floats,
                                    .steps = 1 + max_shift % 3,
                                    .width = width,
                                    .augment_params = max_shift}));
      }
    }
  }
  return cases;
}

WICK_CASE_FAMILY(updates) {
  Cases cases{updates({{5, Optimizer::momentum}, {9, Optimizer::adamw}}, many_steps)};
  std::size_t i = 0;
  for (const int count : list_element_counts()) cases.push_back(updates({{count, pick_cyclic(optimizers, i++)}}));
  for (const Optimizer optimizer : optimizers) {
    // Gradients that are zero, or about as small as Adam's epsilon.
    for (const Values gradient : {Values{0.7F}, Values{.spread = 3e-8F}})
      cases.push_back(updates({{131, optimizer, gradient}}, 3));
  }
  for (const int members : {3, 40}) {
    std::vector<Parameter> parameters(members);
    for (int member = 0; member < members; ++member)
      parameters[member] = {1 + member * 997 % 3001, pick_cyclic(optimizers, member)};
    cases.push_back(updates(parameters, 2));
  }
  return cases;
}

}  // namespace wick::cases
