// Running error analysis: float64 values with a bound on the error of a correct float32 result. Tolerances are thus
// derived from each formula and its data, not chosen by tests.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "wick/kernels/options.h"

namespace wick::reference {

struct BoundedValue {
  double value = 0;
  double error = 0;
};

BoundedValue operator+(BoundedValue a, BoundedValue b);
BoundedValue operator-(BoundedValue a, BoundedValue b);
BoundedValue operator*(BoundedValue a, BoundedValue b);
BoundedValue operator/(BoundedValue a, BoundedValue b);
BoundedValue sqrt(BoundedValue a);
BoundedValue exp(BoundedValue a);
BoundedValue log(BoundedValue a);
BoundedValue pow(BoundedValue a, BoundedValue b);
BoundedValue tanh(BoundedValue a);
BoundedValue sigmoid(BoundedValue a);
BoundedValue softplus(BoundedValue a);
BoundedValue normal_cdf(BoundedValue a);

/// A sum that a kernel may take in any order.
class Sum {
 public:
  /// `background` is a value that the kernel may subtract from each first factor, and compensate for at the end.
  explicit Sum(kernels::Precision precision = kernels::Precision::fp32, double background = 0)
      : precision_{precision}, background_{background} {}

  void add(BoundedValue a, BoundedValue b) {
    total_ += a.value * b.value;
    magnitude_ += (std::abs(a.value - background_) + std::abs(background_)) * std::abs(b.value);
    input_error_ += a.error * (std::abs(b.value) + b.error) + b.error * std::abs(a.value);
    ++terms_;
  }
  void add(BoundedValue term) { add({1}, term); }

  BoundedValue total() const;

 private:
  kernels::Precision precision_;
  double background_;
  double total_ = 0;
  double magnitude_ = 0;
  double input_error_ = 0;
  int terms_ = 0;
};

void write_totals(std::span<const Sum> sums, std::span<BoundedValue> totals);
/// Adds a row, which may be absent, to each row of a matrix.
void add_bias(std::span<const BoundedValue> bias, std::span<Sum> matrix);
std::vector<Sum> column_sums(std::span<const BoundedValue> matrix, int columns, kernels::Precision precision);
BoundedValue sum(std::span<const BoundedValue> numbers);
BoundedValue mean(std::span<const BoundedValue> numbers);

/// An integer, with the alternatives that a kernel may return because of rounding.
struct BoundedIndex {
  std::int32_t value = 0;
  std::vector<std::int32_t> alternatives;
};

/// The index of the first maximum, or of the last NaN. Indices within the maximum's error are alternatives, unless
/// their value equals an earlier one: exact ties must resolve to the first index.
BoundedIndex find_argmax(std::span<const BoundedValue> numbers);
/// numbers[choice.value], with the largest error among the alternatives.
BoundedValue get_value_at(std::span<const BoundedValue> numbers, const BoundedIndex& choice);

}  // namespace wick::reference
