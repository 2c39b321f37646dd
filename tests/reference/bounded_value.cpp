#include "wick/tests/reference/bounded_value.h"

#include <algorithm>
#include <limits>
#include <numbers>

namespace wick::reference {
namespace {

constexpr double ulp = std::numeric_limits<float>::epsilon();
constexpr double tf32_ulp = 0x1p-10;
constexpr double smallest_normal = std::numeric_limits<float>::min();  // Kernels may flush what is below it to zero.

BoundedValue add_rounding_error(double value, double input_error, double ulps = 1) {
  if (std::abs(value) > std::numeric_limits<float>::max()) return {std::copysign(HUGE_VAL, value)};
  return {value, input_error + ulps * ulp * std::abs(value) + (value == 0 ? 0 : smallest_normal)};
}

/// The output error of `f` caused by a.error. `f` must be monotonic near a.value.
template <class Function>
double propagate_error(Function f, BoundedValue a) {
  if (a.error == 0) return 0;
  return std::fmax(std::abs(f(a.value + a.error) - f(a.value)), std::abs(f(a.value - a.error) - f(a.value)));
}

template <class Function>
BoundedValue apply_monotonic(Function f, BoundedValue a, double ulps) {
  return add_rounding_error(f(a.value), propagate_error(f, a), ulps);
}

}  // namespace

BoundedValue operator+(BoundedValue a, BoundedValue b) {
  return add_rounding_error(a.value + b.value, a.error + b.error);
}
BoundedValue operator-(BoundedValue a, BoundedValue b) {
  return add_rounding_error(a.value - b.value, a.error + b.error);
}

BoundedValue operator*(BoundedValue a, BoundedValue b) {
  return add_rounding_error(a.value * b.value, a.error * (std::abs(b.value) + b.error) + b.error * std::abs(a.value));
}

BoundedValue operator/(BoundedValue a, BoundedValue b) {
  const double quotient = a.value / b.value;
  const double min_divisor = std::max(std::abs(b.value) - b.error, smallest_normal);
  return add_rounding_error(quotient, (a.error + std::abs(quotient) * b.error) / min_divisor, 2);
}

BoundedValue sqrt(BoundedValue a) {
  const double root = std::sqrt(a.value);
  const double below = root - std::sqrt(std::max(a.value - a.error, 0.0));
  return add_rounding_error(root, std::max(below, std::sqrt(a.value + a.error) - root), 2);
}

// Vector libraries promise exp, log, log1p, tanh and pow to 4 ulp.
BoundedValue exp(BoundedValue a) {
  return add_rounding_error(std::exp(a.value), std::exp(a.value + a.error) - std::exp(a.value), 4);
}
BoundedValue log(BoundedValue a) {
  return add_rounding_error(std::log(a.value), a.error / std::max(a.value - a.error, smallest_normal), 4);
}

BoundedValue tanh(BoundedValue a) {
  return apply_monotonic([](double x) { return std::tanh(x); }, a, 4);
}

BoundedValue pow(BoundedValue a, BoundedValue b) {
  const double by_base = propagate_error([&](double x) { return std::pow(x, b.value); }, a);
  const double by_exponent = propagate_error([&](double x) { return std::pow(a.value, x); }, b);
  return add_rounding_error(std::pow(a.value, b.value), by_base + by_exponent, 4);
}

// These sum the ulps of their component ops, but are evaluated directly because exp alone may overflow.
BoundedValue sigmoid(BoundedValue a) {
  return apply_monotonic([](double x) { return 1 / (1 + std::exp(-x)); }, a, 4 + 1 + 2);
}
BoundedValue softplus(BoundedValue a) {
  return apply_monotonic([](double x) { return x > 40 ? x : std::log1p(std::exp(x)); }, a, 4 + 4 + 1);
}

// Vector code, PyTorch's too, uses a short polynomial whose error is absolute.
BoundedValue normal_cdf(BoundedValue a) {
  const BoundedValue exact = apply_monotonic([](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }, a, 0);
  return {exact.value, exact.error + 4e-7};
}

BoundedValue Sum::total() const {
  // The roundings of n terms add up like a random walk. The worst case, n ulps, would hide a lost term in a long sum.
  const double accumulation = (8 + std::sqrt(terms_)) * ulp;
  const double factors = precision_ == kernels::Precision::tf32 ? 2 * tf32_ulp : 0;
  return add_rounding_error(total_, input_error_ + (accumulation + factors) * magnitude_);
}

void write_totals(std::span<const Sum> sums, std::span<BoundedValue> totals) {
  std::ranges::transform(sums, totals.begin(), [](const Sum& sum) { return sum.total(); });
}

void add_bias(std::span<const BoundedValue> bias, std::span<Sum> matrix) {
  if (bias.empty()) return;
  for (std::size_t i = 0; i < matrix.size(); ++i) matrix[i].add(bias[i % bias.size()]);
}

std::vector<Sum> column_sums(std::span<const BoundedValue> matrix, int columns, kernels::Precision precision) {
  std::vector<Sum> sums(columns, Sum{precision});
  for (std::size_t i = 0; i < matrix.size(); ++i) sums[i % columns].add(matrix[i]);
  return sums;
}

BoundedValue sum(std::span<const BoundedValue> numbers) {
  return column_sums(numbers, 1, kernels::Precision::fp32).front().total();
}
BoundedValue mean(std::span<const BoundedValue> numbers) {
  return sum(numbers) / BoundedValue{static_cast<double>(numbers.size())};
}

BoundedIndex find_argmax(std::span<const BoundedValue> numbers) {
  const int count = static_cast<int>(numbers.size());
  BoundedIndex argmax;
  for (int i = 0; i < count; ++i) {
    if (numbers[i].value > numbers[argmax.value].value || std::isnan(numbers[i].value)) argmax.value = i;
  }
  const BoundedValue best = numbers[argmax.value];
  for (int i = 0; i < count; ++i) {
    const BoundedValue candidate = numbers[i];
    const auto ties = [&](BoundedValue earlier) { return earlier.value == candidate.value; };
    if (i != argmax.value && best.value - candidate.value <= best.error + candidate.error &&
        std::none_of(numbers.begin(), numbers.begin() + i, ties)) {
      argmax.alternatives.push_back(i);
    }
  }
  return argmax;
}

BoundedValue get_value_at(std::span<const BoundedValue> numbers, const BoundedIndex& choice) {
  BoundedValue result = numbers[choice.value];
  for (const int other : choice.alternatives) result.error = std::max(result.error, numbers[other].error);
  return result;
}

}  // namespace wick::reference
