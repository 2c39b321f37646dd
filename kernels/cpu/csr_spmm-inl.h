// SpMM: C += A B, where A is in compressed sparse row (CSR) format and each row of C is accumulated in registers.
//
// Each FMA needs its own load, so a non-zero costs about twice as much as in the dense microkernel. That is profitable
// at low density, as in the gradient of a max-pool.

/// For each 8-lane mask, the indices of its set lanes in ascending order.
constexpr auto compress_table = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (int mask = 0; mask < 256; ++mask) {
    for (int lane = 0, count = 0; lane < 8; ++lane) {
      if ((mask >> lane & 1) != 0) table[mask][count++] = lane;
    }
  }
  return table;
}();

/// The indices of the set lanes in ascending order. The remaining lanes are unspecified.
HWY_INLINE Ints get_set_lanes(hn::Mask<hn::ScalableTag<float>> mask) {
  if constexpr (lanes > 8) return hn::Compress(hn::Iota(ints, 0), hn::RebindMask(ints, mask));
  // Before AVX-512, Highway 1.0's Compress() has GCC rebuild its table on the stack in every call.
  std::uint8_t bits[8];
  hn::StoreMaskBits(floats, mask, bits);
  return load_bytes(compress_table[bits[0]].data());
}

template <class V>
HWY_INLINE V permute_lanes(V from, Ints lane_indices) {
  return hn::BitCast(hn::DFromV<V>{},
                     hn::TableLookupLanes(hn::BitCast(ints, from), hn::IndicesFromVec(ints, lane_indices)));
}

/// A CSR matrix that is built row by row. `offsets` holds offsets into B instead of column indices.
class CsrMatrix {
 public:
  CsrMatrix(int rows, std::size_t max_nonzeros) : offsets{max_nonzeros}, values{max_nonzeros}, row_starts{rows + 1U} {
    reset();
  }

  void reset() { row_starts[row_count = 0] = 0; }

  /// Appends the non-zeros of a dense row of `count` elements. values_at(i) returns the vector at element i, and
  /// offsets_at(i, lane indices) the offsets of its non-zero lanes.
  HWY_INLINE void append_row(int count, const auto& values_at, const auto& offsets_at) {
    std::int32_t* const to_offsets = offsets;
    float* const to_values = values;
    std::size_t end = row_starts[row_count];
    const auto keep = [&](int i, Floats candidates, auto kept) HWY_ATTR {
      const Ints indices = get_set_lanes(kept);
      store(offsets_at(i, indices), to_offsets + end);
      store(permute_lanes(candidates, indices), to_values + end);
      end += hn::CountTrue(floats, kept);
    };
    int i = 0;
    for (; i + lanes <= count; i += lanes) keep(i, values_at(i), hn::Not(values_at(i) == splat(0)));
    if (i < count) keep(i, values_at(i), hn::AndNot(values_at(i) == splat(0), mask_first_n(count - i)));
    row_starts[++row_count] = static_cast<int>(end);
  }

  /// Overload in which element i has the offset i * stride.
  HWY_INLINE void append_row(int count, const auto& values_at, int stride) {
    append_row(count, values_at,
               [stride](int i, Ints indices) { return (indices + hn::Set(ints, i)) * hn::Set(ints, stride); });
  }

  const Scratch<std::int32_t> offsets;
  const Scratch<float> values;
  const Scratch<int> row_starts;
  int row_count = 0;
};

/// The columns of B (`rows`) and C (`out`) that one kernel call covers: several runs of several vectors each.
struct SpmmTile {
  const float* rows;
  float* out;
  const int* out_offsets;  ///< one per CSR row
  std::ptrdiff_t run_stride = 0;
  std::ptrdiff_t out_run_stride = 0;
};

/// For each CSR row, adds value * (row of B) over its non-zeros to the row of C.
template <int Runs, int Vectors>
void run_spmm_tile(const CsrMatrix& csr, const SpmmTile& tile) {
  const std::int32_t* const offsets = csr.offsets;
  const float* const values = csr.values;
  const float* const rows = tile.rows;
  const std::ptrdiff_t run_stride = tile.run_stride;
  for (int row_index = 0; row_index < csr.row_count; ++row_index) {
    const int end = csr.row_starts[row_index + 1];
    Floats sums[Runs * Vectors];
#pragma GCC unroll 32
    for (Floats& sum : sums) sum = splat(0);
    for (std::ptrdiff_t t = csr.row_starts[row_index]; t < end; ++t) {
      const float* row = rows + offsets[t];
      const Floats value = splat(values[t]);
#pragma GCC unroll 32
      for (int i = 0; i < Runs * Vectors; ++i) {
        sums[i] = mul_add(value, load(row + i / Vectors * run_stride + i % Vectors * lanes), sums[i]);
      }
    }
    float* const out = tile.out + tile.out_offsets[row_index];
    const std::ptrdiff_t out_run_stride = tile.out_run_stride;
#pragma GCC unroll 32
    for (int i = 0; i < Runs * Vectors; ++i) {
      float* to = out + i / Vectors * out_run_stride + i % Vectors * lanes;
      store(load(to) + sums[i], to);
    }
  }
}

using SpmmKernel = decltype(&run_spmm_tile<1, 1>);

constexpr int max_accumulators = register_count == 32 ? 16 : 14;

template <int Runs, int... Indices>
SpmmKernel select_spmm_kernel(int vectors, std::integer_sequence<int, Indices...> /*vectors less one*/) {
  return std::array{&run_spmm_tile<Runs, Indices + 1>...}[vectors - 1];
}

template <int Runs>
SpmmKernel select_spmm_kernel(int vectors) {
  return select_spmm_kernel<Runs>(vectors, std::make_integer_sequence<int, max_accumulators / Runs>{});
}

/// Splits rows of `runs` runs of `length` elements into tiles that fit in registers, and calls visit(first run, first
/// element, SpmmKernel for the tile).
HWY_INLINE void for_each_spmm_tile(int runs, int length, const auto& visit) {
  const int vectors = ceil_div(length, lanes);
  const int tile_count = ceil_div(vectors, max_accumulators);
  for (int run = 0; run < runs;) {
    const int max_runs = std::min(runs - run, max_accumulators / vectors);
    if (max_runs >= 5) {
      visit(std::exchange(run, run + 5), 0, select_spmm_kernel<5>(vectors));
    } else if (max_runs >= 3) {
      visit(std::exchange(run, run + 3), 0, select_spmm_kernel<3>(vectors));
    } else if (max_runs >= 2) {
      visit(std::exchange(run, run + 2), 0, select_spmm_kernel<2>(vectors));
    } else {
      for (int tile = 0; tile < tile_count; ++tile) {
        const IndexRange range{vectors, tile_count, tile};
        visit(run, range.begin * lanes, select_spmm_kernel<1>(range.size()));
      }
      ++run;
    }
  }
}
