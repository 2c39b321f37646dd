// Kernels that make one pass over their operands.

/// Writes activation_backward(gradient) to dx[first, first + count).
HWY_INLINE void store_gradient(ActivationBackward backward, std::ptrdiff_t first, const float* gradient, int count,
                               float* dx) {
  if (backward.saved == nullptr) {
    fill(dx + first, count, [&](int i) { return load(gradient + i); });
  } else {
    fill(dx + first, count, [&](int i) {
      return activation_gradient(backward.activation, load(backward.saved + first + i), load(gradient + i));
    });
  }
}

inline void run_op(ThreadPool& thread_pool, const ActivateGradient& op, int /*step*/) {
  parallel_for(thread_pool, op.count, 1, 16, [&](IndexRange range) {
    store_gradient(op.activation_backward, range.begin, op.dy + range.begin, range.size(), op.dx);
  });
}

inline void run_op(ThreadPool& thread_pool, const Activate& op, int /*step*/) {
  parallel_for(thread_pool, op.count, 1, 16, [&](IndexRange range) {
    fill(op.y + range.begin, range.size(),
         [x = op.x + range.begin, activation = op.activation](int i) { return activate(activation, load(x + i)); });
  });
}

/// `Op` is a template parameter to keep its branch out of the loop.
template <BinaryOp Op>
void apply_binary_op(const BinaryElementwise& op, const float* a, const float* b, std::ptrdiff_t first, int count) {
  const bool a_is_vector = op.a_strides.along[op.shape.rank - 1] != 0;
  const bool b_is_vector = op.b_strides.along[op.shape.rank - 1] != 0;
  fill(op.y + first, count, [=, activation = op.activation, backward = op.activation_backward](int i) {
    const Floats y =
        activate(activation, combine(Op, a_is_vector ? load(a + i) : splat(*a), b_is_vector ? load(b + i) : splat(*b)));
    return backward.saved != nullptr ? activation_gradient(backward.activation, load(backward.saved + first + i), y)
                                     : y;
  });
}

inline void run_op(ThreadPool& thread_pool, const BinaryElementwise& op, int /*step*/) {
  constexpr std::array loops{apply_binary_op<BinaryOp::add>,      apply_binary_op<BinaryOp::subtract>,
                             apply_binary_op<BinaryOp::multiply>, apply_binary_op<BinaryOp::divide>,
                             apply_binary_op<BinaryOp::power>,    apply_binary_op<BinaryOp::maximum>,
                             apply_binary_op<BinaryOp::equal>};
  for_each_run(thread_pool, op.shape, [&](int first, int count) {
    loops[static_cast<int>(op.binary_op)](op, op.a + get_offset(op.shape, op.a_strides, first),
                                          op.b + get_offset(op.shape, op.b_strides, first), first, count);
  });
}

inline void run_op(ThreadPool& thread_pool, const Dropout& op, int step) {
  constexpr int blocks = 64;  // Philox blocks of four words; the compiler vectorizes across blocks
  const RandomKey key = *op.key.at(step);
  parallel_for(thread_pool, op.count, 8, 4 * blocks, [&](IndexRange range) {
    for (int first = range.begin; first < range.end; first += 4 * blocks) {
      std::uint32_t words[4 * blocks];
      for (std::uint32_t block = 0; block < blocks; ++block) {
        const RandomWords random = philox(key, first / 4 + block);
        for (int i = 0; i < 4; ++i) words[4 * block + i] = random.word[i];
      }
      fill(op.y + first, std::min(4 * blocks, range.end - first), [&](int i) {
        const auto dropped = load(words + i) < hn::Set(hn::ScalableTag<std::uint32_t>{}, op.threshold);
        return load(op.x + first + i) * hn::IfThenZeroElse(hn::RebindMask(floats, dropped), splat(op.scale));
      });
    }
  });
}
