#include "wick/apps/recipe/spelling.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <utility>

namespace wick::recipe {
namespace {

// Common names from PyTorch and Keras that edit distance would not match.
constexpr auto synonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"learning_rate", "lr"},
    {"wd", "weight_decay"},
    {"model", "layers"},
    {"dense", "linear"},
    {"units", "out"},
    {"filters", "out"},
    {"max_pooling2d", "max_pool2d"},
    {"pool_size", "kernel"},
});

std::string normalize_name(std::string_view word) {
  std::string normalized;
  for (const char character : word) {
    if (character != '_' && character != '-')
      normalized += static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
  }
  return normalized;
}

std::size_t get_edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char character : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + (character == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

bool is_same_name(std::string_view a, std::string_view b) { return normalize_name(a) == normalize_name(b); }

std::string join_alternatives(const Names& names) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i > 0) text += i + 1 == names.size() ? " or " : ", ";
    text += names[i];
  }
  return text;
}

// A substring match, such as "epochs" in "num_epochs", counts as an edit distance of 2.
std::string_view find_nearest_name(std::string_view input, const Names& known) {
  for (const auto& [synonym, canonical] : synonyms) {
    if (is_same_name(input, synonym) && std::ranges::contains(known, canonical)) return canonical;
  }
  const std::string word = normalize_name(input);
  std::string_view best;
  std::size_t min_distance = std::max<std::size_t>(2, word.size() / 3) + 1;
  for (const std::string_view candidate : known) {
    const std::string other = normalize_name(candidate);
    const bool is_substring =
        std::min(word.size(), other.size()) >= 3 && (word.contains(other) || other.contains(word));
    const std::size_t distance = std::min(get_edit_distance(word, other), is_substring ? 2 : min_distance);
    if (distance >= min_distance) continue;
    min_distance = distance;
    best = candidate;
  }
  return best;
}

std::string suggest_name(std::string_view input, const Names& known) {
  const std::string_view word = find_nearest_name(input, known);
  return word.empty() ? "Use " + join_alternatives(known) + "." : "Did you mean " + std::string{word} + "?";
}

}  // namespace wick::recipe
