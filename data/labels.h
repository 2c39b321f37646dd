#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace wick::data {

struct Labels {
  std::vector<std::int32_t> indices;  ///< for each sample, into `classes`; -1 for a table row without a label
  std::vector<std::string> classes;   ///< sorted: integers by value, then other labels lexicographically
};

/// Returns the index in `known` of each of `names`, appending those that are missing. TRUE matches True.
std::vector<std::int32_t> match_classes(const std::vector<std::string>& names, std::vector<std::string>& known);

/// Accumulates one label per sample. Throws InputError for an invalid label or too many classes.
class LabelReader {
 public:
  using Decode = std::function<std::string(std::string_view)>;

  explicit LabelReader(std::string origin) : origin_{std::move(origin)} {}

  void add(double number);
  void add(std::string_view text);
  /// For encoded labels: calls `decode` once per distinct `stored` value.
  void add(std::string_view stored, const Decode& decode);

  /// Formats `number` as the next sample's label, such as "3" for 3.0. Throws if it is not an integer.
  std::string spell(double number) const;

  Labels finish();

 private:
  std::int32_t index_of(std::string_view stored, const Decode& decode);

  std::string origin_;
  std::unordered_map<std::string, std::int32_t> index_by_label_;
  std::array<std::optional<std::int32_t>, 256> index_by_byte_;  ///< avoids hashing one-byte labels
  Labels labels_;  ///< one class per distinct stored value, in order of appearance
};

}  // namespace wick::data
