// Builders for data movement and reduction ops.

#include <algorithm>
#include <array>
#include <format>

#include "wick/tests/kernels/cases/builder_helpers.h"

namespace wick::cases {
namespace {

using kernels::Axis;

/// As floats, most of these would change in any arithmetic: subnormals, negative zero, and NaNs of both kinds.
const float* add_bit_input(Operands& operands, const std::string& name, int count) {
  constexpr std::array<std::uint32_t, 5> high_bits{0, 0x80000000, 0x7f800000, 0xffe00000, 0x3f800000};
  std::vector<std::int32_t> values(count);
  for (std::int32_t& value : values) {
    const std::uint32_t high = high_bits.at(operands.random_below(high_bits.size()));
    value = static_cast<std::int32_t>(operands.random_below(16) == 0 ? high : high | operands.random_below(1 << 21));
  }
  return reinterpret_cast<const float*>(operands.input(name, values));
}

float* add_bit_output(Operands& operands, int count) {
  return reinterpret_cast<float*>(operands.output<std::int32_t>("y", count));
}

std::string describe_layout(const kernels::Layout& layout) {
  constexpr std::array orders{"plain", "channels_last", "rows_last"};
  return std::format("{}({},{},{})", orders.at(static_cast<std::size_t>(layout.order)), layout.rows, layout.channels,
                     layout.pixels);
}

std::string describe_axis(const Axis& axis) { return describe(std::vector{axis.outer, axis.length, axis.inner}); }

}  // namespace

Case strided_copy(const std::vector<int>& sizes, const std::vector<int>& strides, int start) {
  const auto build = [=](Operands& operands) {
    kernels::StridedCopy op{.shape = make_iteration_shape(sizes), .strides = {start}};
    std::ranges::copy(strides, op.strides.along);
    int last = start;
    for (std::size_t i = 0; i < sizes.size(); ++i) last += (sizes[i] - 1) * strides[i];
    op.x = add_bit_input(operands, "x", last + 1);
    op.y = add_bit_output(operands, op.shape.count());
    return op;
  };
  return {std::format("strided_copy {} strides={} start={}", describe(sizes), describe(strides), start), build};
}

Case relayout(int count, const kernels::Layout& from, const kernels::Layout& to) {
  return {
      std::format("relayout {} {} to {}", count, describe_layout(from), describe_layout(to)), [=](Operands& operands) {
        return kernels::Relayout{count, from, to, add_bit_input(operands, "x", count), add_bit_output(operands, count)};
      }};
}

Case slice_scatter(const Axis& axis, const Slice& slice, bool rest) {
  const auto build = [=](Operands& operands) {
    const int slice_size = axis.outer * axis.inner;
    return kernels::SliceScatter{
        .axis = axis,
        .start = slice.start,
        .step = slice.step,
        .count = slice.count,
        .x = add_bit_input(operands, "x", slice_size * slice.count),
        .rest = rest ? add_bit_input(operands, "rest", slice_size * (axis.length - slice.count)) : nullptr,
        .y = add_bit_output(operands, slice_size * axis.length)};
  };
  return {std::format("slice_scatter {} start={} step={} count={}", describe_axis(axis), slice.start, slice.step,
                      slice.count) +
              format_if(rest, "rest"),
          build};
}

Case reduce(const Axis& axis, kernels::Reduction reduction, const Values& x, bool argmax_indices) {
  const auto build = [=](Operands& operands) {
    const int slice_size = axis.outer * axis.inner;
    return kernels::Reduce{
        .axis = axis,
        .reduction = reduction,
        .x = operands.input("x", slice_size * axis.length, x),
        .y = operands.output("y", slice_size),
        .argmax_indices = argmax_indices ? operands.output<std::int32_t>("argmax", slice_size) : nullptr};
  };
  constexpr std::array names{"sum", "mean", "sum_of_squares", "maximum"};
  return {std::format("reduce {} {}", describe_axis(axis), names.at(static_cast<std::size_t>(reduction))) +
              describe("x", x) + format_if(argmax_indices, "argmax"),
          build};
}

Case softmax(const Axis& axis, bool logarithm, const Values& x) {
  const int count = axis.outer * axis.length * axis.inner;
  return {"softmax " + describe_axis(axis) + format_if(logarithm, "logarithm") + describe("x", x),
          [=](Operands& operands) {
            return kernels::Softmax{axis, logarithm, operands.input("x", count, x), operands.output("y", count)};
          }};
}

}  // namespace wick::cases
