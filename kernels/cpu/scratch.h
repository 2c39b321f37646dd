#pragma once

#include <cstddef>

namespace wick::kernels::cpu {

/// Each thread has a stack of buffers that only grow, so a step that has run once allocates nothing.
void* push_scratch(std::size_t bytes);
void pop_scratch() noexcept;

/// Scoped, uninitialized, aligned memory. A full vector may be read or written at any element.
template <class T>
class Scratch {
 public:
  explicit Scratch(std::size_t count) : data_{static_cast<T*>(push_scratch(count * sizeof(T)))} {}
  Scratch(std::size_t rows, std::size_t columns) : Scratch{rows * columns} {}
  ~Scratch() { pop_scratch(); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  operator T*() const { return data_; }  // NOLINT(google-explicit-constructor)

 private:
  T* data_;
};

}  // namespace wick::kernels::cpu
