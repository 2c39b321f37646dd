#include "wick/apps/plot/labels.h"

#include <algorithm>
#include <format>
#include <map>

#include "wick/apps/plot/typesetting.h"
#include "wick/apps/terminal/text.h"

namespace wick::plot {

Labels::Labels(std::span<const std::string> names, const LabelStyle& style, std::span<const std::size_t> indices) {
  const auto get_number = [&](std::size_t i) { return (indices.empty() ? i : indices[i]) + 1; };
  std::vector<std::string> full_texts;
  std::map<std::string, int> use_counts;
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::string& text = full_texts.emplace_back(terminal::make_printable(names[i]));
    if (!is_drawable(text)) {
      text = std::format("{} #{}", style.item_type, get_number(i));
      aliases.push_back({.label = text, .name = names[i]});
    }
    ++use_counts[texts.emplace_back(fit_text(text, style.size, style.max_width))];
  }

  std::vector<std::string> numbers(names.size());
  int available_width = style.max_width;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (use_counts[texts[i]] == 1) continue;
    numbers[i] = std::format("#{} ", get_number(i));
    available_width = std::min(available_width, style.max_width - measure_text(numbers[i], style.size));
  }
  const auto distinct_texts = terminal::truncate_distinct(
      full_texts, [&](std::string_view text) { return fit_text(text, style.size, available_width); });
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!numbers[i].empty()) texts[i] = numbers[i] + distinct_texts[i];
    width = std::max(width, measure_text(texts[i], style.size));
  }
}

}  // namespace wick::plot
