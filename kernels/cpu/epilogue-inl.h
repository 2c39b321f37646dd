// The fused epilogue of a convolution or batch norm (max-pool, bias, activation), applied while its input is in cache.

struct Epilogue {
  int channels;
  Extent pool;
  int width;          ///< of the pooled image
  const float* bias;  ///< optional; constant over a window, so it is added after the pool
  Activation activation;
  float* y;
  std::int32_t* argmax_indices;  ///< optional
};

/// The epilogue's input: a rectangle of complete pool windows.
struct EpilogueTile {
  const float* data;
  int stride;  ///< floats per pixel
  int row_stride;
  Extent windows;
  IndexRange channels;
};

/// `Side` is the window size at compile time, or 0 to read it at run time.
template <int Side>
void apply_epilogue_impl(const Epilogue op, EpilogueTile in, std::ptrdiff_t first, const auto& make_prologue) {
  const Extent pool = Side > 0 ? Extent{Side, Side} : op.pool;
  for (int c = in.channels.begin; c < in.channels.end; c += lanes) {
    const auto prologue = make_prologue(c);
    const Floats bias = op.bias != nullptr ? load(op.bias + c) : splat(0);
    const int valid = in.channels.end - c;
    for (int row = 0; row < in.windows.h; ++row) {
      const float* origin = in.data + mul64(row * pool.h, in.row_stride) + c - in.channels.begin;
      std::ptrdiff_t out = (first + mul64(row, op.width)) * op.channels + c;
      for (int column = 0; column < in.windows.w; ++column, origin += mul64(pool.w, in.stride), out += op.channels) {
        const auto value_at = [&](int i, int j) {
          return prologue(load(origin + mul64(i, in.row_stride) + mul64(j, in.stride)));
        };
        const MaxAndArgmax best = Side == 1 ? MaxAndArgmax{value_at(0, 0), hn::Zero(ints)}
                                            : find_argmax(pool, value_at, [&](int i, int j) { return i * pool.w + j; });
        store(activate(op.activation, best.value + bias), op.y + out, valid);
        if (op.argmax_indices != nullptr) store(best.argmax, op.argmax_indices + out, valid);
      }
    }
  }
}

/// Applies the epilogue to `in`, whose top left window is pixel `first` of the pooled output. make_prologue(channel)
/// returns a function that is applied to each input vector before the pool.
void apply_epilogue(const Epilogue& op, EpilogueTile in, std::ptrdiff_t first, const auto& make_prologue) {
  if (op.pool == Extent{1, 1}) return apply_epilogue_impl<1>(op, in, first, make_prologue);
  if (op.pool == Extent{2, 2}) return apply_epilogue_impl<2>(op, in, first, make_prologue);
  apply_epilogue_impl<0>(op, in, first, make_prologue);
}

inline void apply_epilogue(const Epilogue& op, EpilogueTile in, std::ptrdiff_t first) {
  apply_epilogue(op, in, first, [](int /*channel*/) { return [](Floats sum) { return sum; }; });
}
