// Multithreaded GEMM: blocks C into tasks, and dispatches to the dense, skinny or sparse kernel.

/// C = A B, where A is m x k and B is k x n.
struct Gemm {
  int m;
  int n;
  int k;
  Matrix a;
  Matrix b;
  /// If set, selects the sparse kernel, which skips elements of A that equal it. Must be zero if B is transposed.
  std::optional<float> background = std::nullopt;
  /// Whether the epilogue treats C as a flat array, so that one call may span several rows.
  bool flat_epilogue = false;

  bool is_skinny() const { return m < 4; }
  bool is_sparse() const { return background && !is_skinny(); }
};

/// Returns `background` if the sampled density of x is low enough for a sparse GEMM with n = `width` to be faster.
inline std::optional<float> detect_sparsity(const float* x, int rows, int columns, float background, int width) {
  constexpr int max_samples = 16;
  const double max_density = 0.6 * std::min(1.0, (ceil_div(width, lanes) + 0.5) / min_chains);
  const int samples = std::min(rows, max_samples);
  std::size_t equal = 0;
  for (int sample = 0; sample < samples; ++sample) {
    const float* row = x + mul64(mul64(sample, rows) / samples, columns);
    for (int j = 0; j < columns; j += lanes) {
      equal += hn::CountTrue(floats, hn::And(load(row + j) == splat(background), mask_first_n(columns - j)));
    }
  }
  const double density = 1 - static_cast<double>(equal) / samples / columns;
  return density < max_density ? std::optional{background} : std::nullopt;
}

/// Partitions C into m_blocks x n_blocks tasks: small enough for L2, and numerous enough for `threads`.
struct GemmBlocking {
  int m_blocks;
  int n_blocks;

  GemmBlocking(const Gemm& gemm, int threads) {
    constexpr std::int64_t min_block_cost = 1 << 17;
    // Each block packs its own B, so blocks are as large as possible while packed B fits in half of L2.
    const int max_nc = std::clamp(get_cache_bytes(2) / 2 / (gemm_kc * int{sizeof(float)}), 256, 512) + 8;
    m_blocks = ceil_div(gemm.m, gemm.is_sparse() || gemm.k <= gemm_kc ? 512 : 256);
    n_blocks = ceil_div(gemm.n, gemm.is_skinny() || gemm.is_sparse() ? 2048 : max_nc);
    const std::int64_t cost = mul64(std::max(gemm.m, 4), gemm.n) * gemm.k;
    const int min_nc = (gemm.is_sparse() ? min_chains : 2) * lanes;
    // wgrad is split by weight rows, to match the cache affinity of run_gemm_split_k() in the forward pass.
    const bool split_m = gemm.a.transposed && gemm.m >= 256;
    if (split_m) m_blocks = round_up(m_blocks, std::min(threads, 2));
    while ((m_blocks * n_blocks < threads || m_blocks * n_blocks % threads != 0) && m_blocks * n_blocks < 4 * threads &&
           cost / mul64(m_blocks, n_blocks) > min_block_cost) {
      const int rows = gemm.m / m_blocks;
      const int columns = gemm.n / n_blocks;
      const bool can_narrow = gemm.n / (n_blocks + 1) >= min_nc;
      if (rows >= 16 && (rows > columns || !can_narrow || (split_m && rows >= 128))) {
        ++m_blocks;
      } else if (can_narrow) {
        ++n_blocks;
      } else {
        break;
      }
    }
  }

  int count() const { return m_blocks * n_blocks; }
};

/// A row-major view of an m x k block of A. Copies only if A is transposed.
class RowMajorView {
 public:
  RowMajorView(Matrix a, int m, int k) : copy_(a.transposed ? m : 0, k), offsets_{m, a.transposed ? k : a.stride} {
    if (a.transposed) transpose<float>(a.data, a.stride, k, m, copy_, k);
    data_ = a.transposed ? copy_ : a.data;
  }

  IndirectRows<const float> rows() const { return {data_, offsets_}; }

 private:
  Scratch<float> copy_;
  OffsetTable offsets_;
  const float* data_;
};

/// Calls epilogue(first row, row count, sums). If k <= gemm_kc, it does so for a few rows at a time, still in L1.
void multiply_dense_block(const Gemm& block, int stride, const auto& epilogue) {
  const int height = block.k <= gemm_kc ? std::min(block.m, 32) : block.m;
  const Scratch<float> c(height, stride);
  const OffsetTable offsets{height, stride};
  for_each_packed_slice(block.b, block.k, block.n, [&](IndexRange slice, const float* packed, StoreMode mode) {
    for (int top = 0; top < block.m; top += height) {
      const int rows = std::min(height, block.m - top);
      // With a single panel of B, a transposed A is read once, so it is not copied.
      const Matrix a_block = block.a.get_block(top, slice.begin);
      const bool in_place = a_block.transposed && block.n <= 3 * lanes;
      const RowMajorView a{in_place ? Matrix{a_block.data, 1} : a_block, rows, slice.size()};
      const OffsetTable columns{slice.size(), in_place ? a_block.stride : 1};
      run_gemm_block(rows, block.n, {a.rows().data, a.rows().offsets, columns, slice.size()}, packed, packed_stride,
                     {c, offsets}, mode);
      if (slice.end == block.k) epilogue(top, rows, c);
    }
  });
}

