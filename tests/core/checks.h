// Assertions that the tests of tensors and layers share.
#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <string>
#include <vector>

#include "wick/core/error.h"
#include "wick/core/random.h"
#include "wick/core/tensor.h"
#include "wick/kernels/cuda/backend.h"

namespace wick::test {

inline Tensor random(const Shape& shape, Device device = {}) { return uniform(shape, -1, 1).to(device); }
inline Tensor parameter(const Shape& shape, Device device = {}) { return random(shape, device).set_requires_grad(); }

/// Passes when the distance between two lists is at most `tolerance` times the length of the second. NaN fails.
template <class A, class B>
testing::AssertionResult close(const std::vector<A>& actual, const std::vector<B>& expected, double tolerance = 1e-5) {
  if (actual.size() != expected.size())
    return testing::AssertionFailure() << actual.size() << " elements, not " << expected.size();
  double distance = 0;
  double length = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    distance += std::pow(static_cast<double>(actual[i]) - expected[i], 2);
    length += std::pow(expected[i], 2);
  }
  if (std::sqrt(distance) <= tolerance * std::sqrt(length)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "off by " << std::sqrt(distance) << " of " << std::sqrt(length);
}

inline testing::AssertionResult close(const Tensor& actual, const Tensor& expected, double tolerance = 1e-5) {
  if (actual.shape() != expected.shape()) return testing::AssertionFailure() << "shape " << to_string(actual.shape());
  return close(actual.to_vector(), expected.to_vector(), tolerance);
}

/// The message of the InputError that `misuse` throws.
std::string get_error_message(const auto& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "nothing was thrown";
}

/// A test that runs on the CPU and on a GPU, and is skipped where there is none. See WICK_ON_EACH_DEVICE.
class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    manual_seed(1);
    if (device != Device::cpu() && kernels::cuda::probe_devices().devices == 0)
      GTEST_SKIP() << kernels::cuda::probe_devices().reason;
  }

  Device device = GetParam() == "cpu" ? Device::cpu() : Device::cuda();
};

#define WICK_ON_EACH_DEVICE(Suite)                                                           \
  using Suite = wick::test::OnDevice; /* NOLINT(bugprone-macro-parentheses): it is a name */ \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "cuda"), [](const auto& each) { return each.param; })

}  // namespace wick::test
