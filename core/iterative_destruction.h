#pragma once

#include <utility>

#include "wick/core/free_list.h"

namespace wick {

/// For the destructor of a node in a long chain. Destroys `parts`, and whatever their destructors pass here. Recursion
/// would overflow the stack, so nodes below `max_depth` are deferred to a loop in the outermost call.
template <class Parts>
void destroy_iteratively(Parts& parts) {
  constexpr int max_depth = 32;
  thread_local int depth = 0;
  thread_local PooledVector<Parts>* deferred = nullptr;
  if (depth == max_depth) return deferred->push_back(std::move(parts));
  if (depth > 0) {
    ++depth;
    parts = Parts{};
    --depth;
    return;
  }

  PooledVector<Parts> list;
  deferred = &list;
  depth = 1;
  parts = Parts{};
  while (!list.empty()) {
    const Parts next = std::move(list.back());
    list.pop_back();
  }
  depth = 0;
  deferred = nullptr;
}

}  // namespace wick
