// Subsets and overlap of splits. These run on the host.
#pragma once

#include <cstdint>
#include <span>

#include "wick/data/split.h"

namespace wick::data {

/// Returns the samples at the ascending indices `rows`. Copies nothing if all rows are selected.
Split take_samples(const Split& split, std::span<const int> rows);

/// Removes and returns a stratified `fraction` of `split`: at least one sample per class, but never its last.
Split hold_out(Split& split, double fraction, std::uint64_t seed);

/// Counts the samples of `split` that are bitwise identical to a sample of `other`.
int count_shared_samples(const Split& split, const Split& other);

}  // namespace wick::data
