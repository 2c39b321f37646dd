#pragma once

#include <string>
#include <vector>

#include "wick/tests/kernels/cases/case.h"

namespace wick::bench {

struct Workload {
  std::string family;
  std::string name;  ///< "source network/shape"
  cases::Case source;
  double bytes = 0;  ///< read and written, if each operand crosses the memory bus once
  double flops = 0;  ///< of convolutions and linear layers, as a direct, dense method would count them
};

/// The fixed list, family by family.
std::vector<Workload> list_workloads();

}  // namespace wick::bench
