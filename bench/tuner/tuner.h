// wick-bench --tune
#pragma once

#include <functional>
#include <string>

#include "wick/bench/tuner/problems.h"

namespace wick::bench {

/// The seconds that one launch takes on GPU 0.
using LaunchTimer = std::function<double(const kernels::Launch&, const kernels::Options&)>;

/// Measures the table for GPU 0, and logs each timing. The threshold of a missing library keeps its estimate.
kernels::cuda::PrecisionTuning tune(kernels::Precision precision, const TuningProblems& problems,
                                    const LaunchTimer& time, const std::function<void(const std::string&)>& log);

}  // namespace wick::bench
