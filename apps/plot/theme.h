#pragma once

#include <array>

#include "wick/apps/plot/canvas.h"

namespace wick::plot::theme {

inline constexpr Color background{255, 255, 255};
inline constexpr Color foreground{34, 38, 43};
inline constexpr Color muted{96, 103, 112};
inline constexpr Color faint{180, 186, 193};
inline constexpr Color grid{226, 229, 233};
inline constexpr Color track{244, 246, 248};

/// The Okabe-Ito colorblind-safe palette without yellow, which has too little contrast on white.
inline constexpr std::array<Color, 7> palette{
    {{0, 114, 178}, {230, 159, 0}, {0, 158, 115}, {213, 94, 0}, {204, 121, 167}, {86, 180, 233}, {0, 0, 0}}};
inline constexpr Color bar{86, 160, 211};
inline constexpr Color accent = palette[3];

// Font sizes, in pixels per em.
inline constexpr int title_size = 24;
inline constexpr int label_size = 17;
inline constexpr int tick_size = 15;
inline constexpr int note_size = 14;

/// The default body width, in pixels.
inline constexpr int body_width = 1040;

}  // namespace wick::plot::theme
