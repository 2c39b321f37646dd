#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <stdexcept>
#include <utility>

#include "wick/apps/plot/charts.h"
#include "wick/apps/plot/matrix.h"
#include "wick/apps/plot/typesetting.h"

namespace wick::plot {
namespace {

/// In percent. Excludes outliers below Tukey's lower fence, which would compress the color range.
Axis make_rate_scale(std::vector<double> rates) {
  std::erase_if(rates, [](double rate) { return !std::isfinite(rate); });
  if (rates.empty()) return make_rounded_axis({0, 100}, {.unit = "%"});
  std::ranges::sort(rates);
  const double lower_quartile = rates[rates.size() / 4];
  const double upper_quartile = rates[3 * rates.size() / 4];
  const double fence = lower_quartile - 1.5 * (upper_quartile - lower_quartile);
  const double low = 100 * *std::ranges::lower_bound(rates, fence);
  // Spans at least 0.5 percentage points, so that noise from a few samples is not magnified.
  const double high = std::max(100 * rates.back(), 0.5);
  return make_rounded_axis({std::min(low, high - 0.5), high}, {.unit = "%"});
}

void draw_corner_flag(Canvas& canvas, const Rect& cell) {
  const double side = std::min({16.0, cell.width() / 2, cell.height() / 2});
  const Point left{cell.right - side, cell.top};
  canvas.fill_between(std::array{left, Point{cell.right, cell.top}},
                      std::array{left, Point{cell.right, cell.top + side}}, theme::accent);
}

void draw_text_lines(Figure& figure, const std::vector<std::string>& lines, Point center, const TextStyle& style) {
  const int pitch = line_height(style.size) + 2;
  center.y -= pitch * (static_cast<double>(lines.size()) - 1) / 2;
  for (const std::string& line : lines) {
    figure.draw_text(line, center, style);
    center.y += pitch;
  }
}

}  // namespace

Chart draw(const HeatMap& map) {
  const int rows = static_cast<int>(map.rows.size());
  const int columns = static_cast<int>(map.columns.size());
  if (map.rates.empty() || map.rates.size() != map.rows.size() * map.columns.size()) {
    throw std::invalid_argument{"rates must be non-empty and have rows.size() * columns.size() elements"};
  }
  const int size = std::max(rows, columns) > 12 ? 12 : theme::tick_size;
  const int rate_text_width = measure_text("100.00", size) + 6;
  const int cell_width = std::min(std::max(760 / columns, rate_text_width), std::max(2800 / columns, 1));
  const int cell_height = std::min(std::max(440 / rows, line_height(size) + 7), std::max(5600 / rows, 1));
  const bool has_rates = cell_width >= rate_text_width && cell_height > line_height(size);
  const Matrix matrix{
      .width = columns * cell_width,
      .height = rows * cell_height,
      .label_size = size,
      .rows = {map.row_label, {map.rows, {.item_type = "row", .size = size, .max_width = 320}}},
      .columns = {map.column_label, {map.columns, {.item_type = "column", .size = size, .max_width = 240}}},
      .colorbar_title = map.value_label,
      .scale = make_rate_scale(map.rates)};

  FigureLayout layout = matrix.make_layout(map.heading);
  layout.notes = map.notes;

  if (std::ranges::any_of(map.rates, [&](double rate) { return 100 * rate < matrix.scale.low - 1e-6; })) {
    layout.notes.push_back(std::format("All below {} have the palest shade.", matrix.scale.ticks.front().label));
  }
  if (std::ranges::any_of(map.rates, [](double rate) { return !std::isfinite(rate); }))
    layout.notes.emplace_back("A white cell has no result.");
  if (std::ranges::any_of(map.annotations, [](const std::string& annotation) { return !annotation.empty(); })) {
    layout.notes.emplace_back("A red corner: some of the cell's runs diverged or did not finish.");
  }

  Figure figure{layout};
  const Rect area = matrix.draw_decorations(figure);
  const int gap = has_rates ? 1 : 0;
  for (int i = 0; i < rows * columns; ++i) {
    const int row = i / columns;
    const Point corner{area.left + i % columns * cell_width, area.top + row * cell_height};
    const Rect cell{corner.x, corner.y, corner.x + cell_width - gap, corner.y + cell_height - gap};
    const double percent = 100 * map.rates[i];
    const std::string annotation = map.annotations.empty() ? "" : map.annotations.at(i);
    const double intensity = std::isfinite(percent) ? matrix.scale.fraction(percent) : 0;
    std::vector<std::string> lines;
    if (std::isfinite(percent)) {
      figure.canvas().fill(cell, get_colormap_color(intensity));
      lines.push_back(std::format("{:.2f}", percent));
    }
    if (!annotation.empty()) {
      draw_corner_flag(figure.canvas(), cell);
      if (cell_height > 3 * line_height(size) && measure_text(annotation, size) < cell_width)
        lines.push_back(annotation);
    }
    if (has_rates) draw_text_lines(figure, lines, cell.center(), {size, get_contrast_color(intensity), Anchor::center});
  }
  return std::move(figure).finish();
}

}  // namespace wick::plot
