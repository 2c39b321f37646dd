#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <span>
#include <utility>

#include "wick/apps/plot/charts.h"
#include "wick/apps/plot/labels.h"
#include "wick/apps/plot/panel.h"
#include "wick/apps/terminal/numbers.h"

namespace wick::plot {
namespace {

constexpr std::size_t max_panel_count = 200;
constexpr int min_cell_width = 345;
constexpr int panel_header_height = 52;
constexpr int panel_right_margin = 26;

int choose_column_count(int panel_count) {
  if (panel_count <= 1) return 1;
  if (panel_count == 2 || panel_count == 4) return 2;
  return panel_count <= 12 ? 3 : 4;
}

Axis make_count_axis(const Histogram& histogram) {
  Extent extent{0, 1};
  for (const std::int64_t count : histogram.counts) extent.add(static_cast<double>(count));
  return make_rounded_axis(extent, {.steps = 5, .min_step = 1});
}

std::string format_value_count(const Histogram& histogram) {
  const auto total = std::accumulate(histogram.counts.begin(), histogram.counts.end(), histogram.non_finite_count);
  std::string text = std::format("{} value{}", terminal::format_count(total), total == 1 ? "" : "s");
  if (histogram.non_finite_count > 0)
    text += std::format(", {} not finite", terminal::format_count(histogram.non_finite_count));
  return text;
}

void draw_histogram(Figure& figure, const Rect& area, const Histogram& histogram) {
  const double padding = 0.04 * (histogram.high - histogram.low);
  const int steps = static_cast<int>(area.width() / 100) + 4;
  const Panel panel{.area = area,
                    .x = make_linear_axis({histogram.low - padding, histogram.high + padding}, {.steps = steps}),
                    .y = make_count_axis(histogram)};
  draw_axes(figure, panel);

  const auto get_edge_x = [&](std::size_t bin) {
    const double t = static_cast<double>(bin) / static_cast<double>(histogram.counts.size());
    return std::round(panel.to_pixel_x(std::lerp(histogram.low, histogram.high, t)));
  };
  for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin) {
    if (histogram.counts[bin] == 0) continue;
    // A non-empty bin is at least 1 pixel high, so that single outliers are visible.
    const double top = std::min(panel.to_pixel_y(static_cast<double>(histogram.counts[bin])), area.bottom - 1);
    figure.canvas().fill({get_edge_x(bin), top, std::max(get_edge_x(bin + 1), get_edge_x(bin) + 1), area.bottom},
                         theme::palette[0]);
  }
}

}  // namespace

Chart draw(const Histograms& histograms) {
  const auto shown = std::span{histograms.tensors}.first(std::min(histograms.tensors.size(), max_panel_count));
  const int count = static_cast<int>(shown.size());
  const int columns = choose_column_count(count);
  const int rows = std::max((count + columns - 1) / columns, 1);
  const int cell_width = std::max((theme::body_width - axis_title_space) / columns, min_cell_width);
  const int cell_height = rows == 1 ? 380 : 270;

  int left_margin = 0;
  for (const NamedHistogram& tensor : shown) {
    left_margin = std::max(left_margin, make_count_axis(tensor.histogram).label_width() + y_tick_space);
  }
  const int panel_width = cell_width - left_margin - panel_right_margin;
  const Labels labels{get_names(shown), {.item_type = "tensor", .size = theme::label_size, .max_width = panel_width}};

  std::vector<std::string> notes;
  if (shown.empty()) notes.emplace_back("There are no weights.");
  if (shown.size() < histograms.tensors.size()) {
    notes.push_back(format_truncation_note(shown.size(), histograms.tensors.size()));
  }
  Figure figure{{.heading = histograms.heading,
                 .body_width = axis_title_space + columns * cell_width,
                 .body_height = rows * cell_height + axis_title_space - 12,
                 .notes = notes,
                 .aliases = labels.aliases}};
  const Rect body = figure.body();
  figure.draw_text("Value", {body.center().x + axis_title_space, body.bottom - axis_title_inset}, x_title_style);
  figure.draw_text("Count", {body.left + axis_title_inset, body.center().y}, y_title_style);

  for (int i = 0; i < count; ++i) {
    const int row = i / columns;
    const double left = body.left + axis_title_space + i % columns * cell_width + left_margin;
    const double top = body.top + row * cell_height;
    figure.draw_text(labels.texts[i], {left, top + 12}, {.size = theme::label_size});
    figure.draw_fitted_text(format_value_count(shown[i].histogram), panel_width, {left, top + 34},
                            {.size = theme::note_size, .color = theme::muted});
    draw_histogram(figure, {left, top + panel_header_height, left + panel_width, top + cell_height - x_tick_space - 14},
                   shown[i].histogram);
  }
  return std::move(figure).finish();
}

}  // namespace wick::plot
