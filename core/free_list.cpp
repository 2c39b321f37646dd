#include "wick/core/free_list.h"

namespace wick {

struct FreeList::Lifetime {
#ifdef __SANITIZE_ADDRESS__
  static constexpr int max_cached_bytes = 0;  // Reuse would hide a use after free.
#else
  static constexpr int max_cached_bytes = 1 << 17;  // in each class
#endif

  Lifetime() {
    for (int n = 0; n < size_class_count; ++n) lists[n].remaining_capacity = max_cached_bytes >> n;
  }
  Lifetime(const Lifetime&) = delete;
  Lifetime& operator=(const Lifetime&) = delete;
  ~Lifetime() {
    for (List& list : lists) {
      while (list.first != nullptr) operator delete(std::exchange(list.first, list.first->next));
      list.remaining_capacity = 0;
    }
  }
};

void* FreeList::allocate_block(std::size_t bytes) {
  thread_local const Lifetime lifetime;
  return operator new (std::size_t{1} << get_size_class(bytes));
}

}  // namespace wick
