#include "wick/apps/plot/bars.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <span>
#include <utility>

#include "wick/apps/plot/difference_panel.h"
#include "wick/apps/plot/labels.h"
#include "wick/apps/plot/panel.h"
#include "wick/apps/plot/typesetting.h"
#include "wick/apps/terminal/numbers.h"
#include "wick/apps/terminal/text.h"

namespace wick::plot {
namespace {

constexpr std::size_t max_bar_count = 1000;
constexpr int max_rows_per_column = 40;
constexpr int max_body_width = 1600;
constexpr int min_panel_width = 240;
constexpr int column_gap = 36;
constexpr int text_gap = 12;
constexpr int max_annotation_width = 220;

/// Rescales a percent axis to take fractions; tick labels stay in percent.
Axis convert_to_fractions(Axis axis) {
  axis.low /= 100;
  axis.high /= 100;
  for (Tick& tick : axis.ticks) tick.value /= 100;
  return axis;
}

/// Excludes diverged losses, which would compress the other bars.
Extent get_stable_loss_extent(std::span<const Bar> bars) {
  Extent means;
  for (const Bar& bar : bars) means.add(bar.value);
  Extent extent{0, 0};
  for (const Bar& bar : bars) {
    if (bar.value > get_divergence_threshold(means.low)) continue;
    for (const double value : {bar.value, bar.value + bar.stddev}) extent.add(value);
    for (const double dot : bar.dots) extent.add(dot);
  }
  return means.empty() ? Extent{0, 1} : extent;
}

/// For rates, zooms in on the data range, with enough padding below that the minimum has a visible bar.
Axis make_bar_axis(std::span<const Bar> bars, double reference, Quantity quantity, int steps) {
  if (quantity == Quantity::loss) return make_rounded_axis(get_stable_loss_extent(bars), {.steps = steps});
  Extent extent;
  extent.add(reference);
  for (const Bar& bar : bars) {
    for (const double value : {bar.value, bar.value - bar.stddev, bar.value + bar.stddev}) extent.add(value);
    for (const double dot : bar.dots) extent.add(dot);
  }
  const TickOptions options{.steps = steps, .unit = "%"};
  if (extent.empty() || extent.low == extent.high) return convert_to_fractions(make_rounded_axis({0, 100}, options));
  extent = {100 * extent.low, 100 * extent.high};
  const double range = extent.high - extent.low;
  const double low = extent.low - std::max(0.15 * range, 0.25);
  return convert_to_fractions(
      make_rounded_axis({low < 0.4 * extent.high ? 0 : low, std::min(extent.high + 0.02 * range, 100.0)}, options));
}

std::string format_bar_value(const Bar& bar, Quantity quantity) {
  if (!std::isfinite(bar.value)) return {};
  const bool loss = quantity == Quantity::loss;
  std::string text = loss ? terminal::format_loss(bar.value) : terminal::format_percent(bar.value);
  if (!std::isfinite(bar.stddev)) return text;
  return text + " ± " + (loss ? terminal::format_loss(bar.stddev) : std::format("{:.2f}", 100 * bar.stddev));
}

/// The widths of the text columns right of a panel. A bar without a value is annotated inside the panel.
struct TextMargin {
  TextMargin(std::span<const Bar> bars, Quantity quantity) {
    for (const Bar& bar : bars) {
      values = std::max(values, text_gap + measure_text(format_bar_value(bar, quantity), theme::tick_size));
      if (bar.annotation.empty() || !std::isfinite(bar.value)) continue;
      const int width = measure_text(terminal::make_printable(bar.annotation), theme::note_size);
      annotations = std::max(annotations, text_gap + std::min(width + text_gap, max_annotation_width));
    }
  }

