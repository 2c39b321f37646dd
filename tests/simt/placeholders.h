// A placeholder for every float operand of launches that are described but never run.
#pragma once

namespace wick::kernels::cuda {

inline float any_float = 0;
inline float* const f = &any_float;

}  // namespace wick::kernels::cuda
