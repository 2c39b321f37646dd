// Tests of the comparison itself: each injects one fault into a correct float32 result.
#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "wick/tests/kernels/cases/builders.h"
#include "wick/tests/kernels/host_backend.h"

namespace wick::kernels {
namespace {

using cases::Instance;
using testing::HasSubstr;

/// A dot product of 100 terms, done in float32.
class Comparison : public testing::Test {
 protected:
  Comparison() {
    *op.y = 0;
    for (int i = 0; i < op.shape.in; ++i) *op.y += op.x[i] * op.weight[i];
  }

  HostBackend backend;
  Instance instance{backend, cases::linear_forward({1, 100, 1})};
  const LinearForward& op = std::get<LinearForward>(instance.launch().descriptor);
};

TEST_F(Comparison, accepts_rounding) { EXPECT_EQ(instance.check(), ""); }

TEST_F(Comparison, catches_a_value_that_is_slightly_wrong) {
  *op.y += 2e-4F;
  EXPECT_THAT(instance.check(), HasSubstr("y[0] is"));
}

TEST_F(Comparison, has_a_wider_tolerance_in_tf32) {
  *op.y += 1e-2F;
  EXPECT_EQ(instance.check(Precision::tf32), "");
}

TEST_F(Comparison, catches_nan) {
  *op.y = NAN;
  EXPECT_THAT(instance.check(), HasSubstr("y[0] is nan"));
}

TEST_F(Comparison, catches_a_read_past_the_end_even_times_zero) {
  *op.y += 0 * op.x[op.shape.in];
  EXPECT_THAT(instance.check(), HasSubstr("y[0] is"));
}

TEST_F(Comparison, catches_writes_out_of_bounds_and_to_inputs) {
  op.y[1] = 0;
  const_cast<float*>(op.weight)[-1] = 0;
  const_cast<float*>(op.x)[99] = 0;
  EXPECT_EQ(instance.check(),
            "x is an input, but was changed\nweight was written before its start\ny was written past its end\n");
}

/// Returns check()'s mismatches when a 2x2 max-pool over `values` reports index `argmax`.
std::string check_argmax(const std::vector<float>& values, int argmax) {
  const auto build = [&](cases::Operands& operands) {
    return ConvForward{.shape = {1, 1, 1, {2, 2}},
                       .x = operands.input("x", values),
                       .weight = operands.input("weight", std::vector{1.0F}),
                       .pool = {2, 2},
                       .y = operands.output("y", 1),
                       .argmax_indices = operands.output<std::int32_t>("argmax", 1)};
  };
  HostBackend backend;
  Instance instance{backend, {"pool", build}};
  const auto& op = std::get<ConvForward>(instance.launch().descriptor);
  *op.y = values[argmax];
  *op.argmax_indices = argmax;
  return instance.check();
}

TEST(Argmax, may_differ_within_rounding_error_but_not_on_exact_ties) {
  const float almost_one = std::nextafter(1.0F, 0.0F);
  EXPECT_EQ(check_argmax({0.5F, 1, 1, almost_one}, 1), "");
  EXPECT_EQ(check_argmax({0.5F, 1, 1, almost_one}, 3), "");
  EXPECT_THAT(check_argmax({0.5F, 1, 1, almost_one}, 2), HasSubstr("argmax[0] is 2, not 1"));
  EXPECT_THAT(check_argmax({0.5F, 1, 1, almost_one}, 0), HasSubstr("argmax[0] is 0, not 1"));
}

/// Returns check()'s mismatches for batch norm statistics computed in float32 on data with a large mean.
std::string check_statistics(bool raw_squares) {
  HostBackend backend;
  Instance instance{backend, cases::batch_norm({64, 8}, {}, {.x = cases::large_mean_values})};
  const auto& op = std::get<BatchNorm>(instance.launch().descriptor);
  for (int c = 0; c < 8; ++c) {
    float mean = 0;
    for (int i = c; i < 64 * 8; i += 8) mean += op.x[i] / 64;
    const float center = raw_squares ? 0 : mean;
    float squares = 0;
    for (int i = c; i < 64 * 8; i += 8) squares += (op.x[i] - center) * (op.x[i] - center) / 64;
    op.statistics[c] = mean;
    op.statistics[8 + c] = 1 / std::sqrt(squares - (mean - center) * (mean - center) + op.epsilon);
  }
  return instance.check();
}

TEST(Variance, may_not_come_from_a_sum_of_raw_squares) {
  EXPECT_THAT(check_statistics(false), testing::Not(HasSubstr("statistics")));
  EXPECT_THAT(check_statistics(true), HasSubstr("statistics"));
}

TEST(Cases, cover_every_descriptor_type_and_fail_when_no_kernel_runs) {
  HostBackend backend;
  std::set<std::size_t> kinds;
  for (const std::string& family : cases::list_families()) {
    for (const cases::Case& test_case : cases::list_cases(family)) {
      Instance instance{backend, test_case};
      kinds.insert(instance.launch().descriptor.index());
      EXPECT_EQ(instance.check().empty(), instance.read_outputs().empty()) << test_case.name;
    }
  }
  EXPECT_EQ(kinds.size(), std::variant_size_v<LaunchDescriptor>);
}

}  // namespace
}  // namespace wick::kernels
