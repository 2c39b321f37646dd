// Sample allocation that checks available memory first, to raise an error instead of being OOM-killed.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "wick/core/tensor.h"

namespace wick::data {

/// Throws InputError unless `bytes` more can be allocated. `description` names the allocation in the message.
void require_memory(double bytes, std::string_view description);

/// Applies MADV_HUGEPAGE to newly allocated memory, where page faults would otherwise dominate the first write.
void prefer_huge_pages(void* memory, std::size_t bytes);

template <Element T>
Tensor generate_samples(const Shape& shape, std::string_view description,
                        const std::function<void(std::span<T>)>& fill) {
  require_memory(static_cast<double>(shape.count()) * sizeof(T), description);
  return Tensor::generate<T>(shape, [&](std::span<T> elements) {
    prefer_huge_pages(elements.data(), elements.size_bytes());
    fill(elements);
  });
}

}  // namespace wick::data
