#pragma once

#include <string>
#include <vector>

#include "wick/bench/benchmarks.h"

namespace wick::bench {

/// Rates are 0 where not applicable.
struct Result {
  std::string family;
  std::string name;
  Comparison comparison;
  double gflops = 0;
  double gigabytes = 0;  ///< per second
  double share_of_peak = 0;

  /// Above 1, wick is faster.
  double ratio() const { return comparison.baseline ? comparison.baseline->seconds / comparison.wick.seconds : 0; }
};

/// A row for each result, and then for each family.
std::string format_tables(const std::vector<Result>& results);
/// A PNG file with each family's ratios.
std::string render_chart(const std::vector<Result>& results, const std::string& device);

}  // namespace wick::bench
