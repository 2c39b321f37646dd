// SIMD types and primitives for one Highway target.
//
// Rows are not padded to whole vectors. Loads overrun the end of a row, which every buffer's tail padding allows, and
// the excess lanes are discarded. Only stores are masked.

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::ScalableTag<std::int32_t>>;
constexpr hn::ScalableTag<float> floats;
constexpr hn::ScalableTag<std::int32_t> ints;
constexpr int lanes = hn::MaxLanes(floats);
constexpr int register_count = HWY_ARCH_X86 && lanes < 16 ? 16 : 32;
constexpr float infinity = std::numeric_limits<float>::infinity();
static_assert(lanes * sizeof(float) <= tail_padding);

template <class T>
HWY_INLINE auto load(const T* from) {
  return hn::LoadU(hn::ScalableTag<T>{}, from);
}

HWY_INLINE Ints load_bytes(const std::uint8_t* from) {
  return hn::PromoteTo(ints, hn::LoadU(hn::Rebind<std::uint8_t, hn::ScalableTag<float>>{}, from));
}

template <class T>
HWY_INLINE void store(hn::Vec<hn::ScalableTag<T>> v, T* to) {
  hn::StoreU(v, hn::ScalableTag<T>{}, to);
}

/// Stores at most `count` lanes. AVX2's masked store is microcoded on AMD, and slower than a few short copies.
template <class T>
HWY_INLINE void store(hn::Vec<hn::ScalableTag<T>> v, T* to, int count) {
  if (HWY_LIKELY(count >= lanes)) return store(v, to);
  if constexpr (HWY_TARGET == HWY_AVX3) {
    return hn::BlendedStore(v, hn::FirstN(hn::ScalableTag<T>{}, count), hn::ScalableTag<T>{}, to);
  }
  T buffer[lanes];
  store(v, buffer);
#pragma GCC unroll 4
  for (int copy_count = lanes / 2; copy_count > 0; copy_count /= 2) {
    const int done = count & -(2 * copy_count);
    if ((count & copy_count) != 0) std::memcpy(to + done, buffer + done, copy_count * sizeof(T));
  }
}

HWY_INLINE Floats splat(float value) { return hn::Set(floats, value); }
HWY_INLINE Floats select(hn::Mask<hn::ScalableTag<float>> condition, Floats if_true, Floats if_false) {
  return hn::IfThenElse(condition, if_true, if_false);
}
HWY_INLINE Floats mul_add(Floats a, Floats b, Floats c) { return hn::MulAdd(a, b, c); }
HWY_INLINE float sum_lanes(Floats a) { return hn::GetLane(hn::SumOfLanes(floats, a)); }

/// A mask of the lanes below `count`, which is clamped to [0, lanes].
HWY_INLINE auto mask_first_n(int count) { return hn::FirstN(floats, std::clamp(count, 0, lanes)); }

/// Stores vector_at(i) at to + i for i = 0, lanes, ... below `count`. The last store is partial.
template <class T>
HWY_INLINE void fill(T* to, int count, const auto& vector_at) {
  int i = 0;
  for (; i + lanes <= count; i += lanes) store(vector_at(i), to + i);
  if (i < count) store(vector_at(i), to + i, count - i);
}

/// row * stride in 64 bits, since offsets may overflow an int.
HWY_INLINE constexpr std::ptrdiff_t mul64(std::ptrdiff_t row, std::ptrdiff_t stride) { return row * stride; }

/// Zeroes `count` elements of scratch, rounded up to whole vectors.
HWY_INLINE void zero_fill(float* scratch, std::ptrdiff_t count) {
  for (std::ptrdiff_t i = 0; i < count; i += lanes) store(splat(0), scratch + i);
}

/// sums[j] += the sum of column j, in row order. `sums` must be scratch memory.
inline void add_column_sums(const float* matrix, int rows, int columns, int stride, float* sums) {
  constexpr int row_block = 8;
  int row = 0;
  for (; row + row_block <= rows; row += row_block) {
    for (int j = 0; j < columns; j += lanes) {
      Floats sum = load(matrix + mul64(row, stride) + j);
      for (int i = 1; i < row_block; ++i) sum += load(matrix + mul64(row + i, stride) + j);
      store(load(sums + j) + sum, sums + j);
    }
  }
  for (; row < rows; ++row) {
    for (int j = 0; j < columns; j += lanes) store(load(sums + j) + load(matrix + mul64(row, stride) + j), sums + j);
  }
}
