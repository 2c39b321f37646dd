// Fuzz targets for wick's own parsers. They run under libFuzzer in scripts/fuzz, and under a seeded mutator in the test
// suite.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wick::fuzz {

struct Target {
  const char* name;
  /// Valid inputs to start from.
  std::vector<std::string> (*seeds)();
  /// Throws InputError if it rejects the input. Any other exception is a bug, such as a violated invariant.
  void (*read)(std::string_view bytes);

  bool accepts(std::string_view bytes) const;
};

std::span<const Target> get_targets();

}  // namespace wick::fuzz
