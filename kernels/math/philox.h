#pragma once

#include <cstdint>

#include "wick/kernels/math/inline.h"

namespace wick::kernels {

/// Names one of 2^128 independent sequences of random words.
struct alignas(16) RandomKey {
  std::uint64_t seed = 0;
  std::uint64_t stream = 0;
};

struct RandomWords {
  std::uint32_t word[4];
};

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): words 4 * block to 4 * block + 3 of a sequence.
WICK_INLINE constexpr RandomWords philox(RandomKey key, std::uint64_t block) {
  auto key_low = static_cast<std::uint32_t>(key.seed);
  auto key_high = static_cast<std::uint32_t>(key.seed >> 32);
  RandomWords state{{static_cast<std::uint32_t>(block), static_cast<std::uint32_t>(block >> 32),
                     static_cast<std::uint32_t>(key.stream), static_cast<std::uint32_t>(key.stream >> 32)}};
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t a = std::uint64_t{0xD2511F53} * state.word[0];
    const std::uint64_t b = std::uint64_t{0xCD9E8D57} * state.word[2];
    state = {{static_cast<std::uint32_t>(b >> 32) ^ state.word[1] ^ key_low, static_cast<std::uint32_t>(b),
              static_cast<std::uint32_t>(a >> 32) ^ state.word[3] ^ key_high, static_cast<std::uint32_t>(a)}};
    key_low += 0x9E3779B9;
    key_high += 0xBB67AE85;
  }
  return state;
}

}  // namespace wick::kernels
