#pragma once

#include "wick/tests/data/files_fixture.h"

namespace wick::test {

std::string fill_pattern(std::string_view pattern, const auto&... values) {
  return std::vformat(pattern, std::make_format_args(values...));
}

struct Csv : FilesFixture {
  static data::Dataset table(const std::string& text, const data::LoadOptions& options = {}) {
    return load({{"t.csv", text}}, options);
  }
  static testing::AssertionResult rejects_table(const std::string& text, const std::vector<std::string>& substrings) {
    return is_rejected({{"t.csv", text}}, substrings);
  }
  static int get_label_column(const data::Dataset& dataset) {
    return dataset.schema.table.find_columns(data::ColumnRole::label).at(0);
  }
  /// Formats 60 rows from `pattern`: {0} is the row index, {1} a label, {2} a fraction, {3} a byte and {4} a permuted
  /// row index.
  static std::string rows(const std::string& pattern) {
    std::string text;
    for (int i = 0; i < 60; ++i) text += fill_pattern(pattern, i, i % 3, i * 0.37 + 0.1, i % 4 * 80, i * 7 % 60) + '\n';
    return text;
  }
  static std::string repeat_text(int count, const std::string& text) {
    return count == 0 ? "" : text + repeat_text(count - 1, text);
  }

  SplitContent read_for_prediction(const data::InputSchema& schema, const std::string& text) const {
    return get_content(data::load_unlabelled(scratch.write("new.csv", text), schema).images);
  }
  SplitContent read_for_scoring(const data::InputSchema& schema, const std::string& text) const {
    return get_content(data::load_for_scoring(scratch.write("new.csv", text), schema), &data::Dataset::test);
  }

  const std::string flowers = "length,width,label\n5.5,-3,rose\n0.25,1200,iris\n7,2.5,rose\n";
};

}  // namespace wick::test
