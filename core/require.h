// Argument checks for wick's own sources. No public header includes this one.
#pragma once

#include <format>
#include <utility>

#include "wick/core/error.h"
#include "wick/core/format.h"

namespace wick {

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void reject(std::format_string<Args...> message, Args&&... args) {
  throw InputError{std::format(message, std::forward<Args>(args)...)};
}

template <class... Args>
[[gnu::always_inline]] inline void require(bool condition, std::format_string<Args...> message, Args&&... args) {
  if (!condition) reject(message, std::forward<Args>(args)...);
}

}  // namespace wick
