#include "wick/apps/report/samples.h"

#include <algorithm>
#include <format>
#include <utility>

#include "wick/apps/report/statistics.h"

namespace wick::report {
namespace {

/// Bytes are scaled to 0..1.
std::vector<plot::Tile> read_tiles(const data::Split& split, std::span<const std::int32_t> rows) {
  if (rows.empty()) return {};
  const float scale = split.images.dtype() == DType::uint8 ? 1.0F / 255 : 1;
  std::vector<float> affine;
  for (int channel = 0; channel < split.images.size(1); ++channel) affine.insert(affine.end(), {scale, 0});
  const auto [images, labels] = load_batch(split.images, split.labels, {affine, split.images.device()}, rows, {}, 1);
  const std::vector<float> values = images.to_vector();
  const auto length = std::ssize(values) / std::ssize(rows);
  std::vector<plot::Tile> tiles;
  for (const int label : labels.to_vector<std::int32_t>()) {
    const auto first = values.begin() + length * std::ssize(tiles);
    tiles.push_back({.values = {first, first + length}, .label = label});
  }
  return tiles;
}

/// Converts features to z-scores, with statistics estimated from evenly spaced rows of `split`.
void standardize(std::vector<plot::Tile>& tiles, const data::Split& split) {
  constexpr double max_z_score = 4;  // One outlier must not flatten all other bars.
  std::vector<std::int32_t> rows(std::min(split.size(), 512));
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = static_cast<std::int32_t>(i * split.size() / rows.size());
  const std::vector<plot::Tile> sampled_tiles = read_tiles(split, rows);
  std::vector<double> column(sampled_tiles.size());
  for (std::size_t feature = 0; feature < tiles.front().values.size(); ++feature) {
    for (std::size_t i = 0; i < sampled_tiles.size(); ++i) column[i] = sampled_tiles[i].values[feature];
    const double mean = compute_mean(column);
    const double spread = compute_std(column);
    for (plot::Tile& tile : tiles) {
      float& value = tile.values[feature];
      value = spread > 0 ? static_cast<float>(std::clamp((value - mean) / spread, -max_z_score, max_z_score)) : 0;
    }
  }
}

}  // namespace

plot::ImageGrid make_sample_grid(const data::Split& split, std::span<const std::int32_t> rows,
                                 std::vector<std::string> classes, const data::TableSchema& table) {
  plot::ImageGrid grid{.channels = split.images.size(1),
                       .height = split.images.size(2),
                       .width = split.images.size(3),
                       .classes = std::move(classes),
                       .tiles = read_tiles(split, rows)};
  if (grid.is_drawn_as_bars() && !rows.empty()) {
    standardize(grid.tiles, split);
    grid.notes.emplace_back("Each bar is a feature, in standard deviations above or below its mean, up to 4.");
    grid.feature_names = list_bar_names(table);
  }
  return grid;
}

std::vector<std::string> list_bar_names(const data::TableSchema& table) {
  return table.pixels ? std::vector<std::string>{} : table.list_feature_names();
}

std::vector<std::string> decode_row(const data::Split& split, std::int32_t row, const data::TableSchema& table) {
  const std::vector<float> values = read_tiles(split, {&row, 1}).front().values;
  std::vector<std::string> cells;
  auto first = values.begin();
  for (const int index : table.find_columns(data::ColumnRole::feature)) {
    const data::ColumnSchema& column = table.columns[index];
    const auto last = first + column.count_features();
    if (const auto hot = std::find(first, last, 1.0F); column.type == data::ColumnType::numeric) {
      cells.push_back(column.has_indicator && first[1] == 1 ? "" : std::format("{:g}", *first));
    } else {
      cells.push_back(hot == last                                   ? "(unseen)"
                      : hot - first < std::ssize(column.categories) ? column.categories[hot - first]
                                                                    : "(rare)");
    }
    first = last;
  }
  return cells;
}

}  // namespace wick::report
