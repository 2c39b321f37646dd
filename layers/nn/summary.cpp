#include "wick/layers/nn/summary.h"

#include <array>
#include <format>

#include "wick/core/node.h"
#include "wick/core/ops.h"
#include "wick/core/plan/capture.h"
#include "wick/core/require.h"
#include "wick/core/settings.h"

namespace wick {
namespace {

std::int64_t count_parameters(const nn::Module& module) {
  std::int64_t count = 0;
  for (const Tensor& parameter : module.parameters()) count += parameter.shape().count();
  return count;
}

/// Ops are lazy and no result is read, so this tensor is never materialized.
Tensor make_placeholder(const Shape& shape, Device device = {}) { return expand(zeros({}, device), shape); }

/// Calls `module` on a placeholder, and returns its uncomputed result.
Tensor record_call(nn::Module& module, const Shape& input) {
  const NoGrad no_grad;
  const nn::EvalScope eval;
  const nn::NamedTensors state = module.state_dict();
  Tensor output = module(make_placeholder(input, state.empty() ? Device::cpu() : state.front().second.device()));
  // A weight keeps its first requested layout until it is assigned, and a placeholder's layout is not the real one.
  for (Tensor& parameter : module.parameters()) parameter.assign(parameter);
  return output;
}

std::int64_t count_kernel_multiply_adds(const OpDescriptor& kernel) {
  const auto count_gemm = [](kernels::LinearShape shape) { return std::int64_t{shape.batch} * shape.in * shape.out; };
  if (const auto* linear = std::get_if<kernels::LinearForward>(&kernel)) return count_gemm(linear->shape);
  if (const auto* stack = std::get_if<kernels::BatchedMatmul>(&kernel)) return stack->count * count_gemm(stack->shape);
  const auto* conv = std::get_if<kernels::ConvForward>(&kernel);
  if (conv == nullptr) return 0;
  return conv->shape.output().area() * count_gemm({conv->shape.batch, conv->shape.patch(), conv->shape.out_channels});
}

/// Sums over all GEMMs and convolutions that the uncomputed `result` depends on.
std::int64_t count_multiply_adds(const Tensor& result) {
  std::int64_t count = 0;
  const plan::Capture pending = plan::capture(std::array{result.value().get()}, {}, {});
  for (const Node* node : pending.nodes) count += count_kernel_multiply_adds(node->descriptor);
  return count;
}

/// Appends a row for each layer of `sequence`, recursing into containers. Returns the output shape.
Shape summarize_layers(const nn::Module& sequence, Shape shape, const std::string& prefix,
                       std::vector<LayerSummary>& rows) {
  for (const auto& [own_name, layer] : sequence.children()) {
    const std::string name = nn::qualify_name(prefix, own_name);
    if (dynamic_cast<const nn::Sequential*>(layer.get()) != nullptr) {
      shape = summarize_layers(*layer, shape, name + '.', rows);
      continue;
    }
    const std::size_t row = rows.size();
    rows.push_back({.name = name});
    std::vector<Shape> branches;
    if (dynamic_cast<const nn::Residual*>(layer.get()) != nullptr) {
      for (const auto& [branch, layers] : layer->children()) {
        branches.push_back(summarize_layers(*layers, shape, std::format("{}.{}.", name, branch), rows));
      }
    }
    try {
      const Tensor output =
          branches.empty() ? record_call(*layer, shape) : make_placeholder(branches[0]) + make_placeholder(branches[1]);
      shape = output.shape();
      rows[row].multiply_adds = count_multiply_adds(output);
    } catch (const InputError& error) {
      reject("layer {}: {}", name, error.what());
    }
    rows[row].output = shape;
    rows[row].parameters = branches.empty() ? count_parameters(*layer) : 0;
  }
  return shape;
}

}  // namespace

Shape infer_output_shape(nn::Module& module, const Shape& input) { return record_call(module, input).shape(); }

ModelSummary summarize(const nn::Sequential& model, const Shape& input) {
  ModelSummary summary{.parameters = count_parameters(model)};
  summary.output = summarize_layers(model, input, "", summary.layers);
  std::int64_t activations = input.count();
  for (const LayerSummary& layer : summary.layers) {
    summary.multiply_adds += layer.multiply_adds;
    activations += layer.output.count();
  }
  summary.parameter_bytes = summary.parameters * std::int64_t{sizeof(float)};
  summary.activation_bytes = activations * std::int64_t{sizeof(float)};
  return summary;
}

}  // namespace wick
