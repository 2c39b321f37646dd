// Transposes a matrix through 4x4 blocks, which every instruction set can shuffle, as many at once as a vector holds.

/// Concatenates four elements of every fourth row.
template <int Rows, class T>
HWY_INLINE auto load_blocks(const T* from, std::ptrdiff_t stride) {
  constexpr hn::CappedTag<T, Rows> tag;
  if constexpr (Rows == 4) {
    return hn::LoadU(tag, from);
  } else {
    return hn::Combine(tag, load_blocks<Rows / 2>(from + Rows / 2 * stride, stride),
                       load_blocks<Rows / 2>(from, stride));
  }
}

/// For at least `Rows` rows and four columns. Blocks at an edge overlap their neighbours.
template <int Rows, class T>
HWY_INLINE void transpose_blocks(const T* from, std::ptrdiff_t from_stride, int rows, int columns, T* to,
                                 std::ptrdiff_t to_stride) {
  constexpr hn::CappedTag<T, Rows> tag;
  const auto block = [&](int i, int j) HWY_ATTR {
    const auto row = [&](int n) HWY_ATTR { return load_blocks<Rows>(from + (i + n) * from_stride + j, from_stride); };
    const auto even_low = hn::InterleaveLower(tag, row(0), row(2));
    const auto even_high = hn::InterleaveUpper(tag, row(0), row(2));
    const auto odd_low = hn::InterleaveLower(tag, row(1), row(3));
    const auto odd_high = hn::InterleaveUpper(tag, row(1), row(3));
    T* out = to + j * to_stride + i;
    hn::StoreU(hn::InterleaveLower(tag, even_low, odd_low), tag, out);
    hn::StoreU(hn::InterleaveUpper(tag, even_low, odd_low), tag, out + to_stride);
    hn::StoreU(hn::InterleaveLower(tag, even_high, odd_high), tag, out + 2 * to_stride);
    hn::StoreU(hn::InterleaveUpper(tag, even_high, odd_high), tag, out + 3 * to_stride);
  };
  // Sixteen rows at a time fill whole cache lines of the result.
  for (int band = 0; band < rows; band += 16) {
    for (int j = 0; j < columns; j += 4) {
      for (int i = band; i < std::min(band + 16, rows); i += Rows)
        block(std::min(i, rows - Rows), std::min(j, columns - 4));
    }
  }
}

/// to[j * to_stride + i] = from[i * from_stride + j], for a matrix of `rows` by `columns` 32-bit elements.
template <class T>
HWY_NOINLINE void transpose(const T* from, std::ptrdiff_t from_stride, int rows, int columns, T* to,
                            std::ptrdiff_t to_stride) {
  if (rows >= lanes && columns >= 4) return transpose_blocks<lanes>(from, from_stride, rows, columns, to, to_stride);
  if (rows >= 4 && columns >= 4) return transpose_blocks<4>(from, from_stride, rows, columns, to, to_stride);
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) to[j * to_stride + i] = from[i * from_stride + j];
  }
}
