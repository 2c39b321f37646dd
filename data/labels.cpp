#include "wick/data/labels.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <tuple>

#include "wick/core/require.h"
#include "wick/data/limits.h"
#include "wick/data/strings.h"

namespace wick::data {
namespace {

struct LabelLess {
  static std::tuple<bool, std::int64_t, std::string_view> make_sort_key(std::string_view label) {
    std::int64_t value = 0;
    const auto parsed = std::from_chars(label.begin(), label.end(), value);
    const bool text = parsed.ec != std::errc{} || parsed.ptr != label.end();
    return {text, text ? 0 : value, label};
  }
  bool operator()(std::string_view a, std::string_view b) const { return make_sort_key(a) < make_sort_key(b); }
};

}  // namespace

std::vector<std::int32_t> match_classes(const std::vector<std::string>& names, std::vector<std::string>& known) {
  std::map<std::string, std::int32_t> index_of;
  for (std::size_t i = 0; i < known.size(); ++i) index_of.emplace(known[i], i);
  std::vector<std::int32_t> indices;
  for (const std::string& name : names) {
    const auto same_word =
        is_boolean(name) && !index_of.contains(name) ? std::ranges::find(known, to_lower(name), to_lower) : known.end();
    const auto [entry, is_new] = index_of.emplace(same_word != known.end() ? *same_word : name, known.size());
    if (is_new) known.push_back(name);
    indices.push_back(entry->second);
  }
  return indices;
}

void LabelReader::add(double number) {
  const auto decode = [&](std::string_view) { return spell(number); };
  if (!(number >= 0 && number < 256 && number == static_cast<int>(number)))
    return add({reinterpret_cast<const char*>(&number), sizeof number}, decode);
  const auto byte = static_cast<char>(static_cast<int>(number));
  add({&byte, 1}, decode);
}

void LabelReader::add(std::string_view text) {
  add(text, [](std::string_view label) { return std::string{label}; });
}

void LabelReader::add(std::string_view stored, const Decode& decode) {
  if (stored.size() != 1) return labels_.indices.push_back(index_of(stored, decode));
  std::optional<std::int32_t>& index = index_by_byte_[static_cast<unsigned char>(stored[0])];
  if (!index) index = index_of(stored, decode);
  labels_.indices.push_back(*index);
}

std::int32_t LabelReader::index_of(std::string_view stored, const Decode& decode) {
  const auto [entry, is_new] = index_by_label_.try_emplace(std::string{stored}, index_by_label_.size());
  if (is_new) {
    const std::string& label = labels_.classes.emplace_back(decode(stored));
    const std::size_t row = labels_.indices.size() + 1;
    require(index_by_label_.size() <= limits::classes, "{} has more than the limit of {} distinct labels.", origin_,
            limits::classes);
    require(!label.empty(), "{} has no label in row {}.\nGive it one, or remove the row.", origin_, row);
    require(label.size() <= limits::label_bytes, "{} has a label in row {} that is longer than the limit of {} bytes.",
            origin_, row, limits::label_bytes);
    require(is_utf8(label),
            "{} has the label {}, which is not UTF-8 text.\nUse UTF-8, or set the encoding of a table or an archive, "
            "as in encoding = \"gbk\".",
            origin_, format_excerpt(label));
  }
  return entry->second;
}

std::string LabelReader::spell(double number) const {
  constexpr double max_exact_integer = 1LL << 53;
  require(number == std::floor(number) && std::abs(number) < max_exact_integer,
          "{} has the label {} in row {}.\nLabels name classes, so they must be text or integers of up to 15 digits.",
          origin_, number, labels_.indices.size() + 1);
  return std::to_string(static_cast<std::int64_t>(number));
}

Labels LabelReader::finish() {
  std::map<std::string, std::int32_t, LabelLess> rank_of;
  for (std::string& label : labels_.classes) {
    label = normalize_nfc(label);
    rank_of.emplace(label, 0);
  }
  Labels sorted{.indices = std::move(labels_.indices)};
  for (auto& [label, rank] : rank_of) {
    rank = static_cast<std::int32_t>(sorted.classes.size());
    sorted.classes.push_back(label);
  }
  std::vector<std::int32_t> ranks(labels_.classes.size());
  std::ranges::transform(labels_.classes, ranks.begin(), [&](const std::string& label) { return rank_of.at(label); });
  for (std::int32_t& index : sorted.indices) index = ranks[index];
  return sorted;
}

}  // namespace wick::data
