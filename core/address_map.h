#pragma once

#include <cstdint>
#include <utility>

#include "wick/core/free_list.h"

namespace wick {

/// An open-addressing hash map from pointer to int. A plain loop fills a few in every step, where std::unordered_map
/// would allocate for each entry and divide for each lookup.
class AddressMap {
 public:
  static constexpr int absent = -1;

  /// Inserts `absent` for a new address.
  int& operator[](const void* address) {
    if (2 * size_ == entries_.size()) grow();
    Entry& entry = find(address);
    if (entry.address == nullptr) {
      entry = {address, absent};
      ++size_;
    }
    return entry.value;
  }

 private:
  struct Entry {
    const void* address;
    int value;
  };

  Entry& find(const void* address) {
    std::uint64_t index = reinterpret_cast<std::uintptr_t>(address) * 0x9E3779B97F4A7C15 >> 32;
    for (;; ++index) {
      Entry& entry = entries_[index & (entries_.size() - 1)];
      if (entry.address == address || entry.address == nullptr) return entry;
    }
  }

  [[gnu::noinline]] void grow() {
    for (const Entry& old : std::exchange(entries_, PooledVector<Entry>(4 * entries_.size()))) {
      if (old.address != nullptr) find(old.address) = old;
    }
  }

  PooledVector<Entry> entries_ = PooledVector<Entry>(128);
  std::size_t size_ = 0;
};

}  // namespace wick
