// Convolution wgrad (backward weights): dw is the sum over all outputs of dy times the input patch.
//
// The batch is split into chunks that depend only on the shape and are reduced in order, so results are bitwise
// reproducible at any thread count. Additional threads partition dw within each chunk.

/// Writes elements `range` of every output channel's kernel, summed over `samples`, to `dw`.
inline void compute_dense_dw(const ConvWeightGradient& op, IndexRange samples, IndexRange range, float* dw) {
  const ConvShape& shape = op.shape;
  const PatchLayout patches{shape};
  const Extent output = patches.output;
  const int channels = shape.out_channels;
  const int outputs = channels / shape.groups;
  const int group_stride = patches.is_depthwise() ? 1 : round_up(outputs, lanes);
  const int stride = round_up(shape.groups * group_stride, lanes);
  const Scratch<float> sums(range.size(), stride);
  const OffsetTable offsets{range.size(), stride};
  const Scratch<int> elements(range.size());
  const Scratch<int> origins(output.area());
  patches.fill_element_offsets(elements, range.begin, range.end);
  patches.fill_origins(origins, 1, output);

  const Scratch<float> padded(patches.get_buffer_size(1));
  const int bands = ceil_div(output.area(), 200);  // A band of dy fits in L1.
  for (int n = samples.begin; n < samples.end; ++n) {
    const float* x = patches.get_padded_view(op.x, n, 1, 0, output.h, padded);
    const UnpooledGradient unpooled{slice_from_image(op.dy, n, output, channels), 1, output, channels};
    for (int band = 0; band < bands; ++band) {
      const IndexRange pixels{output.area(), bands, band};
      const float* dy = unpooled.data() + mul64(pixels.begin, channels);
      IndirectMatrix a{x, elements, origins + pixels.begin, pixels.size()};
      const StoreMode mode = n == samples.begin && band == 0 ? StoreMode::overwrite : StoreMode::accumulate;
      if (patches.is_depthwise()) {
        compute_depthwise_dw(range.size(), channels, a, dy, {sums, offsets}, mode);
        continue;
      }
      if (shape.groups == 1 && channels % 64 == 0) {  // Unpacked, this stride causes cache set conflicts.
        const Scratch<float> packed(pixels.size(), channels);
        pack_b({dy, channels}, pixels.size(), channels, packed);
        run_gemm_block(range.size(), channels, a, packed, packed_stride, {sums, offsets}, mode);
        continue;
      }
      for (int group = 0; group < shape.groups; ++group, a.data += patches.run_length) {
        run_gemm_block(range.size(), outputs, a, dy + mul64(group, outputs), channels,
                       {sums + mul64(group, group_stride), offsets}, mode);
      }
    }
  }
  for (int group = 0; group < shape.groups; ++group) {
    transpose<float>(sums + mul64(group, group_stride), stride, range.size(), outputs,
                     dw + mul64(group * outputs, shape.patch()) + range.begin, shape.patch());
  }
}

/// Writes the patch offset of each argmax, for `channels` of `count` pool windows, as origins[window][stride].
inline void locate_argmax_patches(const ConvWeightGradient& op, const PatchLayout& patches,
                                  const std::int32_t* argmax_indices, const int* window_offsets, int count,
                                  int channels, std::int32_t* origins) {
  const Extent pool = op.dy.pool;
  const Ints right = hn::Set(ints, patches.step_w);
  const Ints next_row = hn::Set(ints, patches.step_h - pool.w * patches.step_w);
  for (int window = 0; window < count; ++window, argmax_indices += op.shape.out_channels) {
    for (int c = 0; c < channels; c += lanes, origins += lanes) {
      const Ints argmax = load(argmax_indices + c);
      Ints origin = hn::Set(ints, window_offsets[window]) + argmax * right;
      for (int row = 1; row < pool.h; ++row)
        origin += hn::IfThenElseZero(argmax > hn::Set(ints, row * pool.w - 1), next_row);
      store(origin, origins);
    }
  }
}

