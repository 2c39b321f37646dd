#pragma once

#include <stb_truetype.h>

namespace wick::plot {

/// Returns the embedded font if it has `character`, else the best system font that has it, else null. System fonts are
/// loaded lazily and never freed. Not thread-safe.
const stbtt_fontinfo* find_font(char32_t character);

}  // namespace wick::plot