  int values = 2 * text_gap;  // The overhang of the last tick label.
  int annotations = 0;
};

void draw_error_bar(Canvas& canvas, const Panel& panel, const Bar& bar, const Rect& row) {
  const double center_y = row.center().y;
  if (std::isfinite(bar.stddev)) {
    const double from = std::round(panel.to_pixel_x(bar.value - bar.stddev));
    const double to = std::round(panel.to_pixel_x(bar.value + bar.stddev));
    const double cap_size = std::round(row.height() / 4);
    canvas.fill({from, center_y - 1, to, center_y + 1}, theme::foreground);
    for (const double x : {from, to})
      canvas.fill({x - 1, center_y - cap_size, x + 1, center_y + cap_size}, theme::foreground);
  }
  // Dots are staggered vertically, so that equal values do not overlap.
  const double radius = std::clamp(row.height() / 9, 2.2, 3.6);
  for (std::size_t i = 0; i < bar.dots.size(); ++i) {
    const double t = (static_cast<double>(i) + 0.5) / static_cast<double>(bar.dots.size());
    const Point center{panel.to_pixel_x(bar.dots[i]), std::lerp(row.top + radius, row.bottom - radius, t)};
    canvas.draw_marker(center, Marker::circle, radius + 1, theme::background);
    canvas.draw_marker(center, Marker::circle, radius, theme::accent);
  }
}

void draw_column(Figure& figure, const Panel& panel, std::span<const Bar> bars, std::span<const std::string> labels,
                 const TextMargin& margin, Quantity quantity) {
  const Rect& area = panel.area;
  const double pitch = area.height() / static_cast<double>(std::max<std::size_t>(bars.size(), 1));
  const double inset = std::round(pitch / 6);
  const auto get_row_rect = [&](std::size_t i) {
    const double top = area.top + pitch * static_cast<double>(i);
    return Rect{area.left, top + inset, area.right, top + pitch - inset};
  };

  for (std::size_t i = 0; i < bars.size(); ++i) figure.canvas().fill(get_row_rect(i), theme::track);
  draw_axes(figure, panel);
  for (const auto& [i, bar] : std::views::enumerate(bars)) {
    const Rect row = get_row_rect(i);
    const double y = row.center().y;
    const TextStyle annotation_style{.size = theme::note_size, .color = theme::muted};
    figure.draw_text(labels[i], {area.left - text_gap, y}, {.anchor = Anchor::right});
    if (!std::isfinite(bar.value)) {
      figure.draw_fitted_text(bar.annotation, area.width() - 2 * text_gap, {area.left + text_gap, y}, annotation_style);
      continue;
    }
    figure.canvas().fill({row.left, row.top, panel.to_pixel_x(bar.value), row.bottom}, theme::bar);
    draw_error_bar(figure.canvas(), panel, bar, row);
    figure.draw_text(format_bar_value(bar, quantity), {area.right + margin.values, y}, {.anchor = Anchor::right});
    figure.draw_fitted_text(bar.annotation, margin.annotations - text_gap, {area.right + margin.values + text_gap, y},
                            annotation_style);
  }
}

void draw_reference(Canvas& canvas, const Panel& panel, double value) {
  constexpr int period = 12;
  const double x = std::round(panel.to_pixel_x(value));
  for (int offset = 0; offset < panel.area.height(); offset += period) {
    const double y = panel.area.top + offset;
    canvas.fill({x - 1, y, x + 1, std::min(y + 7, panel.area.bottom)}, theme::foreground);
  }
}

}  // namespace

Chart draw(const Bars& bars) {
  const auto shown = std::span{bars.bars}.first(std::min(bars.bars.size(), max_bar_count));
  const int count = static_cast<int>(shown.size());
  const Labels labels{get_names(shown), {.item_type = bars.item_type, .size = theme::tick_size, .max_width = 380}};
  const TextMargin margin{shown, bars.quantity};

  const auto differences = std::span{bars.differences}.first(std::min(bars.differences.size(), max_bar_count));
  const DifferencePanel difference_panel{differences};

  const int left_margin = labels.width + text_gap + 8;
  const int right_margin = margin.values + margin.annotations + difference_panel.width();
  const int min_column_width = left_margin + min_panel_width + right_margin + column_gap;
  const int column_count =
      std::clamp((count - 1) / max_rows_per_column + 1, 1, std::max(max_body_width / min_column_width, 1));
  const int default_body_width = theme::body_width + difference_panel.width() / 3;
  const int row_count = std::max((count + column_count - 1) / column_count, 1);
  const int row_height = 2 * std::clamp(220 / row_count, 11, 32);
  const int column_width =
      std::max((column_count > 1 ? max_body_width : default_body_width - axis_title_space + column_gap) / column_count,
               min_column_width);
  const int panel_width = column_width - column_gap - left_margin - right_margin;

  const Axis axis = make_bar_axis(shown, bars.reference, bars.quantity, std::clamp(panel_width / 85, 3, 10));
  std::vector<std::string> notes = bars.notes;
  if (shown.size() < bars.bars.size()) notes.push_back(format_truncation_note(shown.size(), bars.bars.size()));
  if (std::ranges::any_of(shown, [&](const Bar& bar) { return bar.value > axis.high; })) {
    notes.push_back(std::format("Bars beyond {} are cut off.", axis.ticks.back().label));
  }
  if (axis.low != 0) notes.push_back(std::format("The bars start at {}, not at zero.", axis.ticks.front().label));

  Figure figure{{.heading = bars.heading,
                 .body_width = axis_title_space + column_count * column_width - column_gap,
                 .body_height = row_count * row_height + x_tick_space + axis_title_space,
                 .notes = notes,
                 .aliases = labels.aliases}};
  const Rect body = figure.body();
  figure.draw_text(bars.name_label, {body.left + axis_title_inset, body.top + row_count * row_height / 2.0},
                   y_title_style);
  for (int column = 0; column < column_count; ++column) {
    const int first = column * row_count;
    const int size = std::min(row_count, count - first);
    const double left = body.left + axis_title_space + column * column_width + left_margin;
    const Panel panel{.area = {left, body.top, left + panel_width, body.top + std::max(size, 1) * row_height},
                      .x = axis};
    draw_column(figure, panel, shown.subspan(first, size), std::span{labels.texts}.subspan(first, size), margin,
                bars.quantity);
    if (std::isfinite(bars.reference)) draw_reference(figure.canvas(), panel, bars.reference);
    if (!differences.empty()) {
      const double differences_left = panel.area.right + margin.values + margin.annotations;
      difference_panel.draw(figure, {differences_left, body.top}, row_height, differences.subspan(first, size));
    }
    figure.draw_fitted_text(bars.value_label, panel_width, {panel.area.center().x, body.bottom - axis_title_inset},
                            x_title_style);
  }
  return std::move(figure).finish();
}

}  // namespace wick::plot
