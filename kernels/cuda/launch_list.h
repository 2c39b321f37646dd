// Lowers Launch descriptors to a LaunchList that can be enqueued on a stream. It makes no device call.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "wick/kernels/cuda/runtime.h"
#include "wick/kernels/cuda/target.h"
#include "wick/kernels/cuda/vendor/call.h"

namespace wick::kernels::cuda {

/// The byte stride between two runs' arguments in a table.
WICK_INLINE constexpr std::size_t get_argument_pitch(std::size_t bytes) { return (bytes + 15) / 16 * 16; }

/// One launch of a step. It neither allocates nor synchronizes, so a graph can capture it.
struct PreparedLaunch : LaunchInfo {
  std::vector<std::byte> arguments;
  std::function<void()> library_call;  ///< replaces `entry` and `arguments`; bound to its stream
};

using LaunchList = std::vector<PreparedLaunch>;

/// Allocates device memory that lives as long as the LaunchList.
using Allocator = std::function<std::byte*(std::size_t bytes, bool zeroed)>;

class LaunchListBuilder {
 public:
  static LaunchList build(const std::vector<Launch>& launches, const Options& options, const Target& target,
                          const Allocator& workspace, const vendor::Provider& provider);

  const Target& get_target() const { return target_; }
  bool uses_tensor_cores() const { return target_.tensor_cores && options_.precision == Precision::tf32; }
  const PrecisionTuning& get_tuning() const {
    return uses_tensor_cores() ? target_.tuning->tf32 : target_.tuning->fp32;
  }
  int get_sm_count() const { return target_.multiprocessors; }
  int get_group_size() const { return options_.group_size; }

  float* allocate_scratch(std::size_t floats) {
    return reinterpret_cast<float*>(allocate(floats * sizeof(float), false));
  }
  /// Zero-initialized; each launch must reset them to zero.
  unsigned* allocate_counters(std::size_t count) {
    return reinterpret_cast<unsigned*>(allocate(count * sizeof(unsigned), true));
  }

  /// Whether a kernel with `accesses` has no hazard with the last kernel of the previous Launch.
  bool can_overlap_previous_launch(const Accesses& accesses) const;

  /// Appends a kernel launch, and completes `info` from `entry`, the Launch and the Target. If `accesses` lists no
  /// writes, the kernel is assumed to access all operands and scratch memory of its Launch.
  template <class Arguments>
  void add_kernel(KernelEntry entry, const Arguments& arguments, LaunchInfo&& info, const Accesses& accesses = {}) {
    static_assert(std::is_trivially_copyable_v<Arguments>);
    static_assert(sizeof(Arguments) + sizeof(Step) <= runtime::max_parameter_bytes);
    add_bytes(entry, std::as_bytes(std::span{&arguments, 1}), std::move(info), accesses);
  }

  /// Appends a cuDNN or cuBLAS call, already bound to its stream.
  void add_library_call(LaunchInfo info, std::function<void()> call);

 private:
  LaunchListBuilder(const Options& options, const Target& target, const Allocator& workspace)
      : options_{options}, target_{target}, workspace_{workspace} {}

  void add_bytes(KernelEntry entry, std::span<const std::byte> arguments, LaunchInfo info, const Accesses& accesses);
  std::byte* allocate(std::size_t bytes, bool zeroed);

  const Options& options_;
  const Target& target_;
  const Allocator& workspace_;
  // Of the Launch that is being added.
  std::string label_;
  Accesses launch_accesses_;
  std::size_t first_launch_index_ = 0;

  LaunchList launches_;
  std::vector<Accesses> accesses_;  ///< parallel to launches_
};

/// Adds the launches of wick's own kernels for `op`. Each specialization is in the file of its kernel.
template <class Op>
void add_launches(LaunchListBuilder& builder, const Op& op);

LaunchInfo make_launch_info(const char* kernel, const auto& op, int grid = 0, int shared_bytes = 0) {
  LaunchInfo info{.kernel = kernel, .grid = grid, .shared_bytes = shared_bytes};
  op.count_traffic(info);
  return info;
}

/// Returns false, and adds nothing, if the convolution is grouped or dilated, or exceeds shared memory.
bool try_add_argmax_dgrad(LaunchListBuilder& builder, const ConvInputGradient& op);

/// Returns the dense gradient of a convolution's output. Adds a max-pool backward launch if `dy` is pooled.
const float* unpool_gradient(LaunchListBuilder& builder, const ConvShape& shape, const PooledGradient& dy);

}  // namespace wick::kernels::cuda
