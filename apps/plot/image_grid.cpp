#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <span>
#include <stdexcept>
#include <utility>

#include "wick/apps/plot/axis.h"
#include "wick/apps/plot/charts.h"
#include "wick/apps/plot/figure.h"
#include "wick/apps/plot/labels.h"
#include "wick/apps/plot/typesetting.h"

namespace wick::plot {
namespace {

constexpr std::size_t max_tile_count = 400;
constexpr std::size_t max_named_bar_count = 8;
constexpr int max_feature_name_width = 145;
constexpr int tile_gap = 18;
constexpr int caption_gap = 6;
constexpr int caption_size = theme::note_size;
constexpr std::string_view label_prefix = "true ";
constexpr std::string_view prediction_prefix = "pred. ";

/// Fits the image into a square of `side` pixels. Upscaling by 2 or more uses an integer factor, so that source pixels
/// are equal in size. The aspect ratio is limited to 3:1.
Point get_image_size(const ImageGrid& grid, int side) {
  if (const std::size_t count = std::min(grid.feature_names.size(), max_named_bar_count); count > 0)
    return {static_cast<double>(side), static_cast<double>(count) * line_height(caption_size)};
  if (grid.is_drawn_as_bars()) return {static_cast<double>(side), 88};
  double scale = std::min(side, 224) / static_cast<double>(std::max(grid.width, grid.height));
  if (scale >= 2) scale = std::floor(scale);
  const Point size{std::ceil(grid.width * scale), std::ceil(grid.height * scale)};
  const double min_side = std::ceil(std::max(size.x, size.y) / 3);
  return {std::max(size.x, min_side), std::max(size.y, min_side)};
}

/// Block `index` of `block_count` near-equal blocks of [0, length).
struct PixelBlock {
  PixelBlock(int index, int block_count, int length)
      : begin{index * length / block_count}, end{(index + 1) * length / block_count} {}

  int begin;
  int end;
};

/// Resamples with a box filter: image and `area` are split into min(source, target size) blocks per axis.
void draw_image(Canvas& canvas, const Rect& area, const ImageGrid& grid, std::span<const float> values, Extent range) {
  const auto compute_intensity = [&](PixelBlock channels, PixelBlock rows, PixelBlock columns) {
    double sum = 0;
    int count = 0;
    for (int channel = channels.begin; channel < channels.end; ++channel) {
      for (int y = rows.begin; y < rows.end; ++y) {
        for (int x = columns.begin; x < columns.end; ++x, ++count) {
          sum += values[(channel * grid.height + y) * grid.width + x];
        }
      }
    }
    const double fraction = (sum / count - range.low) / (range.high - range.low);
    return static_cast<std::uint8_t>(std::isfinite(fraction) ? std::lround(255 * fraction) : 0);
  };
  const int height = static_cast<int>(area.height());
  const int width = static_cast<int>(area.width());
  const int row_count = std::min(height, grid.height);
  const int column_count = std::min(width, grid.width);
  const int color_count = grid.channels == 3 ? 3 : 1;
  for (int row = 0; row < row_count; ++row) {
    for (int column = 0; column < column_count; ++column) {
      const auto get_channel = [&](int index) {
        return compute_intensity({index % color_count, color_count, grid.channels}, {row, row_count, grid.height},
                                 {column, column_count, grid.width});
      };
      const PixelBlock y{row, row_count, height};
      const PixelBlock x{column, column_count, width};
      canvas.fill({area.left + x.begin, area.top + y.begin, area.left + x.end, area.top + y.end},
                  {get_channel(0), get_channel(1), get_channel(2)});
    }
  }
  canvas.draw_border(area, theme::faint);
}

void draw_features(Canvas& canvas, const Rect& area, std::span<const float> values, Extent range) {
  const auto to_pixel_y = [&](double value) {
    return std::lerp(area.bottom - 3, area.top + 3, (value - range.low) / (range.high - range.low));
  };
  canvas.fill(area, theme::track);
  const double pitch = area.width() / static_cast<double>(values.size());
  const double inset = pitch >= 4 ? pitch / 8 : 0;
  const double zero = std::round(to_pixel_y(0));
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) continue;
    const double left = area.left + pitch * static_cast<double>(i);
    const double end = to_pixel_y(values[i]);
    canvas.fill({left + inset, std::min(zero, end), left + pitch - inset, std::max(zero, end)},
                theme::palette[values[i] < 0 ? 1 : 0]);
  }
  canvas.fill({area.left, zero, area.right, zero + 1}, theme::muted);
}

