// Typed readers for a key's value. Each throws an InputError with the location, the key and the expected value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "wick/apps/recipe/node.h"
#include "wick/apps/recipe/spelling.h"

namespace wick::recipe {

inline constexpr std::size_t max_text_bytes = 4096;

/// Rejects the value: "lr must be <expected>, not true."
[[noreturn]] void reject_value(const Entry& entry, std::string_view expected);

/// Rejects a key that is not `known`.
void check_key(const Entry& entry, const Names& known, std::string_view owner = {});

std::int64_t read_integer(const Entry& entry, std::int64_t min, std::int64_t max);
int read_int(const Entry& entry, int min, int max = std::numeric_limits<int>::max());
std::pair<int, int> read_size(const Entry& entry, int min, int max);

/// Within the range of a float, which is what kernels compute in.
double read_number(const Entry& entry, double min = std::numeric_limits<float>::lowest(),
                   double max = std::numeric_limits<float>::max());
double read_positive(const Entry& entry);
/// From 0 up to, but not including, 1.
double read_fraction(const Entry& entry);
bool read_flag(const Entry& entry);
/// Rejects empty text. Converts a number to text, since names and labels are often numeric.
std::string read_text(const Entry& entry);
/// The index of the value in `names`, by is_same_name().
std::size_t read_choice(const Entry& entry, const Names& names);

/// Rejects an empty list.
const List& read_list(const Entry& entry, std::string_view expected);
const Table& read_table(const Entry& entry, std::string_view expected);

}  // namespace wick::recipe