/// GEMV-like kernel for m < 4, where packing B would dominate. Reads B once, four stored rows at a time.
inline void multiply_skinny_block(const Gemm& block, IndirectRows<float> c) {
  constexpr int line_block = 4;
  const RowMajorView a_view{block.a, block.m, block.k};
  const int lines = block.b.transposed ? block.n : block.k;
  const int length = block.b.transposed ? block.k : block.n;
  for (int row = 0; row < block.m; ++row) zero_fill(c.data + c.offsets[row], block.n);
  for (int first = 0; first < lines; first += line_block) {
    const int count = std::min(line_block, lines - first);
    const float* b[line_block];
    for (int i = 0; i < line_block; ++i) b[i] = block.b.data + mul64(first + std::min(i, count - 1), block.b.stride);
    for (int row = 0; row < block.m; ++row) {
      const float* a = a_view.rows().data + a_view.rows().offsets[row];
      float* out = c.data + c.offsets[row];
      Floats vectors[line_block];
      for (int i = 0; i < line_block; ++i) vectors[i] = splat(!block.b.transposed && i < count ? a[first + i] : 0);
      int j = 0;
      if (block.b.transposed) {
        for (; j + lanes <= length; j += lanes) {
          for (int i = 0; i < line_block; ++i) vectors[i] = mul_add(load(a + j), load(b[i] + j), vectors[i]);
        }
        for (int i = 0; i < count; ++i) {
          if (j < length) vectors[i] += hn::IfThenElseZero(mask_first_n(length - j), load(a + j) * load(b[i] + j));
          out[first + i] = sum_lanes(vectors[i]);
        }
      } else {
        for (; j < length; j += lanes) {
          Floats sum = load(out + j);
          for (int i = 0; i < line_block; ++i) sum = i < count ? mul_add(vectors[i], load(b[i] + j), sum) : sum;
          store(sum, out + j);
        }
      }
    }
  }
}

/// Computes block `index` of C, and calls epilogue(row, first column, values, count) for each row segment.
void compute_gemm_block(const Gemm& gemm, GemmBlocking blocks, int index, const auto& epilogue) {
  const IndexRange rows{gemm.m, blocks.m_blocks, index / blocks.n_blocks, gemm.a.transposed ? 16 : 4};
  const IndexRange columns{gemm.n, blocks.n_blocks, index % blocks.n_blocks, lanes};
  if (rows.size() == 0) return;
  const Gemm block{rows.size(), columns.size(), gemm.k, gemm.a.get_block(rows.begin, 0),
                   gemm.b.get_block(0, columns.begin)};
  if (gemm.is_sparse()) {
    return run_sparse_gemm(block.m, block.n, block.k, block.a, block.b, *gemm.background,
                           [&](int row, int first, const float* sums, int count) {
                             epilogue(rows.begin + row, columns.begin + first, sums, count);
                           });
  }
  // A single panel is written once, in row order, so its row stride need not be a multiple of `lanes`.
  const bool unpadded = gemm.flat_epilogue && !gemm.is_skinny() && gemm.n <= 3 * lanes && gemm.k <= gemm_kc;
  const int stride = unpadded && blocks.n_blocks == 1 ? block.n : round_up(block.n, lanes);
  const auto apply_epilogue_rows = [&](int top, int count, const float* c) {
    if (gemm.flat_epilogue && stride == gemm.n) return epilogue(rows.begin + top, 0, c, count * stride);
    for (int i = 0; i < count; ++i) epilogue(rows.begin + top + i, columns.begin, c + mul64(i, stride), block.n);
  };
  if (!gemm.is_skinny()) return multiply_dense_block(block, stride, apply_epilogue_rows);
  const Scratch<float> c(block.m, stride);
  multiply_skinny_block(block, {c, OffsetTable{block.m, stride}});
  apply_epilogue_rows(0, block.m, c);
}

/// Computes C in parallel. `epilogue` is called concurrently, as in compute_gemm_block().
void run_gemm(ThreadPool& thread_pool, const Gemm& gemm, const auto& epilogue) {
  const GemmBlocking blocks{gemm, thread_pool.size()};
  thread_pool.run_parallel(blocks.count(), [&](int task) { compute_gemm_block(gemm, blocks, task, epilogue); });
}

/// Two-way split-K: each half of the threads takes half of B's rows, so a weight matrix stays in the caches of the
/// cores that update it. Splitting n would not achieve that, because the prefetcher loads the other half of each row.
void run_gemm_split_k(ThreadPool& thread_pool, const Gemm& gemm, const auto& epilogue) {
  const int stride = round_up(gemm.n, lanes);
  const Scratch<float> partial_sums(mul64(2, gemm.m), stride);
  const auto get_k_half = [&](int index) {
    const IndexRange range{gemm.k, 2, index, 16};
    return Gemm{
        gemm.m,         gemm.n, range.size(), gemm.a.get_block(0, range.begin), gemm.b.get_block(range.begin, 0),
        gemm.background};
  };
  const GemmBlocking blocks{get_k_half(0), ceil_div(thread_pool.size(), 2)};
  thread_pool.run_parallel(2 * blocks.count(), [&](int task) {
    float* out = partial_sums + mul64(mul64(task / blocks.count(), gemm.m), stride);
    compute_gemm_block(get_k_half(task / blocks.count()), blocks, task % blocks.count(),
                       [&](int row, int first, const float* sums, int count) {
                         fill(out + mul64(row, stride) + first, count, [&](int j) { return load(sums + j); });
                       });
  });
  parallel_for(thread_pool, gemm.m, stride, 1, [&](IndexRange rows) {
    const Scratch<float> sums(stride);
    for (int row = rows.begin; row < rows.end; ++row) {
      const float* upper = partial_sums + mul64(row, stride);
      fill(&sums[0], stride, [&](int j) { return load(upper + j) + load(upper + mul64(gemm.m, stride) + j); });
      epilogue(row, 0, sums, gemm.n);
    }
  });
}
