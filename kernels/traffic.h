// What a launch does and how many bytes it moves, for `wick summary --plan`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "wick/kernels/math/scalar_ops.h"

namespace wick::kernels {

struct Traffic {
  std::vector<std::string> fused;  ///< the distinct ops, in order
  std::size_t bytes = 0;           ///< read and written, if each operand crosses the memory bus once

  /// Adds an op that moves `word_count` four-byte words.
  Traffic& add(const std::string& op, std::size_t word_count = 0) {
    if (std::ranges::find(fused, op) == fused.end()) fused.push_back(op);
    bytes += word_count * sizeof(float);
    return *this;
  }
  /// `condition` may be an optional operand.
  Traffic& add_if(const auto& condition, const char* op, std::size_t word_count = 0) {
    return condition ? add(op, word_count) : *this;
  }
  Traffic& add(Activation activation) {
    return add_if(activation.kind != Activation::Kind::identity, activation.name());
  }
};

std::size_t count_non_null(const auto*... pointers) { return (static_cast<std::size_t>(pointers != nullptr) + ...); }

}  // namespace wick::kernels
