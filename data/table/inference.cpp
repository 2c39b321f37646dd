#include "wick/data/table/inference.h"

#include <algorithm>
#include <charconv>
#include <format>
#include <set>

#include "wick/core/require.h"
#include "wick/data/strings.h"

namespace wick::data {
namespace {

constexpr int max_inferred_classes = 100;

class SchemaInferrer {
 public:
  SchemaInferrer(const Table& table, const LoadOptions& options, std::vector<std::string>& warnings)
      : table_{table}, options_{options}, warnings_{warnings} {}

  TableSchema infer(std::span<const std::string> test_names, bool has_label) {
    for (int column = 0; column < table_.width(); ++column)
      schema_.columns.push_back({.name = table_.columns[column], .type = sample_.infer_type(column)});
    for (const Column& reference : options_.keep_columns) kept_.insert(require_column(reference, "keep_columns"));
    for (const Column& reference : options_.categorical_columns)
      schema_.columns[*kept_.insert(require_column(reference, "categorical_columns")).first].type =
          ColumnType::categorical;
    assign_roles();
    if (has_label) {
      const int label =
          options_.label_column ? require_column(*options_.label_column, "label_column") : infer_label(test_names);
      schema_.columns[label].role = ColumnRole::label;
    }
    const std::vector<int> features = schema_.find_columns(ColumnRole::feature);
    check_first_column();
    add_warnings();
    require(!features.empty(), "{} has no feature column beside its label.\nAdd one, or name one in keep_columns.",
            table_.name);
    schema_.pixels =
        schema_.is_identity() && options_.pixels.value_or(options_.image_size || has_pixel_names(table_, features));
    return std::move(schema_);
  }

 private:
  int require_column(const Column& reference, std::string_view key) const {
    const int column = find_column(table_, reference);
    if (column >= 0) return column;
    const int* index = std::get_if<int>(&reference);
    reject("{} has {}, but {} has no such column.\nGive an index from 0 to {}{}.", key,
           index != nullptr ? std::to_string(*index) : format_excerpt(std::get<std::string>(reference)), table_.name,
           table_.width() - 1, table_.has_header ? ", or one of " + format_truncated_list(table_.columns) : "");
  }

  /// Many UCI tables have no header and begin with large, mostly distinct integers.
  bool may_begin_with_ids() const {
    const auto is_id_like = [&](int column) {
      const ColumnProfile profile = sample_.compute_profile(column);
      return profile.word_count == 0 && profile.is_integer && profile.number_count > small_row_count &&
             10 * sample_.count_distinct(column) > 9 * profile.number_count;
    };
    return !table_.has_header && table_.width() >= 3 && sample_.compute_profile(0).max >= 10'000 && is_id_like(0) &&
           !is_id_like(1) && !is_id_like(2);
  }

  bool is_id(int column) const {
    const ColumnSchema& schema = schema_.columns[column];
    if (schema.type == ColumnType::empty || is_label_column_name(schema.name)) return false;
    if (is_id_column_name(schema.name)) return sample_.compute_profile(column).is_integer;
    if (column > 0) return false;
    return (table_.has_header && schema.name.empty()) ||
           (may_begin_with_ids() && schema_.columns[1].type == ColumnType::categorical) ||
           (schema.type == ColumnType::text && sample_.is_unique(0) && !sample_.get_values(0).front().contains(' '));
  }

  void assign_roles() {
    for (int column = 0; column < table_.width(); ++column) {
      ColumnSchema& schema = schema_.columns[column];
      if (schema.type > ColumnType::categorical) schema.role = ColumnRole::ignored;
      if (is_id(column)) schema.role = ColumnRole::id;
    }
    // Beside a column that identifies the rows, one such as store_id is not the ID that predictions copy.
    const std::vector<int> ids = schema_.find_columns(ColumnRole::id);
    const auto is_key = [&](int column) { return !table_.columns[column].empty() && sample_.is_unique(column); };
    if (std::ranges::any_of(ids, is_key)) {
      for (const int column : ids)
        if (!sample_.is_unique(column)) schema_.columns[column].role = ColumnRole::ignored;
    }
    // Each test for a row counter reads the whole column, so the search stops at the third.
    const std::vector<int> columns = schema_.find_columns(ColumnRole::feature);
    std::vector<int> counters;
    for (std::size_t i = 0; i < columns.size() && counters.size() < 3; ++i) {
      const bool is_near_end = i < 2 || i + 2 >= columns.size();
      if ((is_near_end || columns.size() <= 64) && !is_label_column_name(table_.columns[columns[i]]) &&
          sample_.is_row_counter(columns[i], is_near_end))
        counters.push_back(columns[i]);
    }
    if (counters.size() > 2 || counters.size() + 2 > columns.size())
      std::erase_if(counters, [&](int column) { return column > 0 || columns.size() <= 2; });
    for (const int column : counters) schema_.columns[column].role = ColumnRole::id;
    for (const int column : kept_) {
      ColumnSchema& schema = schema_.columns[column];
      schema.role = ColumnRole::feature;
      if (schema.type != ColumnType::numeric) schema.type = ColumnType::categorical;
    }
    for (const Column& reference : options_.ignore_columns) {
      const int column = *excluded_.insert(require_column(reference, "ignore_columns")).first;
      require(!kept_.contains(column),
              "both keep_columns or categorical_columns and ignore_columns have {} of {}.\nRemove it from one.",
              table_.describe_column(column), table_.name);
      if (schema_.columns[column].role != ColumnRole::id) schema_.columns[column].role = ColumnRole::ignored;
    }
    // A row counter stays if nothing else is left beside the label.
    if (schema_.find_columns(ColumnRole::feature).size() >= 2) return;
    for (const int column : counters)
      if (!excluded_.contains(column)) schema_.columns[column].role = ColumnRole::feature;
  }

