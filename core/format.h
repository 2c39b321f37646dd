// What std::format lacks. No public header includes this one.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <format>
#include <ranges>
#include <string>
#include <string_view>

#include "wick/core/device.h"
#include "wick/core/shape.h"

namespace wick {

std::string join(std::ranges::input_range auto&& items, std::string_view separator) {
  return items | std::views::transform([](const auto& item) { return std::format("{}", item); }) |
         std::views::join_with(separator) | std::ranges::to<std::string>();
}

/// The shortest text that parses back to `value`, as Python's repr() gives it: 0.0001, where "{}" gives 1e-04. An
/// integral value has no ".0". Directory names and recipes depend on this format.
inline std::string format_number(double value) {
  const bool is_fixed = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e16);
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value,
                                     is_fixed ? std::chars_format::fixed : std::chars_format::scientific)
                           .ptr};
}

}  // namespace wick

template <class T>
requires std::same_as<T, wick::DType> || std::same_as<T, wick::Device>
struct std::formatter<T> : std::formatter<std::string> {  // NOLINT(bugprone-std-namespace-modification): T is ours.
  auto format(const T& value, auto& context) const { return formatter<std::string>::format(to_string(value), context); }
};
