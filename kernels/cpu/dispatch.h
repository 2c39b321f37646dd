#pragma once

#include <string>

#include "wick/kernels/cpu/thread_pool.h"
#include "wick/kernels/launch.h"

namespace wick::kernels::cpu {

/// The kernels as compiled for one instruction set.
struct InstructionSet {
  const char* name;
  void (*run)(ThreadPool& thread_pool, const LaunchDescriptor& descriptor, int step);
};

/// The best that this processor has, unless use_instruction_set() chose another.
InstructionSet get_selected_instruction_set();

}  // namespace wick::kernels::cpu
