// 3x3 depthwise convolution at stride 1, in one pass with no padded copy. A channel vector slides along three input
// rows, and each loaded column contributes to three outputs.

inline bool is_depthwise_3x3(const ConvShape& shape) {
  return PatchLayout{shape}.is_depthwise() && shape.window == Window{{3, 3}, {1, 1}, {1, 1}};
}

/// Input rows row - 1, row and row + 1, with `zeros` for those outside the image.
class RowWindow {
 public:
  using Column = std::array<Floats, 3>;

  RowWindow(const ConvShape& shape, const float* x, int row, const float* zeros)
      : length_{mul64(shape.input.w, shape.groups)},
        middle_{x + row * length_},
        above_{row % shape.input.h > 0 ? middle_ - length_ : zeros},
        below_{(row + 1) % shape.input.h > 0 ? middle_ + length_ : zeros} {}

  HWY_INLINE Column operator[](std::ptrdiff_t k) const {
    return {load(above_ + k), load(middle_ + k), load(below_ + k)};
  }

 private:
  std::ptrdiff_t length_;
  const float* middle_;
  const float* above_;
  const float* below_;
};

/// `weights` is [tap][channel].
HWY_NOINLINE inline void convolve_row_3x3(const ConvForward op, const float* weights, const float* zeros, int row) {
  const int channels = op.shape.groups;
  const std::ptrdiff_t length = mul64(op.shape.input.w, channels);
  const RowWindow x{op.shape, op.x, row, zeros};
  float* const y = op.y + row * length;
  for (int c = 0; c < channels; c += lanes) {
    Floats w[9];
    for (int tap = 0; tap < 9; ++tap) w[tap] = load(weights + mul64(tap, channels) + c);
    const auto add = [&](const RowWindow::Column& in, int j, Floats sum) {
      return mul_add(in[2], w[6 + j], mul_add(in[1], w[3 + j], mul_add(in[0], w[j], sum)));
    };
    const Floats bias = op.bias != nullptr ? load(op.bias + c) : splat(0);
    Floats current = add(x[c], 1, bias);
    Floats next = add(x[c], 0, bias);
    std::ptrdiff_t k = c;
    for (; k + channels < length; k += channels) {
      const RowWindow::Column in = x[k + channels];
      store(activate(op.activation, add(in, 2, current)), y + k, channels - c);
      current = add(in, 1, next);
      next = add(in, 0, bias);
    }
    store(activate(op.activation, current), y + k, channels - c);
  }
}

inline void convolve_depthwise_3x3(ThreadPool& thread_pool, const ConvForward& op) {
  const int channels = op.shape.groups;
  const std::ptrdiff_t length = mul64(op.shape.input.w, channels);
  const Scratch<float> weights(9, channels);
  transpose<float>(op.weight, 9, channels, 9, weights, channels);
  const Scratch<float> zeros(length);
  zero_fill(zeros, length);
  parallel_for(thread_pool, op.shape.batch * op.shape.input.h, 4 * length, 1, [&](IndexRange rows) {
    for (int row = rows.begin; row < rows.end; ++row) convolve_row_3x3(op, weights, zeros, row);
  });
}

/// Writes the kernels of the `channels`, summed over `samples`, to `dw`.
inline void compute_depthwise_3x3_dw(const ConvWeightGradient& op, IndexRange samples, IndexRange channels, float* dw) {
  const std::ptrdiff_t stride = op.shape.groups;
  const std::ptrdiff_t length = op.shape.input.w * stride;
  const int width = round_up(channels.size(), lanes);
  const Scratch<float> zeros(length);
  const Scratch<float> totals(9, width);
  zero_fill(zeros, length);
  zero_fill(totals, mul64(9, width));
  for (int row = samples.begin * op.shape.input.h; row < samples.end * op.shape.input.h; ++row) {
    const RowWindow x{op.shape, op.x, row, zeros};
    const float* const dy = op.dy.values + row * length;
    for (int c = channels.begin; c < channels.end; c += lanes) {
      Floats sums[9];
      for (Floats& sum : sums) sum = splat(0);
      Floats previous = splat(0);
      Floats current = load(dy + c);
      for (std::ptrdiff_t k = c; k < length; k += stride) {
        const Floats next = k + stride < length ? load(dy + k + stride) : splat(0);
        const RowWindow::Column in = x[k];
        for (std::size_t i = 0; i < 3; ++i) {
          sums[3 * i] = mul_add(in[i], next, sums[3 * i]);
          sums[3 * i + 1] = mul_add(in[i], current, sums[3 * i + 1]);
          sums[3 * i + 2] = mul_add(in[i], previous, sums[3 * i + 2]);
        }
        previous = current;
        current = next;
      }
      float* total = totals + c - channels.begin;
      for (int tap = 0; tap < 9; ++tap, total += width) store(load(total) + sums[tap], total);
    }
  }
  transpose<float>(totals, width, 9, channels.size(), dw + mul64(channels.begin, 9), 9);
}
