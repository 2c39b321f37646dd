// Division by launch-time constants. A GPU has no integer divider: `/` takes about twenty instructions, and this three.
#pragma once

#include <cstdint>

#include "wick/kernels/math/inline.h"

namespace wick::kernels::cuda {

/// Granlund and Montgomery's multiply and shift, exact for every non-negative int.
class FastDivmod {
 public:
  struct Result {
    int quotient;
    int remainder;
  };

  FastDivmod() = default;
  explicit FastDivmod(int value) : value_{value} {
    const auto divisor = static_cast<std::uint64_t>(value);
    while ((std::uint64_t{1} << shift_) < divisor) ++shift_;
    multiplier_ = static_cast<std::uint32_t>((((std::uint64_t{1} << shift_) - divisor) << 32) / divisor + 1);
  }

  WICK_INLINE int value() const { return value_; }
  WICK_INLINE Result divmod(int n) const {
    const auto bits = static_cast<std::uint32_t>(n);
    const auto high = static_cast<std::uint32_t>(std::uint64_t{bits} * multiplier_ >> 32);
    const auto quotient = static_cast<int>((high + bits) >> shift_);
    return {quotient, n - quotient * value_};
  }

 private:
  int value_ = 1;
  std::uint32_t multiplier_ = 1;
  std::uint32_t shift_ = 0;
};

/// Unravels a linear index into an array of shape [outer, middle, inner].
class FastDivmod3d {
 public:
  struct Index {
    int outer;
    int middle;
    int inner;
  };

  FastDivmod3d() = default;
  FastDivmod3d(int middle, int inner) : middle_{middle}, inner_{inner} {}

  WICK_INLINE int middle() const { return middle_.value(); }
  WICK_INLINE int inner() const { return inner_.value(); }
  WICK_INLINE Index divmod(int index) const {
    const FastDivmod::Result low = inner_.divmod(index);
    const FastDivmod::Result high = middle_.divmod(low.quotient);
    return {high.quotient, high.remainder, low.remainder};
  }

 private:
  FastDivmod middle_;
  FastDivmod inner_;
};

}  // namespace wick::kernels::cuda
