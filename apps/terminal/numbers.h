#pragma once

#include <cstdint>
#include <string>

namespace wick::terminal {

/// "431,080"
std::string format_count(std::int64_t count);

/// Three digits and a metric prefix: "950", "61.3k", "2.29M".
std::string format_metric(double value);

/// "512 B", "1.64 MiB"
std::string format_bytes(std::int64_t bytes);

/// "97.64%" for 0.9764, and "-" for a value that is not finite.
std::string format_percent(double fraction);

/// A difference of rates in percentage points: "+0.42" for 0.0042, and "-" for a value that is not finite.
std::string format_points(double difference);

/// "0.0312", or scientific notation ("3.12e+07") for nonzero magnitudes outside [1e-4, 1e3).
std::string format_loss(double loss);

/// "42 ms", "3.1 s", "2 min 05 s", "1 h 07 min"
std::string format_duration(double seconds);

}  // namespace wick::terminal
