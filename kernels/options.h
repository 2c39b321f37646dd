#pragma once

#include <cstdint>

namespace wick::kernels {

enum class Precision : std::uint8_t { fp32, tf32 };
enum class KernelChoice : std::uint8_t { automatic, own, vendor };

/// How a back end runs a program. Each ignores the other's options.
struct Options {
  int threads = 0;  ///< on a CPU; 0 is all that the process may use
  Precision precision = Precision::fp32;
  KernelChoice kernels = KernelChoice::automatic;
  int group_size = 1;  ///< a hint, which changes no result: how many runs share each launch

  bool operator==(const Options&) const = default;
};

}  // namespace wick::kernels
