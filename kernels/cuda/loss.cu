// Softmax cross-entropy with one warp per row, so its reductions are shuffles. The fused classifier (last linear layer,
// loss and input gradient) has one block per row, so logits and weights stay in shared memory for the backward pass.
#include <algorithm>
#include <cmath>

#include "wick/kernels/cuda/entry.h"
#include "wick/kernels/cuda/epilogues.h"
#include "wick/kernels/cuda/launch_list.h"

namespace wick::kernels::cuda {
namespace {

struct MaxLogit {
  float logit;
  int index;
};

/// Warp argmax; ties take the lowest index. All lanes get the result.
WICK_DEVICE MaxLogit find_max_logit(const float* logits, int classes) {
  MaxLogit max_logit{-INFINITY, 0};
#pragma unroll 1
  for (int c = get_lane_index(); c < classes; c += warp_threads) {
    if (logits[c] > max_logit.logit) max_logit = {logits[c], c};
  }
#pragma unroll
  for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
    const MaxLogit other{__shfl_xor_sync(full_warp_mask, max_logit.logit, distance),
                         __shfl_xor_sync(full_warp_mask, max_logit.index, distance)};
    if (other.logit > max_logit.logit || (other.logit == max_logit.logit && other.index < max_logit.index))
      max_logit = other;
  }
  return max_logit;
}

struct LossParams : CrossEntropy {
  float* weight_scale;  ///< optional; the result of compute_weight_scale()
};

/// batch / (sum of the labels' class weights). All lanes get the result.
WICK_DEVICE float compute_weight_scale(const CrossEntropy& op) {
  float sum = 0;
#pragma unroll 4
  for (int row = get_lane_index(); row < op.batch; row += warp_threads) {
    const int label = op.labels[row];
    sum += is_in_range(label, op.classes) ? op.class_weights[label] : 0;
  }
  sum = warp_reduce_sum(sum);
  return sum == 0 ? 0 : static_cast<float>(op.batch) / sum;
}

WICK_DEVICE void weight_scale(const LossParams& op, int /*step*/) {
  if (get_warp_index() > 0) return;
  const float scale = compute_weight_scale(op);
  if (get_lane_index() == 0) *op.weight_scale = scale;
}

/// In a small batch each warp computes the weight scale itself. That is quadratic, so a large batch gets a launch.
LossParams prepare_loss(LaunchListBuilder& builder, const CrossEntropy& op) {
  constexpr int small_batch = 512;
  if (op.class_weights == nullptr || op.labels == nullptr || op.batch <= small_batch) return {op, nullptr};
  const LossParams loss{op, builder.allocate_scratch(1)};
  LaunchInfo info{.kernel = "weight_scale", .grid = 1};
  info.add("class_weights", op.batch);
  builder.add_kernel(make_entry<LossParams, weight_scale>(), loss, std::move(info));
  return loss;
}

/// Loss, prediction and optional `gradient` of one row. Only lane c % 32 accesses element c of either array.
WICK_DEVICE void compute_row_loss(const LossParams& op, int row, int label, int step, const float* logits,
                                  float* gradient) {
  const MaxLogit max_logit = find_max_logit(logits, op.classes);
  const float smoothing_target = op.label_smoothing / static_cast<float>(op.classes);
  const bool has_label = is_in_range(label, op.classes);
  const bool weighted = has_label && op.class_weights != nullptr;
  float scale = 1;
  if (weighted) scale = op.weight_scale != nullptr ? *op.weight_scale : compute_weight_scale(op);
  const auto get_target_weight = [&](int c) {
    const float smoothed = c == label ? 1 - op.label_smoothing + smoothing_target : smoothing_target;
    return weighted ? smoothed * op.class_weights[c] * scale : smoothed;
  };

  float exp_sum = 0;
  float target_logit_sum = 0;
  float target_sum = 0;
#pragma unroll 1
  for (int c = get_lane_index(); c < op.classes; c += warp_threads) {
    const float shifted = logits[c] - max_logit.logit;
    exp_sum += expf(shifted);
    target_sum += get_target_weight(c);
    if (get_target_weight(c) != 0)
      target_logit_sum += get_target_weight(c) * shifted;  // Avoids 0 * -inf for a masked class.
  }
  exp_sum = warp_reduce_sum(exp_sum);
  target_logit_sum = warp_reduce_sum(target_logit_sum);
  target_sum = weighted ? warp_reduce_sum(target_sum) : 1;

  if (get_lane_index() == 0) {
    if (op.losses.data != nullptr)
      op.losses.at(step)[row] = has_label ? target_sum * logf(exp_sum) - target_logit_sum : 0;
    if (op.predictions.data != nullptr) op.predictions.at(step)[row] = max_logit.index;
  }
  if (gradient == nullptr) return;
#pragma unroll 1
  for (int c = get_lane_index(); c < op.classes; c += warp_threads) {
    const float probability = expf(logits[c] - max_logit.logit) / exp_sum;
    gradient[c] = has_label ? (target_sum * probability - get_target_weight(c)) / static_cast<float>(op.batch) : 0;
  }
}

WICK_DEVICE int get_label(const CrossEntropy& op, int row) { return op.labels == nullptr ? -1 : op.labels[row]; }

WICK_DEVICE void cross_entropy(const LossParams& op, int step) {
  const int row = get_block_index() * block_warps + get_warp_index();
  if (row >= op.batch) return;
  const int first = row * op.classes;
  compute_row_loss(op, row, get_label(op, row), step, op.logits + first,
                   op.gradient == nullptr ? nullptr : op.gradient + first);
}

static_assert(FusedLinearCrossEntropy::max_classes <= warp_threads);

struct ClassifierParams {
  LinearForward logits;
  LossParams loss;
  ActivationBackward activation_backward;
  float* dx;  ///< optional
  int chunk;  ///< input features whose weights are in shared memory at a time; a multiple of 4
};

struct ClassifierStorage {
  float* partial_logits;
  float* logits;
  float* gradient;
  float* x;
  float* weights;

