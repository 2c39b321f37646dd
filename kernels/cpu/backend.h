#pragma once

#include <string>
#include <vector>

#include "wick/kernels/backend.h"

namespace wick::kernels::cpu {

Backend& backend();

/// The number of usable cores, given the affinity mask and the cgroup CPU quota.
int get_available_threads();

/// The instruction sets that both this build and this processor have, best first.
std::vector<std::string> list_instruction_sets();

/// Makes programs compiled from now on use one of list_instruction_sets(), so that tests reach them all.
void use_instruction_set(const std::string& name);

}  // namespace wick::kernels::cpu
