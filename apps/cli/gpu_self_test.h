// The GPU self-test: compares each kernel family with the CPU, on small random data.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wick/core/device.h"
#include "wick/kernels/cuda/backend.h"

namespace wick::cli {

struct Check {
  enum class Outcome : std::uint8_t { ok, failed, skipped };

  std::string family;
  bool vendor = false;
  bool tf32 = false;
  Outcome outcome = Outcome::ok;
  double error = 0;  ///< max absolute difference / the tensor's max magnitude; NaN if not measured
  std::string note;  ///< why it failed or was skipped
};

/// Skips the checks whose library is missing.
std::vector<Check> check_kernels(Device gpu, const std::vector<kernels::cuda::LibraryInfo>& libraries);

}  // namespace wick::cli
