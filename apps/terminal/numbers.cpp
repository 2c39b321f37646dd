#include "wick/apps/terminal/numbers.h"

#include <array>
#include <cmath>
#include <format>
#include <span>

namespace wick::terminal {
namespace {

/// Formats three significant digits in the smallest unit that allows it; `units[0]` has no decimals.
std::string format_with_unit(double value, double ratio, std::span<const char* const> units) {
  std::size_t unit = 0;
  for (; std::abs(value) >= 999.5 && unit + 1 < units.size(); ++unit) value /= ratio;
  int decimals = 0;
  if (unit > 0 && std::abs(value) < 99.95) decimals = std::abs(value) < 9.995 ? 2 : 1;
  return std::format("{:.{}f}{}", value, decimals, units[unit]);
}

}  // namespace

std::string format_count(std::int64_t count) {
  std::string digits = std::to_string(count);
  const int sign_length = count < 0 ? 1 : 0;
  for (auto offset = std::ssize(digits) - 3; offset > sign_length; offset -= 3) digits.insert(offset, 1, ',');
  return digits;
}

std::string format_metric(double value) {
  return format_with_unit(value, 1000, std::array{"", "k", "M", "G", "T", "P"});
}

std::string format_bytes(std::int64_t bytes) {
  return format_with_unit(static_cast<double>(bytes), 1024, std::array{" B", " KiB", " MiB", " GiB", " TiB", " PiB"});
}

std::string format_percent(double fraction) {
  return std::isfinite(fraction) ? std::format("{:.2f}%", 100 * fraction) : "-";
}

std::string format_points(double difference) {
  if (!std::isfinite(difference)) return "-";
  return std::abs(difference) < 5e-5 ? "0.00" : std::format("{:+.2f}", 100 * difference);
}

std::string format_loss(double loss) {
  if (std::isnan(loss)) return "nan";  // Never "-nan".
  const bool use_fixed = loss == 0 || (std::abs(loss) >= 1e-4 && std::abs(loss) < 1e3);
  return use_fixed ? std::format("{:.4f}", loss) : std::format("{:.2e}", loss);
}

std::string format_duration(double seconds) {
  if (!std::isfinite(seconds)) return "-";
  if (seconds < 0.9995) return std::format("{:.0f} ms", 1000 * seconds);
  if (seconds < 59.95) return std::format("{:.1f} s", seconds);
  if (const auto total_seconds = std::llround(seconds); total_seconds < 3600) {
    return std::format("{} min {:02} s", total_seconds / 60, total_seconds % 60);
  }
  const auto minutes = std::llround(seconds / 60);
  return std::format("{} h {:02} min", minutes / 60, minutes % 60);
}

}  // namespace wick::terminal
