#pragma once

#include <cstdlib>
#include <set>
#include <string>
#include <vector>

#include "wick/kernels/cuda/backend.h"
#include "wick/tests/kernels/cases/case.h"

namespace wick::simt {

/// $WICK_CASE_STRIDE, which subsamples the cases for compute-sanitizer, or else 1.
inline std::size_t get_case_stride() {
  const char* value = std::getenv("WICK_CASE_STRIDE");
  return value != nullptr ? std::stoul(value) : 1;
}

/// Every `stride`-th case of `family`, plus those needed to cover all of its kernels.
inline std::vector<cases::Case> sample_cases(const std::string& family, std::size_t stride) {
  const std::vector<cases::Case> all = cases::list_cases(family);
  std::set<std::string> seen;
  const auto launches_new_kernel = [&](const cases::Case& test_case) {
    const cases::Instance instance{kernels::cuda::get_backend(0), test_case};
    const std::size_t before = seen.size();
    for (const auto& info :
         kernels::cuda::describe_launches({instance.launch()}, {.kernels = kernels::KernelChoice::own}, 0)) {
      seen.insert(info.kernel);
    }
    return seen.size() > before;
  };
  std::vector<cases::Case> sample;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const cases::Case& test_case = all[all.size() - 1 - i];
    if (stride == 1 || launches_new_kernel(test_case) || i % stride == 0) sample.push_back(test_case);
  }
  return sample;
}

/// For tests that repeat each case many times, which is slow on the emulator under sanitizers.
inline std::vector<cases::Case> sample_for_sanitizers(const std::string& family) {
#ifdef __SANITIZE_THREAD__
  return sample_cases(family, 13);
#elifdef __SANITIZE_ADDRESS__
  return sample_cases(family, 5);
#else
  return sample_cases(family, get_case_stride());
#endif
}

}  // namespace wick::simt
