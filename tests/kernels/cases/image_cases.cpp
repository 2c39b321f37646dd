// Pools and batch norm.
#include "wick/tests/kernels/cases/families.h"

namespace wick::cases {
namespace {

using kernels::NormShape;

constexpr NormShape odd_norm{3, 11, {7, 8}};

Cases make_norm_cases(Case (*build)(const NormShape&, const NormOptions&, const Fusion&)) {
  Cases cases;
  std::size_t i = 0;
  for (const NormShape& shape : list_norm_shapes()) {
    const Fusion fused = add_pool({.activation = pick_cyclic(activations, i + 1), .argmax_indices = i % 3 != 2}, shape,
                                  pick_cyclic(pools, i));
    cases.insert(cases.end(),
                 {build(shape, {}, {}), build(shape, {}, {.x = large_mean_values}), build(shape, {.steps = 2}, fused),
                  build(shape, {.training = false}, i % 2 == 0 ? fused : Fusion{})});
    ++i;
  }
  // Tens of thousands of values in each channel.
  cases.push_back(build({30011, 2}, {}, {.x = large_mean_values}));
  cases.push_back(build({23, 3, {31, 29}}, {}, {.activation = relu, .pool = {2, 2}, .argmax_indices = true}));

  cases.push_back(build({1, 9}, {.training = false}, {}));
  for (const kernels::Activation activation : smooth_activations) {
    cases.push_back(
        build(odd_norm, {.training = i % 2 == 0}, {.activation = activation, .pool = pick_cyclic(pools, i)}));
    ++i;
  }
  for (const bool training : {true, false}) {
    // Channels that are constant, nearly constant, full of ties, or partly NaN.
    for (const Values x : {Values{0, 0}, Values{0, 0.3F}, Values{.spread = 1e-3F}, Values{0.3F, 0}, large_mean_values,
                           Values{0.997F, nan}}) {
      cases.push_back(build(odd_norm, {.training = training}, {.pool = {2, 3}, .argmax_indices = true, .x = x}));
    }
    cases.push_back(build(odd_norm, {.training = training, .epsilon = 0.1F, .momentum = 1, .dx = false}, {}));
    cases.push_back(build(odd_norm, {.training = training, .momentum = 0, .dx = false}, {.pool = {3, 3}}));
  }
  return cases;
}

/// Several tiles in m and n, strides, and three shapes whose reduction a GPU does not fuse.
std::vector<kernels::ConvShape> list_conv_norm_shapes() {
  constexpr kernels::Window same{{3, 3}, {1, 1}, {1, 1}};
  return {{2, 1, 1, {3, 3}, {{2, 2}}},
          {5, 3, 11, {9, 10}, same},
          {3, 16, 16, {8, 8}, same},
          {3, 6, 38, {11, 12}, {{3, 3}, {2, 2}, {1, 1}}},
          {4, 37, 5, {7, 6}, {{1, 2}, {2, 3}}},
          {4, 70, 70, {6, 6}, {{1, 1}}},
          {2, 6, 9, {6, 7}, same, 3},
          {2, 5, 5, {6, 7}, same, 5}};
}

}  // namespace

WICK_CASE_FAMILY(max_pool) {
  Cases cases;
  for (const kernels::PoolShape& shape : list_pool_shapes()) {
    cases.insert(cases.end(), {max_pool(shape), max_pool(shape, false, {0.9F, nan}), max_pool_gradient(shape)});
    for (const Values x : {Values{0, -1}, Values{0.6F, 1}}) cases.push_back(max_pool(shape, true, x));
    for (const Values x : non_finite_values) cases.push_back(max_pool(shape, true, x));
  }
  return cases;
}

WICK_CASE_FAMILY(average_pool) {
  Cases cases;
  for (const kernels::AverageShape& shape : list_average_shapes()) {
    cases.insert(cases.end(), {average_pool(shape), average_pool(shape, {0.98F, infinity, 2}),
                               average_pool_gradient(shape), average_pool_gradient(shape, leaky_relu)});
  }
  return cases;
}

WICK_CASE_FAMILY(batch_norm) {
  Cases cases = make_norm_cases(batch_norm);
  cases.push_back(batch_norm({3, 2}, {.steps = many_steps}));
  for (const NormShape& shape : list_norm_shapes())
    cases.push_back(batch_norm(shape, {}, {.activation = relu, .addend = true}));
  cases.push_back(batch_norm(odd_norm, {.training = false}, {.addend = true}));
  return cases;
}

WICK_CASE_FAMILY(batch_norm_gradient) { return make_norm_cases(batch_norm_gradient); }

WICK_CASE_FAMILY(conv_batch_norm) {
  Cases cases;
  for (const kernels::ConvShape& shape : list_conv_norm_shapes()) {
    cases.insert(
        cases.end(),
        {conv_batch_norm(shape, {.steps = 2}, {.activation = relu, .addend = true}),
         conv_batch_norm(shape, {}, {.activation = relu, .pool = {2, 2}, .argmax_indices = true}, {.bias = true}),
         conv_batch_norm(shape, {}, {}, {.activation = leaky_relu, .pool = {2, 2}, .argmax_indices = true})});
  }
  return cases;
}

WICK_CASE_FAMILY(conv_batch_norm_gradient) {
  Cases cases;
  for (const kernels::ConvShape& shape : list_conv_norm_shapes()) {
    cases.insert(cases.end(), {conv_batch_norm_gradient(shape, {.steps = 2}, {.activation = relu, .addend = true}),
                               conv_batch_norm_gradient(shape, {}, {.activation = relu}, {2, 3}),
                               conv_batch_norm_gradient(shape, {.training = false, .dx = false}),
                               conv_batch_norm_gradient(shape, {}, {.pool = {2, 2}})});
  }
  return cases;
}

}  // namespace wick::cases
