#pragma once

#include <cstdint>

#include "wick/kernels/math/inline.h"

namespace wick::kernels {

/// Where each element is stored. Whatever its shape, a tensor's elements are seen in their logical order as
/// [rows, channels, pixels], so reshaping never changes a layout. Layouts that agree everywhere compare equal.
struct Layout {
  enum class Order : std::uint8_t {
    plain,          ///< the logical order
    channels_last,  ///< [rows, pixels, channels]: images and convolution weights
    rows_last,      ///< [pixels, channels, rows]: linear weights, whose columns follow their input's layout
  };

  Order order = Order::plain;
  int rows = 1;
  int channels = 1;
  int pixels = 1;

  static constexpr Layout channels_last(int rows, int channels, int pixels) {
    return channels == 1 || pixels == 1 ? Layout{} : Layout{Order::channels_last, rows, channels, pixels};
  }
  static constexpr Layout rows_last(int rows, int channels, int pixels) {
    if (rows == 1) return channels_last(rows, channels, pixels);
    if (channels == 1) return pixels == 1 ? Layout{} : Layout{Order::rows_last, rows, pixels, 1};
    return {Order::rows_last, rows, channels, pixels};
  }

  /// The storage offset of the element with this logical index.
  WICK_INLINE constexpr int offset(int index) const {
    if (order == Order::plain) return index;
    const int row = index / (channels * pixels);
    const int column = index % pixels * channels + index / pixels % channels;
    return order == Order::channels_last ? row * channels * pixels + column : column * rows + row;
  }
  bool operator==(const Layout&) const = default;
};

}  // namespace wick::kernels
