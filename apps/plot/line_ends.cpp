#include "wick/apps/plot/line_ends.h"

#include <algorithm>
#include <cmath>

#include "wick/apps/plot/typesetting.h"

namespace wick::plot {
namespace {

constexpr int end_pitch = line_height(theme::tick_size);

/// Returns each label's y. Overlapping labels are stacked around their mean y. `ends` must be sorted by y.
std::vector<double> compute_label_positions(const std::vector<LineEnd>& ends, const Rect& area) {
  struct LabelGroup {
    double y_sum;
    int count;
  };
  const auto get_top = [&](const LabelGroup& group) {
    const double span = end_pitch * (group.count - 1);
    return std::round(std::max(area.top, std::min(group.y_sum / group.count - span / 2, area.bottom - span)));
  };
  std::vector<LabelGroup> groups;
  for (const LineEnd& end : ends) {
    LabelGroup group{end.at.y, 1};
    for (; !groups.empty() && get_top(groups.back()) + end_pitch * groups.back().count > get_top(group);
         groups.pop_back()) {
      group = {group.y_sum + groups.back().y_sum, group.count + groups.back().count};
    }
    groups.push_back(group);
  }
  std::vector<double> positions;
  for (const LabelGroup& group : groups) {
    for (int i = 0; i < group.count; ++i) positions.push_back(get_top(group) + end_pitch * i);
  }
  return positions;
}

void draw_leader(Canvas& canvas, Point from, Point to, Color color) {
  const int dots = static_cast<int>(std::hypot(to.x - from.x, to.y - from.y) / 5);
  for (int i = 1; i <= dots; ++i) {
    const double t = 1.0 * i / dots;
    canvas.draw_marker({std::lerp(from.x, to.x, t), std::lerp(from.y, to.y, t)}, Marker::circle, 0.9,
                       color.with_opacity(0.6));
  }
}

}  // namespace

void label_line_ends(Figure& figure, std::vector<LineEnd> ends, double left, const Rect& area) {
  std::ranges::stable_sort(ends, {}, [](const LineEnd& end) { return end.at.y; });
  const std::vector<double> positions = compute_label_positions(ends, area);
  for (std::size_t i = 0; i < ends.size(); ++i) {
    // The leader is horizontal up to the last epoch, so that it is not mistaken for data.
    const Point bend{left - line_end_gap, ends[i].at.y};
    draw_leader(figure.canvas(), ends[i].at, bend, ends[i].color);
    draw_leader(figure.canvas(), bend, {left - 4, positions[i]}, ends[i].color);
    figure.draw_text(ends[i].text, {left, positions[i]}, {.color = ends[i].color});
  }
}

}  // namespace wick::plot
