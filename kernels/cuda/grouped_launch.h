// Grouped launches, as in grouped GEMM: independent problems share a launch, each with a contiguous range of blocks.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <string>
#include <vector>

#include "wick/kernels/cuda/launch_list.h"
#include "wick/kernels/cuda/thread.h"

namespace wick::kernels::cuda {

/// The problems are passed as kernel parameters, so a launch needs no table in global memory and no copy.
template <class Problem>
struct GroupedParams {
  static constexpr int capacity =
      (runtime::max_parameter_bytes - 2 * sizeof(Step)) / (sizeof(Problem) + sizeof(int)) - 1;

  Registers<int, capacity + 1> first_blocks;
  Registers<Problem, capacity> problems;

  struct BlockAssignment {
    const Problem& problem;
    int block;  ///< relative to the problem's first block
  };

  WICK_DEVICE BlockAssignment find_assignment() const {
    int index = 0;
    while (get_block_index() >= first_blocks[index + 1]) ++index;
    return {problems[index], get_block_index() - first_blocks[index]};
  }
};

/// A problem, with the LaunchInfo and Accesses that it would have as a separate launch.
template <class Problem>
struct GroupedProblem {
  Problem problem;
  LaunchInfo info;
  Accesses accesses;
};

inline Accesses list_accesses(std::vector<const void*> reads, const GradientSink& sink) {
  Accesses accesses{std::move(reads), {sink.gradient, sink.update.weight, sink.update.exp_avg, sink.update.exp_avg_sq}};
  std::erase(accesses.reads, nullptr);
  std::erase(accesses.writes, nullptr);
  return accesses;
}

/// Adds the fewest launches that the kernel parameter limit allows.
template <class Problem>
void add_grouped_launches(LaunchListBuilder& builder, KernelEntry kernel, const std::string& name,
                          const std::vector<GroupedProblem<Problem>>& problems) {
  for (std::size_t next = 0; next < problems.size();) {
    GroupedParams<Problem> group{};
    LaunchInfo info{.kernel = name};
    Accesses accesses;
    for (int index = 0; index < GroupedParams<Problem>::capacity && next < problems.size(); ++index) {
      const GroupedProblem<Problem>& entry = problems[next++];
      info.grid += entry.info.grid;
      info.shared_bytes = std::max(info.shared_bytes, entry.info.shared_bytes);
      info.bytes += entry.info.bytes;
      for (const std::string& op : entry.info.fused) info.add(op);
      std::ranges::copy(entry.accesses.reads, std::back_inserter(accesses.reads));
      std::ranges::copy(entry.accesses.writes, std::back_inserter(accesses.writes));
      group.problems[index] = entry.problem;
      group.first_blocks[index + 1] = info.grid;
    }
    builder.add_kernel(kernel, group, std::move(info), accesses);
  }
}

}  // namespace wick::kernels::cuda
