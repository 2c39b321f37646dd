#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <type_traits>
#include <variant>
#include <vector>

#include "wick/kernels/descriptors.h"
#include "wick/tests/reference/bounded_value.h"

namespace wick::reference {

/// The reference's copy of each operand, keyed by device address. Addresses are never dereferenced, so the reference
/// runs the same descriptor as the device.
class ReferenceMemory {
 public:
  template <class T>
  using Element = std::conditional_t<std::is_same_v<T, float>, BoundedValue,
                                     std::conditional_t<std::is_same_v<T, std::int32_t>, BoundedIndex, T>>;

  template <class T>
  void add(const T* address, const std::vector<T>& values) {
    std::vector<Element<T>> elements;
    elements.reserve(values.size());
    for (const T& value : values) elements.push_back(Element<T>{value});
    operands_[address] = std::move(elements);
  }

  /// Empty for an optional operand that is absent.
  template <class T>
  std::span<Element<T>> operator[](const T* address) {
    if (address == nullptr) return {};
    return std::get<std::vector<Element<T>>>(operands_.at(address));
  }

  /// Calls visit() with the copies of operands that are all float, or all int32 behind float pointers.
  template <class Visit, class... Others>
  void visit_as_stored(Visit visit, const float* first, const Others*... alternatives) {
    if (std::holds_alternative<std::vector<BoundedValue>>(operands_.at(first)))
      return visit((*this)[first], (*this)[alternatives]...);
    const auto integers = [this](const float* address) {
      return (*this)[reinterpret_cast<const std::int32_t*>(address)];
    };
    visit(integers(first), integers(alternatives)...);
  }

  template <class T>
  auto at_step(kernels::StepStridedPtr<T> operand, int step) {
    return (*this)[operand.data].subspan(static_cast<std::size_t>(step) * operand.stride);
  }

 private:
  std::map<const void*, std::variant<std::vector<BoundedValue>, std::vector<BoundedIndex>, std::vector<std::uint8_t>,
                                     std::vector<kernels::UpdateRates>, std::vector<kernels::RandomKey>,
                                     std::vector<kernels::AugmentParams>>>
      operands_;
};

}  // namespace wick::reference
