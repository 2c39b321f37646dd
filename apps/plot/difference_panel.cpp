#include "wick/apps/plot/difference_panel.h"

#include <algorithm>
#include <cmath>

#include "wick/apps/plot/panel.h"
#include "wick/apps/plot/typesetting.h"
#include "wick/apps/terminal/numbers.h"

namespace wick::plot {
namespace {

constexpr int difference_panel_inset = 44;
constexpr int difference_panel_width = 300;
constexpr int difference_text_inset = 14;

std::string format_difference(const DifferenceInterval& difference) {
  if (!std::isfinite(difference.mean)) return {};
  const std::string text = terminal::format_points(difference.mean);
  return text.starts_with('-') ? "−" + text.substr(1) : text;
}

}  // namespace

DifferencePanel::DifferencePanel(std::span<const DifferenceInterval> differences) {
  if (differences.empty()) return;
  Extent extent{0, 0};
  int verdict_width = 0;
  for (const DifferenceInterval& difference : differences) {
    for (const double value : {difference.mean, difference.low, difference.high}) extent.add(100 * value);
    value_width_ =
        std::max(value_width_, difference_text_inset + measure_text(format_difference(difference), theme::tick_size));
    verdict_width = std::max(verdict_width, difference_text_inset + measure_text(difference.verdict, theme::tick_size));
  }
  const double padding = 0.05 * (extent.high - extent.low);
  axis_ = make_linear_axis({extent.low - padding, extent.high + padding}, {.steps = 6});
  width_ = difference_panel_inset + difference_panel_width + value_width_ + verdict_width;
}

void DifferencePanel::draw(Figure& figure, Point corner, int row_height,
                           std::span<const DifferenceInterval> differences) const {
  const double left = corner.x + difference_panel_inset;
  const Rect area{left, corner.y, left + difference_panel_width,
                  corner.y + static_cast<double>(differences.size()) * row_height};
  const Panel panel{.area = area, .x = axis_};
  Canvas& canvas = figure.canvas();
  const auto get_row_y = [&](std::size_t i) { return area.top + (static_cast<double>(i) + 0.5) * row_height; };
  for (std::size_t i = 0; i < differences.size(); ++i) {
    canvas.fill({area.left, get_row_y(i), area.right, get_row_y(i) + 1}, theme::track);
  }
  draw_axes(figure, panel);
  const double zero = std::round(panel.to_pixel_x(0));
  canvas.fill({zero - 1, area.top, zero, area.bottom}, theme::foreground);

  for (std::size_t i = 0; i < differences.size(); ++i) {
    const DifferenceInterval& difference = differences[i];
    const double y = get_row_y(i);
    const Color color = difference.is_significant ? theme::palette[0] : theme::muted;
    if (std::isfinite(difference.low))
      canvas.fill({panel.to_pixel_x(100 * difference.low), y - 1, panel.to_pixel_x(100 * difference.high), y + 1},
                  color);
    if (std::isfinite(difference.mean)) {
      const Point center{panel.to_pixel_x(100 * difference.mean), y};
      canvas.draw_marker(center, Marker::circle, 5.5, color);
      if (!difference.is_significant) canvas.draw_marker(center, Marker::circle, 3.5, theme::background);
    }
    figure.draw_text(format_difference(difference), {area.right + value_width_, y}, {.anchor = Anchor::right});
    figure.draw_text(difference.verdict, {area.right + value_width_ + difference_text_inset, y}, {.color = color});
  }
  figure.draw_text("Points above the first trial", {area.center().x, figure.body().bottom - axis_title_inset},
                   x_title_style);
}

}  // namespace wick::plot
