#include "wick/apps/plot/panel.h"

namespace wick::plot {
namespace {

constexpr int tick_length = 5;
constexpr int tick_label_gap = 10;

/// Labels every nth tick, counted from zero so that zero is always labeled.
bool has_label(const Panel& panel, const Tick& tick, int label_width) {
  if (panel.x.ticks.size() < 2) return true;
  const double step = panel.x.ticks[1].value - panel.x.ticks[0].value;
  const double spacing = panel.area.width() * step / (panel.x.high - panel.x.low);
  return std::llround(tick.value / step) % std::llround(std::ceil((label_width + tick_label_gap) / spacing)) == 0;
}

}  // namespace

// 1-pixel lines are snapped to the pixel grid to avoid blur. The axes are just outside the area.
void draw_axes(Figure& figure, const Panel& panel) {
  const Rect& area = panel.area;
  Canvas& canvas = figure.canvas();
  const int label_width = panel.x.label_width();
  for (const Tick& tick : panel.x.ticks) {
    const double x = std::round(panel.to_pixel_x(tick.value)) - 1;
    canvas.fill({x, area.top, x + 1, area.bottom}, theme::grid);
    canvas.fill({x, area.bottom + 1, x + 1, area.bottom + 1 + tick_length}, theme::muted);
    if (has_label(panel, tick, label_width))
      figure.draw_text(tick.label, {x + 0.5, area.bottom + 19}, {.anchor = Anchor::center});
  }
  for (const Tick& tick : panel.y.ticks) {
    const double y = std::round(panel.to_pixel_y(tick.value));
    canvas.fill({area.left, y, area.right, y + 1}, theme::grid);
    canvas.fill({area.left - 1 - tick_length, y, area.left - 1, y + 1}, theme::muted);
    figure.draw_text(tick.label, {area.left - y_tick_space, y}, {.anchor = Anchor::right});
  }
  canvas.fill({area.left - 1, area.top, area.left, area.bottom}, theme::muted);
  canvas.fill({area.left - 1, area.bottom, area.right, area.bottom + 1}, theme::muted);
}

}  // namespace wick::plot
