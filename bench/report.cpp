#include "wick/bench/report.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "wick/apps/plot/panel.h"
#include "wick/apps/terminal/table.h"

namespace wick::bench {
namespace {

/// The results of one family that have a baseline.
struct Family {
  std::string name;
  std::vector<const Result*> results;

  double geometric_mean() const {
    double logs = 0;
    for (const Result* result : results) logs += std::log(result->ratio());
    return std::exp(logs / static_cast<double>(results.size()));
  }
  const Result& worst() const { return *std::ranges::min(results, {}, &Result::ratio); }
};

/// Ratios to a copy form their own family, so that they are never averaged with ratios to a library.
std::vector<Family> group_by_family(const std::vector<Result>& results) {
  std::vector<Family> all;
  for (const Result& result : results) {
    if (!result.comparison.baseline) continue;
    const std::string name = result.family + (result.comparison.baseline->name == "copy" ? " (to a copy)" : "");
    auto family = std::ranges::find(all, name, &Family::name);
    if (family == all.end()) family = all.insert(family, {name});
    family->results.push_back(&result);
  }
  return all;
}

std::string format_value(double value, int decimals, const char* unit = "") {
  return value == 0 ? "-" : std::format("{:.{}f}{}", value, decimals, unit);
}

}  // namespace

std::string format_tables(const std::vector<Result>& results) {
  constexpr auto right = terminal::Align::right;
  terminal::Table rows{{{"family"},
                        {"shape"},
                        {"time (us)", right},
                        {"GFLOP/s", right},
                        {"GB/s", right},
                        {"of peak", right},
                        {"baseline"},
                        {"its time (us)", right},
                        {"ratio", right}}};
  for (const Result& result : results) {
    const Timing baseline = result.comparison.baseline.value_or(Timing{"-", 0});
    rows.add_row({result.family, result.name, format_value(1e6 * result.comparison.wick.seconds, 2),
                  format_value(result.gflops, 1), format_value(result.gigabytes, 1),
                  format_value(100 * result.share_of_peak, 0, "%"), baseline.name,
                  format_value(1e6 * baseline.seconds, 2), format_value(result.ratio(), 2)});
  }
  terminal::Table summary{
      {{"family"}, {"shapes", right}, {"geometric mean", right}, {"worst", right}, {"worst shape"}}};
  for (const Family& family : group_by_family(results)) {
    summary.add_row({family.name, std::to_string(family.results.size()), format_value(family.geometric_mean(), 2),
                     format_value(family.worst().ratio(), 2), family.worst().name});
  }
  return rows.render() + '\n' + summary.render();
}

std::string render_chart(const std::vector<Result>& results, const std::string& device) {
  using namespace plot;
  constexpr int row_height = 28;
  constexpr int name_width = 300;
  constexpr int mean_width = 70;
  const std::vector<Family> rows = group_by_family(results);
  const int height = row_height * std::max(static_cast<int>(rows.size()), 1);
  Extent log2_range{-1, 1};
  for (const Result& result : results) {
    if (result.ratio() > 0) log2_range.add(std::log2(result.ratio()));
  }
  Axis axis = make_rounded_axis(log2_range, {.min_step = 1});
  for (Tick& tick : axis.ticks)
    tick.label = std::format("{}{}", tick.value < 0 ? "1/" : "", std::exp2(std::abs(tick.value)));

  Figure figure{{.heading = {"wick against its baselines", device},
                 .body_height = height + x_tick_space + axis_title_space,
                 .notes = {"Small dots are shapes. The diamond and the number are their geometric mean."}}};
  const Rect body = figure.body();
  const Panel panel{.area = {body.left + name_width, body.top, body.right - mean_width, body.top + height}, .x = axis};
  const auto to_pixel_x = [&](double ratio) { return panel.to_pixel_x(std::log2(ratio)); };
  draw_axes(figure, panel);
  const double parity_x = std::round(to_pixel_x(1));
  figure.canvas().fill({parity_x - 1, panel.area.top, parity_x + 1, panel.area.bottom}, theme::foreground);
  double y = body.top + row_height / 2.0;
  for (const Family& family : rows) {
    figure.draw_text(family.name, {panel.area.left - 12, y}, {.anchor = Anchor::right});
    for (const Result* result : family.results)
      figure.canvas().draw_marker({to_pixel_x(result->ratio()), y}, Marker::circle, 3.5, theme::bar);
    figure.canvas().draw_marker({to_pixel_x(family.geometric_mean()), y}, Marker::diamond, 6, theme::accent);
    figure.draw_text(format_value(family.geometric_mean(), 2), {body.right, y}, {.anchor = Anchor::right});
    y += row_height;
  }
  figure.draw_text("Baseline time over wick's: above 1, wick is faster",
                   {panel.area.center().x, body.bottom - axis_title_inset}, x_title_style);
  return encode_png(std::move(figure).finish().image);
}

}  // namespace wick::bench
