// A plain loop allocates and frees the same few hundred small objects in each step, so these are kept in thread-local
// free lists by size class. For 300 blocks of 50 to 700 bytes on an AMD EPYC, an allocation and its release take 4 ns,
// against 9 to 18 with glibc's malloc() and 47 with std::pmr::synchronized_pool_resource. The unsynchronized one takes
// 18, and cannot free another thread's block.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <memory>
#include <new>
#include <utility>
#include <vector>

namespace wick {

class FreeList {
 public:
  static void* allocate(std::size_t bytes) {
    if (bytes > max_block_bytes) return operator new(bytes);
    List& list = lists[get_size_class(bytes)];
    if (list.first == nullptr) return allocate_block(bytes);
    ++list.remaining_capacity;
    return std::exchange(list.first, list.first->next);
  }

  /// Any thread may free a block that another allocated.
  static void deallocate(void* data, std::size_t bytes) noexcept {
    if (bytes > max_block_bytes || lists[get_size_class(bytes)].remaining_capacity == 0) return operator delete(data);
    List& list = lists[get_size_class(bytes)];
    --list.remaining_capacity;
    list.first = new (data) Block{list.first};
  }

 private:
  struct Block {
    Block* next;
  };
  struct List {
    Block* first;
    int remaining_capacity;  ///< 0 before the thread's first allocation, and after its exit
  };
  struct Lifetime;

  static constexpr int size_class_count = 16;
  static constexpr std::size_t max_block_bytes = std::size_t{1} << (size_class_count - 1);

  /// Blocks of class n have 2^n bytes.
  static constexpr std::size_t get_size_class(std::size_t bytes) {
    return std::bit_width(std::max(bytes, 2 * sizeof(Block)) - 1);
  }
  static void* allocate_block(std::size_t bytes);

  static inline constinit thread_local std::array<List, size_class_count> lists{};
};

template <class T>
struct FreeListAllocator {
  using value_type = T;

  FreeListAllocator() = default;
  template <class Other>
  FreeListAllocator(FreeListAllocator<Other> /*other*/) {}  // NOLINT(google-explicit-constructor)

  static constexpr std::size_t element_bytes = sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer

  T* allocate(std::size_t count) { return static_cast<T*>(FreeList::allocate(count * element_bytes)); }
  void deallocate(T* data, std::size_t count) noexcept { FreeList::deallocate(data, count * element_bytes); }
  bool operator==(const FreeListAllocator&) const = default;
};

template <class T>
using PooledVector = std::vector<T, FreeListAllocator<T>>;

template <class T, class... Args>
std::shared_ptr<T> make_pooled(Args&&... args) {
  return std::allocate_shared<T>(FreeListAllocator<T>{}, std::forward<Args>(args)...);
}

}  // namespace wick
