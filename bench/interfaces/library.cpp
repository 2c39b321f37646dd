// wick's implementation of the benchmarks in library.py. Times one workload; prints seconds and a digest as JSON.

#include <algorithm>
#include <map>
#include <numeric>
#include <print>

#include "wick/bench/timing.h"
#include "wick/core/run.h"
#include "wick/layers/safetensors.h"
#include "wick/wick.h"

namespace wick::bench {
namespace {

using Paths = std::span<const std::string>;
using Workload = std::function<Tensor()>;
using Expression = Tensor (*)(const Tensor& x, const Tensor& y);

Tensor compute_cross_entropy_gradient(const Tensor& logits, const Tensor& labels) {
  const Tensor x = logits.detach().set_requires_grad();
  cross_entropy(x, labels).backward();
  return x.grad();
}

Workload make_expression_workload(const std::string& name, const std::string& operands) {
  const std::map<std::string, Expression> expressions{
      {"arithmetic", [](const Tensor& x, const Tensor& y) { return tanh(x * y + 1); }},
      {"softmax", [](const Tensor& x, const Tensor&) { return softmax(x); }},
      {"row sums", [](const Tensor& x, const Tensor&) { return sum(x, {1}); }},
      {"column sums", [](const Tensor& x, const Tensor&) { return sum(x, {0}); }},
      {"mean", [](const Tensor& x, const Tensor&) { return mean(x); }},
      {"row maxima", [](const Tensor& x, const Tensor&) { return max(x, {1}); }},
      {"transpose", [](const Tensor& x, const Tensor&) { return transpose(x); }},
      {"dropout", [](const Tensor& x, const Tensor&) { return dropout(x, 0.25); }},
      {"stacked matmul", matmul},
      {"cross-entropy", compute_cross_entropy_gradient}};
  const nn::NamedTensors tensors = read_safetensors(operands).tensors;
  const std::map<std::string, Tensor> named{tensors.begin(), tensors.end()};
  return [compute = expressions.at(name), x = named.at("x"), y = named.at("y")] { return compute(x, y); };
}

data::Split read_samples(const std::string& source) { return data::load(source, {.test_fraction = 0}).train; }

Workload make_training_loop(nn::Sequential model, const data::Split& samples) {
  return [=]() mutable {
    optim::Sgd optimizer{model.parameters(), {.lr = 0.01, .momentum = 0.9}};
    const data::Batches batches = samples.batches({.size = 50});
    float total = 0;
    for (const auto& [images, labels] : batches) {
      optimizer.zero_grad();
      const Tensor loss = cross_entropy(model(images), labels);
      loss.backward();
      optimizer.step();
      total += loss.item();
    }
    return Tensor::full({}, total / static_cast<float>(batches.size()));
  };
}

Workload select_workload(const std::string& name, Paths paths) {
  if (name == "read") return [=] { return read_samples(paths[0]).images; };
  if (name == "load") return [=] { return load_model(paths[0]).model.parameters().back(); };
  if (paths.size() == 1) return make_expression_workload(name, paths[0]);

  Classifier classifier = load_model(paths[0]);
  if (name == "save") {
    return [=] {
      save_model(paths[1], classifier.model, classifier);
      return classifier.model.parameters().back();
    };
  }
  if (name == "loop") return make_training_loop(classifier.model, read_samples(paths[1]));
  const Tensor images = data::load_unlabelled(paths[1], classifier.schema).images;
  return [=]() mutable { return classifier.probabilities(images); };
}

/// The mean absolute value, and 16 evenly spaced elements.
template <class T>
std::vector<double> compute_digest(std::span<const T> elements) {
  const auto add = [](double total, double element) { return total + std::abs(element); };
  std::vector digest{std::accumulate(elements.begin(), elements.end(), 0.0, add) /
                     static_cast<double>(elements.size())};
  for (std::size_t i = 0; i < 16; ++i) digest.push_back(elements[i * elements.size() / 17]);
  return digest;
}

/// Repeats like measure_min_time() in main.py.
void measure_and_print(const Workload& workload) {
  Tensor result;
  const auto measure_once = [&] {
    result = {};
    return measure_wall_seconds(1, [&] { run({result = workload()}); });
  };
  double min_seconds = measure_once();
  const std::vector<double> digest = result.dtype() == DType::uint8 ? compute_digest(result.view<std::uint8_t>())
                                                                    : compute_digest<float>(result.to_vector());
  double total_seconds = min_seconds;
  for (int round_count = 1; total_seconds < (round_count == 1 ? 5 : 0.2); ++round_count) {
    const double seconds = measure_once();
    min_seconds = std::min(min_seconds, seconds);
    total_seconds += seconds;
  }
  std::print(R"({{"seconds": {}, "digest": {}}})", min_seconds, digest);
}

}  // namespace
}  // namespace wick::bench

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments{argv + 1, argv + argc};
  if (arguments.size() < 2) throw std::invalid_argument{"bench/interfaces/main.py runs this program"};
  wick::bench::measure_and_print(wick::bench::select_workload(arguments[0], std::span{arguments}.subspan(1)));
} catch (const std::exception& error) {
  std::print(stderr, "error: {}\n", error.what());
  return 1;
}
