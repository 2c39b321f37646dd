#include "wick/core/shape.h"

#include <algorithm>
#include <format>

#include "wick/core/require.h"

namespace wick {

Shape::Shape(std::span<const int> sizes) : rank_{static_cast<int>(sizes.size())} {
  constexpr std::int64_t max_count = std::int64_t{1} << 56;
  require(sizes.size() <= max_rank, "a tensor has at most {} dimensions, not {}", max_rank, sizes.size());
  std::ranges::copy(sizes, sizes_.begin());
  for (const int size : sizes) {
    require(size >= 1, "shape {} has a size below 1", *this);
    require(count_ <= max_count / size, "shape {} is too large for any memory", *this);
    count_ *= size;
  }
}

int Shape::axis(int dimension) const {
  require(-rank_ <= dimension && dimension < rank_, "shape {} has no dimension {}", *this, dimension);
  return dimension < 0 ? dimension + rank_ : dimension;
}

int Shape::operator[](int dimension) const { return sizes_[axis(dimension)]; }

Shape Shape::with(int dimension, int size) const {
  auto sizes = sizes_;
  sizes[axis(dimension)] = size;
  return Shape{std::span{sizes}.first(rank_)};
}

std::string to_string(const Shape& shape) { return std::format("{}", shape); }

std::string to_string(DType dtype) {
  constexpr std::array names{"float32", "int32", "uint8"};
  return names[static_cast<int>(dtype)];
}

}  // namespace wick
