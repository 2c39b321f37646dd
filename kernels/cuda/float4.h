// Float4 loads, stores and arithmetic: one 128-bit access where alignment allows, else predicated scalar accesses.
#pragma once

#include "wick/kernels/cuda/thread.h"

namespace wick::kernels::cuda {

/// Up to four consecutive elements of an operand.
struct VecRange {
  int index;
  int count;

  /// Operands are 16-byte aligned, so `index` determines the alignment.
  WICK_DEVICE bool is_aligned_vector() const { return count == 4 && index % 4 == 0; }
};

/// A range of a GEMM's output, with the row and column of its first element.
struct OutputCoord {
  VecRange range;
  int row;
  int column;
};

/// The range that starts at (row, column) of a row-major matrix, clipped to the end of the row.
WICK_DEVICE VecRange make_range(int row, int column, int columns) {
  return {row * columns + column, min(4, columns - column)};
}

/// Loads elements `stride` apart, zero-filled beyond range.count.
template <class T>
WICK_DEVICE Vector<T, 4> load_strided(const T* data, VecRange range, int stride) {
  Vector<T, 4> values{};
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (i < range.count) values[i] = data[range.index + i * stride];
  }
  return values;
}

template <class T>
WICK_DEVICE Vector<T, 4> load(const T* data, VecRange range) {
  if (range.is_aligned_vector()) return ptx::load<4>(data + range.index);
  return load_strided(data, range, 1);
}

/// Returns zeros if `data` is null.
WICK_DEVICE Float4 load_optional(const float* data, VecRange range) {
  return data == nullptr ? Float4{} : load(data, range);
}

template <class T>
WICK_DEVICE void store(T* data, VecRange range, const Vector<T, 4>& values) {
  if (range.is_aligned_vector()) return ptx::store(data + range.index, values);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (i < range.count) data[range.index + i] = values[i];
  }
}

template <class T>
WICK_DEVICE void store_optional(T* data, VecRange range, const Vector<T, 4>& values) {
  if (data != nullptr) store(data, range, values);
}

WICK_DEVICE Float4 operator+(Float4 a, const Float4& b) {
#pragma unroll
  for (int i = 0; i < 4; ++i) a[i] += b[i];
  return a;
}

WICK_DEVICE Float4 operator-(Float4 a, const Float4& b) {
#pragma unroll
  for (int i = 0; i < 4; ++i) a[i] -= b[i];
  return a;
}

WICK_DEVICE Float4 operator*(Float4 a, const Float4& b) {
#pragma unroll
  for (int i = 0; i < 4; ++i) a[i] *= b[i];
  return a;
}

WICK_DEVICE Float4 operator*(Float4 a, float b) {
#pragma unroll
  for (int i = 0; i < 4; ++i) a[i] *= b;
  return a;
}

WICK_DEVICE Float4 operator/(Float4 a, float b) {
#pragma unroll
  for (int i = 0; i < 4; ++i) a[i] /= b;
  return a;
}

}  // namespace wick::kernels::cuda
