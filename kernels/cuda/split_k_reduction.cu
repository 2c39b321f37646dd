// The split-K reduction of gradients, fused with the optimizer step; column_sums.h has the thread mapping.
#include "wick/kernels/cuda/column_sums.h"
#include "wick/kernels/cuda/entry.h"
#include "wick/kernels/cuda/grouped_launch.h"
#include "wick/kernels/cuda/split_k_reduction.h"

namespace wick::kernels::cuda {
namespace {

WICK_DEVICE void reduce_split_k(const GroupedParams<ColumnSums>& group, int step) {
  const auto [problem, block] = group.find_assignment();
  compute_block(problem, block, step);
}

}  // namespace

std::vector<SplitKGradient> list_unsplit_gradients(const std::vector<ApplyUpdate>& updates) {
  std::vector<SplitKGradient> gradients;
  gradients.reserve(updates.size());
  for (const ApplyUpdate& each : updates) gradients.push_back({each.gradient, 1, each.count, {.update = each.update}});
  return gradients;
}

void add_split_k_reduction(LaunchListBuilder& builder, const std::vector<SplitKGradient>& gradients) {
  std::vector<GroupedProblem<ColumnSums>> problems;
  for (const auto& [values, split_k_count, count, sink] : gradients) {
    const ColumnSums problem = plan_column_sums(values, split_k_count, count, sink);
    LaunchInfo info{.grid = problem.count_blocks(), .shared_bytes = problem.get_shared_bytes()};
    info.add(split_k_count > 1 ? "reduce" : "update", static_cast<std::size_t>(split_k_count) * count);
    sink.count_traffic(info, count);
    problems.push_back({problem, std::move(info), list_accesses({values}, sink)});
  }
  add_grouped_launches(builder, make_entry<GroupedParams<ColumnSums>, reduce_split_k>(), "updates", problems);
}

template <>
void add_launches(LaunchListBuilder& builder, const Updates& op) {
  add_split_k_reduction(builder, list_unsplit_gradients(op.each));
}

}  // namespace wick::kernels::cuda
