// Rasterizes printable text. `size` is in pixels per em. All functions are thread-safe.
#pragma once

#include <string>
#include <string_view>

#include "wick/apps/plot/canvas.h"

namespace wick::plot {

/// Whether every character has a glyph in the embedded or a system font, and none needs shaping.
bool is_drawable(std::string_view text);

int measure_text(std::string_view text, int size);

constexpr int line_height(int size) { return size + size / 4; }

/// Truncates `text` to at most `width` pixels.
std::string fit_text(std::string_view text, int size, int width);

/// Returns a mask of measure_text() by line_height() pixels, with digits and capitals centered vertically.
Mask render_text(std::string_view text, int size);

/// Rotates `line` 90 degrees counterclockwise.
Mask rotate_mask(const Mask& line);

}  // namespace wick::plot