/// Writes dw for the output channels `range`, summed over `samples`, visiting only the argmax outputs.
inline void compute_argmax_dw(const ConvWeightGradient& op, IndexRange samples, IndexRange range, float* dw) {
  const ConvShape& shape = op.shape;
  const PatchLayout patches{shape};
  const Extent pooled = shape.pooled(op.dy.pool);
  const int runs = shape.window.kernel.h;
  const int run_stride = round_up(patches.run_length, lanes);
  const Scratch<float> sums(range.size() * runs, run_stride);
  const OffsetTable offsets{range.size(), runs * run_stride};
  zero_fill(sums, mul64(range.size() * runs, run_stride));

  // Each channel's CSR row covers the pool windows of as many images as fit in L1.
  const int images = std::clamp(6144 / patches.image_size, 1, samples.size());
  const int max_windows = images * pooled.area();
  const int stride = round_up(range.size(), lanes);
  const Scratch<int> window_offsets(max_windows);
  for (int i = 0; i < max_windows; ++i) {
    window_offsets[i] = i / pooled.area() * patches.image_size +
                        patches.get_origin(i / pooled.w % pooled.h * op.dy.pool.h, i % pooled.w * op.dy.pool.w);
  }
  const Scratch<float> padded(patches.get_buffer_size(images));
  const Scratch<std::int32_t> by_window(max_windows, stride);
  const Scratch<std::int32_t> origins(range.size(), max_windows);
  const Scratch<float> values(range.size(), max_windows);
  CsrMatrix csr{range.size(), static_cast<std::size_t>(mul64(range.size(), max_windows))};

  for (int first = samples.begin; first < samples.end; first += images) {
    const int count = std::min(images, samples.end - first);
    const int windows = count * pooled.area();
    const float* x = patches.get_padded_view(op.x, first, count, 0, patches.output.h, padded);
    const std::ptrdiff_t start = mul64(first * pooled.area(), shape.out_channels) + range.begin;
    locate_argmax_patches(op, patches, op.dy.argmax_indices + start, window_offsets, windows, range.size(), by_window);
    transpose<std::int32_t>(by_window, stride, windows, range.size(), origins, max_windows);
    transpose<float>(op.dy.values + start, shape.out_channels, windows, range.size(), values, max_windows);
    csr.reset();
    for (int o = 0; o < range.size(); ++o) {
      csr.append_row(
          windows, [row = values + mul64(o, max_windows)](int i) { return load(row + i); },
          [row = origins + mul64(o, max_windows)](int i, Ints kept) { return permute_lanes(load(row + i), kept); });
    }
    for_each_spmm_tile(runs, patches.run_length, [&](int run, int element, SpmmKernel spmm) {
      spmm(csr, {.rows = x + patches.run_offset(run) + element,
                 .out = sums + mul64(run, run_stride) + element,
                 .out_offsets = offsets,
                 .run_stride = patches.run_offset(1),
                 .out_run_stride = run_stride});
    });
  }
  for (int row = 0; row < range.size() * runs; ++row) {
    std::copy_n(sums + mul64(row, run_stride), patches.run_length,
                dw + mul64(range.begin * runs + row, patches.run_length));
  }
}

/// A wgrad kernel for one batch chunk, with the extent and granularity of the dimension that tasks partition.
struct DwAlgorithm {
  void (*sum)(const ConvWeightGradient& op, IndexRange samples, IndexRange range, float* dw);
  int extent;
  int granularity;
};

inline DwAlgorithm choose_algorithm(const ConvWeightGradient& op) {
  const ConvShape& shape = op.shape;
  const Extent kernel = shape.window.kernel;
  if (op.dy.argmax_indices != nullptr && PatchLayout{shape}.contiguous_rows) {
    // With short runs the lane utilization is so low that the dense kernel can beat the argmax kernel.
    const double dense_cycles = op.dy.pool.area() * (0.6 * shape.patch() + 1) / lanes;
    const double sparse_cycles = 1.5 + 0.5 * std::max(4, kernel.h * ceil_div(kernel.w * shape.in_channels, lanes));
    if (sparse_cycles < dense_cycles) return {compute_argmax_dw, shape.out_channels, 4};
  } else if (op.dy.argmax_indices == nullptr && is_depthwise_3x3(shape)) {
    return {compute_depthwise_3x3_dw, shape.groups, 16};
  } else if (is_winograd_profitable(shape)) {
    return {kernel.h == 3 ? compute_winograd_dw<3> : compute_winograd_dw<5>, shape.in_channels, 16};
  }
  return {compute_dense_dw, shape.patch(), 12};
}