  static int count_bytes(int chunk, int classes) {
    return 4 * (block_threads + 2 * warp_threads + chunk * (1 + classes));
  }

  WICK_DEVICE explicit ClassifierStorage(int chunk)
      : partial_logits{ptx::get_shared_memory()},
        logits{partial_logits + block_threads},
        gradient{logits + warp_threads},
        x{gradient + warp_threads},
        weights{x + chunk} {}
};

/// Starts to copy the weights of `count` inputs. The last Float4 may extend into the operand's tail padding.
WICK_DEVICE void load_weights_async(const LinearForward& op, float* weights, int first, int count) {
#pragma unroll 1
  for (int i = 4 * get_thread_index(); i < count * op.shape.out; i += 4 * block_threads) {
    ptx::copy_async<4>(weights + i, op.weight, first * op.shape.out + i, true);
  }
}

/// Sliced-K: thread t computes class t % classes over inputs t / classes + i * k_slice_count, so weight reads are
/// contiguous. Writes partial_logits. Chunks go in reverse, so the first stays loaded for compute_input_gradient().
WICK_DEVICE void compute_partial_logits(const ClassifierParams& args, const ClassifierStorage& shared, int row) {
  const auto [batch, in, classes] = args.logits.shape;
  const int k_slice_count = block_threads / classes;
  const int k_slice = get_thread_index() / classes;
  const int c = get_thread_index() % classes;
  float sum = 0;
  for (int first = (in - 1) / args.chunk * args.chunk; first >= 0; first -= args.chunk) {
    const int count = min(args.chunk, in - first);
    load_weights_async(args.logits, shared.weights, first, count);
#pragma unroll 1
    for (int i = get_thread_index(); i < count; i += block_threads) {
      ptx::copy_async<1>(shared.x + i, args.logits.x, row * in + first + i, true);
    }
    wait_all_copies();
    const int end = k_slice < k_slice_count ? count : 0;
#pragma unroll 4
    for (int i = k_slice; i < end; i += k_slice_count) sum = fmaf(shared.x[i], shared.weights[i * classes + c], sum);
    if (first == 0) shared.partial_logits[get_thread_index()] = sum;
    __syncthreads();
  }
}

/// One thread per input. An even class count would cause bank conflicts, so each lane rotates its starting class.
WICK_DEVICE void compute_input_gradient(const ClassifierParams& args, const ClassifierStorage& shared, int row) {
  const auto [batch, in, classes] = args.logits.shape;
  const int start = get_lane_index() * (classes & -classes) / warp_threads;
  for (int first = 0; first < in; first += args.chunk) {
    const int count = min(args.chunk, in - first);
    if (first > 0) {
      __syncthreads();
      load_weights_async(args.logits, shared.weights, first, count);
    }
    wait_all_copies();
#pragma unroll 1
    for (int i = get_thread_index(); i < count; i += block_threads) {
      const int index = row * in + first + i;
      const float saved = args.activation_backward.saved != nullptr ? args.activation_backward.saved[index] : 0;
      float sum = 0;
#pragma unroll 4
      for (int n = start; n < start + classes; ++n) {
        const int c = n < classes ? n : n - classes;
        sum = fmaf(shared.gradient[c], shared.weights[i * classes + c], sum);
      }
      args.dx[index] = args.activation_backward.saved != nullptr
                           ? scalar::activation_gradient(args.activation_backward.activation, saved, sum)
                           : sum;
    }
  }
}

WICK_DEVICE void fused_linear_cross_entropy(const ClassifierParams& args, int step) {
  const ClassifierStorage shared{args.chunk};
  const int row = get_block_index();
  const int classes = args.logits.shape.out;
  const int c = get_thread_index();
  // Loaded early, to overlap with the weight copies.
  const int label = get_label(args.loss, row);
  float logit = c < classes && args.logits.bias != nullptr ? args.logits.bias[c] : 0;

  compute_partial_logits(args, shared, row);
  if (get_warp_index() == 0) {
    if (c < classes) {
#pragma unroll 4
      for (int k_slice = 0; k_slice < block_threads / classes; ++k_slice)
        logit += shared.partial_logits[k_slice * classes + c];
      args.logits.y[row * classes + c] = shared.logits[c] = scalar::activate(args.logits.activation, logit);
    }
    compute_row_loss(args.loss, row, label, step, shared.logits, shared.gradient);
    if (c < classes && args.loss.gradient != nullptr) args.loss.gradient[row * classes + c] = shared.gradient[c];
  }
  if (args.dx != nullptr) compute_input_gradient(args, shared, row);
}

}  // namespace

template <>
void add_launches(LaunchListBuilder& builder, const CrossEntropy& op) {
  builder.add_kernel(make_entry<LossParams, cross_entropy>(), prepare_loss(builder, op),
                     make_launch_info("cross_entropy", op, ceil_div(op.batch, block_warps)));
}

template <>
void add_launches(LaunchListBuilder& builder, const FusedLinearCrossEntropy& op) {
  constexpr int max_staged_floats = 10 * 1024;
  const auto [batch, in, classes] = op.logits.shape;
  const LinearInputGradient back = op.back.value_or(LinearInputGradient{});
  const int chunk = round_up(std::min(in, max_staged_floats / (1 + classes)), 4);
  builder.add_kernel(
      make_entry<ClassifierParams, fused_linear_cross_entropy>(),
      ClassifierParams{op.logits, prepare_loss(builder, op.loss), back.activation_backward, back.dx, chunk},
      make_launch_info("head", op, batch, ClassifierStorage::count_bytes(chunk, classes)));
}

}  // namespace wick::kernels::cuda
