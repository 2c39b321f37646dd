// Depthwise convolution, vectorized over channels, since there is no channel reduction to form a GEMM from. Up to nine
// taps stay in registers across a row of outputs. The weights are [tap][channel].

constexpr int tap_block = 9;

/// Calls visit(first tap, `tap_block` offsets, valid count). Offsets past the valid count repeat the last one.
HWY_INLINE void for_each_tap_block(const int* offsets, int taps, const auto& visit) {
  for (int first = 0; first < taps; first += tap_block) {
    std::ptrdiff_t block_offsets[tap_block];
    for (int i = 0; i < tap_block; ++i) block_offsets[i] = offsets[std::min(first + i, taps - 1)];
    visit(first, block_offsets, std::min(tap_block, taps - first));
  }
}

/// Computes one channel vector of `pixels` outputs. Not inlined, so that all its pointers fit in registers.
HWY_NOINLINE inline void convolve_channel_strip(const float* x, const std::ptrdiff_t* taps, const Floats* weights,
                                                const int* origins, int pixels, float* out, std::ptrdiff_t out_stride,
                                                StoreMode mode) {
  const float* tap_inputs[tap_block];
  Floats weight[tap_block];
  for (int i = 0; i < tap_block; ++i) tap_inputs[i] = x + taps[i], weight[i] = weights[i];
  const std::ptrdiff_t prefetch_distance = pixels * out_stride;  // The hardware prefetcher misses this stride.
  for (const int* origin = origins; origin != origins + pixels; ++origin, out += out_stride) {
    Floats sums[3] = {mode == StoreMode::accumulate ? load(out) : splat(0), splat(0), splat(0)};  // Hides FMA latency.
    for (int i = 0; i < tap_block; ++i) sums[i % 3] = mul_add(load(tap_inputs[i] + *origin), weight[i], sums[i % 3]);
    store(sums[0] + sums[1] + sums[2], out);
    hwy::Prefetch(out + prefetch_distance);
  }
}

/// out[pixel] = the sum over taps of x(pixel, tap) * weights[tap], for `pixels` rows of x.
inline void compute_depthwise_y(int pixels, int channels, const IndirectMatrix& x, const float* weights, float* out) {
  const int stride = round_up(channels, lanes);
  const int pixel_block = std::max(16, 2048 / channels);  // pixels whose inputs stay in cache for all their channels
  for_each_tap_block(x.column_offsets, x.k, [&](int first, const std::ptrdiff_t* taps, int count) {
    for (int top = 0; top < pixels; top += pixel_block) {
      for (int c = 0; c < channels; c += lanes) {
        Floats weight[tap_block];
        for (int i = 0; i < tap_block; ++i)
          weight[i] = i < count ? load(weights + mul64(first + i, channels) + c) : splat(0);
        convolve_channel_strip(x.data + c, taps, weight, x.row_offsets + top, std::min(pixel_block, pixels - top),
                               out + mul64(top, stride) + c, stride,
                               first == 0 ? StoreMode::overwrite : StoreMode::accumulate);
      }
    }
  });
}

/// out[tap] (+)= the sum over pixels of x(tap, pixel) * dy[pixel], for `taps` rows of x.
inline void compute_depthwise_dw(int taps, int channels, const IndirectMatrix& x, const float* dy,
                                 IndirectRows<float> out, StoreMode mode) {
  const int pixel_block = std::max(32, 2048 / channels);
  for_each_tap_block(x.row_offsets, taps, [&](int first, const std::ptrdiff_t* offsets, int count) {
    for (int top = 0; top < x.k; top += pixel_block) {
      for (int c = 0; c < channels; c += lanes) {
        Floats sums[tap_block];
        for (Floats& sum : sums) sum = splat(0);
        for (int pixel = top, end = std::min(top + pixel_block, x.k); pixel < end; ++pixel) {
          const float* patch = x.data + c + x.column_offsets[pixel];
          const Floats gradient = load(dy + mul64(pixel, channels) + c);
          hwy::Prefetch(dy + mul64(pixel + pixel_block, channels) + c);
          for (int i = 0; i < tap_block; ++i) sums[i] = mul_add(load(patch + offsets[i]), gradient, sums[i]);
        }
#pragma GCC unroll 9
        for (int i = 0; i < tap_block; ++i) {
          if (i >= count) break;
          float* to = out.data + out.offsets[first + i] + c;
          store(mode == StoreMode::accumulate || top > 0 ? load(to) + sums[i] : sums[i], to);
        }
      }
    }
  });
}

/// Adds each output's gradient, times each tap, to its patch of the padded `dx`.
inline void compute_depthwise_dx(const PatchLayout& patches, const float* weights, const float* dy, int images,
                                 float* dx) {
  const int channels = patches.shape.groups;
  const int pixels = images * patches.output.area();
  const Scratch<int> origins(pixels);
  patches.fill_origins(origins, images, patches.output);
  for (int first = 0; first < pixels; first += patches.output.w) {
    for (int tap = 0; tap < patches.run_count; ++tap) {
      float* tap_base = dx + patches.run_offset(tap);
      for (int c = 0; c < channels; c += lanes) {
        const Floats weight = load(weights + mul64(tap, channels) + c);
        const auto valid = mask_first_n(channels - c);
        for (int pixel = first, end = first + patches.output.w; pixel < end; ++pixel) {
          float* to = tap_base + origins[pixel] + c;
          store(load(to) + hn::IfThenElseZero(valid, weight * load(dy + mul64(pixel, channels) + c)), to);
        }
      }
    }
  }
}