/// Explicit im2col and GEMM, for few outputs and many weights. Needs no partial sums and no transpose of dw.
inline void compute_im2col_dw(ThreadPool& thread_pool, const ConvWeightGradient& op, int step) {
  const ConvShape& shape = op.shape;
  const PatchLayout patches{shape};
  const int pixels = shape.batch * patches.output.area();
  const Scratch<float> padded(patches.get_buffer_size(shape.batch));
  const float* x = patches.get_padded_view(op.x, 0, shape.batch, 0, patches.output.h, padded);
  const Scratch<int> origins(pixels);
  patches.fill_origins(origins, shape.batch, patches.output);
  const Scratch<float> im2col(pixels, shape.patch());
  parallel_for(thread_pool, pixels, shape.patch(), 1, [&](IndexRange range) {
    for (int i = range.begin * patches.run_count; i < range.end * patches.run_count; ++i) {
      std::copy_n(x + origins[i / patches.run_count] + patches.run_offset(i % patches.run_count), patches.run_length,
                  im2col + mul64(i, patches.run_length));
    }
  });
  run_gemm(
      thread_pool,
      {shape.out_channels, shape.patch(), pixels, {op.dy.values, shape.out_channels, true}, {im2col, shape.patch()}},
      [&](int row, int first, const float* sums, int count) {
        write_to_sink(op.weight, step, mul64(row, shape.patch()) + first, sums, count);
      });
  sum_columns_to_sink(thread_pool, op.bias, step, op.dy.values, pixels, shape.out_channels);
}

inline void run_op(ThreadPool& thread_pool, const ConvWeightGradient& op, int step) {
  const ConvShape& shape = op.shape;
  if (op.weight.is_needed() && op.dy.argmax_indices == nullptr && shape.groups == 1 &&
      mul64(shape.batch, shape.output().area()) <= shape.out_channels / 2) {
    return compute_im2col_dw(thread_pool, op, step);
  }
  const int channels = shape.out_channels;
  const int size = channels * shape.patch();
  const int chunks = std::min(shape.batch, static_cast<int>(std::bit_floor(std::clamp((1U << 17) / size, 1U, 16U))));
  const DwAlgorithm algorithm = choose_algorithm(op);
  const int target_slices = ceil_div(round_up(chunks * std::max(1, size >> 16), thread_pool.size()), chunks);
  const int slices = std::min(ceil_div(algorithm.extent, algorithm.granularity), target_slices);

  const bool direct = chunks == 1 && op.weight.gradient != nullptr;  // Needs no reduction.
  const Scratch<float> partial_sums(op.weight.is_needed() && !direct ? chunks : 0, size);
  float* weights = direct ? op.weight.gradient : partial_sums;
  const Scratch<float> biases(chunks, channels);
  const int outputs = shape.pooled(op.dy.pool).area();
  thread_pool.run_parallel(chunks * slices, [&](int task) {
    const int chunk = task / slices;
    const int slice = task % slices;
    const IndexRange samples{shape.batch, chunks, chunk};
    if (op.weight.is_needed())
      algorithm.sum(op, samples, {algorithm.extent, slices, slice, algorithm.granularity},
                    weights + mul64(chunk, size));
    if (op.bias.is_needed() && slice == 0) {
      const Scratch<float> sums(channels);
      zero_fill(sums, channels);
      add_column_sums(op.dy.values + mul64(samples.begin * outputs, channels), samples.size() * outputs, channels,
                      channels, sums);
      std::copy_n(&sums[0], channels, biases + mul64(chunk, channels));
    }
  });
  sum_columns_to_sink(thread_pool, {direct ? nullptr : op.weight.gradient, op.weight.update}, step, weights, chunks,
                      size);
  sum_columns_to_sink(thread_pool, op.bias, step, biases, chunks, channels);
}
