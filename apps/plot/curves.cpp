#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <ranges>
#include <span>
#include <utility>

#include "wick/apps/plot/charts.h"
#include "wick/apps/plot/labels.h"
#include "wick/apps/plot/line_ends.h"
#include "wick/apps/plot/panel.h"
#include "wick/apps/plot/typesetting.h"
#include "wick/apps/terminal/numbers.h"

namespace wick::plot {
namespace {

constexpr int body_height = 540;
constexpr int legend_gap = 26;
constexpr int legend_handle_width = 44;  // The line sample and the padding after it.
constexpr int legend_row_height = 23;
constexpr double logarithmic_ratio = 50;

struct LineStyle {
  Color color;
  Marker marker = Marker::circle;
  double width = 2.4;
  double marker_radius = 4.2;
};

/// 3 markers and 7 colors give 21 distinct combinations.
constexpr std::size_t distinct_style_count = 3 * theme::palette.size();
LineStyle get_line_style(std::size_t series) {
  return {.color = theme::palette[series % theme::palette.size()], .marker = static_cast<Marker>(series % 3)};
}
constexpr LineStyle unlabeled_style{.color = theme::faint.with_opacity(0.6), .width = 1.2, .marker_radius = 2.5};

double get_unit_scale(Quantity quantity) { return quantity == Quantity::rate ? 100 : 1; }

Extent get_extent(const Series& series, Quantity quantity) {
  Extent extent;
  for (const auto* values : {&series.values, &series.low, &series.high}) {
    for (const double value : *values) extent.add(value * get_unit_scale(quantity));
  }
  return extent;
}

/// A series whose maximum exceeds this has diverged.
double get_max_stable_value(const Curves& curves) {
  Extent peaks;
  for (const Series& series : curves.series) peaks.add(get_extent(series, curves.quantity).high);
  return curves.quantity == Quantity::loss ? get_divergence_threshold(peaks.low) : HUGE_VAL;
}

/// Diverged series would compress the others, so they only contribute to the lower bound.
Axis make_value_axis(const Curves& curves) {
  const double threshold = get_max_stable_value(curves);
  Extent extent;
  for (const Series& series : curves.series) {
    const Extent series_extent = get_extent(series, curves.quantity);
    if (series_extent.low <= threshold) extent.add(series_extent.low);
    if (series_extent.high <= threshold) extent.add(series_extent.high);
  }
  if (curves.quantity == Quantity::rate) {
    if (extent.empty()) extent = {0, 100};
    const double range = extent.high - extent.low;
    // Spans at least 0.5 percentage points, so that noise from a few samples is not magnified.
    const double widening = std::max(0.5 - range, 0.04 * range) / 2;
    return make_rounded_axis(
        {std::clamp(extent.low - widening, 0.0, 99.5), std::clamp(extent.high + widening, 0.5, 100.0)}, {.unit = "%"});
  }
  if (!extent.empty() && extent.low > 0) {
    if (extent.high > logarithmic_ratio * extent.low) return make_logarithmic_axis(extent);
    const double padding = 0.02 * (extent.high - extent.low);
    extent = {extent.low < extent.high / 4 ? 0 : extent.low - padding, extent.high + padding};
  }
  return make_rounded_axis(extent, {});
}

double get_epoch_count(std::span<const Series> all_series) {
  double epochs = 1;
  for (const Series& series : all_series) epochs = std::max(epochs, static_cast<double>(series.values.size()));
  return epochs;
}

Axis make_epoch_axis(double epochs) {
  const double padding = epochs > 1 ? 0.03 * (epochs - 1) : 0.5;
  return make_linear_axis({std::max(1 - padding, 0.0), epochs + padding}, {.steps = 12, .min_step = 1});
}

struct Plotter {
  Canvas& canvas;
  const Panel& panel;
  double scale;

  [[nodiscard]] Point get_point(std::span<const double> values, std::size_t i) const {
    return panel.at(static_cast<double>(i + 1), values[i] * scale);
  }

