#include "wick/kernels/cuda/launch_list.h"

#include "wick/kernels/cuda/dependencies.h"
#include "wick/kernels/cuda/vendor/lowering.h"

namespace wick::kernels::cuda {

LaunchList LaunchListBuilder::build(const std::vector<Launch>& launches, const Options& options, const Target& target,
                                    const Allocator& workspace, const vendor::Provider& provider) {
  LaunchListBuilder builder{options, target, workspace};
  for (const Launch& launch : launches) {
    builder.label_ = launch.label;
    builder.launch_accesses_ = launch.accesses;
    builder.first_launch_index_ = builder.launches_.size();
    vendor::lower_descriptor(builder, launch.descriptor, options.kernels, provider);
  }
  std::vector<std::vector<int>> dependencies = find_dependencies(builder.accesses_);
  for (std::size_t i = 0; i < dependencies.size(); ++i) builder.launches_[i].dependencies = std::move(dependencies[i]);
  return std::move(builder.launches_);
}

// Library calls share their StreamContext's workspaces, so each is a barrier for all other launches.
void LaunchListBuilder::add_library_call(LaunchInfo info, std::function<void()> call) {
  info.label = label_;
  launches_.push_back({std::move(info), {}, std::move(call)});
  accesses_.emplace_back();
}

void LaunchListBuilder::add_bytes(KernelEntry entry, std::span<const std::byte> arguments, LaunchInfo info,
                                  const Accesses& accesses) {
  info.block = block_threads;
  info.label = label_;
  info.entry = entry;
  info.may_start_early = target_.early_launch && get_tuning().early_launch;
  launches_.push_back({std::move(info), {arguments.begin(), arguments.end()}});
  const bool is_barrier = launch_accesses_.writes.empty();
  accesses_.push_back(is_barrier || accesses.writes.empty() ? launch_accesses_ : accesses);
}

std::byte* LaunchListBuilder::allocate(std::size_t bytes, bool zeroed) {
  std::byte* const data = workspace_(bytes, zeroed);
  if (!launch_accesses_.writes.empty()) launch_accesses_.writes.push_back(data);
  return data;
}

bool LaunchListBuilder::can_overlap_previous_launch(const Accesses& accesses) const {
  return first_launch_index_ > 0 && !have_hazard(accesses_[first_launch_index_ - 1], accesses);
}

}  // namespace wick::kernels::cuda