  bool could_be_label(int column, bool is_end) const {
    const int count = sample_.count_distinct(column);
    if (schema_.columns[column].type == ColumnType::categorical)
      return count >= 2 && (count < small_row_count / 2 || !sample_.is_unique(column));
    const ColumnProfile profile = sample_.compute_profile(column);
    // Many classes are numbered from 0 or 1 without gaps, unlike a measurement.
    const bool is_numbering = is_end && count <= max_inferred_classes && profile.max <= count;
    return profile.is_integer && count >= 2 && (count <= small_row_count || is_numbering) &&
           (2 * count <= profile.count_values() || (is_end && profile.max < small_row_count));
  }

  int infer_label(std::span<const std::string> test_names) const {
    const auto filter = [](std::vector<int> columns, const auto& predicate) {
      std::erase_if(columns, std::not_fn(predicate));
      return columns;
    };
    const auto all = std::views::iota(0, table_.width()) | std::ranges::to<std::vector>();
    const auto eligible =
        filter(all, [&](int c) { return !excluded_.contains(c) && schema_.columns[c].role != ColumnRole::id; });
    const auto test_set = test_names | std::views::transform(to_lower) | std::ranges::to<std::set>();
    std::vector<int> candidates =
        filter(eligible, [&](int c) { return !test_set.contains(to_lower(table_.columns[c])); });
    if (table_.has_header && !test_set.empty() && candidates.size() == 1 && std::ssize(test_names) < table_.width())
      return candidates[0];
    candidates = filter(eligible, [&](int column) { return is_label_column_name(table_.columns[column]); });
    if (candidates.size() == 1) return candidates[0];
    const std::vector<int> columns = schema_.find_columns(ColumnRole::feature);
    if (!candidates.empty() || columns.size() < 2) reject_ambiguous_label(candidates);
    if (is_one_of(to_lower(table_.columns[columns.back()]), {"class", "outcome", "y"})) return columns.back();

    const auto inner = std::span{columns}.subspan(1, columns.size() - 2);
    const auto is_numeric = [&](int column) { return schema_.columns[column].type == ColumnType::numeric; };
    if ((columns.size() > 25 || options_.image_size) && std::ranges::all_of(inner, is_numeric) &&
        (options_.image_size || has_pixel_names(table_, inner))) {
      // 784 columns are MNIST's pixels without a label, even if a corner varies.
      if (columns.size() != 784) candidates = find_pixel_label_candidates(sample_, columns);
    } else {
      candidates =
          filter(columns, [&](int c) { return could_be_label(c, c == columns.front() || c == columns.back()); });
    }
    if (candidates.size() != 1) reject_ambiguous_label(candidates);
    return candidates[0];
  }

  [[noreturn]] void reject_ambiguous_label(std::vector<int> candidates) const {
    require(!candidates.empty(),
            "{} has no column that looks like class labels: none is named label or target, or has categories or a few "
            "integers.\nChoose one with --set label_column=NAME, or by index: 0 is the first column and -1 the last. "
            "wick only classifies, and a table without labels is for `wick predict`.",
            table_.name);
    std::ranges::stable_partition(candidates, [&](int c) { return c == 0 || c + 1 == table_.width(); });
    std::vector<std::string> lines;
    for (const int column : candidates) {
      const std::string& name = table_.columns[column];
      const bool needs_quotes = name.find_first_of(" \t()<>&|;$*?#\"") != std::string::npos;
      const std::string value = name.empty() || name.contains('\'') ? std::to_string(column)
                                : needs_quotes                      ? '\'' + name + '\''
                                                                    : name;
      lines.push_back(std::format("--set label_column={:<16} {} has {} values, such as {}", value,
                                  table_.describe_column(column), sample_.count_distinct(column),
                                  format_excerpt(get_first_value(column))));
    }
    reject("the label column of {} is ambiguous, so the recipe needs label_column.\nChoose one of these:\n  {}",
           table_.name, format_truncated_list(lines, "\n  "));
  }

