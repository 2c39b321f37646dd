#pragma once

#include <exception>
#include <memory>
#include <new>
#include <utility>

namespace wick {

/// The part of C++26's std::inplace_vector that a node needs: a few elements, with no allocation.
template <class T, int Capacity>
class InplaceVector {
 public:
  InplaceVector() {}  // NOLINT(modernize-use-equals-default): a default would construct the union's elements
  InplaceVector(const InplaceVector&) = delete;
  InplaceVector& operator=(const InplaceVector&) = delete;
  ~InplaceVector() { std::destroy_n(elements_, size_); }

  template <class... Args>
  T& emplace_back(Args&&... args) {
    if (size_ == Capacity) std::terminate();
    return *new (&elements_[size_++]) T{std::forward<Args>(args)...};
  }

  int size() const { return size_; }
  T* begin() { return elements_; }
  T* end() { return elements_ + size_; }
  const T* begin() const { return elements_; }
  const T* end() const { return elements_ + size_; }
  const T& operator[](int index) const { return elements_[index]; }

 private:
  int size_ = 0;
  union {
    T elements_[Capacity];  // NOLINT(readability-identifier-naming): private, through the union
  };
};

}  // namespace wick
