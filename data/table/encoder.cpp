#include "wick/data/table/encoder.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "wick/core/require.h"
#include "wick/data/memory.h"
#include "wick/data/parallel.h"
#include "wick/data/strings.h"

namespace wick::data {
namespace {

struct RowSelection {
  const TableValues& table;
  std::span<const int> rows;
  std::span<const float> values = table.values.view();
  std::size_t width = table.values.size(1);

  std::size_t size() const { return rows.empty() ? values.size() / width : rows.size(); }
  const float* operator[](std::size_t i) const { return &values[(rows.empty() ? i : rows[i]) * width]; }
};

/// Reorders `values`. A long list is first narrowed to a sampled interval without branches, which is several times
/// faster than std::nth_element on all of it.
float compute_median(std::vector<float>& values) {
  if (values.empty()) return 0;
  std::size_t upper = values.size() / 2;
  const bool is_even = values.size() % 2 == 0;
  if (constexpr std::size_t sample_size = 1024; values.size() > 8 * sample_size) {
    std::vector<float> sample(sample_size);
    for (std::size_t i = 0; i < sample_size; ++i) sample[i] = values[i * values.size() / sample_size];
    std::ranges::sort(sample);
    const float min = sample[sample_size / 2 - 48];
    const float max = sample[sample_size / 2 + 48];
    std::size_t below_count = 0;
    std::size_t within_count = 0;
    for (const float value : values) below_count += value < min ? 1 : 0, within_count += value <= max ? 1 : 0;
    if (below_count < upper && upper < within_count) {
      std::size_t count = 0;
      for (const float value : values)
        values[count] = value, count += static_cast<int>(value >= min) & static_cast<int>(value <= max);
      values.resize(count);
      upper -= below_count;
    }
  }
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(upper);
  std::ranges::nth_element(values, middle);
  return is_even ? static_cast<float>((double{*std::max_element(values.begin(), middle)} + *middle) / 2) : *middle;
}

void fit_categories(ColumnSchema& column, std::span<const float> codes, std::span<const std::string> dictionary) {
  constexpr std::size_t max_categories = 100;
  const double min_count = std::min(10.0, 0.01 * static_cast<double>(codes.size()));
  std::vector<std::pair<int, std::string_view>> counts;
  for (const std::string& category : dictionary) counts.emplace_back(0, category);
  for (const float code : codes) ++counts[static_cast<std::size_t>(code)].first;
  std::ranges::sort(counts, std::greater{});
  column.categories = column.rare_categories = {};
  for (const auto& [count, category] : counts) {
    const bool is_rare = count < min_count || column.categories.size() == max_categories;
    if (count > 0) (is_rare ? column.rare_categories : column.categories).emplace_back(category);
  }
  std::ranges::sort(column.categories);
  std::ranges::sort(column.rare_categories);
}

/// Returns the index of the category's feature within the column, or -1 if training lacked it.
int find_category(const ColumnSchema& column, const std::string& category) {
  const auto found = std::ranges::lower_bound(column.categories, category);
  if (found != column.categories.end() && *found == category)
    return static_cast<int>(found - column.categories.begin());
  return std::ranges::binary_search(column.rare_categories, category) ? static_cast<int>(column.categories.size()) : -1;
}

}  // namespace

void fit_table_schema(TableSchema& schema, const TableValues& table, std::span<const int> rows) {
  constexpr std::size_t block_width = 16;  // One cache line of each row.
  const RowSelection selection{table, rows};
  const std::vector<int> features = schema.find_columns(ColumnRole::feature);
  for_each_index((features.size() + block_width - 1) / block_width, [&](std::size_t block) {
    const std::size_t first = block * block_width;
    std::vector<std::vector<float>> columns(std::min(block_width, features.size() - first));
    for (std::vector<float>& values : columns) values.resize(selection.size());
    for (std::size_t row = 0, count = selection.size(); row < count; ++row)
      for (const float* value = selection[row] + first; std::vector<float> & values : columns) values[row] = *value++;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      ColumnSchema& column = schema.columns[features[first + i]];
      if (column.type == ColumnType::categorical) {
        fit_categories(column, columns[i], table.dictionaries[first + i]);
      } else {
        column.has_indicator =
            table.has_missing_numbers && std::erase_if(columns[i], [](float v) { return std::isnan(v); }) > 0;
        column.median = compute_median(columns[i]);
      }
    }
  });
}

Tensor encode_table(const TableSchema& schema, const TableValues& table, std::span<const int> rows,
                    std::vector<std::string>& warnings) {
  struct ColumnEncoder {
    const ColumnSchema* column;
    int offset;
    std::vector<int> feature_by_code = {};
    int unseen_count = 0;
    std::size_t unseen_code = 0;
  };
  const RowSelection selection{table, rows};
  const std::vector<int> features = schema.find_columns(ColumnRole::feature);
  std::vector<ColumnEncoder> encoders;
  int width = 0;
  for (const int index : features) {
    const ColumnSchema& column = schema.columns[index];
    ColumnEncoder& encoder = encoders.emplace_back(&column, std::exchange(width, width + column.count_features()));
    if (column.type != ColumnType::categorical) continue;
    for (const std::string& category : table.dictionaries[encoders.size() - 1])
      encoder.feature_by_code.push_back(find_category(column, category));
  }
  const auto encode_row = [&](const float* input, std::span<float> output) {
    std::ranges::fill(output, 0.0F);
    for (ColumnEncoder& encoder : encoders) {
      const float value = *input++;
      if (encoder.feature_by_code.empty()) {
        output[encoder.offset] = std::isnan(value) ? encoder.column->median.value_or(0) : value;
        if (encoder.column->has_indicator) output[encoder.offset + 1] = std::isnan(value) ? 1 : 0;
      } else if (const int feature = encoder.feature_by_code[static_cast<std::size_t>(value)]; feature >= 0) {
        output[encoder.offset + feature] = 1;
      } else if (encoder.unseen_count++ == 0) {
        encoder.unseen_code = static_cast<std::size_t>(value);
      }
    }
  };
  const std::size_t row_count = selection.size();
  const Tensor encoded =
      generate_samples<float>({static_cast<int>(row_count), width, 1, 1}, table.origin, [&](std::span<float> output) {
        for (std::size_t row = 0; row < row_count; ++row)
          encode_row(selection[row], output.subspan(row * width, width));
      });
  std::vector<std::string> unseen;
  for (std::size_t i = 0; i < encoders.size(); ++i) {
    if (encoders[i].unseen_count == 0) continue;
    unseen.push_back(std::format("{} in {}, such as {}", encoders[i].unseen_count, schema.get_column_name(features[i]),
                                 format_excerpt(table.dictionaries[i][encoders[i].unseen_code])));
  }
  if (!unseen.empty()) {
    warnings.push_back(std::format("{} has values that no training row has, which are encoded as no category: {}.",
                                   table.origin, format_truncated_list(unseen, "; ")));
  }
  return encoded;
}

}  // namespace wick::data
