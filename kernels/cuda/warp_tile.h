// A warp tile of a GEMM, accumulated in registers: FmaTile on the CUDA cores, MmaTile on the tensor cores. Both
// multiply two SharedTiles, `k_step` terms per call, and finally store their accumulators at a given pitch.
#pragma once

#include "wick/kernels/cuda/float4.h"

namespace wick::kernels::cuda {

/// An operand tile in shared memory. `mn` is the m index for operand A, or the n index for operand B.
template <int pitch, bool is_transposed>
struct SharedTile {
  static constexpr bool transposed = is_transposed;

  const float* data;

  WICK_DEVICE const float* get_pointer(int mn, int k) const {
    return data + (transposed ? k * pitch + mn : mn * pitch + k);
  }
  WICK_DEVICE SharedTile at_offset(int mn, int k) const { return {get_pointer(mn, k)}; }
};

/// Lanes form an 8x4 grid, each with a (warp_m / 8) x (warp_n / 4) thread tile. A shared memory load reads four k of
/// one row or, for a transposed operand, one k of up to four consecutive rows.
template <int warp_m, int warp_n, class A, class B>
class FmaTile {
 public:
  static constexpr int k_step = 4;

  WICK_DEVICE void multiply(A a, B b) {
    const Fragment<rows> a_fragment = load_fragment<rows, 8>(a, get_lane_row());
    const Fragment<columns> b_fragment = load_fragment<columns, 4>(b, get_lane_column());
#pragma unroll
    for (int k = 0; k < k_step; ++k) {
#pragma unroll
      for (int i = 0; i < rows; ++i) {
#pragma unroll
        for (int j = 0; j < columns; ++j)
          accumulators_[i][j] = fmaf(a_fragment[k][i], b_fragment[k][j], accumulators_[i][j]);
      }
    }
  }

  WICK_DEVICE void store(float* sums, int pitch) const {
    constexpr int length = B::transposed ? 4 : 1;
#pragma unroll
    for (int i = 0; i < rows; ++i) {
#pragma unroll
      for (int j = 0; j < columns; j += length) {
        Vector<float, length> values;
#pragma unroll
        for (int n = 0; n < length; ++n) values[n] = accumulators_[i][j + n];
        const int offset =
            get_mn_index<A, rows, 8>(get_lane_row(), i) * pitch + get_mn_index<B, columns, 4>(get_lane_column(), j);
        ptx::store(sums + offset, values);
      }
    }
  }

 private:
  static constexpr int rows = warp_m / 8;
  static constexpr int columns = warp_n / 4;

  template <int count>
  using Fragment = Registers<Registers<float, count>, k_step>;

  // A 16-byte load takes two cycles instead of four if lanes that differ only in bit 0, or only in bit 1, read the same
  // address. So bit 0 selects the column and bit 1 the row. The other bits keep 16-byte stores free of bank conflicts.
  WICK_DEVICE static int get_lane_row() {
    const int lane = get_lane_index();
    return A::transposed ? (lane >> 1 & 1) | (lane >> 2 & 6) : (lane & 6) | (lane >> 3 & 1);
  }
  WICK_DEVICE static int get_lane_column() {
    const int lane = get_lane_index();
    return (lane & 1) | ((A::transposed ? lane >> 1 : lane >> 3) & 2);
  }

  /// How many of a lane's `count` rows or columns are consecutive.
  template <class Operand, int count>
  static constexpr int contiguous = !Operand::transposed ? 1 : (count < 4 ? count : 4);

  /// The m or n index of the i-th of the `count` rows or columns of `lane`, one of `lanes`.
  template <class Operand, int count, int lanes>
  WICK_DEVICE static int get_mn_index(int lane, int i) {
    constexpr int length = contiguous<Operand, count>;
    return (i / length * lanes + lane) * length + i % length;
  }

  template <int count, int lanes, class Operand>
  WICK_DEVICE static Fragment<count> load_fragment(Operand tile, int lane) {
    constexpr int length = Operand::transposed ? contiguous<Operand, count> : k_step;
    Fragment<count> fragment;
#pragma unroll
    for (int n = 0; n < count * k_step / length; ++n) {
      const int i = Operand::transposed ? n / k_step * length : n;
      const int k = Operand::transposed ? n % k_step : 0;
      const Vector<float, length> values =
          ptx::load<length>(tile.get_pointer(get_mn_index<Operand, count, lanes>(lane, i), k));
#pragma unroll
      for (int j = 0; j < length; ++j) (Operand::transposed ? fragment[k][i + j] : fragment[j][i]) = values[j];
    }
    return fragment;
  }

  Registers<Registers<float, columns>, rows> accumulators_{};
};

/// Composed of the m16n8k8 TF32 fragments of ptx::mma().
template <int warp_m, int warp_n, class A, class B>
class MmaTile {
 public:
  static constexpr int k_step = 8;

  WICK_DEVICE void multiply(A a, B b) {
    const int g = get_lane_index() / 4;
    const int t = get_lane_index() % 4;
    Registers<Registers<unsigned, 2>, columns> b_fragment;
#pragma unroll
    for (int j = 0; j < columns; ++j) {
#pragma unroll
      for (int n = 0; n < 2; ++n) b_fragment[j][n] = ptx::to_tf32(*b.get_pointer(8 * j + g, t + 4 * n));
    }
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      Registers<unsigned, 4> a_fragment;
#pragma unroll
      for (int n = 0; n < 4; ++n)
        a_fragment[n] = ptx::to_tf32(*a.get_pointer(16 * i + g + 8 * (n % 2), t + 4 * (n / 2)));
#pragma unroll
      for (int j = 0; j < columns; ++j) ptx::mma(accumulators_[i][j], a_fragment, b_fragment[j]);
    }
  }

  WICK_DEVICE void store(float* sums, int pitch) const {
#pragma unroll
    for (int i = 0; i < rows; ++i) {
#pragma unroll
      for (int j = 0; j < columns; ++j) {
#pragma unroll
        for (int n = 0; n < 4; n += 2) {
          const int offset = (16 * i + 4 * n + get_lane_index() / 4) * pitch + 8 * j + 2 * (get_lane_index() % 4);
          ptx::store(sums + offset, Vector<float, 2>{{{accumulators_[i][j][n], accumulators_[i][j][n + 1]}}});
        }
      }
    }
  }

 private:
  static constexpr int rows = warp_m / 16;
  static constexpr int columns = warp_n / 8;

  Registers<Registers<Registers<float, 4>, columns>, rows> accumulators_{};
};

}  // namespace wick::kernels::cuda
