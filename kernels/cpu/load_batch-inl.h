// Loads, augments and normalizes a batch of dataset rows.

HWY_INLINE Floats load_as_floats(const float* from) { return load(from); }
HWY_INLINE Floats load_as_floats(const std::uint8_t* from) { return hn::ConvertTo(floats, load_bytes(from)); }

/// Copies one channel of an image, shifted and flipped.
template <class T>
void augment_plane(const T* from, Extent size, AugmentParams augment_params, T* to) {
  std::fill_n(to, size.area(), T{});
  const int first = std::max(0, -augment_params.right);
  const int count = std::min(size.w, size.w - augment_params.right) - first;
  for (int i = std::max(0, -augment_params.down); i < std::min(size.h, size.h - augment_params.down) && count > 0;
       ++i) {
    T* row = to + mul64(i, size.w);
    std::copy_n(from + mul64(i + augment_params.down, size.w) + first + augment_params.right, count, row + first);
    if (augment_params.flip != 0) std::reverse(row, row + size.w);
  }
}

template <class T>
void load_images(const LoadBatch& op, const T* images, int step, IndexRange range) {
  const std::int32_t* rows = op.rows.at(step);
  const Scratch<T> augmented(op.augment_params.data != nullptr ? op.pixels : 0);
  const std::ptrdiff_t size = mul64(op.channels, op.pixels);
  const Scratch<float> planes(op.channels > 1 ? size : 0);
  const bool is_tabular = op.pixels == 1 && op.augment_params.data == nullptr;  // Vectorized over channels.
  const Scratch<float> affine(is_tabular ? 2 : 0, op.channels);
  if (is_tabular) transpose<float>(op.affine, 2, op.channels, 2, affine, op.channels);
  for (int i = range.begin; i < range.end; ++i) {
    // The hardware prefetcher cannot predict shuffled rows.
    const T* prefetch_row = images + rows[std::min(i + 3, range.end - 1)] * size;
    for (std::ptrdiff_t j = 0; j < std::min<std::ptrdiff_t>(size, 1024); j += 64 / sizeof(T))
      hwy::Prefetch(prefetch_row + j);

    float* x = op.x + i * size;
    if (is_tabular) {
      fill(x, op.channels, [&, row = images + rows[i] * size](int c) {
        return mul_add(load_as_floats(row + c), load(affine + c), load(affine + op.channels + c));
      });
      continue;
    }
    for (std::ptrdiff_t c = 0; c < op.channels; ++c) {
      const T* plane = images + rows[i] * size + c * op.pixels;
      if (op.augment_params.data != nullptr) {
        augment_plane<T>(plane, {op.pixels / op.width, op.width}, op.augment_params.at(step)[i], augmented);
        plane = augmented;
      }
      const Floats scale = splat(op.affine[2 * c]);
      const Floats shift = splat(op.affine[2 * c + 1]);
      fill(op.channels > 1 ? planes + c * op.pixels : x, op.pixels,
           [&](int j) { return mul_add(load_as_floats(plane + j), scale, shift); });
    }
    if (op.channels > 1) transpose<float>(planes, op.pixels, op.channels, op.pixels, x, op.channels);
  }
}

inline void run_op(ThreadPool& thread_pool, const LoadBatch& op, int step) {
  const std::int32_t* rows = op.rows.at(step);
  for (int i = 0; op.y != nullptr && i < op.batch; ++i) op.y[i] = op.labels[rows[i]];
  if (op.x == nullptr) return;
  parallel_for(thread_pool, op.batch, mul64(op.channels, op.pixels) / 2, 1, [&](IndexRange range) {
    op.bytes != nullptr ? load_images(op, op.bytes, step, range) : load_images(op, op.floats, step, range);
  });
}
