#pragma once

#include <memory>
#include <span>

#include "wick/core/run.h"
#include "wick/core/value.h"

namespace wick {

/// Computes `requested` and runs the in-place `effects`, with all that they depend on, as one plan.
void execute(std::span<Value* const> requested, std::span<const std::shared_ptr<Node>> effects, ReplayOptions replay);

/// Gives a pending value its storage.
void compute(Value& value);

}  // namespace wick