/// Draws a row for each feature, with its name on the left. If there are too many, draws those farthest from zero.
void draw_named_features(Figure& figure, const Rect& area, std::span<const float> values, const Labels& names,
                         Extent range) {
  auto order = std::views::iota(0UZ, values.size()) | std::ranges::to<std::vector>();
  if (order.size() > max_named_bar_count) {
    std::ranges::stable_sort(order, std::greater{},
                             [&](auto i) { return std::isnan(values[i]) ? 0 : std::abs(values[i]); });
    order.resize(max_named_bar_count);
  }
  const Rect track{area.left + max_feature_name_width + caption_gap, area.top, area.right, area.bottom};
  const auto to_pixel_x = [&](double value) {
    return std::lerp(track.left + 3, track.right - 3, (value - range.low) / (range.high - range.low));
  };
  Canvas& canvas = figure.canvas();
  canvas.fill(track, theme::track);
  const double zero = std::round(to_pixel_x(0));
  for (double y = area.top + line_height(caption_size) / 2.0; const std::size_t feature : order) {
    figure.draw_text(names.texts.at(feature), {track.left - caption_gap, y},
                     {.size = caption_size, .color = theme::muted, .anchor = Anchor::right});
    const double end = std::isfinite(values[feature]) ? to_pixel_x(values[feature]) : zero;
    canvas.fill({std::min(zero, end), y - 5, std::max(zero, end), y + 5}, theme::palette[end < zero ? 1 : 0]);
    y += line_height(caption_size);
  }
  canvas.fill({zero, area.top, zero + 1, area.bottom}, theme::muted);
}

struct CaptionLine {
  std::string text;
  Color color;
};

std::vector<CaptionLine> make_captions(const Tile& tile, const Labels& classes) {
  const bool has_both = tile.label && tile.prediction;
  std::vector<CaptionLine> lines;
  const auto add = [&](std::string_view prefix, int index, Color color) {
    lines.push_back({std::string{has_both ? prefix : ""} + classes.texts.at(index), color});
  };
  if (tile.label) add(label_prefix, *tile.label, theme::foreground);
  if (tile.prediction) {
    add(prediction_prefix, *tile.prediction,
        has_both && tile.label != tile.prediction ? theme::accent : theme::foreground);
  }
  if (!tile.annotation.empty()) lines.push_back({tile.annotation, theme::muted});
  return lines;
}

}  // namespace

Chart draw(const ImageGrid& grid) {
  const auto tiles = std::span{grid.tiles}.first(std::min(grid.tiles.size(), max_tile_count));
  const int count = static_cast<int>(tiles.size());
  const bool has_names = !grid.feature_names.empty();
  const int columns = std::clamp(count, 1, has_names ? 4 : grid.columns);
  const int pitch = (theme::body_width + tile_gap) / std::max(columns, 4);
  const int side = pitch - tile_gap;
  const bool prefixed = std::ranges::any_of(tiles, [](const Tile& t) { return t.label && t.prediction; });
  const int max_label_width = side - (prefixed ? measure_text(prediction_prefix, caption_size) : 0);
  const Labels classes{grid.classes, {.item_type = "class", .size = caption_size, .max_width = max_label_width}};
  const Labels features{grid.feature_names,
                        {.item_type = "feature", .size = caption_size, .max_width = max_feature_name_width}};
  std::vector<Alias> aliases = classes.aliases;
  aliases.append_range(features.aliases);

  Extent range;
  std::size_t lines = 0;
  for (const Tile& tile : tiles) {
    if (std::ssize(tile.values) != std::int64_t{grid.channels} * grid.height * grid.width) {
      throw std::invalid_argument{"tile.values must have channels * height * width elements"};
    }
    for (const float value : tile.values) range.add(value);
    lines = std::max(lines, make_captions(tile, classes).size());
  }

  std::vector<std::string> notes = grid.notes;
  if (grid.is_drawn_as_bars() || range.low >= range.high || (range.low >= 0 && range.high <= 1)) {
    range = {std::min(range.low, 0.0), std::max(range.high, 1.0)};
  } else {
    notes.push_back(std::format("Black is {:.3g} and white is {:.3g}.", range.low, range.high));
  }
  if (grid.feature_names.size() > max_named_bar_count) {
    notes.push_back(std::format("A sample shows the {} of its {} features that are farthest from zero.",
                                max_named_bar_count, grid.feature_names.size()));
  }
  if (tiles.size() < grid.tiles.size()) notes.push_back(format_truncation_note(tiles.size(), grid.tiles.size()));

  const Point size = get_image_size(grid, side);
  const int row_height = static_cast<int>(size.y + lines * line_height(caption_size)) + caption_gap + tile_gap;
  Figure figure{{.heading = grid.heading,
                 .body_height = std::max((count + columns - 1) / columns * row_height - tile_gap / 2, 0),
                 .notes = notes,
                 .aliases = aliases}};
  for (int i = 0; i < count; ++i) {
    const int row = i / columns;
    const Point corner{figure.body().left + i % columns * pitch, figure.body().top + row * row_height};
    const Rect area{corner.x, corner.y, corner.x + size.x, corner.y + size.y};
    if (has_names) {
      draw_named_features(figure, area, tiles[i].values, features, range);
    } else if (grid.is_drawn_as_bars()) {
      draw_features(figure.canvas(), area, tiles[i].values, range);
    } else {
      draw_image(figure.canvas(), area, grid, tiles[i].values, range);
    }
    double y = area.bottom + caption_gap + line_height(caption_size) / 2.0;
    for (const auto& [text, color] : make_captions(tiles[i], classes)) {
      figure.draw_fitted_text(text, side + tile_gap / 2.0, {area.left - 1, y}, {.size = caption_size, .color = color});
      y += line_height(caption_size);
    }
  }
  return std::move(figure).finish();
}

}  // namespace wick::plot
