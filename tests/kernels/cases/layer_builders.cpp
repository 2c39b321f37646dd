// Builders for convolutions and linear layers.

#include <algorithm>
#include <cmath>
#include <format>

#include "wick/tests/kernels/cases/builder_helpers.h"

namespace wick::cases {
namespace {

using kernels::ConvShape;
using kernels::LinearShape;

int input_count(const ConvShape& shape) { return shape.batch * shape.input.area() * shape.in_channels; }
int weight_count(const ConvShape& shape) { return shape.out_channels * shape.patch(); }
int output_count(const ConvShape& shape, kernels::Extent pool) {
  return shape.batch * shape.pooled(pool).area() * shape.out_channels;
}

float get_background_hint(const Values& x) { return std::isfinite(x.background) ? x.background : 0; }

kernels::GradientSink make_sink(Operands& operands, const std::string& name, int count, SinkOptions sink) {
  return {sink.gradient ? operands.output(name + " gradient", count) : nullptr,
          make_update(operands, name, count, sink.update)};
}

kernels::ConvWeightGradient make_weight_gradient(Operands& operands, const ConvShape& shape, const Fusion& fusion,
                                                 const std::string& member) {
  return {.shape = shape,
          .dy = make_pooled_gradient(operands, output_count(shape, fusion.pool), fusion),
          .x = operands.input("x", input_count(shape), fusion.x),
          .weight = make_sink(operands, member + ".weight", weight_count(shape), fusion.weight_sink),
          .bias = make_sink(operands, member + ".bias", shape.out_channels, fusion.bias_sink)};
}

kernels::LinearWeightGradient make_weight_gradient(Operands& operands, const LinearShape& shape, const Fusion& fusion,
                                                   const std::string& member) {
  return {.shape = shape,
          .dy = operands.input("dy", shape.batch * shape.out, fusion.dy),
          .x = operands.input("x", shape.batch * shape.in, fusion.x),
          .background = get_background_hint(fusion.x),
          .weight = make_sink(operands, member + ".weight", shape.in * shape.out, fusion.weight_sink),
          .bias = make_sink(operands, member + ".bias", shape.out, fusion.bias_sink)};
}

std::string describe_conv(const ConvShape& shape, const Fusion& fusion) {
  return std::format(" batch={} {}->{} input={}", shape.batch, shape.in_channels, shape.out_channels,
                     describe(shape.input)) +
         describe(shape.window) + format_if(shape.groups > 1, std::format("groups={}", shape.groups)) +
         describe_pool(fusion);
}

std::string describe_forward(const Fusion& fusion) {
  return format_if(fusion.bias, "bias") + describe(fusion.activation) + describe("x", fusion.x);
}

std::string describe_input_gradient(const Fusion& fusion) {
  return format_if(fusion.addend, "addend") + describe(fusion.activation) + describe("dy", fusion.dy);
}

std::string describe_weight_gradient(const Fusion& fusion) {
  const auto sink = [](SinkOptions each) { return format_if(each.gradient, "gradient") + describe(each.update); };
  return std::format(" weight[{} ] bias[{} ]", sink(fusion.weight_sink), sink(fusion.bias_sink)) +
         describe("x", fusion.x) + describe("dy", fusion.dy);
}

}  // namespace

Case conv_forward(const ConvShape& shape, const Fusion& fusion) {
  return {"conv_forward" + describe_conv(shape, fusion) + describe_forward(fusion), [=](Operands& operands) {
            const int count = output_count(shape, fusion.pool);
            return kernels::ConvForward{
                .shape = shape,
                .x = operands.input("x", input_count(shape), fusion.x),
                .weight = operands.input("weight", weight_count(shape)),
                .bias = fusion.bias ? make_bias(operands, shape.out_channels, fusion.activation) : nullptr,
                .pool = fusion.pool,
                .activation = fusion.activation,
                .y = operands.output("y", count),
                .argmax_indices = fusion.argmax_indices ? operands.output<std::int32_t>("argmax", count) : nullptr};
          }};
}

Case conv_input_gradient(const ConvShape& shape, const Fusion& fusion) {
  return {"conv_input_gradient" + describe_conv(shape, fusion) + describe_input_gradient(fusion),
          [=](Operands& operands) {
            return kernels::ConvInputGradient{
                .shape = shape,
                .dy = make_pooled_gradient(operands, output_count(shape, fusion.pool), fusion),
                .weight = operands.input("weight", weight_count(shape)),
                .activation_backward = make_activation_backward(operands, input_count(shape), fusion.activation),
                .dx = operands.output("dx", input_count(shape)),
                .addend = fusion.addend ? operands.input("addend", input_count(shape)) : nullptr};
          }};
}

Case conv_weight_gradient(const ConvShape& shape, const Fusion& fusion) {
  Case single = weight_gradients({{shape, fusion}}, {});
  single.name = "conv_weight_gradient" + describe_conv(shape, fusion) + describe_weight_gradient(fusion);
  return single;
}

kernels::LinearForward make_linear_forward(Operands& operands, const LinearShape& shape, const Fusion& fusion) {
  return {.shape = shape,
          .x = operands.input("x", shape.batch * shape.in, fusion.x),
          .background = get_background_hint(fusion.x),
          .weight = operands.input("weight", shape.in * shape.out),
          .bias = fusion.bias ? make_bias(operands, shape.out, fusion.activation) : nullptr,
          .activation = fusion.activation,
          .y = operands.output("y", shape.batch * shape.out)};
}

Case linear_forward(const LinearShape& shape, const Fusion& fusion) {
  return {"linear_forward" + describe(shape) + describe_forward(fusion),
          [=](Operands& operands) { return make_linear_forward(operands, shape, fusion); }};
}

Case batched_matmul(int count, const LinearShape& shape) {
  return {std::format("batched_matmul count={}{}", count, describe(shape)), [=](Operands& operands) {
            return kernels::BatchedMatmul{.count = count,
                                          .shape = shape,
                                          .a = operands.input("a", count * shape.batch * shape.in),
                                          .b = operands.input("b", count * shape.in * shape.out),
                                          .y = operands.output("y", count * shape.batch * shape.out)};
          }};
}

Case linear_input_gradient(const LinearShape& shape, const Fusion& fusion) {
  return {"linear_input_gradient" + describe(shape) + describe_input_gradient(fusion), [=](Operands& operands) {
            return kernels::LinearInputGradient{
                .shape = shape,
                .dy = operands.input("dy", shape.batch * shape.out, fusion.dy),
                .weight = operands.input("weight", shape.in * shape.out),
                .activation_backward = make_activation_backward(operands, shape.batch * shape.in, fusion.activation),
                .dx = operands.output("dx", shape.batch * shape.in)};
          }};
}

Case linear_weight_gradient(const LinearShape& shape, const Fusion& fusion) {
  Case single = weight_gradients({}, {{shape, fusion}});
  single.name = "linear_weight_gradient" + describe(shape) + describe_weight_gradient(fusion);
  return single;
}

Case weight_gradients(const std::vector<Layer<ConvShape>>& convs, const std::vector<Layer<LinearShape>>& linears,
                      const std::vector<int>& update_counts) {
  const auto build = [=](Operands& operands) {
    kernels::WeightGradients group;
    for (const auto& [shape, fusion] : convs) {
      group.convs.push_back(
          make_weight_gradient(operands, shape, fusion, std::format("convs[{}]", group.convs.size())));
    }
    for (const auto& [shape, fusion] : linears) {
      group.linears.push_back(
          make_weight_gradient(operands, shape, fusion, std::format("linears[{}]", group.linears.size())));
    }
    for (const int count : update_counts) {
      const std::string name = std::format("updates[{}]", group.updates.size());
      group.updates.push_back(
          {count, operands.input(name + " gradient", count), make_update(operands, name, count, Optimizer::adam)});
    }
    return group;
  };
  const auto updates = [](const auto& layer) {
    return layer.fusion.weight_sink.update != Optimizer::none || layer.fusion.bias_sink.update != Optimizer::none;
  };
  const bool has_updates = std::ranges::any_of(convs, updates) || std::ranges::any_of(linears, updates);
  return {std::format("weight_gradients convs={} linears={}", convs.size(), linears.size()), build,
          has_updates ? 2 : 1};
}

}  // namespace wick::cases
