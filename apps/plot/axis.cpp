#include "wick/apps/plot/axis.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

#include "wick/apps/plot/theme.h"
#include "wick/apps/plot/typesetting.h"
#include "wick/apps/terminal/numbers.h"

namespace wick::plot {
namespace {

constexpr double epsilon = 1e-9;          // Rounding tolerance in steps: 0.3 / 0.1 is below 3.
constexpr double max_magnitude = 1e200;   // Rounding outward must not overflow
constexpr double min_magnitude = 1e-200;  // or underflow.
constexpr std::array<double, 3> tick_mantissas{1, 2, 5};

int floor_log10(double value) { return static_cast<int>(std::floor(std::log10(value) + epsilon)); }

Extent sanitize_extent(Extent extent) {
  if (extent.empty()) return {0, 1};
  const double low = std::clamp(extent.low, -max_magnitude, max_magnitude);
  const double high = std::clamp(extent.high, -max_magnitude, max_magnitude);
  const double magnitude = std::max(std::abs(low), std::abs(high));
  if (magnitude < min_magnitude) return {0, 1};
  if (high - low > 1e-5 * magnitude) return {low, high};
  return {low - 0.05 * magnitude, high + 0.05 * magnitude};
}

double choose_tick_step(Extent extent, const TickOptions& options) {
  const double min_step_size = std::max((extent.high - extent.low) / options.steps, options.min_step);
  const double power = std::pow(10.0, floor_log10(min_step_size));
  for (const double mantissa : tick_mantissas) {
    if (mantissa * power >= min_step_size * (1 - epsilon)) return mantissa * power;
  }
  return 10 * power;
}

/// Formats as "2.5e7", not "2.5e+07".
std::string format_scientific(double value) {
  if (value == 0) return "0";
  const int exponent = floor_log10(std::abs(value));
  return std::format("{:.8g}e{}", value / std::pow(10.0, exponent), exponent);
}

std::string format_tick_label(double value, double step, double magnitude) {
  const int decimals = std::max(-floor_log10(step), 0);
  std::string label;
  if (magnitude >= 1e6 || magnitude < 1e-4 * (1 - epsilon)) {
    label = format_scientific(value);
  } else {
    label = decimals == 0 ? terminal::format_count(std::llround(value)) : std::format("{:.{}f}", value, decimals);
  }
  return label.starts_with('-') ? std::format("−{}", label.substr(1)) : label;
}

Axis make_axis(Extent extent, double step, std::string_view unit) {
  Axis axis{.low = extent.low, .high = extent.high};
  const double magnitude = std::max(std::abs(extent.low), std::abs(extent.high));
  const auto last = std::llround(std::floor(extent.high / step + epsilon));
  for (auto i = std::llround(std::ceil(extent.low / step - epsilon)); i <= last; ++i) {
    const double value = static_cast<double>(i) * step;
    axis.ticks.push_back({.value = value, .label = format_tick_label(value, step, magnitude).append(unit)});
  }
  return axis;
}

}  // namespace

void Extent::add(double value) {
  if (!std::isfinite(value)) return;
  low = std::min(low, value);
  high = std::max(high, value);
}

double get_divergence_threshold(double min_loss) { return 20 * std::max(min_loss, 1.0); }

double Axis::fraction(double value) const {
  value = std::clamp(value, low, high);
  if (!logarithmic) return (value - low) / (high - low);
  return (std::log(value) - std::log(low)) / (std::log(high) - std::log(low));
}

int Axis::label_width() const {
  int width = 0;
  for (const Tick& tick : ticks) width = std::max(width, measure_text(tick.label, theme::tick_size));
  return width;
}

Axis make_linear_axis(Extent extent, const TickOptions& options) {
  extent = sanitize_extent(extent);
  return make_axis(extent, choose_tick_step(extent, options), options.unit);
}

Axis make_rounded_axis(Extent extent, const TickOptions& options) {
  extent = sanitize_extent(extent);
  const double step = choose_tick_step(extent, options);
  return make_axis({std::floor(extent.low / step + epsilon) * step, std::ceil(extent.high / step - epsilon) * step},
                   step, options.unit);
}

Axis make_logarithmic_axis(Extent extent) {
  const double low = std::clamp(extent.low, min_magnitude, max_magnitude / 10);
  const double high = std::clamp(extent.high, 10 * low, max_magnitude);
  const int decades = floor_log10(high) - floor_log10(low) + 1;
  const int stride = (decades + 7) / 8;
  const int first_decade = static_cast<int>(std::floor(floor_log10(low) / static_cast<double>(stride))) * stride;
  const int per_decade = decades <= 4 ? std::ssize(tick_mantissas) : 1;

  std::vector<Tick> ticks;
  for (int i = 0; ticks.empty() || ticks.back().value < high * (1 - epsilon); ++i) {
    const int decade = first_decade + i / per_decade * stride;
    const double value = tick_mantissas[i % per_decade] * std::pow(10.0, decade);
    if (value <= low * (1 + epsilon)) ticks.clear();
    ticks.push_back({.value = value, .label = format_tick_label(value, value, value)});
  }
  return {.low = ticks.front().value, .high = ticks.back().value, .logarithmic = true, .ticks = ticks};
}

}  // namespace wick::plot