  std::string_view get_first_value(int column) const {
    const Cells values = sample_.get_values(column);
    return values.empty() ? "" : values.front();
  }

  void check_first_column() const {
    require(schema_.columns[0].role != ColumnRole::feature || kept_.contains(0) || !may_begin_with_ids(),
            "{} has large integers in column 1 that seldom repeat, which may be IDs or a feature.\n"
            "Leave them out with ignore_columns = [0], or keep them with keep_columns = [0].",
            table_.name);
  }

  void add_warnings() {
    std::vector<std::string> omitted;
    std::vector<std::string> mixed;
    for (int column = 0; column < table_.width(); ++column) {
      const auto& [name, role, type] =
          std::tie(table_.columns[column], schema_.columns[column].role, schema_.columns[column].type);
      if (role >= ColumnRole::id && !excluded_.contains(column)) {
        const bool has_id_name = role == ColumnRole::id || is_id(column);
        omitted.push_back(std::format("{} ({})", schema_.get_column_name(column),
                                      has_id_name ? "ID" : column_type_names[std::to_underlying(type)]));
      }
      if (role == ColumnRole::feature && type == ColumnType::categorical && !kept_.contains(column) &&
          !sample_.compute_profile(column).is_text())
        mixed.push_back(schema_.get_column_name(column));
    }
    if (!omitted.empty()) {
      warnings_.push_back(std::format("these columns of {} are left out: {}.\nkeep_columns makes a column a feature.",
                                      table_.name, format_truncated_list(omitted)));
    }
    if (!mixed.empty()) {
      warnings_.push_back(std::format("these columns of {} mix numbers and words, and are read as categories: {}.",
                                      table_.name, format_truncated_list(mixed)));
    }
  }

  const Table& table_;
  const LoadOptions& options_;
  std::vector<std::string>& warnings_;
  ColumnSample sample_{table_};
  TableSchema schema_{.header = options_.header, .encoding = options_.encoding};
  std::set<int> kept_;
  std::set<int> excluded_;
};

}  // namespace

TableSchema infer_table_schema(const Table& table, const LoadOptions& options, std::span<const std::string> test_names,
                               bool has_label, std::vector<std::string>& warnings) {
  return SchemaInferrer{table, options, warnings}.infer(test_names, has_label);
}

int find_column(const Table& table, const Column& reference) {
  if (const int* index = std::get_if<int>(&reference))
    return *index >= -table.width() && *index < table.width() ? (*index + table.width()) % table.width() : -1;
  const auto& name = std::get<std::string>(reference);
  auto found = std::ranges::find(table.columns, name);
  if (found == table.columns.end()) found = std::ranges::find(table.columns, to_lower(name), to_lower);
  if (found != table.columns.end()) return static_cast<int>(found - table.columns.begin());
  int index = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), index);
  return error == std::errc{} && *end == '\0' ? find_column(table, index) : -1;
}

bool has_pixel_names(const Table& table, std::span<const int> columns) {
  std::set<std::string> stems;
  for (const int column : columns) {
    std::string stem = to_lower(table.columns[column]);
    const bool is_coordinate = !stem.empty() && is_digit(stem.front()) && is_digit(stem.back());
    std::erase_if(
        stem, [&](char c) { return is_digit(c) || c == '_' || c == '.' || c == ' ' || (is_coordinate && c == 'x'); });
    if (stems.insert(stem).second && stems.size() > 1) return false;
  }
  return stems.empty() || stems.begin()->contains("pix") || is_one_of(*stems.begin(), {"", "p", "px"}) ||
         columns.size() == 783 || columns.size() == 784;
}

std::vector<int> find_pixel_label_candidates(const ColumnSample& sample, std::span<const int> columns) {
  std::vector<int> ends{columns.front(), columns.back()};
  const auto is_text = [&](int column) { return sample.compute_profile(column).is_text(); };
  if (is_text(ends[0]) != is_text(ends[1])) return {is_text(ends[0]) ? ends[0] : ends[1]};
  std::erase_if(ends, [&](int column) {
    const ColumnProfile profile = sample.compute_profile(column);
    const int count = sample.count_distinct(column);
    return !profile.is_integer || count < 2 || (2 * count > profile.count_values() && profile.max >= small_row_count);
  });
  // A corner pixel may have few values too, but they are large, or mostly the background's.
  const auto is_large = [&](int column) { return sample.compute_profile(column).max > max_inferred_classes; };
  const auto is_background = [&](int column) {
    return sample.is_mostly_constant(column) &&
           sample.is_mostly_constant(columns[column == columns.front() ? 1 : columns.size() - 2]);
  };
  if (ends.size() == 2 && is_large(ends[0]) != is_large(ends[1])) std::erase_if(ends, is_large);
  if (ends.size() == 2 && is_background(ends[0]) != is_background(ends[1])) std::erase_if(ends, is_background);
  return ends;
}

}  // namespace wick::data
