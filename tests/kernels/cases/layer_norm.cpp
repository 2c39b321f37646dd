// Layer normalization's float64 reference, and its cases.
#include <format>

#include "wick/tests/kernels/cases/builder_helpers.h"
#include "wick/tests/kernels/cases/families.h"
#include "wick/tests/reference/reference.h"

namespace wick::reference {

template <>
void Reference::operator()(const kernels::LayerNorm& op) const {
  const auto statistics = memory_[op.statistics];
  for (std::size_t row = 0, columns = op.columns; row < statistics.size() / 2; ++row) {
    const auto x = memory_[op.x].subspan(row * columns, columns);
    const BoundedValue center = mean(x);
    std::vector<BoundedValue> squares;
    for (const BoundedValue value : x)
      squares.push_back((value - BoundedValue{center.value}) * (value - BoundedValue{center.value}));
    BoundedValue variance = mean(squares);
    variance.error += center.error * center.error;  // An error in the mean adds only its square.
    const BoundedValue scale = BoundedValue{1} / sqrt(variance + BoundedValue{op.epsilon});
    statistics[2 * row] = center;
    statistics[2 * row + 1] = scale;
    for (std::size_t i = 0; i < columns; ++i)
      memory_[op.y][row * columns + i] = (x[i] - center) * scale * memory_[op.weight][i] + memory_[op.bias][i];
  }
}

template <>
void Reference::operator()(const kernels::LayerNormGradient& op) const {
  const auto statistics = memory_[op.statistics];
  const auto dy = memory_[op.dy];
  const auto dx = memory_[op.dx];
  std::vector<Sum> dweight(op.columns);
  for (std::size_t row = 0, columns = op.columns; row < statistics.size() / 2; ++row) {
    std::vector<BoundedValue> normalized;
    std::vector<BoundedValue> g;
    std::vector<BoundedValue> products;
    for (std::size_t i = 0; i < columns; ++i) {
      normalized.push_back((memory_[op.x][row * columns + i] - statistics[2 * row]) * statistics[2 * row + 1]);
      g.push_back(dy[row * columns + i] * memory_[op.weight][i]);
      products.push_back(g[i] * normalized[i]);
      dweight[i].add(dy[row * columns + i], normalized[i]);
    }
    const BoundedValue mean_g = mean(g);
    const BoundedValue mean_product = mean(products);
    for (std::size_t i = 0; i < columns && !dx.empty(); ++i)
      dx[row * columns + i] = (g[i] - mean_g - normalized[i] * mean_product) * statistics[2 * row + 1];
  }
  write_totals(dweight, memory_[op.dweight]);
  write_totals(column_sums(dy, op.columns, kernels::Precision::fp32), memory_[op.dbias]);
}

}  // namespace wick::reference

namespace wick::cases {
namespace {

Case layer_norm(int rows, int columns, const Values& x = {}) {
  return {std::format("layer_norm {}x{}{}", rows, columns, describe("x", x)), [=](Operands& operands) {
            return kernels::LayerNorm{rows,
                                      columns,
                                      1e-5F,
                                      operands.input("x", rows * columns, x),
                                      operands.input("weight", columns),
                                      operands.input("bias", columns),
                                      operands.output("statistics", 2 * rows),
                                      operands.output("y", rows * columns)};
          }};
}

Case layer_norm_gradient(int rows, int columns, bool has_dx) {
  return {std::format("layer_norm_gradient {}x{}{}", rows, columns, format_if(has_dx, "dx")), [=](Operands& operands) {
            return kernels::LayerNormGradient{rows,
                                              columns,
                                              operands.input("dy", rows * columns),
                                              operands.input("x", rows * columns),
                                              operands.input("weight", columns),
                                              operands.input("statistics", 2 * rows, {.center = 2}),
                                              has_dx ? operands.output("dx", rows * columns) : nullptr,
                                              operands.output("dweight", columns),
                                              operands.output("dbias", columns)};
          }};
}

}  // namespace

WICK_CASE_FAMILY(layer_norm) {
  Cases cases{layer_norm(5, 37, large_mean_values), layer_norm(3, 1031, large_mean_values),
              layer_norm(4, 19, {.density = 0}), layer_norm(19, 5, {0.9F, nan}), layer_norm_gradient(9, 33, false)};
  // Rows for a warp and for a block, one and several column tiles, and sums that are split across blocks of rows.
  for (const auto& [rows, columns] :
       {std::array{1, 1}, {7, 3}, {64, 16}, {33, 131}, {3, 1024}, {2, 1025}, {3, 4099}, {2311, 6}})
    cases.insert(cases.end(), {layer_norm(rows, columns), layer_norm_gradient(rows, columns, true)});
  return cases;
}

}  // namespace wick::cases
