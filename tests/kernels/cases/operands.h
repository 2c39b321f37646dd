#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "wick/kernels/backend.h"
#include "wick/tests/reference/memory.h"

namespace wick::cases {

/// Random floats: a fraction `density` is uniform in center +- spread, and the rest equal `background`.
struct Values {
  float density = 1;
  float background = 0;
  float center = 0;
  float spread = 1;
};

/// A case's device memory. Each operand lies between guard regions and is mirrored in ReferenceMemory. Guards and
/// outputs are initialized to a poison NaN, so reading either corrupts the result.
class Operands {
 public:
  Operands(kernels::Backend& backend, int steps) : backend_{backend}, steps_{steps} {}

  int steps() const { return steps_; }
  /// Mirrors operands lazily, because the copies are several times their size.
  reference::ReferenceMemory& get_memory();

  /// Uniform in [0, limit). The sequence is the same in every case and on every machine.
  int random_below(int limit);

  template <class T>
  T* input(const std::string& name, const std::vector<T>& values) {
    auto* address = reinterpret_cast<T*>(upload_operand(name, std::as_bytes(std::span{values})));
    operands_.back().add_to_reference = [](reference::ReferenceMemory& memory, const std::byte* device_address,
                                           std::span<const std::byte> bytes) {
      std::vector<T> initial(bytes.size() / sizeof(T));
      std::ranges::copy(bytes, reinterpret_cast<std::byte*>(initial.data()));
      memory.add(reinterpret_cast<const T*>(device_address), initial);
    };
    return address;
  }
  float* input(const std::string& name, int count, const Values& values = {});
  /// Integers in [first, limit).
  std::int32_t* add_integers(const std::string& name, int count, int first, int limit);

  /// An operand that the launch both reads and writes.
  float* add_state(const std::string& name, int count, const Values& values = {}) {
    return mark_writable(input(name, count, values));
  }
  std::int32_t* add_counter(const std::string& name, std::int32_t value) {
    return mark_writable(input(name, std::vector{value}));
  }
  template <class T = float>
  T* output(const std::string& name, int count) {
    return mark_writable(input(name, std::vector<T>(count, std::bit_cast<T>(poison))));
  }
  /// Each step's slice is unaligned, and the gaps between slices must not be written.
  template <class T>
  kernels::StepStridedPtr<T> add_step_output(const std::string& name, int count) {
    return {output<T>(name, (steps_ - 1) * (count + 1) + count), count + 1};
  }

  /// Restores the initial contents of every operand on the device.
  void reset_operands();
  /// Compares device memory with ReferenceMemory. Returns one line per mismatching operand.
  std::string find_mismatches();
  /// The current bytes of all writable operands, including their guards.
  std::vector<std::byte> read_outputs() const;

 private:
  static constexpr std::uint32_t poison = 0x7fc5a5a5;

  struct Operand {
    std::string name;
    kernels::Buffer buffer;
    std::vector<std::byte> initial;  ///< with its guards
    bool writable = false;
    bool integers = false;
    void (*add_to_reference)(reference::ReferenceMemory&, const std::byte* address,
                             std::span<const std::byte> initial) = nullptr;
  };

  template <class T>
  T* mark_writable(T* newest) {
    operands_.back().writable = true;
    operands_.back().integers = std::is_integral_v<T>;
    return newest;
  }
  std::byte* upload_operand(const std::string& name, std::span<const std::byte> bytes);
  std::vector<std::byte> download(const Operand& operand) const;
  std::string find_mismatch(const Operand& operand);
  template <class T>
  std::string compare(const Operand& operand, std::span<const std::byte> bytes);

  kernels::Backend& backend_;
  int steps_;
  std::uint64_t random_state_ = 1;
  std::vector<Operand> operands_;
  reference::ReferenceMemory memory_;
  std::size_t mirrored_count_ = 0;
};

}  // namespace wick::cases
