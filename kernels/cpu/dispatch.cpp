// Highway includes this file once for each instruction set, and with it all the kernels in the *-inl.h files.
#include "wick/kernels/cpu/dispatch.h"

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "wick/kernels/cpu/backend.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wick/kernels/cpu/dispatch.cpp"
#include <hwy/foreach_target.h>

#include "wick/cpu_kernels.inc"  // CMake lists every *-inl.h there.

HWY_BEFORE_NAMESPACE();
namespace wick::kernels::cpu::HWY_NAMESPACE {

// A CPU has no launch overhead to amortize, so the ops of a fused launch run sequentially.
void run_launch(ThreadPool& thread_pool, const LaunchDescriptor& descriptor, int step) {
  for_each_op(descriptor, [&](const auto& op) { run_op(thread_pool, op, step); });
}

}  // namespace wick::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wick::kernels::cpu {
namespace {

const std::vector<InstructionSet>& get_supported_sets() {
  static const auto sets = [] {
    std::vector<InstructionSet> found;
#if HWY_ARCH_X86
    const auto add_if_supported = [&](bool is_supported, InstructionSet set) {
      if (set.run != nullptr && is_supported) found.push_back(set);
    };
    __builtin_cpu_init();
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
    const bool avx512 =
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    add_if_supported(avx2 && avx512, {"AVX-512", HWY_CHOOSE_AVX3(run_launch)});
    add_if_supported(avx2, {"AVX2", HWY_CHOOSE_AVX2(run_launch)});
#endif
    if (found.empty() || HWY_STATIC_TARGET > HWY_AVX2) {
      found.push_back({hwy::TargetName(HWY_STATIC_TARGET), &HWY_STATIC_DISPATCH(run_launch)});
    }
    return found;
  }();
  return sets;
}

std::atomic<std::size_t> selected_index = 0;

}  // namespace

InstructionSet get_selected_instruction_set() { return get_supported_sets()[selected_index]; }

std::vector<std::string> list_instruction_sets() {
  std::vector<std::string> names;
  for (const InstructionSet& set : get_supported_sets()) names.emplace_back(set.name);
  return names;
}

void use_instruction_set(const std::string& name) {
  const auto names = list_instruction_sets();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw std::invalid_argument{"this processor cannot run the kernels for " + name};
  selected_index = found - names.begin();
}

}  // namespace wick::kernels::cpu
#endif
