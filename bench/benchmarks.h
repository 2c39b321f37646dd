// Benchmarks verify results before timing, and throw std::runtime_error on a mismatch.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wick/bench/context.h"
#include "wick/bench/workloads.h"

namespace wick::bench {

struct Comparison {
  Timing wick;
  std::optional<Timing> baseline;
};

/// Times wick's kernel against the fastest library, or against a copy for a non-GEMM op that no library implements.
/// Returns nullopt if the result cannot be verified: too large for the reference, and no library implements it.
std::optional<Comparison> benchmark_kernel(const BenchmarkContext& context, const Workload& workload);

/// The model names that benchmark_loop() accepts.
std::vector<std::string> list_loop_models();
/// Times one epoch of a hand-written loop against train_epoch().
Comparison benchmark_loop(const BenchmarkContext& context, const std::string& model);

}  // namespace wick::bench
