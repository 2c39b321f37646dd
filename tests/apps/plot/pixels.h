#pragma once

#include <cstddef>

#include "wick/apps/plot/canvas.h"

namespace wick::plot {

inline Color get_pixel(const Image& image, int x, int y) {
  const std::size_t first = 3 * (static_cast<std::size_t>(y) * image.width + x);
  return {image.rgb.at(first), image.rgb.at(first + 1), image.rgb.at(first + 2)};
}

inline bool operator==(Color a, Color b) { return a.red == b.red && a.green == b.green && a.blue == b.blue; }

}  // namespace wick::plot
