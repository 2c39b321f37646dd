#pragma once

#include "wick/kernels/math/inline.h"

#define WICK_DEVICE __device__ __forceinline__

namespace wick::kernels::cuda {

/// An array in registers. Index it only with constants, in unrolled loops, or it spills to local memory.
template <class T, int n>
struct Registers {
  T values[n];  // NOLINT(modernize-avoid-c-arrays): std::array's members are not device functions

  WICK_INLINE T& operator[](int i) { return values[i]; }
  WICK_INLINE const T& operator[](int i) const { return values[i]; }
};

/// Values that one instruction loads or stores.
template <class T, int n>
struct alignas(sizeof(T) * n) Vector : Registers<T, n> {};

using Float4 = Vector<float, 4>;

}  // namespace wick::kernels::cuda
