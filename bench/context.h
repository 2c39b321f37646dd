#pragma once

#include "wick/bench/baselines.h"
#include "wick/bench/timing.h"
#include "wick/core/device.h"

namespace wick::bench {

/// The device, options and libraries that benchmarks run with.
struct BenchmarkContext {
  Device device;
  kernels::Options options;
  int rounds = 1;
  const BaselineLibraries* libraries = nullptr;  ///< on a CPU, if they could be loaded

  bool is_gpu() const { return device != Device::cpu(); }

  /// wick's own kernels, compiled once.
  Implementation compile_own(const kernels::Launch& launch) const;
  /// The library implementations of `launch`. The first run of each writes to the launch's outputs.
  std::vector<Implementation> make_baselines(const kernels::Launch& launch) const;
  /// A copy that reads and writes `bytes` in all.
  Implementation make_copy(double bytes) const;

  /// Measured peak rates, per second.
  double measure_peak_flops() const;
  double measure_peak_bytes() const;
  /// On a CPU: whether other processes are competing for the cores.
  bool is_contended() const;
};

}  // namespace wick::bench
