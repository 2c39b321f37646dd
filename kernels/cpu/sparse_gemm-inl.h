// Sparse GEMM, for an A in which many elements equal one value, the background.
//
// A B = (A - background) B + background * (column sums of B), where A - background is sparse. A k slice of B stays in
// L1, and a 64-bit mask per row of A marks its non-zeros in that slice, so A is neither compressed nor transposed. Sums
// run in order of k, so results do not depend on the slice size, which follows the L1 size.

/// Each vector of a row of C is one FMA dependency chain. min_chains of them saturate the FMA units.
constexpr int min_chains = 8;
constexpr int max_chains = 14;

using Bitmask = std::uint64_t;

HWY_INLINE Bitmask pack_mask_bits(hn::Mask<hn::ScalableTag<float>> mask) {
  std::uint8_t bytes[8]{};
  hn::StoreMaskBits(floats, mask, bytes);
  return std::bit_cast<Bitmask>(bytes);
}

/// Sets bit p of masks[i] where A(i, p) != background. Requires k <= 64.
HWY_NOINLINE inline void build_bitmasks(Matrix a, int m, int k, float background, Bitmask* masks) {
  const Bitmask valid_bits = ~Bitmask{0} >> (64 - k);
  const auto is_background = [=](const float* from) { return load(from) == splat(background); };
  for (int i = 0; !a.transposed && i < m; ++i) {
    Bitmask equal_bits = 0;
    for (int p = 0; p < k; p += lanes)
      equal_bits |= pack_mask_bits(is_background(a.data + mul64(i, a.stride) + p)) << p;
    masks[i] = ~equal_bits & valid_bits;
  }
  // For a transposed A, each lane accumulates the mask of its own row, 32 bits at a time.
  for (int i = 0; a.transposed && i < m; i += lanes) {
    std::int32_t halves[2][lanes];
    for (int half = 0; half < 2; ++half) {
      Ints equal_bits = hn::Zero(ints);
      for (int p = std::min(k, 32 * half + 32) - 1; p >= 32 * half; --p) {
        equal_bits +=
            equal_bits - hn::VecFromMask(ints, hn::RebindMask(ints, is_background(a.data + mul64(p, a.stride) + i)));
      }
      store(equal_bits, halves[half]);
    }
    for (int j = 0; j < std::min(lanes, m - i); ++j) {
      masks[i + j] = ~std::bit_cast<Bitmask>(std::array{halves[0][j], halves[1][j]}) & valid_bits;
    }
  }
}

/// Packs a panel of B, and adds its rows to `column_sums`.
template <int Vectors>
void pack_and_sum(Matrix b, int k, float* packed, float* column_sums) {
  Floats sums[Vectors];
  for (int v = 0; v < Vectors; ++v) sums[v] = load(column_sums + mul64(v, lanes));
  for (const float* row = b.data; row != b.data + mul64(k, b.stride);
       row += b.stride, packed += mul64(Vectors, lanes)) {
#pragma GCC unroll 16
    for (int v = 0; v < Vectors; ++v) {
      const Floats element = load(row + mul64(v, lanes));
      store(element, packed + mul64(v, lanes));
      sums[v] += element;
    }
  }
  for (int v = 0; v < Vectors; ++v) store(sums[v], column_sums + mul64(v, lanes));
}

/// One k slice of A, with the matching packed panel of B.
struct MaskedSlice {
  Floats background;
  Matrix a;
  const Bitmask* masks;
  const float* packed;
  const float* column_sums;  ///< of all of B; given with the last slice, unless the background is zero
  StoreMode mode;
};

