// Significance tests for differences between trials. An undefined value is NaN.
#pragma once

#include <limits>
#include <vector>

namespace wick::report {

double compute_mean(const std::vector<double>& values);

/// The sample standard deviation; NaN for fewer than two values.
double compute_std(const std::vector<double>& values);

struct Difference {
  int pairs = 0;
  double mean = std::numeric_limits<double>::quiet_NaN();
  double low = std::numeric_limits<double>::quiet_NaN();  ///< with `high`, the 95% interval; needs two pairs
  double high = std::numeric_limits<double>::quiet_NaN();
  double p_value = std::numeric_limits<double>::quiet_NaN();
};

/// Student's two-sided paired t-test on `differences` of metrics quantized to `resolution`. Equal differences would
/// give zero variance, so the standard deviation has the quantization noise as a lower bound.
Difference run_paired_t_test(const std::vector<double>& differences, double resolution);

/// Holm's step-down adjustment, which controls the family-wise error rate. A NaN stays NaN and counts as no test.
std::vector<double> adjust_p_values_holm(std::vector<double> p_values);

}  // namespace wick::report
