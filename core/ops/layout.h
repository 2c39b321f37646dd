#pragma once

#include <string_view>

#include "wick/core/tensor.h"
#include "wick/core/value.h"

namespace wick {

/// The same elements stored in `layout`, outside autograd. Nothing is recorded if they already are.
Tensor relayout(const Tensor& x, const Layout& layout);

/// The kernels' layout of images [batch, channels, h, w] and convolution weights [out, in, h, w].
Layout channels_last(const Shape& shape);

/// The non-negative index of a dimension. As in PyTorch, a scalar accepts 0 and -1.
int normalize_axis(std::string_view op, const Shape& shape, int dimension);

}  // namespace wick
