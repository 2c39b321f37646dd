// The register-blocked GEMM microkernel, and the packing of B, for all dense layers.
//
// An Mr x (NrVectors * lanes) tile of C stays in registers while elements of A are broadcast against vectors of B. A is
// read through row and column offset tables (indirect GEMM), so a convolution needs no im2col. Every tile accumulates
// in order of k, so results are bitwise reproducible however m and n are partitioned.

/// Row i starts at data + offsets[i].
template <class T>
struct IndirectRows {
  T* data;
  const int* offsets;
};

/// The A operand of a GEMM: element (i, p) is data[row_offsets[i] + column_offsets[p]].
struct IndirectMatrix {
  const float* data;
  const int* row_offsets;
  const int* column_offsets;
  int k;  ///< the number of columns
};

enum class StoreMode : bool { overwrite, accumulate };

/// offsets[i] = i * stride.
class OffsetTable : public Scratch<int> {
 public:
  OffsetTable(int count, int stride) : Scratch<int>(count) {
    int* offsets = *this;
    for (int i = 0; i < count; ++i) offsets[i] = i * stride;
  }
};

template <int Mr, int NrVectors, StoreMode Mode>
HWY_INLINE void run_microkernel(IndirectMatrix a, const float* b, std::ptrdiff_t b_stride, IndirectRows<float> c) {
  const float* a_rows[Mr];
  Floats sums[Mr][NrVectors];
#pragma GCC unroll 16
  for (int i = 0; i < Mr; ++i) {
    a_rows[i] = a.data + a.row_offsets[i];
    for (Floats& sum : sums[i]) sum = splat(0);
  }
  const int* column = a.column_offsets;
  do {
    const std::ptrdiff_t p = *column;
    Floats b_lanes[NrVectors];
    for (int v = 0; v < NrVectors; ++v) b_lanes[v] = load(b + v * lanes);
#pragma GCC unroll 16
    for (int i = 0; i < Mr; ++i) {
      const Floats element = splat(a_rows[i][p]);
      for (int v = 0; v < NrVectors; ++v) sums[i][v] = mul_add(element, b_lanes[v], sums[i][v]);
    }
    b += b_stride;
  } while (++column != a.column_offsets + a.k);
#pragma GCC unroll 16
  for (int i = 0; i < Mr; ++i) {
    float* out = c.data + c.offsets[i];
    for (int v = 0; v < NrVectors; ++v)
      store(Mode == StoreMode::accumulate ? load(out + v * lanes) + sums[i][v] : sums[i][v], out + v * lanes);
  }
}

/// Loops over m. Remainder rows use a smaller Mr.
template <int Mr, int NrVectors, StoreMode Mode>
HWY_NOINLINE void run_microkernels(int m, const IndirectMatrix& source, const float* b, std::ptrdiff_t b_stride,
                                   IndirectRows<float> c) {
  IndirectMatrix a{source.data, source.row_offsets, source.column_offsets, source.k};
  for (; m >= Mr; m -= Mr, a.row_offsets += Mr, c.offsets += Mr) {
    // Odd squares (kernel tap counts) are 1 mod 8, and a one-row tile costs half as much as a full one.
    if constexpr (Mr == 8) {
      if (m == Mr + 1) return run_microkernel<Mr + 1, NrVectors, Mode>(a, b, b_stride, c);
    }
    run_microkernel<Mr, NrVectors, Mode>(a, b, b_stride, c);
  }
  if constexpr (Mr > 1) {
    if (m > 0) run_microkernels<(Mr > 4 ? 4 : Mr / 2), NrVectors, Mode>(m, a, b, b_stride, c);
  }
}

/// Calls visit(first column, width) for the panels of B that cover `n`. A panel is three vectors wide, or two where
/// that avoids a one-vector remainder, which cannot saturate the FMA units.
HWY_INLINE void for_each_panel(int n, const auto& visit) {
  for (int first = 0; first < n;) {
    const int remaining = ceil_div(n - first, lanes);
    const int width = (remaining == 4 ? 2 : std::min(remaining, 3)) * lanes;
    visit(first, width);
    first += width;
  }
}

/// The b_stride of a B that pack_b() has packed.
constexpr int packed_stride = 0;

template <StoreMode Mode>
HWY_INLINE void run_macrokernel(int m, int n, const IndirectMatrix& a, const float* b, int b_stride,
                                IndirectRows<float> c) {
  constexpr bool has_32_registers = register_count == 32;
  for_each_panel(n, [&](int first, int width) {
    const float* panel = b + (b_stride == packed_stride ? mul64(first, a.k) : first);
    const int stride = b_stride == packed_stride ? width : b_stride;
    const IndirectRows<float> out{c.data + first, c.offsets};
    if (width == 3 * lanes) return run_microkernels<(has_32_registers ? 8 : 4), 3, Mode>(m, a, panel, stride, out);
    if (width == 2 * lanes) return run_microkernels<(has_32_registers ? 8 : 6), 2, Mode>(m, a, panel, stride, out);
    run_microkernels<8, 1, Mode>(m, a, panel, stride, out);
  });
}

/// C = A B or C += A B, on one thread. Writes whole vectors in row order, so C must be scratch memory.
HWY_INLINE void run_gemm_block(int m, int n, const IndirectMatrix& a, const float* b, int b_stride,
                               IndirectRows<float> c, StoreMode mode) {
  if (mode == StoreMode::accumulate) return run_macrokernel<StoreMode::accumulate>(m, n, a, b, b_stride, c);
  run_macrokernel<StoreMode::overwrite>(m, n, a, b, b_stride, c);
}

/// A row-major matrix, or column-major if `transposed`.
struct Matrix {
  const float* data;
  int stride;
  bool transposed = false;

  Matrix get_block(int row, int column) const {
    return {data + (transposed ? mul64(column, stride) + row : mul64(row, stride) + column), stride, transposed};
  }
};

/// Packs the k x n matrix B into panels that the microkernel reads sequentially. Lanes past column n are undefined.
inline void pack_b(Matrix b, int k, int n, float* packed) {
  if (b.transposed) {
    return for_each_panel(n, [&](int first, int width) {
      transpose(b.get_block(0, first).data, b.stride, std::min(width, n - first), k, packed + mul64(first, k), width);
    });
  }
  constexpr int row_block = 8;  // rows of B that are streamed at once
  for (int top = 0; top < k; top += row_block) {
    for_each_panel(n, [&](int first, int width) {
      for (int p = top; p < std::min(top + row_block, k); ++p) {
        const float* from = b.get_block(p, first).data;
        float* to = packed + mul64(first, k) + mul64(p, width);
        store(load(from), to);
        if (width > lanes) store(load(from + lanes), to + lanes);
        if (width > 2 * lanes) store(load(from + 2 * lanes), to + 2 * lanes);
      }
    });
  }
}

/// BLIS's KC: a panel of B with this many rows fits in L1.
constexpr int gemm_kc = 256;

/// Packs B in blocks of at most gemm_kc rows, and calls visit(range of k, packed block, StoreMode for C).
HWY_INLINE void for_each_packed_slice(Matrix b, int k, int n, const auto& visit) {
  const int slices = ceil_div(k, gemm_kc);
  const Scratch<float> packed(ceil_div(k, slices), round_up(n, lanes));
  for (int i = 0; i < slices; ++i) {
    const IndexRange slice{k, slices, i};
    pack_b(b.get_block(slice.begin, 0), slice.size(), n, packed);
    visit(slice, packed, i == 0 ? StoreMode::overwrite : StoreMode::accumulate);
  }
}
