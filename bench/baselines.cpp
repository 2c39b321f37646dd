#include "wick/bench/baselines.h"

namespace wick::bench {
namespace {

std::string start(int threads) { return start_onednn(threads) + "; " + start_openblas(threads); }

std::vector<Baseline> make_baselines(const kernels::LaunchDescriptor& descriptor) {
  const std::vector<Baseline> blas_baselines = make_openblas_baselines(descriptor);
  return blas_baselines.empty() ? make_onednn_baselines(descriptor) : blas_baselines;
}

}  // namespace

extern "C" const BaselineLibraries wick_baselines{start, make_baselines};

}  // namespace wick::bench
