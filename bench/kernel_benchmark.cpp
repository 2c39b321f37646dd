#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <format>
#include <stdexcept>

#include "wick/bench/benchmarks.h"

namespace wick::bench {
namespace {

/// The writable operands of `instance`, concatenated, including their guards.
std::vector<float> read_outputs(const cases::Instance& instance) {
  const std::vector<std::byte> bytes = instance.read_outputs();
  std::vector<float> words(bytes.size() / sizeof(float));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

/// Compares each contiguous range that `library` wrote, with `tolerance` relative to the range's largest magnitude.
void require_agreement(const std::string& library, const std::vector<float>& before, const std::vector<float>& expected,
                       const std::vector<float>& actual, float tolerance) {
  const auto was_written = [&](std::size_t i) {
    return std::bit_cast<std::uint32_t>(expected[i]) != std::bit_cast<std::uint32_t>(before[i]);
  };
  std::size_t compared = 0;
  for (std::size_t begin = 0, end = 0; begin < expected.size(); begin = ++end) {
    float max_magnitude = 0;
    for (; end < expected.size() && was_written(end); ++end)
      max_magnitude = std::max(max_magnitude, std::abs(expected[end]));
    for (std::size_t i = begin; i < end; ++i, ++compared) {
      if (std::abs(actual[i] - expected[i]) <= tolerance * max_magnitude) continue;
      throw std::runtime_error{
          std::format("wick has {} where {} has {}, at {} of an output", actual[i], library, expected[i], i - begin)};
    }
  }
  if (compared == 0) throw std::runtime_error{library + " wrote nothing"};
}

}  // namespace

std::optional<Comparison> benchmark_kernel(const BenchmarkContext& context, const Workload& workload) {
  // The float64 reference takes about 0.25 s at either limit.
  constexpr double max_flops = 1e8;
  constexpr double max_bytes = 16e6;

  cases::Instance instance{context.device.backend(), workload.source};
  std::vector<Implementation> implementations = context.make_baselines(instance.launch());
  const Implementation wick = context.compile_own(instance.launch());
  if (implementations.empty() && workload.flops > 4 * max_flops) return std::nullopt;

  const std::vector<float> before = read_outputs(instance);
  wick.time(1);
  if (implementations.empty() || (workload.flops <= max_flops && workload.bytes <= max_bytes)) {
    if (std::string mismatches = instance.check(context.options.precision); !mismatches.empty())
      throw std::runtime_error{mismatches};
  }
  const std::vector<float> actual = read_outputs(instance);
  const float tolerance = context.options.precision == kernels::Precision::tf32 ? 4e-3F : 1e-4F;
  for (const Implementation& baseline : implementations) {
    instance.reset_operands();
    baseline.time(1);
    require_agreement(baseline.name, before, read_outputs(instance), actual, tolerance);
  }

  if (implementations.empty() && workload.flops == 0) implementations.push_back(context.make_copy(workload.bytes));
  implementations.push_back(wick);
  std::vector<Timing> timings = time_interleaved(implementations, context.rounds);
  Comparison comparison{timings.back()};
  timings.pop_back();
  if (!timings.empty()) comparison.baseline = find_fastest(timings);
  return comparison;
}

}  // namespace wick::bench
