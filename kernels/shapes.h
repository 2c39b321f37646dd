// The geometry of the kernels' operands.
#pragma once

#include <cstddef>

#include "wick/kernels/math/inline.h"

namespace wick::kernels {

WICK_INLINE constexpr int ceil_div(int a, int b) { return a / b + (a % b > 0 ? 1 : 0); }
WICK_INLINE constexpr int round_up(int a, int multiple) { return ceil_div(a, multiple) * multiple; }
constexpr std::size_t multiply_sizes(auto... sizes) { return (static_cast<std::size_t>(sizes) * ...); }

struct Extent {
  int h = 1;
  int w = 1;

  WICK_INLINE constexpr int area() const { return h * w; }
  bool operator==(const Extent&) const = default;
};

/// A window that slides over an image.
struct Window {
  Extent kernel;
  Extent stride;
  Extent padding{0, 0};
  Extent dilation;  ///< the distance between the kernel's taps; always 1 in a pool

  /// The dilated kernel's height and width.
  WICK_INLINE constexpr Extent span() const {
    return {(kernel.h - 1) * dilation.h + 1, (kernel.w - 1) * dilation.w + 1};
  }
  /// The output size. The padded `input` must be at least span().
  WICK_INLINE constexpr Extent output(Extent input) const {
    return {(input.h + 2 * padding.h - span().h) / stride.h + 1, (input.w + 2 * padding.w - span().w) / stride.w + 1};
  }
  /// Whether the windows partition the image: no padding, overlap or gap.
  constexpr bool tiles() const { return kernel == stride && padding == Extent{0, 0}; }
  bool operator==(const Window&) const = default;
};

struct PoolShape {
  int batch = 0;
  int channels = 0;
  Extent input;
  Window window;

  WICK_INLINE constexpr Extent output() const { return window.output(input); }
  std::size_t count_words(bool with_indices) const {
    return multiply_sizes(batch, channels) * (input.area() + multiply_sizes(with_indices ? 2 : 1, output().area()));
  }
  bool operator==(const PoolShape&) const = default;
};

/// The half-open range [begin, end).
struct Interval {
  int begin;
  int end;
};

/// The windows of an average pool. An adaptive one has no `window`, and splits the image into `output` near-equal
/// parts.
struct AverageShape {
  int batch = 0;
  int channels = 0;
  Extent input;
  Extent output;
  bool adaptive = false;
  Window window;

  /// The input rows or columns that an output covers, without padding.
  WICK_INLINE constexpr Interval rows(int i) const {
    return adaptive ? split(i, input.h, output.h)
                    : clip(i * window.stride.h - window.padding.h, window.kernel.h, input.h);
  }
  WICK_INLINE constexpr Interval columns(int j) const {
    return adaptive ? split(j, input.w, output.w)
                    : clip(j * window.stride.w - window.padding.w, window.kernel.w, input.w);
  }
  /// The divisor of an output's sum, which includes the padding.
  WICK_INLINE constexpr int divisor(Interval down, Interval across) const {
    return adaptive ? (down.end - down.begin) * (across.end - across.begin) : window.kernel.area();
  }
  WICK_INLINE constexpr int divisor(int i, int j) const { return divisor(rows(i), columns(j)); }
  std::size_t count_words() const { return multiply_sizes(batch, channels) * (input.area() + output.area()); }
  bool operator==(const AverageShape&) const = default;

 private:
  WICK_INLINE static constexpr Interval split(long long i, int size, int parts) {
    return {static_cast<int>(i * size / parts), static_cast<int>(((i + 1) * size + parts - 1) / parts)};
  }
  WICK_INLINE static constexpr Interval clip(int begin, int length, int size) {
    return {begin < 0 ? 0 : begin, begin + length > size ? size : begin + length};
  }
};

/// Images whose channels are normalized. Plain features are images of one pixel.
struct NormShape {
  int batch = 0;
  int channels = 0;
  Extent image;

  /// As ConvShape::pooled().
  WICK_INLINE constexpr Extent pooled(Extent pool) const { return {image.h / pool.h, image.w / pool.w}; }
  std::size_t count_inputs() const { return count_outputs({}); }
  std::size_t count_outputs(Extent pool) const { return multiply_sizes(batch, pooled(pool).area(), channels); }
  bool operator==(const NormShape&) const = default;
};

struct ConvShape {
  int batch = 0;
  int in_channels = 0;
  int out_channels = 0;
  Extent input;
  Window window;
  int groups = 1;  ///< each has an equal, consecutive part of both the input and the output channels

  WICK_INLINE constexpr Extent output() const { return window.output(input); }
  /// The output after a pool whose windows tile it. Rows and columns that fill no window are dropped.
  WICK_INLINE constexpr Extent pooled(Extent pool) const { return {output().h / pool.h, output().w / pool.w}; }
  /// The number of inputs that one output depends on.
  WICK_INLINE constexpr int patch() const { return window.kernel.area() * (in_channels / groups); }
  std::size_t count_inputs() const { return multiply_sizes(batch, input.area(), in_channels); }
  std::size_t count_weights() const { return multiply_sizes(out_channels, patch()); }
  std::size_t count_outputs(Extent pool = {}) const { return multiply_sizes(batch, pooled(pool).area(), out_channels); }
  bool operator==(const ConvShape&) const = default;
};

struct LinearShape {
  int batch = 0;
  int in = 0;
  int out = 0;

  /// The elements of x, the weight and y together.
  std::size_t count_words() const {
    return multiply_sizes(batch, in) + multiply_sizes(batch, out) + multiply_sizes(in, out);
  }
  bool operator==(const LinearShape&) const = default;
};

/// A row-major tensor seen as [outer, length, inner], around one of its dimensions.
struct Axis {
  int outer = 1;
  int length = 1;
  int inner = 1;

  std::size_t count() const { return multiply_sizes(outer, length, inner); }
  bool operator==(const Axis&) const = default;
};

inline constexpr int max_rank = 8;

/// The sizes of a row-major output, with at least one dimension.
struct IterationShape {
  int rank = 1;
  int sizes[max_rank] = {};

  WICK_INLINE constexpr int count() const {
    int product = 1;
    for (int i = 0; i < rank; ++i) product *= sizes[i];
    return product;
  }
  bool operator==(const IterationShape&) const = default;
};

/// Maps an index of an IterationShape to an input's offset: `start` plus each coordinate times its stride.
struct Strides {
  int start = 0;
  int along[max_rank] = {};

  /// A broadcast element counts once.
  std::size_t count_reads(const IterationShape& shape) const {
    std::size_t count = 1;
    for (int i = 0; i < shape.rank; ++i) count *= along[i] == 0 ? 1 : shape.sizes[i];
    return count;
  }
  bool operator==(const Strides&) const = default;
};

}  // namespace wick::kernels