template <int Vectors>
void multiply_masked(const MaskedSlice& slice, int first, int count, float* c) {
  constexpr int width = Vectors * lanes;
  const auto [background, a, row_masks, packed, column_sums, mode] = slice;
  const std::ptrdiff_t column_stride = a.transposed ? a.stride : 1;
  for (int i = first; i < first + count; ++i, c += width) {
    const float* row = a.get_block(i, 0).data;
    Floats sums[Vectors];
#pragma GCC unroll 16
    for (int v = 0; v < Vectors; ++v) sums[v] = mode == StoreMode::accumulate ? load(c + mul64(v, lanes)) : splat(0);
    for (Bitmask masks = row_masks[i]; masks != 0; masks &= masks - 1) {
      const auto p = static_cast<std::ptrdiff_t>(hwy::Num0BitsBelowLS1Bit_Nonzero64(masks));
      const Floats value = splat(row[p * column_stride]) - background;
      const float* b = packed + p * width;
      asm("" : "+r"(b));  // Prevents indexed addressing, which Intel cores cannot micro-fuse with the FMA.
#pragma GCC unroll 16
      for (int v = 0; v < Vectors; ++v) sums[v] = mul_add(value, load(b + mul64(v, lanes)), sums[v]);
    }
#pragma GCC unroll 16
    for (int v = 0; v < Vectors; ++v) {
      if (column_sums != nullptr) sums[v] = mul_add(background, load(column_sums + mul64(v, lanes)), sums[v]);
      store(sums[v], c + mul64(v, lanes));
    }
  }
}

struct PanelKernels {
  decltype(&pack_and_sum<1>) pack;
  decltype(&multiply_masked<1>) add;
};

template <int... Indices>
PanelKernels select_panel_kernels(int vectors, std::integer_sequence<int, Indices...> /*vectors less one*/) {
  return std::array{PanelKernels{pack_and_sum<Indices + 1>, multiply_masked<Indices + 1>}...}[vectors - 1];
}

/// The number of rows of `width` floats that fit in two thirds of L1. The rest is for A and C.
inline int get_l1_row_count(int width) {
  return std::min(get_cache_bytes(1) * 2 / 3 / (width * int{sizeof(float)}) / 8 * 8, 64);
}

/// Passes C to epilogue(row, first column, values, count). A transposed B requires a background of zero.
void run_sparse_gemm(int m, int n, int k, Matrix a, Matrix b, float background, const auto& epilogue) {
  constexpr int row_block = 4;  // rows per epilogue pass, so that they are still in L1
  const int vectors = ceil_div(n, lanes);
  const int panel_count = std::max(vectors / min_chains, ceil_div(vectors, max_chains));
  const int max_width = ceil_div(vectors, panel_count) * lanes;
  const int slices = ceil_div(k, get_l1_row_count(max_width));
  const Scratch<Bitmask> masks(slices, m);
  const Scratch<float> packed(get_l1_row_count(max_width), max_width);
  const Scratch<float> column_sums(max_width);
  const Scratch<float> c(slices > 1 ? m : row_block, max_width);

  for (int panel_index = 0; panel_index < panel_count; ++panel_index) {
    const IndexRange panel{n, panel_count, panel_index, lanes};
    const int width = round_up(panel.size(), lanes);
    const PanelKernels kernels = select_panel_kernels(width / lanes, std::make_integer_sequence<int, max_chains>{});
    zero_fill(column_sums, width);
    for (int s = 0; s < slices; ++s) {
      const IndexRange slice{k, slices, s, 8};
      if (panel_index == 0)
        build_bitmasks(a.get_block(0, slice.begin), m, slice.size(), background, masks + mul64(s, m));
      const Matrix b_block = b.get_block(slice.begin, panel.begin);
      b.transposed ? transpose<float>(b_block.data, b.stride, panel.size(), slice.size(), packed, width)
                   : kernels.pack(b_block, slice.size(), packed, column_sums);

      const bool last = s == slices - 1;
      const MaskedSlice masked_slice{splat(background),
                                     a.get_block(0, slice.begin),
                                     masks + mul64(s, m),
                                     packed,
                                     last && background != 0 ? &column_sums[0] : nullptr,
                                     s == 0 ? StoreMode::overwrite : StoreMode::accumulate};
      for (int first = 0, count = 0; first < m; first += count) {
        count = last ? std::min(row_block, m - first) : m;
        float* sums = c + (slices > 1 ? mul64(first, width) : 0);
        kernels.add(masked_slice, first, count, sums);
        for (int i = 0; last && i < count; ++i) epilogue(first + i, panel.begin, sums + mul64(i, width), panel.size());
      }
    }
  }
}