  void draw_band(const Series& series, Color color) const {
    const std::size_t count = std::min(series.low.size(), series.high.size());
    const auto is_valid = [&](std::size_t i) {
      return i < count && std::isfinite(series.low[i]) && std::isfinite(series.high[i]);
    };
    std::vector<Point> upper;
    std::vector<Point> lower;
    for (std::size_t i = 0; i < count; ++i) {
      if (!is_valid(i)) continue;
      upper.push_back(get_point(series.high, i));
      lower.push_back(get_point(series.low, i));
      if (is_valid(i + 1)) continue;
      if (upper.size() == 1) canvas.fill({upper[0].x - 8, upper[0].y, lower[0].x + 8, lower[0].y}, color);
      canvas.fill_between(std::exchange(upper, {}), std::exchange(lower, {}), color);
    }
  }

  /// Draws markers on about `marker_count` points, and on every isolated point.
  void draw_line(std::span<const double> values, const LineStyle& style, int marker_count) const {
    const std::size_t stride = marker_count > 0 ? static_cast<std::size_t>(panel.x.high / marker_count) + 1 : 0;
    std::vector<Point> polyline;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!std::isfinite(values[i])) continue;
      polyline.push_back(get_point(values, i));
      const bool is_last = i + 1 == values.size() || !std::isfinite(values[i + 1]);
      if ((stride > 0 && (i + 1) % stride == 0) || (is_last && polyline.size() == 1)) {
        canvas.draw_marker(polyline.back(), style.marker, style.marker_radius, style.color);
      }
      if (is_last) canvas.stroke(std::exchange(polyline, {}), style.width, style.color);
    }
  }
};

void draw_legend(Figure& figure, Point corner, std::span<const std::string> labels, std::size_t labeled) {
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const LineStyle style = i < labeled ? get_line_style(i) : unlabeled_style;
    const double y = corner.y + (static_cast<double>(i) + 0.5) * legend_row_height;
    figure.canvas().stroke(std::array<Point, 2>{{{corner.x, y}, {corner.x + 34, y}}}, style.width, style.color);
    if (i < labeled) figure.canvas().draw_marker({corner.x + 17, y}, style.marker, style.marker_radius, style.color);
    figure.draw_text(labels[i], {corner.x + legend_handle_width, y}, {});
  }
}

/// Returns the indices of the series to label. Above `distinct_style_count`, most are drawn gray and unlabeled.
std::vector<std::size_t> select_labeled_series(const Curves& curves) {
  auto indices = std::views::iota(0UZ, curves.series.size()) | std::ranges::to<std::vector>();
  if (indices.size() <= distinct_style_count) return indices;
  if (!curves.priority_order.empty()) indices = curves.priority_order;
  indices.resize(std::min(indices.size(), theme::palette.size()));
  return indices;
}

bool has_missing_value(const Series& series) {
  return !std::ranges::all_of(series.values, [](double value) { return std::isfinite(value); });
}

bool is_clipped(const Series& series, const Curves& curves, const Axis& values) {
  return curves.quantity == Quantity::loss && get_extent(series, curves.quantity).high > values.high;
}

/// Returns positions in data coordinates (epoch, value), sorted by descending value.
std::vector<LineEnd> get_line_ends(std::span<const Series> lines, Quantity quantity) {
  std::vector<LineEnd> ends;
  for (const auto& [i, line] : std::views::enumerate(lines)) {
    const auto last = std::ranges::find_last_if(line.values, [](double value) { return std::isfinite(value); }).begin();
    if (last == line.values.end()) continue;
    ends.push_back({{static_cast<double>(last - line.values.begin() + 1), *last * get_unit_scale(quantity)},
                    quantity == Quantity::rate ? terminal::format_percent(*last) : terminal::format_loss(*last),
                    get_line_style(i).color});
  }
  std::ranges::stable_sort(ends, std::greater<>{}, [](const LineEnd& end) { return end.at.y; });
  return ends;
}

