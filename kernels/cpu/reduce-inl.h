// Reductions along an axis. Vectors run along whichever of `length` and `inner` is contiguous.

/// Lane-wise pairwise sum of term(i) over [first, first + count). The rounding error grows as log(count).
inline Floats sum_pairwise(int first, int count, const auto& term) {
  if (count > 32)
    return sum_pairwise(first, count / 2, term) + sum_pairwise(first + count / 2, count - count / 2, term);
  Floats sum = splat(0);
  for (int i = first; i < first + count; ++i) sum += term(i);
  return sum;
}

/// Lane-wise pairwise reduction of term(x[i]), with four accumulators to hide the latency of `combine_fn`.
inline Floats fold_row(const float* x, int length, float identity, const auto& term, const auto& combine_fn) {
  constexpr int stride = 4 * lanes;
  if (length > 32 * stride) {
    const int half = length / (2 * stride) * stride;
    return combine_fn(fold_row(x, half, identity, term, combine_fn),
                      fold_row(x + half, length - half, identity, term, combine_fn));
  }
  Floats accumulators[4]{splat(identity), splat(identity), splat(identity), splat(identity)};
  int i = 0;
  for (; i + stride <= length; i += stride) {
#pragma GCC unroll 4
    for (int j = 0; j < 4; ++j) accumulators[j] = combine_fn(accumulators[j], term(load(x + i + j * lanes)));
  }
  for (; i < length; i += lanes)
    accumulators[0] = combine_fn(accumulators[0], select(mask_first_n(length - i), term(load(x + i)), splat(identity)));
  return combine_fn(combine_fn(accumulators[0], accumulators[1]), combine_fn(accumulators[2], accumulators[3]));
}

/// The index of the first element that equals `value`, or count - 1 if there is none.
HWY_INLINE int find_first(const float* x, int count, float value) {
  for (int i = 0; i < count; i += lanes) {
    const auto lane = hn::FindFirstTrue(floats, load(x + i) == splat(value));
    if (lane >= 0) return std::min(i + static_cast<int>(lane), count - 1);
  }
  return count - 1;
}

inline Floats transform_term(Reduction reduction, Floats x) {
  return reduction == Reduction::sum_of_squares ? x * x : x;
}

inline void reduce_row(const Reduce& op, int row, float divisor) {
  const int length = op.axis.length;
  const float* x = op.x + mul64(row, length);
  if (op.reduction != Reduction::maximum) {
    const auto term = [reduction = op.reduction](Floats v) { return transform_term(reduction, v); };
    op.y[row] = sum_lanes(fold_row(x, length, 0, term, [](Floats a, Floats b) { return a + b; })) / divisor;
    return;
  }
  const auto maximum = [](Floats a, Floats b) { return select(hn::Or(b > a, hn::IsNaN(b)), b, a); };
  const Floats maxima = fold_row(
      x, length, -infinity, [](Floats v) { return v; }, maximum);
  const bool has_nan = !hn::AllFalse(floats, hn::IsNaN(maxima));
  const float best = has_nan ? NAN : hn::GetLane(hn::MaxOfLanes(floats, maxima));
  op.y[row] = best;
  if (op.argmax_indices == nullptr) return;
  int argmax = has_nan ? length - 1 : find_first(x, length, best);
  while (has_nan && !std::isnan(x[argmax])) --argmax;
  op.argmax_indices[row] = argmax;
}

/// One vector of columns, from `column` on.
inline void reduce_columns(const Reduce& op, int outer, int column, float divisor) {
  const Axis axis = op.axis;
  const float* x = op.x + mul64(outer * axis.length, axis.inner) + column;
  const std::ptrdiff_t out = mul64(outer, axis.inner) + column;
  if (op.reduction == Reduction::maximum) {
    const MaxAndArgmax best = find_argmax(
        {axis.length, 1}, [&](int i, int) { return load(x + mul64(i, axis.inner)); }, [](int i, int) { return i; });
    store(best.value, op.y + out, axis.inner - column);
    if (op.argmax_indices != nullptr) store(best.argmax, op.argmax_indices + out, axis.inner - column);
    return;
  }
  const Floats sums = sum_pairwise(0, axis.length, [=, reduction = op.reduction](int i) {
    return transform_term(reduction, load(x + mul64(i, axis.inner)));
  });
  store(sums / splat(divisor), op.y + out, axis.inner - column);
}

/// `range` indexes rows if axis.inner is 1, and vectors of columns otherwise.
inline void reduce_range(const Reduce& op, IndexRange range, float divisor) {
  const int vectors = ceil_div(op.axis.inner, lanes);
  for (int i = range.begin; i < range.end; ++i) {
    op.axis.inner == 1 ? reduce_row(op, i, divisor) : reduce_columns(op, i / vectors, i % vectors * lanes, divisor);
  }
}

/// Reduces a long axis in chunks, then reduces the partial results. This parallelizes a single sum, and keeps a chunk's
/// rows in cache from one vector of columns to the next.
inline void reduce_axis(ThreadPool& thread_pool, const Reduce& op, float divisor) {
  const Axis axis = op.axis;
  const int vectors = ceil_div(axis.inner, lanes);
  const int chunk_count = axis.length / std::max(16, 8192 / axis.inner);
  if (chunk_count < 4 || op.argmax_indices != nullptr) {
    return parallel_for(thread_pool, axis.outer * vectors, axis.length, 1,
                        [&](IndexRange range) { reduce_range(op, range, divisor); });
  }
  const Scratch<float> partial(mul64(axis.outer, chunk_count), axis.inner);
  parallel_for(thread_pool, axis.outer * chunk_count, mul64(axis.length / chunk_count, vectors), 1,
               [&](IndexRange range) {
                 for (int i = range.begin; i < range.end; ++i) {
                   const IndexRange chunk{axis.length, chunk_count, i % chunk_count};
                   const float* x = op.x + mul64(i / chunk_count * axis.length + chunk.begin, axis.inner);
                   reduce_range({{1, chunk.size(), axis.inner}, op.reduction, x, partial + mul64(i, axis.inner)},
                                IndexRange{vectors}, 1);
                 }
               });
  const Reduction final_reduction = op.reduction == Reduction::maximum ? Reduction::maximum : Reduction::sum;
  reduce_axis(thread_pool, {{axis.outer, chunk_count, axis.inner}, final_reduction, partial, op.y}, divisor);
}

inline void run_op(ThreadPool& thread_pool, const Reduce& op, int /*step*/) {
  reduce_axis(thread_pool, op, op.reduction == Reduction::mean ? static_cast<float>(op.axis.length) : 1);
}
