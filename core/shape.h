#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "wick/kernels/shapes.h"

namespace wick {

/// The sizes of a tensor's dimensions, each at least 1. A scalar has none.
class Shape {
 public:
  static constexpr int max_rank = kernels::max_rank;

  Shape() = default;
  explicit Shape(std::span<const int> sizes);
  Shape(std::initializer_list<int> sizes) : Shape{std::span{sizes.begin(), sizes.size()}} {}

  int rank() const { return rank_; }
  /// A negative dimension counts from the end.
  int operator[](int dimension) const;
  /// The same dimension counted from the front. Throws if there is none.
  int axis(int dimension) const;
  /// The number of elements.
  std::int64_t count() const { return count_; }
  /// This shape with one size replaced.
  Shape with(int dimension, int size) const;

  const int* begin() const { return sizes_.data(); }
  const int* end() const { return sizes_.data() + rank_; }
  bool operator==(const Shape&) const = default;

 private:
  std::array<int, max_rank> sizes_{};
  int rank_ = 0;
  std::int64_t count_ = 1;
};

/// Such as "[64, 1, 28, 28]".
std::string to_string(const Shape& shape);

enum class DType : std::uint8_t { float32, int32, uint8 };

std::string to_string(DType dtype);
constexpr std::size_t size_of(DType dtype) { return dtype == DType::uint8 ? 1 : 4; }

template <class T>
concept Element = std::same_as<T, float> || std::same_as<T, std::int32_t> || std::same_as<T, std::uint8_t>;

template <Element T>
inline constexpr DType dtype_of = std::same_as<T, float>          ? DType::float32
                                  : std::same_as<T, std::int32_t> ? DType::int32
                                                                  : DType::uint8;

}  // namespace wick
