// Random numbers are a function of a seed and a counter, so they agree on every device and at any thread count.
#pragma once

#include <cstdint>
#include <vector>

#include "wick/core/tensor.h"

namespace wick {

/// Seeds the calling thread's generator. Each thread starts from seed 0.
void manual_seed(std::uint64_t seed);

/// Elements drawn uniformly from [low, high).
Tensor uniform(const Shape& shape, float low = 0, float high = 1, Device device = {});
Tensor normal(const Shape& shape, float mean = 0, float deviation = 1, Device device = {});

/// A seed for permutation(), drawn from the calling thread's random numbers.
std::uint64_t draw_seed();
/// A step input that holds a kernels::RandomKey for each step, whose seed is what draw_seed() would return there.
std::shared_ptr<Value> draw_random_key(Device device);

/// A permutation of 0 to `count` - 1 that depends only on `seed` and `round`.
std::vector<std::int32_t> permutation(int count, std::uint64_t seed, std::uint32_t round = 0);

}  // namespace wick
