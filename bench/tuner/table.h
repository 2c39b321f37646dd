// A tuning table as a file of kernels/cuda/tuning/.
#pragma once

#include <string>

#include "wick/kernels/cuda/tuning.h"

namespace wick::bench {

/// Such as "nvidia-h200.inc".
std::string get_table_file_name(const kernels::cuda::Tuning& tuning);

/// A C++ initializer of a Tuning, followed by a comma.
std::string format_table(const kernels::cuda::Tuning& tuning);

}  // namespace wick::bench
