#pragma once

#include <cstddef>
#include <functional>

namespace wick::data {

/// Calls task(i) for i in [0, count), started in order on up to `threads` threads. After an exception no later task
/// starts, and the exception of the lowest index is rethrown, so errors are deterministic.
void for_each_index(std::size_t count, int threads, const std::function<void(std::size_t)>& task);

/// Uses the thread count from settings(). Tasks must not run tensor ops.
void for_each_index(std::size_t count, const std::function<void(std::size_t)>& task);

}  // namespace wick::data
