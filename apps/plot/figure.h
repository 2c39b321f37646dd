#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "wick/apps/plot/canvas.h"
#include "wick/apps/plot/chart.h"
#include "wick/apps/plot/theme.h"

namespace wick::plot {

/// Horizontal alignment of text to its position. Text is always centered vertically.
enum class Anchor : std::uint8_t { left, center, right };

struct TextStyle {
  int size = theme::tick_size;
  Color color = theme::foreground;
  Anchor anchor = Anchor::left;
  bool is_rotated = false;
};

inline constexpr TextStyle x_title_style{.size = theme::label_size, .anchor = Anchor::center};
inline constexpr TextStyle y_title_style{.size = theme::label_size, .anchor = Anchor::center, .is_rotated = true};

/// The space reserved for an axis title, and the distance from its center to the body's edge, in pixels.
inline constexpr int axis_title_space = 32;
inline constexpr int axis_title_inset = 11;

struct FigureLayout {
  Heading heading;
  int body_width = theme::body_width;
  int body_height = 0;
  std::vector<std::string> notes;  ///< Lines below the body.
  std::vector<Alias> aliases;
};

std::string format_truncation_note(std::size_t shown, std::size_t total_count);

/// A chart under construction. Draws the heading and notes; the caller fills body().
class Figure {
 public:
  explicit Figure(const FigureLayout& layout);

  [[nodiscard]] const Rect& body() const { return body_; }
  Canvas& canvas() { return canvas_; }

  /// `text` must be printable.
  void draw_text(std::string_view text, Point at, const TextStyle& style);

  /// Truncates any `text` to `max_width`, and replaces it with an alias from its first undrawable word on.
  void draw_fitted_text(std::string_view text, double max_width, Point at, const TextStyle& style);

  [[nodiscard]] Chart finish() &&;

 private:
  Rect body_;
  Canvas canvas_;
  std::vector<Caption> captions_;
  std::vector<Alias> aliases_;
  int alias_count_ = 0;
};

}  // namespace wick::plot
