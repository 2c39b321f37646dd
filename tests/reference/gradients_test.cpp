// The reference's gradients are the derivatives of its forward passes, by central differences in float64.
#include <gtest/gtest.h>

#include "wick/tests/kernels/cases/builders.h"
#include "wick/tests/kernels/cases/shapes.h"
#include "wick/tests/kernels/host_backend.h"
#include "wick/tests/reference/reference.h"

namespace wick::reference {
namespace {

using namespace kernels;

class Gradients : public testing::Test {
 protected:
  /// Operands are mirrored lazily by this call, so its result must not be cached.
  ReferenceMemory& get_memory() { return operands.get_memory(); }

  template <class Op>
  void run(const Op& op) {
    Reference{get_memory()}(op);
  }

  template <class Op>
  Op build(const cases::Case& source) {
    const auto op = std::get<Op>(source.build(operands));
    run(op);
    return op;
  }

  int count(const float* operand) { return static_cast<int>(get_memory()[operand].size()); }
  float* random_like(const float* operand) { return operands.input("", count(operand)); }

  /// Expects `gradient` to match d dot(y, dy) / dx at a few random indices.
  template <class Op>
  void expect_derivative(const Op& forward, const float* y, const float* dy, const float* x, const float* gradient) {
    constexpr double step = 1e-6;
    const auto objective = [&](int i, double move) {
      const double original = get_memory()[x][i].value;
      get_memory()[x][i].value += move;
      run(forward);
      get_memory()[x][i].value = original;
      Sum dot;
      for (int j = 0; j < count(y); ++j) dot.add(get_memory()[y][j], get_memory()[dy][j]);
      return dot.total().value;
    };
    for (int trial = 0; trial < 8; ++trial) {
      const int i = operands.random_below(count(x));
      EXPECT_NEAR(get_memory()[gradient][i].value, (objective(i, step) - objective(i, -step)) / (2 * step), 1e-6)
          << "at " << i;
    }
  }

  HostBackend backend;
  cases::Operands operands{backend, 1};
};

TEST_F(Gradients, of_convolution_through_a_pool) {
  for (const ConvShape& shape : cases::list_conv_shapes()) {
    if (shape.batch * shape.output().area() * shape.out_channels * shape.patch() > 40'000) continue;
    const Extent pool = shape.pooled({2, 3}).area() > 0 ? Extent{2, 3} : Extent{};
    const cases::Case source = cases::conv_forward(shape, {.bias = true, .pool = pool, .argmax_indices = true});
    SCOPED_TRACE(source.name);
    const auto op = build<ConvForward>(source);
    const PooledGradient dy{random_like(op.y), op.argmax_indices, pool};
    const ConvInputGradient input{shape, dy, op.weight, {}, random_like(op.x)};
    const ConvWeightGradient weights{shape, dy, op.x, {random_like(op.weight)}, {random_like(op.bias)}};
    run(input);
    run(weights);
    expect_derivative(op, op.y, dy.values, op.x, input.dx);
    expect_derivative(op, op.y, dy.values, op.weight, weights.weight.gradient);
    expect_derivative(op, op.y, dy.values, op.bias, weights.bias.gradient);
  }
}

TEST_F(Gradients, of_linear) {
  const auto op = build<LinearForward>(cases::linear_forward({5, 7, 3}, {.bias = true}));
  const float* dy = random_like(op.y);
  const LinearInputGradient input{op.shape, dy, op.weight, {}, random_like(op.x)};
  const LinearWeightGradient weights{op.shape, dy, op.x, 0, {random_like(op.weight)}, {random_like(op.bias)}};
  run(input);
  run(weights);
  expect_derivative(op, op.y, dy, op.x, input.dx);
  expect_derivative(op, op.y, dy, op.weight, weights.weight.gradient);
  expect_derivative(op, op.y, dy, op.bias, weights.bias.gradient);
}

TEST_F(Gradients, of_max_pool) {
  for (const PoolShape& shape : cases::list_pool_shapes()) {
    if (shape.channels > 17) continue;
    const auto op = build<MaxPool>(cases::max_pool(shape));
    const MaxPoolGradient backward{shape, random_like(op.y), op.argmax_indices, random_like(op.x)};
    run(backward);
    expect_derivative(op, op.y, backward.dy, op.x, backward.dx);
  }
}

TEST_F(Gradients, of_average_pool) {
  for (const AverageShape& shape : cases::list_average_shapes()) {
    if (shape.channels > 17) continue;
    const auto op = build<AveragePool>(cases::average_pool(shape));
    const AveragePoolGradient backward{shape, random_like(op.y), random_like(op.x)};
    run(backward);
    expect_derivative(op, op.y, backward.dy, op.x, backward.dx);
  }
}

TEST_F(Gradients, of_batch_norm_through_a_pool) {
  for (const bool training : {false, true}) {
    for (const Extent pool : {Extent{}, Extent{2, 3}}) {
      const auto op = build<BatchNorm>(cases::batch_norm({2, 3, {5, 7}}, {.training = training, .weight = {}},
                                                         {.pool = pool, .argmax_indices = true}));
      const BatchNormGradient backward{.shape = op.shape,
                                       .training = training,
                                       .dy = {random_like(op.y), op.argmax_indices, pool},
                                       .x = op.x,
                                       .weight = op.weight,
                                       .statistics = op.statistics,
                                       .dx = random_like(op.x),
                                       .dweight = random_like(op.weight),
                                       .dbias = random_like(op.bias)};
      run(backward);
      expect_derivative(op, op.y, backward.dy.values, op.x, backward.dx);
      expect_derivative(op, op.y, backward.dy.values, op.weight, backward.dweight);
      expect_derivative(op, op.y, backward.dy.values, op.bias, backward.dbias);
    }
  }
}

TEST_F(Gradients, of_a_slice) {
  const StridedCopy op{{3, {2, 3, 4}}, operands.input("x", 72), {4, {36, 12, 1}}, operands.output("y", 24)};
  const SliceScatter backward{
      .axis = {2, 9, 4}, .start = 1, .step = 3, .count = 3, .x = random_like(op.y), .y = random_like(op.x)};
  run(backward);
  expect_derivative(op, op.y, backward.x, op.x, backward.y);
}

TEST_F(Gradients, of_activations) {
  std::vector activations{Activation{}, cases::relu, cases::leaky_relu, Activation{cases::leaky_relu.kind, -2}};
  activations.insert(activations.end(), cases::smooth_activations.begin(), cases::smooth_activations.end());
  for (const Activation activation : activations) {
    const auto op = build<Activate>(
        cases::activate(20, activation, {.center = cases::needs_positive(activation) ? 4.0F : 0, .spread = 3}));
    const ActivateGradient backward{
        op.count, random_like(op.y), {activation, activation.monotonic() ? op.y : op.x}, random_like(op.x)};
    run(backward);
    expect_derivative(op, op.y, backward.dy, op.x, backward.dx);
  }
}

TEST_F(Gradients, of_the_mean_loss) {
  for (const cases::LossOptions loss :
       {cases::LossOptions{}, cases::LossOptions{.label_smoothing = 0.2F, .invalid_labels = true},
        cases::LossOptions{.class_weights = {{.center = 2}}},
        cases::LossOptions{.label_smoothing = 0.2F, .invalid_labels = true, .class_weights = {{.center = 2}}}}) {
    const auto op = build<CrossEntropy>(cases::cross_entropy(8, 5, loss));
    const float* eighths = operands.input("", 8, {.density = 0, .background = 0.125F});
    expect_derivative(op, op.losses.data, eighths, op.logits, op.gradient);
  }
}

}  // namespace
}  // namespace wick::reference
