#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "wick/apps/plot/charts.h"
#include "wick/apps/plot/matrix.h"
#include "wick/apps/plot/typesetting.h"

namespace wick::plot {
namespace {

constexpr int default_matrix_size = 620;
constexpr int max_matrix_size = 2800;
constexpr int min_font_size = 11;
constexpr int max_annotated_classes = 40;

struct CellLayout {
  explicit CellLayout(const ConfusionMatrix& confusion)
      : classes{std::max(static_cast<int>(confusion.classes.size()), 1)} {
    std::int64_t max_count = 0;
    for (const auto& row : confusion.counts) max_count = std::max(max_count, *std::ranges::max_element(row));
    const auto get_count_width = [&](int size) { return measure_text(std::to_string(max_count), size) + 4; };

    const int min_cell_size = std::max(line_height(min_font_size), has_counts() ? get_count_width(min_font_size) : 0);
    const int integer_cell_size = std::max(default_matrix_size / classes, min_cell_size);
    side = std::min(integer_cell_size * classes, max_matrix_size);
    while (label_size > min_font_size && line_height(label_size) > integer_cell_size) --label_size;
    count_size = classes <= 4 ? theme::title_size : label_size;
    while (count_size > min_font_size && get_count_width(count_size) > integer_cell_size) --count_size;
  }

  [[nodiscard]] bool has_counts() const { return classes <= max_annotated_classes; }
  [[nodiscard]] double cell() const { return static_cast<double>(side) / classes; }
  [[nodiscard]] double edge(std::ptrdiff_t index) const { return std::floor(index * cell()); }

  int classes;
  int side = 0;
  int label_size = theme::tick_size;
  int count_size = 0;
};

void draw_cells(Figure& figure, const Rect& area, const CellLayout& grid, const ConfusionMatrix& confusion) {
  Canvas& canvas = figure.canvas();
  // Cells with counts are separated by 1-pixel gaps; otherwise a grid line marks every tenth label.
  const double gap = grid.has_counts() ? 1 : 0;
  for (int i = 0; !grid.has_counts() && i < grid.classes; i += 10 * get_label_stride(grid.cell(), grid.label_size)) {
    const double offset = grid.edge(i);
    canvas.fill({area.left + offset, area.top, area.left + offset + 1, area.bottom}, theme::grid);
    canvas.fill({area.left, area.top + offset, area.right, area.top + offset + 1}, theme::grid);
  }
  for (const auto& [row, counts] : std::views::enumerate(confusion.counts)) {
    const auto total = static_cast<double>(std::ranges::fold_left(counts, std::int64_t{0}, std::plus{}));
    for (const auto& [column, count] : std::views::enumerate(counts)) {
      // Square-root scale: on a linear scale, the errors of an accurate model would be invisible.
      const double intensity = count > 0 ? std::sqrt(static_cast<double>(count) / total) : 0;
      const double left = area.left + grid.edge(column);
      const double top = area.top + grid.edge(row);
      const Rect cell{left, top, left + std::ceil(grid.cell()) - gap, top + std::ceil(grid.cell()) - gap};
      if (count > 0) canvas.fill(cell, get_colormap_color(intensity));
      if (!grid.has_counts()) continue;
      const Color color = count == 0 ? theme::faint : get_contrast_color(intensity);
      figure.draw_text(std::to_string(count), cell.center(),
                       {.size = grid.count_size, .color = color, .anchor = Anchor::center});
    }
  }
}

std::vector<Tick> make_fraction_ticks() {
  std::vector<Tick> ticks;
  for (const int percent : {0, 1, 5, 10, 25, 50, 75, 100}) {
    ticks.push_back({std::sqrt(percent / 100.0), std::format("{}%", percent)});
  }
  return ticks;
}

}  // namespace

Chart draw(const ConfusionMatrix& confusion) {
  const auto has_class_count = [&](const auto& list) { return list.size() == confusion.classes.size(); };
  if (!has_class_count(confusion.counts) || !std::ranges::all_of(confusion.counts, has_class_count)) {
    throw std::invalid_argument{"counts must have one row and one column per element of classes"};
  }

  const CellLayout grid{confusion};
  const Labels labels{confusion.classes, {.item_type = "class", .size = grid.label_size, .max_width = 240}};
  const Matrix matrix{.width = grid.side,
                      .height = grid.side,
                      .label_size = grid.label_size,
                      .rows = {"True class", labels},
                      .columns = {"Predicted class", labels},
                      .colorbar_title = "Share of the true class",
                      .scale = {.ticks = make_fraction_ticks()}};
  Figure figure{matrix.make_layout(confusion.heading)};
  draw_cells(figure, matrix.draw_decorations(figure), grid, confusion);
  return std::move(figure).finish();
}

}  // namespace wick::plot
