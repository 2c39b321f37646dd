#include "wick/apps/plot/matrix.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "wick/apps/plot/typesetting.h"

namespace wick::plot {
namespace {

constexpr int label_gap = 8;
constexpr int colorbar_inset = 32;
constexpr int colorbar_width = 22;
constexpr int max_colorbar_height = 620;

double get_cell_size(int length, const Labels& labels) {
  return length / static_cast<double>(std::max<std::size_t>(labels.texts.size(), 1));
}

bool needs_rotated_labels(const Matrix& matrix) {
  const double cell = get_cell_size(matrix.width, matrix.columns.labels);
  return matrix.columns.labels.width + 2 > cell * get_label_stride(cell, matrix.label_size);
}

int get_row_header_width(const Matrix& matrix) { return axis_title_space + matrix.rows.labels.width + label_gap; }

void draw_colorbar(Figure& figure, const Rect& area, const Matrix& matrix) {
  for (int step = 0; step < area.height(); ++step) {
    figure.canvas().fill({area.left, area.bottom - step - 1, area.right, area.bottom - step},
                         get_colormap_color((step + 0.5) / area.height()));
  }
  figure.canvas().draw_border(area, theme::faint);
  for (const Tick& tick : matrix.scale.ticks) {
    const double y = std::round(std::lerp(area.bottom, area.top - 1, matrix.scale.fraction(tick.value)));
    figure.canvas().fill({area.right, y, area.right + 5, y + 1}, theme::muted);
    figure.draw_text(tick.label, {area.right + label_gap, y}, {});
  }
  figure.draw_fitted_text(matrix.colorbar_title, area.height(),
                          {figure.body().right - axis_title_inset, area.center().y}, y_title_style);
}

}  // namespace

Color get_colormap_color(double intensity) {
  constexpr std::array<Color, 4> stops{{{238, 245, 252}, {150, 198, 232}, {34, 120, 186}, {10, 46, 102}}};
  const double position = std::clamp(intensity, 0.0, 1.0) * (stops.size() - 1);
  const std::size_t stop = std::min(static_cast<std::size_t>(position), stops.size() - 2);
  const auto channel = [&](std::uint8_t Color::*member) {
    const double mixed = std::lerp(stops[stop].*member, stops[stop + 1].*member, position - static_cast<double>(stop));
    return static_cast<std::uint8_t>(std::lround(mixed));
  };
  return {channel(&Color::red), channel(&Color::green), channel(&Color::blue)};
}

Color get_contrast_color(double intensity) { return intensity > 0.56 ? theme::background : theme::foreground; }

int get_label_stride(double cell, int label_size) {
  return static_cast<int>(std::ceil(line_height(label_size) / cell));
}

FigureLayout Matrix::make_layout(const Heading& heading) const {
  const int colorbar_space = colorbar_inset + colorbar_width + label_gap + scale.label_width() + axis_title_space;
  const int column_header_height = needs_rotated_labels(*this) ? columns.labels.width : line_height(label_size);
  FigureLayout layout{.heading = heading,
                      .body_width = get_row_header_width(*this) + width + colorbar_space,
                      .body_height = height + label_gap + column_header_height + axis_title_space,
                      .aliases = rows.labels.aliases};
  for (const Alias& alias : columns.labels.aliases) {
    if (!std::ranges::contains(layout.aliases, alias)) layout.aliases.push_back(alias);
  }
  return layout;
}

Rect Matrix::draw_decorations(Figure& figure) const {
  const Rect body = figure.body();
  const double left = body.left + get_row_header_width(*this);
  const Rect area{left, body.top, left + width, body.top + height};
  figure.canvas().draw_border(area, theme::faint);
  const double colorbar_left = area.right + colorbar_inset;
  const double colorbar_bottom = area.top + std::min(height, max_colorbar_height);
  draw_colorbar(figure, {colorbar_left, area.top, colorbar_left + colorbar_width, colorbar_bottom}, *this);

  const double row_height = get_cell_size(height, rows.labels);
  for (int i = 0; i < std::ssize(rows.labels.texts); i += get_label_stride(row_height, label_size)) {
    figure.draw_text(rows.labels.texts[i], {area.left - label_gap, area.top + (i + 0.5) * row_height},
                     {.size = label_size, .anchor = Anchor::right});
  }
  const double column_width = get_cell_size(width, columns.labels);
  const bool is_rotated = needs_rotated_labels(*this);
  for (int i = 0; i < std::ssize(columns.labels.texts); i += get_label_stride(column_width, label_size)) {
    const std::string& label = columns.labels.texts[i];
    const double label_height = is_rotated ? measure_text(label, label_size) : line_height(label_size);
    figure.draw_text(label, {area.left + (i + 0.5) * column_width, area.bottom + label_gap + label_height / 2},
                     {.size = label_size, .anchor = Anchor::center, .is_rotated = is_rotated});
  }
  figure.draw_fitted_text(columns.title, width, {area.center().x, body.bottom - axis_title_inset}, x_title_style);
  figure.draw_fitted_text(rows.title, height, {body.left + axis_title_inset, area.center().y}, y_title_style);
  return area;
}

}  // namespace wick::plot
