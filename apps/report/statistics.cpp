#include "wick/apps/report/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace wick::report {

double compute_mean(const std::vector<double>& values) {
  if (values.empty()) return std::nan("");
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double compute_std(const std::vector<double>& values) {
  if (values.size() < 2) return std::nan("");
  const double mean = compute_mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

Difference run_paired_t_test(const std::vector<double>& differences, double resolution) {
  Difference result{.pairs = static_cast<int>(differences.size()), .mean = compute_mean(differences)};
  if (result.pairs < 2) return result;
  // Each of the two quantized values has a variance of resolution^2 / 12.
  const double error = std::max(compute_std(differences), resolution / std::sqrt(6)) / std::sqrt(result.pairs);
  // Promotion to long double would add tables that are initialized at every program start.
  using Doubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const boost::math::students_t_distribution<double, Doubles> t{result.pairs - 1.0};
  const double half_width = quantile(t, 0.975) * error;
  result.low = result.mean - half_width;
  result.high = result.mean + half_width;
  result.p_value = 2 * cdf(t, -std::abs(result.mean) / error);
  return result;
}

std::vector<double> adjust_p_values_holm(std::vector<double> p_values) {
  std::vector<double*> tests;
  for (double& p : p_values) {
    if (!std::isnan(p)) tests.push_back(&p);
  }
  std::ranges::sort(tests, [](const double* a, const double* b) { return *a < *b; });
  double highest = 0;
  for (std::size_t i = 0; i < tests.size(); ++i) {
    highest = std::clamp(*tests[i] * static_cast<double>(tests.size() - i), highest, 1.0);
    *tests[i] = highest;
  }
  return p_values;
}

}  // namespace wick::report
