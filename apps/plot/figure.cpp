#include "wick/apps/plot/figure.h"

#include <cmath>
#include <format>
#include <utility>

#include "wick/apps/plot/typesetting.h"
#include "wick/apps/terminal/text.h"

namespace wick::plot {
namespace {

constexpr int margin = 28;
constexpr int title_height = 46;
constexpr int subtitle_height = 26;
constexpr int note_height = 21;

Rect get_body_rect(const FigureLayout& layout) {
  const double top = margin + title_height + (layout.heading.subtitle.empty() ? 0 : subtitle_height);
  return {margin, top, static_cast<double>(margin + layout.body_width), top + layout.body_height};
}

int get_page_height(const FigureLayout& layout) {
  return static_cast<int>(get_body_rect(layout).bottom) + note_height * static_cast<int>(layout.notes.size()) + margin;
}

/// The byte offset of the first undrawable word, or of the last word if all before it are drawable.
std::size_t get_drawable_prefix_length(std::string_view text) {
  std::size_t length = 0;
  for (std::size_t space = text.find(' '); space != std::string_view::npos; space = text.find(' ', length)) {
    if (!is_drawable(text.substr(length, space - length))) break;
    length = space + 1;
  }
  return length;
}

}  // namespace

std::string format_truncation_note(std::size_t shown, std::size_t total_count) {
  return std::format("Only the first {} of {} are shown.", shown, total_count);
}

Figure::Figure(const FigureLayout& layout)
    : body_{get_body_rect(layout)},
      canvas_{layout.body_width + 2 * margin, get_page_height(layout)},
      aliases_{layout.aliases} {
  draw_fitted_text(layout.heading.title, body_.width(), {margin, margin + 10}, {.size = theme::title_size});
  draw_fitted_text(layout.heading.subtitle, body_.width(), {margin, margin + 40},
                   {.size = theme::label_size, .color = theme::muted});
  double y = body_.bottom;
  for (const std::string& note : layout.notes) {
    y += note_height;
    draw_fitted_text(note, body_.width(), {margin, y}, {.size = theme::note_size, .color = theme::muted});
  }
}

void Figure::draw_text(std::string_view text, Point at, const TextStyle& style) {
  if (text.empty()) return;
  const Mask mask = style.is_rotated ? rotate_mask(render_text(text, style.size)) : render_text(text, style.size);
  const double left = std::round(at.x - mask.width * static_cast<int>(style.anchor) / 2.0);
  const double top = std::round(at.y - mask.height / 2.0);
  canvas_.draw_mask(mask, static_cast<int>(left), static_cast<int>(top), style.color);
  captions_.push_back({.text = std::string{text}, .box = {left, top, left + mask.width, top + mask.height}});
}

void Figure::draw_fitted_text(std::string_view text, double max_width, Point at, const TextStyle& style) {
  std::string shown = terminal::make_printable(text);
  if (!is_drawable(shown)) {
    const std::size_t prefix_length = get_drawable_prefix_length(shown);
    aliases_.push_back(
        {.label = std::format("{}{}", generic_alias_prefix, ++alias_count_), .name = shown.substr(prefix_length)});
    shown = shown.substr(0, prefix_length) + aliases_.back().label;
  }
  draw_text(fit_text(shown, style.size, static_cast<int>(max_width)), at, style);
}

Chart Figure::finish() && {
  return {.image = std::move(canvas_).finish(), .captions = std::move(captions_), .aliases = std::move(aliases_)};
}

}  // namespace wick::plot
