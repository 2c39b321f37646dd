// Softmax cross-entropy with its gradient.

/// The target of class c is (uniform_weight + (c == label ? label_weight : 0)) * class_weights[c].
struct SmoothedTarget {
  float label_weight;
  float uniform_weight;
  float weight_sum;  ///< of all class weights
};

/// `exps` is scratch for one row.
inline void compute_row_loss(const CrossEntropy& op, SmoothedTarget target, int step, int row, float* exps) {
  const int classes = op.classes;
  const float* logits = op.logits + mul64(row, classes);
  const SoftmaxStats stats = compute_exponentials(logits, classes, exps);
  if (op.predictions.data != nullptr) op.predictions.at(step)[row] = find_first(logits, classes, stats.max_value);

  const auto weights = [class_weights = op.class_weights](int c) {
    return class_weights != nullptr ? load(class_weights + c) : splat(1);
  };
  const int label = op.labels[row];
  const bool has_label = label >= 0 && label < classes;
  const float label_weight =
      target.label_weight * (has_label && op.class_weights != nullptr ? op.class_weights[label] : 1);
  const float target_sum = label_weight + target.uniform_weight * target.weight_sum;
  if (op.losses.data != nullptr) {
    float smoothed = 0;
    if (target.uniform_weight > 0) {
      Floats logit_sums = splat(0);
      for (int c = 0; c < classes; c += lanes)
        logit_sums +=
            hn::IfThenElseZero(mask_first_n(classes - c), (load(logits + c) - splat(stats.max_value)) * weights(c));
      smoothed = target.uniform_weight * sum_lanes(logit_sums);
    }
    op.losses.at(step)[row] =
        has_label ? target_sum * std::log(stats.exp_sum) - label_weight * (logits[label] - stats.max_value) - smoothed
                  : 0;
  }
  if (op.gradient != nullptr) {
    const Floats inverse_batch = splat(1 / static_cast<float>(op.batch));
    fill(op.gradient + mul64(row, classes), classes, [=](int c) {
      if (!has_label) return splat(0);
      // Iota() from a variable would be built lane by lane.
      const auto is_label = hn::RebindMask(floats, hn::Iota(ints, 0) == hn::Set(ints, label - c));
      const Floats target_value =
          mul_add(splat(target.uniform_weight), weights(c), hn::IfThenElseZero(is_label, splat(label_weight)));
      return (load(exps + c) / splat(stats.exp_sum) * splat(target_sum) - target_value) * inverse_batch;
    });
  }
}

inline void run_op(ThreadPool& thread_pool, const CrossEntropy& op, int step) {
  float scale = 1;
  double weight_sum = op.classes;
  if (op.class_weights != nullptr) {
    double total = 0;
    for (int row = 0; row < op.batch; ++row) {
      if (op.labels[row] >= 0 && op.labels[row] < op.classes) total += op.class_weights[op.labels[row]];
    }
    scale = total != 0 ? static_cast<float>(op.batch / total) : 0;
    weight_sum = std::accumulate(op.class_weights, op.class_weights + op.classes, 0.0);
  }
  const SmoothedTarget target{scale * (1 - op.label_smoothing),
                              scale * op.label_smoothing / static_cast<float>(op.classes),
                              static_cast<float>(weight_sum)};
  parallel_for(thread_pool, op.batch, mul64(op.classes, 8), 1, [&](IndexRange rows) {
    const Scratch<float> exps(op.classes);
    for (int row = rows.begin; row < rows.end; ++row) compute_row_loss(op, target, step, row, exps);
  });
}
