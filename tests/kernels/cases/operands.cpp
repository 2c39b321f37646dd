#include "wick/tests/kernels/cases/operands.h"

#include <algorithm>
#include <cstring>
#include <format>

namespace wick::cases {
namespace {

using reference::BoundedIndex;
using reference::BoundedValue;

constexpr std::size_t guard_bytes = kernels::tail_padding;
static_assert(guard_bytes % kernels::alignment == 0);

bool matches(float actual, const BoundedValue& expected) {
  if (std::isnan(expected.value)) return std::isnan(actual);
  if (std::isinf(expected.value) || std::isinf(actual)) return actual == expected.value;
  return actual == expected.value || std::abs(actual - expected.value) <= expected.error;
}

bool matches(std::int32_t actual, const BoundedIndex& expected) {
  return actual == expected.value || std::count(expected.alternatives.begin(), expected.alternatives.end(), actual) > 0;
}

std::string describe(const BoundedValue& number) { return std::format("{:.9g} +- {:.2g}", number.value, number.error); }
std::string describe(const BoundedIndex& choice) { return std::to_string(choice.value); }

}  // namespace

reference::ReferenceMemory& Operands::get_memory() {
  for (; mirrored_count_ < operands_.size(); ++mirrored_count_) {
    const Operand& operand = operands_[mirrored_count_];
    operand.add_to_reference(memory_, operand.buffer.get() + guard_bytes,
                             std::span{operand.initial}.subspan(guard_bytes, operand.initial.size() - 2 * guard_bytes));
  }
  return memory_;
}

// The high bits of a linear congruential generator with Knuth's constants.
int Operands::random_below(int limit) {
  random_state_ = random_state_ * 6364136223846793005U + 1442695040888963407U;
  return static_cast<int>((random_state_ >> 32) * limit >> 32);
}

float* Operands::input(const std::string& name, int count, const Values& values) {
  const auto uniform = [&] { return static_cast<float>(random_below(1 << 24)) * 0x1p-24F; };
  std::vector<float> floats(count, values.background);
  for (float& value : floats) {
    if (uniform() < values.density) value = values.center + values.spread * (2 * uniform() - 1);
  }
  return input(name, floats);
}

std::int32_t* Operands::add_integers(const std::string& name, int count, int first, int limit) {
  std::vector<std::int32_t> values(count);
  for (std::int32_t& value : values) value = first + random_below(limit - first);
  return input(name, values);
}

std::byte* Operands::upload_operand(const std::string& name, std::span<const std::byte> bytes) {
  std::vector<std::byte> contents(guard_bytes + bytes.size() + guard_bytes);
  for (const std::size_t start : {std::size_t{0}, guard_bytes + bytes.size()}) {
    for (std::size_t i = start; i < start + guard_bytes; ++i) contents[i] = static_cast<std::byte>(poison >> i % 4 * 8);
  }
  std::ranges::copy(bytes, contents.begin() + guard_bytes);

  kernels::Buffer buffer = backend_.allocate(contents.size());
  backend_.upload(buffer.get(), contents.data(), contents.size());
  operands_.push_back({.name = name, .buffer = std::move(buffer), .initial = std::move(contents)});
  return operands_.back().buffer.get() + guard_bytes;
}

void Operands::reset_operands() {
  for (const Operand& operand : operands_)
    backend_.upload(operand.buffer.get(), operand.initial.data(), operand.initial.size());
}

std::vector<std::byte> Operands::download(const Operand& operand) const {
  std::vector<std::byte> contents(operand.initial.size());
  backend_.download(contents.data(), operand.buffer.get(), contents.size());
  return contents;
}

template <class T>
std::string Operands::compare(const Operand& operand, std::span<const std::byte> bytes) {
  const auto is_poison = [](T value) { return std::bit_cast<std::uint32_t>(value) == poison; };
  const auto expected = get_memory()[reinterpret_cast<const T*>(operand.buffer.get() + guard_bytes)];
  std::vector<T> actual(expected.size());
  std::memcpy(actual.data(), bytes.data(), bytes.size());

  std::string first;
  int mismatch_count = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    // A NaN keeps its payload in float64, so the poison still marks elements that the reference did not write.
    const bool untouched = is_poison(static_cast<T>(expected[i].value));
    if (is_poison(actual[i]) == untouched && matches(actual[i], expected[i])) continue;
    if (mismatch_count++ > 0) continue;
    first = std::format(
        "[{}] is {}, not {}", i,
        is_poison(actual[i]) ? "poison (unwritten, or computed from a guard)" : std::format("{}", actual[i]),
        untouched ? "untouched" : describe(expected[i]));
  }
  return mismatch_count == 0 ? ""
                             : std::format("{} ({} of {} elements mismatch)", first, mismatch_count, actual.size());
}

std::string Operands::find_mismatch(const Operand& operand) {
  const std::vector<std::byte> contents = download(operand);
  const std::span current{contents};
  const auto changed = [&](std::size_t start, std::size_t size) {
    return std::memcmp(&current[start], &operand.initial[start], size) != 0;
  };
  const std::size_t size = current.size() - 2 * guard_bytes;
  if (changed(0, guard_bytes)) return " was written before its start";
  if (changed(guard_bytes + size, guard_bytes)) return " was written past its end";
  if (!operand.writable) return changed(guard_bytes, size) ? " is an input, but was changed" : "";
  return operand.integers ? compare<std::int32_t>(operand, current.subspan(guard_bytes, size))
                          : compare<float>(operand, current.subspan(guard_bytes, size));
}

std::string Operands::find_mismatches() {
  std::string lines;
  for (const Operand& operand : operands_) {
    if (const std::string message = find_mismatch(operand); !message.empty()) lines += operand.name + message + '\n';
  }
  return lines;
}

std::vector<std::byte> Operands::read_outputs() const {
  std::vector<std::byte> all;
  for (const Operand& operand : operands_) {
    if (!operand.writable) continue;
    const std::vector<std::byte> contents = download(operand);
    all.insert(all.end(), contents.begin(), contents.end());
  }
  return all;
}

}  // namespace wick::cases