std::vector<std::string> make_notes(const Curves& curves, const Axis& values, bool has_bands) {
  std::vector<std::string> notes;
  if (has_bands && !curves.band_description.empty())
    notes.push_back(std::format("Bands: {}.", curves.band_description));
  if (curves.series.size() > distinct_style_count && !curves.priority_description.empty()) {
    notes.push_back(std::format("In colour: {}.", curves.priority_description));
  }
  if (std::ranges::any_of(curves.series, has_missing_value)) {
    notes.emplace_back("Values that are missing or not finite are left out.");
  }
  if (std::ranges::any_of(curves.series, [&](const Series& series) { return is_clipped(series, curves, values); })) {
    notes.push_back(std::format("Losses above {} are drawn at the top edge{}.", values.ticks.back().label,
                                has_bands ? ", and their lines have no band" : ""));
  }
  if (values.logarithmic) {
    notes.emplace_back("The vertical axis is logarithmic.");
  } else if (values.low != 0) {
    notes.emplace_back("The vertical axis does not start at zero.");
  }
  return notes;
}

}  // namespace

Chart draw(const Curves& curves) {
  const std::span<const Series> all_series = curves.series;
  const std::vector<std::size_t> indices = select_labeled_series(curves);
  const std::vector labeled(std::from_range, indices | std::views::transform([&](auto i) { return all_series[i]; }));
  const std::size_t unlabeled_count = all_series.size() - labeled.size();
  const bool has_bands = std::ranges::any_of(labeled, [](const Series& series) { return !series.low.empty(); });

  Labels legend{get_names(labeled), {.item_type = "trial", .size = theme::tick_size, .max_width = 280}, indices};
  for (auto&& [series, text] : std::views::zip(labeled, legend.texts)) {
    const std::string annotation = series.annotation.empty() && series.values.empty() ? "no epochs" : series.annotation;
    if (!annotation.empty()) text += " (" + annotation + ")";
  }
  if (unlabeled_count > 0) legend.texts.push_back(std::format("{} others", unlabeled_count));
  for (const std::string& text : legend.texts)
    legend.width = std::max(legend.width, measure_text(text, theme::tick_size));
  const bool has_legend = all_series.size() > 1 || (all_series.size() == 1 && !all_series[0].name.empty());

  std::vector<LineEnd> ends = get_line_ends(labeled, curves.quantity);
  int end_label_width = 0;
  for (const LineEnd& end : ends)
    end_label_width = std::max(end_label_width, line_end_gap + measure_text(end.text, theme::tick_size));

  Panel panel{.x = make_epoch_axis(get_epoch_count(all_series)), .y = make_value_axis(curves)};
  Figure figure{{.heading = curves.heading,
                 .body_height = body_height,
                 .notes = make_notes(curves, panel.y, has_bands),
                 .aliases = legend.aliases}};
  const Rect body = figure.body();
  const double legend_left = body.right - (has_legend ? legend_gap + legend_handle_width + legend.width : 8);
  panel.area = {body.left + axis_title_space + panel.y.label_width() + y_tick_space, body.top + 6,
                legend_left - end_label_width, body.bottom - axis_title_space - x_tick_space};
  draw_axes(figure, panel);
  const Point middle = panel.area.center();
  figure.draw_text("Epoch", {middle.x, body.bottom - axis_title_inset}, x_title_style);
  figure.draw_fitted_text(curves.y_label, panel.area.height(), {body.left + axis_title_inset, middle.y}, y_title_style);

  const Plotter plotter{.canvas = figure.canvas(), .panel = panel, .scale = get_unit_scale(curves.quantity)};
  for (std::size_t i = 0; i < all_series.size(); ++i) {
    if (!std::ranges::contains(indices, i)) plotter.draw_line(all_series[i].values, unlabeled_style, 0);
  }
  for (std::size_t i = 0; i < labeled.size(); ++i) {
    if (!is_clipped(labeled[i], curves, panel.y))
      plotter.draw_band(labeled[i], get_line_style(i).color.with_opacity(0.14));
  }
  for (LineEnd& end : ends) end.at = panel.at(end.at.x, end.at.y);
  label_line_ends(figure, std::move(ends), panel.to_pixel_x(get_epoch_count(all_series)) + line_end_gap, panel.area);
  for (std::size_t i = 0; i < labeled.size(); ++i) plotter.draw_line(labeled[i].values, get_line_style(i), 32);
  if (has_legend) draw_legend(figure, {legend_left + legend_gap, panel.area.top}, legend.texts, labeled.size());
  return std::move(figure).finish();
}

}  // namespace wick::plot
