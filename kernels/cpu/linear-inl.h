// The forward, dgrad and wgrad passes of a linear layer, each a GEMM with a fused epilogue.

inline void run_op(ThreadPool& thread_pool, const LinearForward& op, int /*step*/) {
  const LinearShape shape = op.shape;
  const Gemm gemm{.m = shape.batch,
                  .n = shape.out,
                  .k = shape.in,
                  .a = {op.x, shape.in},
                  .b = {op.weight, shape.out},
                  .background = detect_sparsity(op.x, shape.batch, shape.in, op.background, shape.out)};
  const auto epilogue = [&](int row, int first, const float* sums, int count) {
    fill(op.y + mul64(row, shape.out) + first, count, [=, bias = op.bias, activation = op.activation](int j) {
      return activate(activation, bias != nullptr ? load(sums + j) + load(bias + first + j) : load(sums + j));
    });
  };
  const bool weights_dominate =
      !gemm.is_skinny() && shape.in >= 2 * shape.batch && mul64(shape.in, shape.out) >= 1 << 18;
  weights_dominate ? run_gemm_split_k(thread_pool, gemm, epilogue) : run_gemm(thread_pool, gemm, epilogue);
}

inline void run_op(ThreadPool& thread_pool, const LinearInputGradient& op, int /*step*/) {
  const LinearShape shape = op.shape;
  const Gemm gemm{.m = shape.batch,
                  .n = shape.in,
                  .k = shape.out,
                  .a = {op.dy, shape.out},
                  .b = {op.weight, shape.out, true},
                  .background = detect_sparsity(op.dy, shape.batch, shape.out, 0, shape.in),
                  .flat_epilogue = true};
  run_gemm(thread_pool, gemm, [&](int row, int first, const float* sums, int count) {
    store_gradient(op.activation_backward, mul64(row, shape.in) + first, sums, count, op.dx);
  });
}

inline void run_op(ThreadPool& thread_pool, const LinearWeightGradient& op, int step) {
  const LinearShape shape = op.shape;
  sum_columns_to_sink(thread_pool, op.bias, step, op.dy, shape.batch, shape.out);
  if (!op.weight.is_needed()) return;
  const Gemm gemm{.m = shape.in,
                  .n = shape.out,
                  .k = shape.batch,
                  .a = {op.x, shape.in, true},
                  .b = {op.dy, shape.out},
                  .background = detect_sparsity(op.x, shape.batch, shape.in, op.background, shape.out),
                  .flat_epilogue = true};
  run_gemm(thread_pool, gemm, [&](int row, int first, const float* sums, int count) {
    write_to_sink(op.weight, step, mul64(row, shape.out) + first, sums, count);
  });
}

/// For matrices so small that packing B would cost more than the GEMM.
inline void multiply_small_matrices(const BatchedMatmul op, IndexRange matrices) {
  const LinearShape shape = op.shape;
  for (int i = matrices.begin; i < matrices.end; ++i) {
    const float* b = op.b + mul64(i * shape.in, shape.out);
    for (int row = i * shape.batch; row < (i + 1) * shape.batch; ++row) {
      fill(op.y + mul64(row, shape.out), shape.out, [&, a = op.a + mul64(row, shape.in)](int j) {
        Floats sum = splat(0);
        for (int k = 0; k < shape.in; ++k) sum = mul_add(splat(a[k]), load(b + mul64(k, shape.out) + j), sum);
        return sum;
      });
    }
  }
}

inline void run_op(ThreadPool& thread_pool, const BatchedMatmul& op, int /*step*/) {
  constexpr std::int64_t max_small_cost = 512;
  const LinearShape shape = op.shape;
  const std::int64_t cost = mul64(shape.batch, shape.in) * ceil_div(shape.out, lanes);
  if (cost <= max_small_cost)
    return parallel_for(thread_pool, op.count, cost, 1,
                        [&](IndexRange matrices) { multiply_small_matrices(op, matrices); });
  const auto gemm = [&](int i) {
    return Gemm{.m = shape.batch,
                .n = shape.out,
                .k = shape.in,
                .a = {op.a + mul64(i * shape.batch, shape.in), shape.in},
                .b = {op.b + mul64(i * shape.in, shape.out), shape.out},
                .flat_epilogue = true};
  };
  const GemmBlocking blocks{gemm(0), ceil_div(thread_pool.size(), op.count)};
  parallel_for(thread_pool, op.count * blocks.count(), cost / blocks.count(), 1, [&](IndexRange tasks) {
    for (int task = tasks.begin; task < tasks.end; ++task) {
      const int i = task / blocks.count();
      compute_gemm_block(gemm(i), blocks, task % blocks.count(), [&](int row, int first, const float* sums, int count) {
        fill(op.y + mul64(i * shape.batch + row, shape.out) + first, count, [&](int j) { return load(sums + j); });
      });
    }
  });
}
