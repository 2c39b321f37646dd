// Column statistics for schema inference, computed on up to 4,000 rows drawn from the whole table.
#pragma once

#include <cmath>
#include <vector>

#include "wick/data/table/table.h"

namespace wick::data {

/// In this many rows or fewer, values may be distinct or consecutive by chance.
inline constexpr int small_row_count = 20;

struct ColumnProfile {
  int number_count = 0;  ///< includes booleans, and numbers in a format that the reader rejects, such as 1,234.5
  int word_count = 0;    ///< the other cells that are not missing
  int date_count = 0;    ///< of those words
  bool is_integer = true;
  double max = -HUGE_VAL;

  int count_values() const { return number_count + word_count; }
  bool is_text() const { return word_count > number_count; }
};

class ColumnSample {
 public:
  explicit ColumnSample(const Table& table);

  /// Returns the sampled cells that are not missing.
  Cells get_values(int column) const;
  ColumnProfile compute_profile(int column) const;
  int count_distinct(int column) const;
  /// Whether no sampled cell is missing, fractional or repeated.
  bool is_unique(int column) const;
  /// Whether over half of the sampled cells equal the most frequent one.
  bool is_mostly_constant(int column) const;
  ColumnType infer_type(int column) const;
  /// Whether all rows have distinct integers that mostly step by 1, in order unless `may_be_shuffled`.
  bool is_row_counter(int column, bool may_be_shuffled) const;

 private:
  const Table& table_;
  std::vector<Cells> rows_;
};

}  // namespace wick::data
