// Convolutions and linear layers: every shape with a few fusions, and every fusion on a few odd shapes.
#include "wick/tests/kernels/cases/families.h"

namespace wick::cases {
namespace {

using kernels::Activation;
using kernels::ConvShape;
using kernels::Extent;
using kernels::LinearShape;

/// Its 7x11 output is not divisible by any pool larger than 1x1.
constexpr ConvShape odd_conv{3, 3, 11, {9, 10}, {{3, 2}, {1, 1}, {0, 1}}};
constexpr ConvShape grayscale_conv{3, 1, 20, {14, 14}, {{5, 5}}};
constexpr ConvShape depthwise_conv{2, 11, 11, {7, 8}, {{3, 3}, {1, 1}, {1, 1}}, 11};
constexpr ConvShape grouped_conv{2, 6, 9, {9, 8}, {{2, 3}, {1, 1}, {0, 1}, {2, 1}}, 3};
constexpr LinearShape odd_linear{11, 150, 37};

std::vector<Fusion> list_forward_fusions() {
  std::vector<Fusion> fusions{{.bias = true, .activation = relu, .argmax_indices = true, .x = {0.995F, nan}}};
  for (const Activation activation : activations) {
    for (const bool bias : {false, true}) fusions.push_back({.bias = bias, .activation = activation});
  }
  for (const Activation activation : smooth_activations) fusions.push_back({.bias = true, .activation = activation});
  for (const Values x : sparse_values) fusions.push_back({.bias = true, .argmax_indices = true, .x = x});
  return fusions;
}

std::vector<Fusion> list_input_gradient_fusions() {
  std::vector<Fusion> fusions;
  for (const Activation activation_backward : activations) {
    for (const float density : {1.0F, 0.05F}) fusions.push_back({.activation = activation_backward, .dy = {density}});
  }
  for (const Activation activation_backward : smooth_activations)
    fusions.push_back({.activation = activation_backward});
  fusions.push_back({.dy = {0}});
  return fusions;
}

std::vector<Fusion> list_weight_gradient_fusions() {
  std::vector<Fusion> fusions{{.dy = {0.05F}}, {.dy = {0}}};
  constexpr std::array sinks{SinkOptions{false}, SinkOptions{true}, SinkOptions{false, Optimizer::adam},
                             SinkOptions{true, Optimizer::momentum}};
  for (const SinkOptions weight : sinks) {
    for (const SinkOptions bias : sinks) fusions.push_back({.weight_sink = weight, .bias_sink = bias});
  }
  for (const Optimizer update : optimizers)
    fusions.push_back({.weight_sink = {true, update}, .bias_sink = {false, update}});
  for (const Values x : sparse_values) fusions.push_back({.x = x, .dy = {0.5F}});
  return fusions;
}

Cases make_conv_cases(Case (*build)(const ConvShape&, const Fusion&), const std::vector<Fusion>& fusions) {
  Cases cases;
  std::size_t i = 0;
  for (const ConvShape& shape : list_conv_shapes()) {
    cases.push_back(build(shape, {}));
    cases.push_back(build(shape, add_pool(make_full_fusion(i), shape, {2, 2})));
    cases.push_back(
        build(shape, add_pool({.argmax_indices = i % 3 != 0}, shape, pools.at(1 + i % (pools.size() - 1)))));
    ++i;
  }
  for (const Fusion& fusion : fusions) {
    cases.push_back(build(odd_conv, fusion));
    cases.push_back(build(odd_conv, add_pool(fusion, odd_conv, pick_cyclic(pools, i++))));
    cases.push_back(build(grayscale_conv, add_pool(fusion, grayscale_conv, {2, 2})));
    cases.push_back(build(depthwise_conv, add_pool(fusion, depthwise_conv, pick_cyclic(pools, i))));
    cases.push_back(build(grouped_conv, add_pool(fusion, grouped_conv, pick_cyclic(pools, i + 1))));
  }
  return cases;
}

Cases make_linear_cases(Case (*build)(const LinearShape&, const Fusion&), const std::vector<Fusion>& fusions) {
  Cases cases;
  std::size_t i = 0;
  for (const LinearShape& shape : list_linear_shapes()) {
    cases.push_back(build(shape, {}));
    cases.push_back(build(shape, make_full_fusion(i++)));
  }
  for (const Fusion& fusion : fusions) cases.push_back(build(odd_linear, fusion));
  return cases;
}

}  // namespace

Fusion make_full_fusion(std::size_t i) {
  const SinkOptions update{.gradient = false, .update = pick_cyclic(optimizers, i)};
  return {.bias = true,
          .activation = i % 2 == 0 ? relu : leaky_relu,
          .argmax_indices = true,
          .weight_sink = update,
          .bias_sink = update,
          .x = {0.2F, i % 3 == 0 ? mnist_background : 0},
          .dy = {0.5F}};
}

WICK_CASE_FAMILY(conv_forward) { return make_conv_cases(conv_forward, list_forward_fusions()); }

WICK_CASE_FAMILY(conv_input_gradient) {
  std::vector<Fusion> fusions = list_input_gradient_fusions();
  fusions.insert(fusions.end(), {{.addend = true}, {.activation = relu, .addend = true}});
  Cases cases = make_conv_cases(conv_input_gradient, fusions);
  // The Winograd path and the in-place path.
  cases.push_back(conv_input_gradient({2, 16, 16, {12, 12}, {{3, 3}, {1, 1}, {1, 1}}}, fusions.back()));
  cases.push_back(conv_input_gradient({2, 16, 8, {6, 6}, {{1, 1}, {2, 2}}}, {.addend = true}));
  return cases;
}

WICK_CASE_FAMILY(conv_weight_gradient) { return make_conv_cases(conv_weight_gradient, list_weight_gradient_fusions()); }
WICK_CASE_FAMILY(linear_forward) { return make_linear_cases(linear_forward, list_forward_fusions()); }
WICK_CASE_FAMILY(linear_input_gradient) {
  return make_linear_cases(linear_input_gradient, list_input_gradient_fusions());
}
WICK_CASE_FAMILY(linear_weight_gradient) {
  return make_linear_cases(linear_weight_gradient, list_weight_gradient_fusions());
}

WICK_CASE_FAMILY(batched_matmul) {
  return {batched_matmul(1, {1, 1, 1}),     batched_matmul(67, {3, 3, 3}),    batched_matmul(3, {1, 131, 9}),
          batched_matmul(5, {7, 5, 1}),     batched_matmul(4, {16, 8, 32}),   batched_matmul(7, {25, 40, 25}),
          batched_matmul(2, {33, 261, 67}), batched_matmul(1, {131, 67, 64}), batched_matmul(2, {201, 3, 271})};
}

WICK_CASE_FAMILY(weight_gradients) {
  const auto layers = [](int convs, int linears) {
    std::vector<Layer<ConvShape>> conv_layers(convs);
    std::vector<Layer<LinearShape>> linear_layers(linears);
    for (int i = 0; i < convs; ++i) {
      const ConvShape shape{2 + i % 3, 1 + i % 4, 3 + 2 * i, {7, 6 + i % 2}, {{1 + i % 3, 2}}};
      conv_layers[i] = {shape, i % 2 == 0 ? add_pool(make_full_fusion(i / 2), shape, pick_cyclic(pools, i)) : Fusion{}};
    }
    for (int i = 0; i < linears; ++i) {
      linear_layers[i] = {{3 + i, 70 - i, 1 + 2 * i}, i % 3 == 2 ? Fusion{} : make_full_fusion(i)};
    }
    return weight_gradients(conv_layers, linear_layers);
  };
  Fusion lenet = make_full_fusion(2);
  lenet.pool = {2, 2};
  return {layers(3, 0),
          layers(0, 3),
          layers(1, 1),
          layers(17, 23),
          weight_gradients({{odd_conv, lenet}}, {{odd_linear, {}}}, {11, 1, 1030}),
          weight_gradients({{depthwise_conv, lenet}, {odd_conv, {}}, {grouped_conv, lenet}, {depthwise_conv, {}}},
                           {{odd_linear, lenet}}),
          weight_gradients({{{2, 1, 20, {28, 28}, {{5, 5}}}, lenet}, {{2, 20, 50, {12, 12}, {{5, 5}}}, lenet}},
                           {{{2, 800, 100}, lenet}, {{2, 100, 10}, lenet}})};
}

}  // namespace wick::cases
