// The transforms of Winograd's minimal filtering, F(4x4, 3x3) and F(4x4, 5x5) (Lavin and Gray, 2016).
//
// Toom-Cook: the filter and the tile are polynomials, evaluated at 0, at pairs of points +-p, and at infinity. A
// convolution is then one multiplication per point: 36 instead of 144, or 64 instead of 400. All coefficients are
// derived from the points, which are near 1 and have short mantissas to keep the rounding error small.

template <int Count>
using Line = std::array<Floats, Count>;

template <int Taps>
struct Winograd {
  static constexpr int tile = 4;
  static constexpr int side = tile + Taps - 1;
  static constexpr int points = side * side;

  /// Interpolation point i of 0, +p, -p, +q, -q, ... The last point, infinity, is handled separately.
  static constexpr double get_point(int i) {
    constexpr auto magnitudes = Taps == 3 ? std::array{0.75, 1.5, 0.0} : std::array{1.0, 2.0, 0.5};
    return i == 0 ? 0 : magnitudes[(i - 1) / 2] * (i % 2 == 1 ? 1 : -1);
  }

  /// powers[i][k] = get_point(i)^k
  static constexpr auto powers = [] {
    std::array<std::array<float, side>, side - 1> table{};
    for (int i = 0; i < side - 1; ++i) {
      for (int k = 0; k < side; ++k) table[i][k] = k == 0 ? 1 : table[i][k - 1] * get_point(i);
    }
    return table;
  }();

  /// The coefficients of the polynomial that vanishes at every finite point but i.
  static constexpr auto basis = [] {
    std::array<std::array<float, side>, side> table{};
    for (int i = 0; i < side; ++i) {
      table[i][0] = 1;
      for (int root = 0; root < side - 1; ++root) {
        for (int k = side - 1; k >= 0 && root != i; --k)
          table[i][k] = (k > 0 ? table[i][k - 1] : 0) - get_point(root) * table[i][k];
      }
    }
    return table;
  }();

  /// The reciprocal of the two basis polynomials' product at each 2D point. It is folded into the filter transform.
  static constexpr auto scale = [] {
    const auto value = [](int i) {
      double product = 1;
      for (int root = 0; root < side - 1 && i < side - 1; ++root)
        product *= root == i ? 1 : get_point(i) - get_point(root);
      return product;
    };
    std::array<float, points> table{};
    for (int i = 0; i < points; ++i) table[i] = 1 / (value(i / side) * value(i % side));
    return table;
  }();

  /// The sum of coefficients[k] * line[k] over k = first, first + 2, ... Zeros and ones vanish at compile time.
  template <std::size_t Count>
  static HWY_INLINE Floats dot_stride_2(const std::array<float, side>& coefficients,
                                        const std::array<Floats, Count>& line, int first) {
    Floats sum = splat(0);
    bool empty = true;
#pragma GCC unroll 8
    for (int k = first; k < static_cast<int>(Count); k += 2) {
      if (coefficients[k] == 0) continue;
      sum = accumulate(std::exchange(empty, false), coefficients[k], line[k], sum);
    }
    return sum;
  }

  static HWY_INLINE Floats accumulate(bool first, float coefficient, Floats term, Floats sum) {
    if (coefficient == 1) return first ? term : sum + term;
    return first ? splat(coefficient) * term : mul_add(splat(coefficient), term, sum);
  }

  /// Multiplies `line` by the rows of `table` for +p and -p, which share their even and odd partial sums.
  template <std::size_t Count>
  static HWY_INLINE void apply_pairs(const auto& table, const std::array<Floats, Count>& line, Line<side>& out) {
#pragma GCC unroll 4
    for (int i = 1; i < side - 1; i += 2) {
      const Floats even = dot_stride_2(table[i], line, 0);
      const Floats odd = dot_stride_2(table[i], line, 1);
      out[i] = even + odd;
      out[i + 1] = even - odd;
    }
  }

  /// Lavin and Gray's B^T.
  struct InputTransform {
    static constexpr int from = side;
    static constexpr int to = side;
    static HWY_INLINE Line<side> apply(const Line<side>& line) {
      Line<side> out;
      out[0] = dot_stride_2(basis[0], line, 0);
      apply_pairs(basis, line, out);
      out[side - 1] = dot_stride_2(basis[side - 1], line, 1);
      return out;
    }
  };

  /// G for filters, up to `scale`. Also A for the gradients of output tiles.
  template <int Count>
  struct FilterTransform {
    static constexpr int from = Count;
    static constexpr int to = side;
    static HWY_INLINE Line<side> apply(const Line<Count>& line) {
      Line<side> out;
      out[0] = line[0];
      apply_pairs(powers, line, out);
      out[side - 1] = line[Count - 1];
      return out;
    }
  };

  /// The transpose of FilterTransform: A^T for output tiles, and G^T for the gradients of filters.
  template <int Count>
  struct OutputTransform {
    static constexpr int from = side;
    static constexpr int to = Count;
    static HWY_INLINE Line<Count> apply(const Line<side>& line) {
      Line<Count> out;
      out[0] = line[0];
      out[Count - 1] = line[side - 1];
#pragma GCC unroll 4
      for (int i = 1; i < side - 1; i += 2) {
        const Floats even = line[i] + line[i + 1];
        const Floats odd = line[i] - line[i + 1];
#pragma GCC unroll 8
        for (int k = 0; k < Count; ++k) {
          const bool first = i == 1 && k > 0 && k < Count - 1;
          out[k] = accumulate(first, powers[i][k], k % 2 == 0 ? even : odd, first ? even : out[k]);
        }
      }
      return out;
    }
  };
};

/// Applies `Transform` to the columns, then the rows, of a tile: read(row, column), write(row, column, vector).
template <class Transform>
HWY_INLINE void transform_2d(const auto& read, const auto& write) {
  Line<Transform::from> intermediate[Transform::to];
#pragma GCC unroll 1
  for (int j = 0; j < Transform::from; ++j) {
    Line<Transform::from> column;
    for (int i = 0; i < Transform::from; ++i) column[i] = read(i, j);
    const auto out = Transform::apply(column);
    for (int i = 0; i < Transform::to; ++i) intermediate[i][j] = out[i];
  }
#pragma GCC unroll 1
  for (int i = 0; i < Transform::to; ++i) {
    const auto out = Transform::apply(intermediate[i]);
    for (int j = 0; j < Transform::to; ++j) write(i, j, out[j]);
  }
}
