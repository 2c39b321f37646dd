#include "wick/apps/recipe/values.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "wick/apps/recipe/toml.h"
#include "wick/apps/terminal/text.h"
#include "wick/core/require.h"

namespace wick::recipe {
namespace {

std::string make_excerpt(std::string_view text) {
  return terminal::truncate_middle(terminal::make_printable(text), 60);
}

// NaN if `node` is not a number, so that every range check fails.
double to_number(const Node& node) {
  if (const auto* integer = node.as<std::int64_t>()) return static_cast<double>(*integer);
  const auto* floating = node.as<double>();
  return floating != nullptr ? *floating : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace

void reject_value(const Entry& entry, std::string_view expected) {
  reject("{}: {} must be {}, not {}{}.", entry.node.location, entry.key, expected,
         entry.node.as<std::string>() != nullptr ? "the text " : "", make_excerpt(to_toml(entry.node)));
}

void check_key(const Entry& entry, const Names& known, std::string_view owner) {
  if (std::ranges::contains(known, entry.key)) return;
  const std::string where = owner.empty() ? "" : std::format(" in {}", owner);
  reject("{}: unknown key \"{}\"{}.\n{}", entry.node.location, make_excerpt(entry.key), where,
         suggest_name(entry.key, known));
}

std::int64_t read_integer(const Entry& entry, std::int64_t min, std::int64_t max) {
  const auto* integer = entry.node.as<std::int64_t>();
  if (integer != nullptr && *integer >= min && *integer <= max) return *integer;
  const double number = to_number(entry.node);
  const bool in_range = number >= static_cast<double>(min) && number <= static_cast<double>(max);
  if (integer == nullptr && in_range && number == std::floor(number)) return static_cast<std::int64_t>(number);
  reject_value(entry, number >= static_cast<double>(max) ? std::format("an integer from {} to {}", min, max)
                                                         : std::format("an integer, {} or more", min));
}

int read_int(const Entry& entry, int min, int max) { return static_cast<int>(read_integer(entry, min, max)); }

std::pair<int, int> read_size(const Entry& entry, int min, int max) {
  const auto* pair = entry.node.as<List>();
  if (pair != nullptr && pair->size() != 2) reject_value(entry, "a number or [height, width]");
  return {read_int({entry.key, pair != nullptr ? pair->front() : entry.node}, min, max),
          read_int({entry.key, pair != nullptr ? pair->back() : entry.node}, min, max)};
}

double read_number(const Entry& entry, double min, double max) {
  const double number = to_number(entry.node);
  if (number >= min && number <= max) return number;
  if (number > max) reject_value(entry, std::format("at most {:g}", max));
  reject_value(entry, number < min ? std::format("at least {:g}", min) : "a number such as 0.5");
}

double read_positive(const Entry& entry) {
  const double number = read_number(entry);
  if (number < std::numeric_limits<float>::min()) reject_value(entry, "above 0");
  return number;
}

double read_fraction(const Entry& entry) {
  if (to_number(entry.node) >= 1) reject_value(entry, "below 1");
  return read_number(entry, 0);
}

bool read_flag(const Entry& entry) {
  const auto* boolean = entry.node.as<bool>();
  if (boolean == nullptr) reject_value(entry, "true or false");
  return *boolean;
}

std::string read_text(const Entry& entry) {
  if (entry.node.as<std::string>() == nullptr && std::isnan(to_number(entry.node))) reject_value(entry, "text");
  std::string text = to_text(entry.node);
  require(!text.empty(), "{}: {} is empty.", entry.node.location, entry.key);
  require(text.size() <= max_text_bytes, "{}: {} is longer than {} bytes.", entry.node.location, entry.key,
          max_text_bytes);
  return text;
}

std::size_t read_choice(const Entry& entry, const Names& names) {
  const auto* text = entry.node.as<std::string>();
  if (text == nullptr) reject_value(entry, join_alternatives(names));
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (is_same_name(*text, names[i])) return i;
  }
  reject("{}: unknown {} \"{}\".\n{}", entry.node.location, entry.key, make_excerpt(*text), suggest_name(*text, names));
}

const List& read_list(const Entry& entry, std::string_view expected) {
  const auto* list = entry.node.as<List>();
  if (list == nullptr || list->empty()) reject_value(entry, expected);
  return *list;
}

const Table& read_table(const Entry& entry, std::string_view expected) {
  const auto* table = entry.node.as<Table>();
  if (table == nullptr) reject_value(entry, expected);
  return *table;
}

}  // namespace wick::recipe
