#include "wick/data/table/matching.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "wick/core/require.h"
#include "wick/data/strings.h"
#include "wick/data/table/inference.h"

namespace wick::data {
namespace {

/// For each column of a table, its index in the schema, or `extra_column`.
using Layout = std::vector<int>;
constexpr int extra_column = -1;

ColumnMapping make_mapping(const Layout& layout, const TableSchema& schema) {
  std::vector<int> sources(schema.columns.size(), -1);
  for (int column = 0; column < std::ssize(layout); ++column)
    if (layout[column] != extra_column) sources[layout[column]] = column;
  ColumnMapping mapping;
  for (const int column : schema.find_columns(ColumnRole::feature)) mapping.features.push_back(sources[column]);
  for (const int column : schema.find_columns(ColumnRole::label)) mapping.label = sources[column];
  if (const int id = schema.find_id_column(); id >= 0) mapping.id = sources[id];
  return mapping;
}

/// Whether `names` are pandas' default 0, 1, 2, which identify no column, apart from an index and a label.
bool is_numbered(std::ranges::range auto&& names) {
  const auto is_number = [](const std::string& name) { return !name.empty() && std::ranges::all_of(name, is_digit); };
  return std::ranges::contains(names, "0") && std::ranges::count_if(names, is_number) + 2 >= std::ssize(names);
}

/// Returns nullopt if features are absent but one header only numbers its columns.
std::optional<ColumnMapping> match_by_name(const Table& table, const TableSchema& schema) {
  // Exact names are matched first, and repeated names in their order.
  Layout layout(table.width(), extra_column);
  std::vector<bool> is_matched(schema.columns.size());
  for (const bool ignores_case : {false, true}) {
    const auto get_key = [&](const std::string& name) { return ignores_case ? to_lower(name) : name; };
    std::multimap<std::string, int> unmatched;
    for (int index = 0; index < std::ssize(schema.columns); ++index)
      if (!is_matched[index]) unmatched.emplace(get_key(schema.columns[index].name), index);
    for (int column = 0; column < table.width(); ++column) {
      const auto [first, last] = unmatched.equal_range(get_key(table.columns[column]));
      if (layout[column] != extra_column || first == last) continue;
      is_matched[layout[column] = first->second] = true;
      unmatched.erase(first);
    }
  }
  ColumnMapping mapping = make_mapping(layout, schema);
  for (int column = 0; column < table.width() && mapping.label < 0; ++column) {
    const std::string name = to_lower(table.columns[column]);
    if (layout[column] == extra_column && (is_label_column_name(name) || name == "class")) mapping.label = column;
  }
  std::vector<std::string> absent;
  for (const int index : schema.find_columns(ColumnRole::feature))
    if (!is_matched[index]) absent.push_back(schema.get_column_name(index));
  const auto trained_names = schema.columns | std::views::transform(&ColumnSchema::name);
  const auto all = std::views::iota(0, table.width()) | std::ranges::to<std::vector>();
  const bool is_renumbered = is_numbered(table.columns) && !std::ranges::equal(table.columns, trained_names) &&
                             !schema.find_columns(ColumnRole::id).empty() && is_numbered(trained_names);
  if (absent.empty() && !is_renumbered) return mapping;
  const bool has_pixels =
      schema.pixels && all.size() > 3 && has_pixel_names(table, std::span{all}.subspan(2, all.size() - 3));
  require(has_pixels || is_numbered(table.columns) || is_numbered(trained_names),
          "{} lacks columns that training had: {}.\nAdd them, or correct the header. A table without one is read by "
          "position.",
          table.name, format_truncated_list(absent));
  return std::nullopt;
}

/// The training order with or without the label and the omitted columns. If `is_variant`, those with an index
/// or with the label at the other end.
std::set<Layout> list_layouts(const TableSchema& schema, const Table& table, bool is_variant) {
  const int width = table.width();
  const auto index_position = (std::ranges::find_if(table.columns, is_id_column_name) - table.columns.begin()) % width;
  std::set<Layout> layouts;
  const auto add = [&](Layout layout, bool is_moved) {
    const bool has_index = std::ssize(layout) + 1 == width;
    if (has_index) layout.insert(layout.begin() + index_position, extra_column);
    if (std::ssize(layout) == width && is_variant == (has_index || is_moved)) layouts.insert(std::move(layout));
  };
  const auto get_role = [&](int column) { return schema.columns[column].role; };
  for (const std::set<ColumnRole>& omitted :
       {std::set<ColumnRole>{}, {ColumnRole::id}, {ColumnRole::id, ColumnRole::ignored}}) {
    Layout layout = std::views::iota(0, static_cast<int>(schema.columns.size())) | std::ranges::to<Layout>();
    std::erase_if(layout, [&](int column) { return omitted.contains(get_role(column)); });
    add(layout, false);
    for (const int label : schema.find_columns(ColumnRole::label)) {
      std::erase(layout, label);
      add(layout, false);
      const auto first = std::ranges::find(layout, ColumnRole::feature, get_role);
      layout.insert(first != layout.end() && label > *first ? first : layout.end(), label);
      add(layout, true);
    }
  }
  return layouts;
}

bool contradicts_header(const Table& table, const Layout& layout, const TableSchema& schema) {
  return std::ranges::any_of(std::views::iota(0, table.width()), [&](int column) {
    const ColumnRole role = layout[column] == extra_column ? ColumnRole::id : schema.columns[layout[column]].role;
    const std::string& name = table.columns[column];
    if (is_label_column_name(name)) return role != ColumnRole::label;
    return role < ColumnRole::id && (to_lower(name) == "id" || (table.has_header && column == 0 && name.empty()));
  });
}

/// The candidate layouts and what their cells must satisfy, in the order of preference.
enum class MatchStage : std::uint8_t { training_order, variant, unknown_labels, unchecked };

/// IDs must be distinct and of their type, numeric features not text, and most labels training classes.
bool fits_values(const Table& table, const ColumnSample& sample, const Layout& layout, const TableSchema& schema,
                 MatchStage stage) {
  const bool is_variant = stage == MatchStage::variant;
  const bool is_small = std::ssize(table.rows) <= small_row_count;
  // One word may be a mistyped feature, unless the training order has another width.
  const bool allows_text_index =
      table.rows.size() > 1 || table.has_header || list_layouts(schema, table, false).empty();
  const bool may_lack_index = is_variant && !std::ranges::contains(layout, extra_column);
  return stage == MatchStage::unchecked || std::ranges::all_of(std::views::iota(0, table.width()), [&](int column) {
           const bool is_text = sample.compute_profile(column).is_text();
           if (layout[column] == extra_column) return sample.is_unique(column) && (!is_text || allows_text_index);
           const ColumnSchema& expected = schema.columns[layout[column]];
           if (expected.role == ColumnRole::id)
             return sample.is_unique(column) && (is_text || expected.type != ColumnType::text);
           if (expected.role == ColumnRole::feature)
             return (!is_text || expected.type != ColumnType::numeric) &&
                    !(may_lack_index && column == 0 && sample.is_row_counter(0, false));
           if (expected.role != ColumnRole::label || stage == MatchStage::unknown_labels) return true;
           // A constant column, such as an image's corner, is no evidence of labels.
           if ((schema.pixels || is_variant) && !is_small && sample.count_distinct(column) == 1) return false;
           const Cells values = sample.get_values(column);
           const auto is_class = [&](std::string_view cell) {
             return std::ranges::contains(expected.categories, normalize_category(cell, table.dialect.decimal));
           };
           return 2 * std::ranges::count_if(values, is_class) > std::ssize(values);
         });
}

ColumnMapping match_by_position(const Table& table, const TableSchema& schema) {
  const ColumnSample sample{table};
  std::vector<ColumnMapping> candidates;
  // Variants count only if no training order with a label fits. If nothing fits, the reader reports the cells.
  using enum MatchStage;
  for (const MatchStage stage : {training_order, variant, unknown_labels, unchecked}) {
    const bool has_candidates = !candidates.empty();
    for (const Layout& layout : list_layouts(schema, table, stage == variant)) {
      if (contradicts_header(table, layout, schema) || !fits_values(table, sample, layout, schema, stage)) continue;
      if (ColumnMapping mapping = make_mapping(layout, schema); !has_candidates || mapping.label >= 0)
        candidates.push_back(std::move(mapping));
    }
    const auto has_label = [](const ColumnMapping& mapping) { return mapping.label >= 0; };
    if (candidates.empty() || (stage == training_order && std::ranges::none_of(candidates, has_label))) continue;
    for (const ColumnMapping& other : candidates) {
      const auto [first, second] = std::ranges::mismatch(candidates[0].features, other.features);
      if (first == candidates[0].features.end()) continue;
      reject(
          "the columns of {} are ambiguous: {} may or may not be a feature.\nGive it only the features, or a header "
          "that names its label column \"label\" and its IDs \"id\".",
          table.name, table.describe_column(std::min(*first, *second)));
    }
    return candidates[0];
  }
  reject(
      "{} has {} columns, but the training table had {}, of which {} are features.\nGive it the same columns, with or "
      "without the label and IDs.",
      table.name, table.width(), schema.columns.size(), schema.find_columns(ColumnRole::feature).size());
}

/// For a model that was trained on arrays or images, or that resizes its input: a row is a sample, with optional IDs
/// and a label.
ColumnMapping match_sample_size(const Table& table, const InputSchema& schema, const LoadOptions& options) {
  const ColumnSample sample{table};
  std::vector<int> columns = std::views::iota(0, table.width()) | std::ranges::to<std::vector>();
  if (table.width() > schema.shape.count()) {
    std::erase_if(columns, [&](int column) {
      const std::string& name = table.columns[column];
      return is_id_column_name(name) || (column == 0 && !is_label_column_name(name) &&
                                         ((table.has_header && name.empty()) || sample.is_row_counter(0, true)));
    });
  }
  const auto named = std::ranges::find_if(table.columns, is_label_column_name);
  int label = named == table.columns.end() ? -1 : static_cast<int>(named - table.columns.begin());
  if (std::ssize(columns) == schema.shape.count() + 1 && label < 0) {
    if (options.label_column) label = find_column(table, *options.label_column);
    const std::vector<int> ends = find_pixel_label_candidates(sample, columns);
    require(
        label >= 0 || ends.size() < 2,
        "the label of {} is ambiguous: it may be the first or the last column.\nAdd a header that names it \"label\".",
        table.name);
    // A few rows may all have one class, so neither end need look like labels.
    const ColumnProfile first = sample.compute_profile(columns.front());
    const bool is_last = !first.is_integer || (first.max == 0 && sample.compute_profile(columns.back()).max > 0);
    if (label < 0) label = !ends.empty() ? ends[0] : is_last ? columns.back() : columns.front();
  }
  std::erase(columns, label);
  require(std::ssize(columns) == schema.shape.count() || (schema.resized && !columns.empty()),
          "{} has {} columns, but the training samples have {} values.\nIt needs as many, and may have a label.",
          table.name, columns.size(), schema.shape.count());
  return {columns, label};
}

}  // namespace

ColumnMapping match_columns(const Table& table, const InputSchema& schema, const LoadOptions& options) {
  if (table.has_header && schema.table.has_header())
    if (auto mapping = match_by_name(table, schema.table)) return *std::move(mapping);
  const bool has_other_size = schema.resized && list_layouts(schema.table, table, false).empty();
  if (schema.table.columns.empty() || has_other_size) return match_sample_size(table, schema, options);
  return match_by_position(table, schema.table);
}

}  // namespace wick::data
