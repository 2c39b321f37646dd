// oneDNN and OpenBLAS implementations of launch descriptors. They are in an optional module that wick-bench loads with
// dlopen(), so that it also starts on a machine without these libraries.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "wick/kernels/launch.h"

namespace wick::bench {

struct Baseline {
  std::string name;
  std::function<void()> run;
  /// Copies a run's results to the descriptor's outputs, except those that only wick has, such as argmax indices.
  std::function<void()> copy_results = [] {};
};

/// Every library implementation of the whole `descriptor`, possibly none. Inputs are read in these calls or later.
std::vector<Baseline> make_onednn_baselines(const kernels::LaunchDescriptor& descriptor);
std::vector<Baseline> make_openblas_baselines(const kernels::LaunchDescriptor& descriptor);

/// These set a library's thread count, and return a description of its version and configuration.
std::string start_onednn(int threads);
std::string start_openblas(int threads);

/// What the module exports, as `wick_baselines`.
struct BaselineLibraries {
  std::string (*start)(int threads);
  std::vector<Baseline> (*make_baselines)(const kernels::LaunchDescriptor& descriptor);
};

}  // namespace wick::bench
