#include "wick/apps/cli/gpu_self_test.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "wick/core/random.h"
#include "wick/core/settings.h"
#include "wick/layers/nn/layers.h"
#include "wick/layers/train/epoch.h"

namespace wick::cli {
namespace {

using Tensors = std::vector<Tensor>;
using Values = std::vector<std::vector<float>>;

struct KernelFamily {
  const char* name;
  std::function<Tensors(Device)> compute;
  bool has_tf32 = false;
  std::vector<std::string> vendor_calls = {};  ///< library calls expected under --kernels vendor
};

/// Returns a function that computes `op` on random inputs of `shapes`, and the inputs' gradients.
template <class Op>
auto make_forward_backward(const std::vector<Shape>& shapes, Op op) {
  return [=](Device device) {
    const Scoped fusion{settings().fusion, false};
    Tensors inputs;
    for (const Shape& shape : shapes) inputs.push_back(uniform(shape, -1, 1, device).set_requires_grad());
    Tensors results{op(inputs)};
    sum(results[0] * uniform(results[0].shape(), -1, 1, device)).backward();
    for (const Tensor& input : inputs) results.push_back(input.grad());
    run(results);
    return results;
  };
}

Tensors run_pool_forward(Device device) {
  const NoGrad no_grad;
  const Tensor y = max_pool2d(uniform({3, 6, 9, 8}, -1, 1, device), 3, {.stride = 2, .padding = 1});
  run({y});
  return {y};
}

Tensor make_labels(int count, int classes, Device device) {
  std::vector<std::int32_t> all = permutation(count, 0);
  for (std::int32_t& label : all) label %= classes;
  return Tensor::from(all, {count}).to(device);
}

/// Covers the fused kernels, batch loading and optimizer updates, replayed from a graph.
Tensors run_training_steps(Device device) {
  nn::Sequential model{nn::Conv2d{1, 4, 3}, nn::ReLU{},    nn::MaxPool2d{2},   nn::Conv2d{4, 8, 2}, nn::ReLU{},
                       nn::MaxPool2d{2},    nn::Flatten{}, nn::Linear{32, 12}, nn::ReLU{},          nn::Linear{12, 3}};
  model.to(device);
  optim::Sgd optimizer{model.parameters(), {.lr = 0.2, .momentum = 0.9}};
  const data::Split split{uniform({24, 1, 12, 12}, -1, 1, device), make_labels(24, 3, device), 3};
  train_epoch(model, optimizer, split, {.batches = {.size = 8}});
  return model.parameters();
}

std::vector<KernelFamily> list_kernel_families() {
  const std::vector<std::string> conv_calls{"cudnnConvolutionForward", "cudnnConvolutionBackwardData",
                                            "cudnnConvolutionBackwardFilter"};
  const Shape images{3, 6, 9, 8};
  const Shape matrix{37, 21};
  const auto conv = [&](const Shape& weight, const Conv2dOptions& options) {
    return make_forward_backward({images, weight, {weight[0]}},
                                 [=](const Tensors& x) { return conv2d(x[0], x[1], x[2], options); });
  };
  const auto normalize = [](const Tensors& x) {
    const Device device = x[0].device();
    const RunningStatistics running{zeros({6}, device), ones({6}, device),
                                    Tensor::from(std::vector<std::int32_t>{0}, {}).to(device)};
    return batch_norm(x[0], x[1], x[2], running, true);
  };
  return {
      {"conv", conv({10, 6, 3, 3}, {.padding = 1}), true, conv_calls},
      {"grouped conv", conv({8, 3, 3, 2}, {.stride = 2, .groups = 2}), true, conv_calls},
      {"depthwise conv", conv({6, 1, 3, 3}, {.padding = 2, .dilation = 2, .groups = 6})},
      {"linear",
       make_forward_backward({matrix, {45, 21}, {45}}, [](const Tensors& x) { return linear(x[0], x[1], x[2]); }),
       true,
       {"cublasSgemm"}},
      {"max pool", run_pool_forward, false, {"cudnnPoolingForward"}},
      {"max pool gradient", make_forward_backward({images}, [](const Tensors& x) { return max_pool2d(x[0], 2); })},
      {"average pool", make_forward_backward({images}, [](const Tensors& x) { return avg_pool2d(x[0], 2); })},
      {"batch norm", make_forward_backward({images, {6}, {6}}, normalize)},
      {"relu",
       make_forward_backward({matrix}, [](const Tensors& x) { return relu(x[0]); }),
       false,
       {"cudnnActivationForward", "cudnnActivationBackward"}},
      {"activations",
       make_forward_backward({matrix}, [](const Tensors& x) { return gelu(tanh(leaky_relu(x[0], 0.1))); })},
      {"arithmetic", make_forward_backward({matrix, {21}}, [](const Tensors& x) { return x[0] / (x[1] + 2) - x[1]; })},
      {"dropout", make_forward_backward({matrix}, [](const Tensors& x) { return dropout(x[0], 0.3); })},
      {"rearrange",
       make_forward_backward({images}, [](const Tensors& x) { return slice(transpose(x[0]), 1, 1, 6, 2); })},
      {"reduce", make_forward_backward({images}, [](const Tensors& x) { return max(mean(x[0], {2}), {1}); })},
      {"cross entropy",
       make_forward_backward({matrix},
                             [](const Tensors& x) { return cross_entropy(x[0], make_labels(37, 21, x[0].device())); })},
      {"training steps", run_training_steps, false, {"cudnnConvolutionForward", "cublasSgemm"}}};
}

/// Returns the family's results and the launches of its last plan.
std::pair<Values, std::vector<kernels::Launch>> run_family(const KernelFamily& family, Device device) {
  manual_seed(0);
  const Trace trace;
  const Tensors results = family.compute(device);
  std::vector<kernels::Launch> launches = trace.launches;
  Values values;
  for (const Tensor& result : results) values.push_back(result.to_vector());
  return {std::move(values), std::move(launches)};
}

double get_relative_error(const Values& actual, const Values& expected) {
  double max_error = 0;
  for (std::size_t tensor = 0; tensor < expected.size(); ++tensor) {
    float max_magnitude = 0;
    for (const float value : expected[tensor]) max_magnitude = std::max(max_magnitude, std::abs(value));
    for (std::size_t i = 0; i < expected[tensor].size(); ++i) {
      const double error = std::abs(actual[tensor][i] - expected[tensor][i]) / max_magnitude;
      if (std::isnan(error)) return error;
      max_error = std::max(max_error, error);
    }
  }
  return max_error;
}

/// Sets `check.error`. Returns the failure message, or "" on success.
std::string run_check(Check& check, const KernelFamily& family, Device gpu, const Values& expected) {
  const Scoped precision{settings().backend.precision,
                         check.tf32 ? kernels::Precision::tf32 : kernels::Precision::fp32};
  const Scoped side{settings().backend.kernels,
                    check.vendor ? kernels::KernelChoice::vendor : kernels::KernelChoice::own};
  const auto [actual, launches] = run_family(family, gpu);
  check.error = get_relative_error(actual, expected);
  const double limit = check.tf32 ? 5e-3 : 5e-5;  // TF32 keeps 11 bits, so it must fail the fp32 limit.
  if (std::isnan(check.error) || check.error > limit) return "it differs from the CPU";
  if (!check.vendor) return {};
  // A vendor call that fails validation falls back to our kernel, so a correct result does not prove that it ran.
  const std::vector<kernels::cuda::LaunchInfo> launch_infos =
      kernels::cuda::describe_launches(launches, settings().backend, gpu.index);
  for (const std::string& call : family.vendor_calls) {
    const auto is_call = [&](const kernels::cuda::LaunchInfo& info) { return info.kernel == call; };
    if (std::ranges::none_of(launch_infos, is_call)) return call + " fell back to the own kernel";
  }
  return {};
}

/// "cuDNN is missing", "cuDNN is broken" or the like if a required library is not loaded, or "".
std::string find_missing_library(const KernelFamily& family, const std::vector<kernels::cuda::LibraryInfo>& libraries) {
  for (const std::string& call : family.vendor_calls) {
    for (const kernels::cuda::LibraryInfo& library : libraries) {
      if (library.version.empty() && library.name == (call.starts_with("cudnn") ? "cuDNN" : "cuBLAS"))
        return library.error_message.substr(0, library.error_message.find(':'));
    }
  }
  return {};
}

}  // namespace

std::vector<Check> check_kernels(Device gpu, const std::vector<kernels::cuda::LibraryInfo>& libraries) {
  std::vector<Check> checks;
  for (const KernelFamily& family : list_kernel_families()) {
    const Values expected = run_family(family, Device::cpu()).first;
    const std::string missing = find_missing_library(family, libraries);
    for (const auto& [vendor, tf32] : {std::pair{false, false}, {false, true}, {true, false}, {true, true}}) {
      if ((vendor && family.vendor_calls.empty()) || (tf32 && !family.has_tf32)) continue;
      Check& check = checks.emplace_back(Check{family.name, vendor, tf32, Check::Outcome::skipped, NAN});
      if (vendor && !missing.empty()) {
        check.note = missing;
        continue;
      }
      try {
        check.note = run_check(check, family, gpu, expected);
      } catch (const kernels::DeviceError& error) {
        const std::string message = error.what();
        check.note = message.substr(0, message.find('\n'));
      }
      check.outcome = check.note.empty() ? Check::Outcome::ok : Check::Outcome::failed;
    }
  }
  return checks;
}

}  // namespace wick::cli
