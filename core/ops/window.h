#pragma once

#include <string_view>

#include "wick/core/ops.h"
#include "wick/core/require.h"
#include "wick/kernels/shapes.h"

namespace wick {

/// A sliding window over images of shape `x`. Throws if the output would be empty.
inline kernels::Window make_window(std::string_view op, const Shape& x, Size2d kernel, Size2d stride, Size2d padding,
                                   Size2d dilation = 1) {
  constexpr int max_side = 1 << 15;
  require(x.rank() == 4, "{}: input {} is not [batch, channels, height, width]", op, x);
  const auto check = [&](std::string_view name, Size2d size, int min_size) {
    require(min_size <= size.h && size.h <= max_side && min_size <= size.w && size.w <= max_side,
            "{}: {} {}x{} is not between {} and {}", op, name, size.h, size.w, min_size, max_side);
  };
  check("kernel", kernel, 1);
  check("stride", stride, 1);
  check("padding", padding, 0);
  check("dilation", dilation, 1);
  const kernels::Window window{
      {kernel.h, kernel.w}, {stride.h, stride.w}, {padding.h, padding.w}, {dilation.h, dilation.w}};
  const kernels::Extent span = window.span();
  require(span.h - 2 * padding.h <= x[2] && span.w - 2 * padding.w <= x[3],
          "{}: kernel {}x{} is larger than the {}x{} input with padding {}x{}, so the output would be empty", op,
          span.h, span.w, x[2], x[3], padding.h, padding.w);
  return window;
}

}  // namespace wick
