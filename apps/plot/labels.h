#pragma once

#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wick/apps/plot/chart.h"

namespace wick::plot {

struct LabelStyle {
  std::string_view item_type;  ///< The alias prefix: "trial" or "class".
  int size = 0;
  int max_width = 0;
};

/// Converts names to labels that are printable, drawable, distinct and within `style.max_width`.
struct Labels {
  /// If `names` is a subset of a list, `indices` gives their positions in it, for numbering.
  Labels(std::span<const std::string> names, const LabelStyle& style, std::span<const std::size_t> indices = {});

  std::vector<std::string> texts;
  std::vector<Alias> aliases;
  int width = 0;  ///< The maximum, in pixels.
};

template <class Items>
std::vector<std::string> get_names(const Items& items) {
  return items | std::views::transform([](const auto& item) { return item.name; }) | std::ranges::to<std::vector>();
}

}  // namespace wick::plot
