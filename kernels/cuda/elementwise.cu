// Elementwise ops. One Float4 per thread keeps enough bytes in flight to hide latency, so there is no grid-stride loop.
#include "wick/kernels/cuda/entry.h"
#include "wick/kernels/cuda/epilogues.h"
#include "wick/kernels/cuda/launch_list.h"
#include "wick/kernels/cuda/offset_calculator.h"

namespace wick::kernels::cuda {
namespace {

WICK_DEVICE void apply_op(const Activate& op, VecRange range, int /*step*/) {
  store(op.y, range, activate(op.activation, load(op.x, range)));
}

WICK_DEVICE void apply_op(const ActivateGradient& op, VecRange range, int /*step*/) {
  store(op.dx, range, apply_activation_backward(op.activation_backward, range, load(op.dy, range)));
}

WICK_DEVICE void apply_op(const Dropout& op, VecRange range, int step) {
  Float4 x = load(op.x, range);
  const RandomWords random = philox(*op.key.at(step), range.index / 4);
#pragma unroll
  for (int i = 0; i < 4; ++i) x[i] *= random.word[i] >= op.threshold ? op.scale : 0;
  store(op.y, range, x);
}

template <class Op>
WICK_DEVICE void elementwise(const Op& op, int step) {
  if (get_global_thread_index() < ceil_div(op.count, 4))
    apply_op(op, make_range(0, 4 * get_global_thread_index(), op.count), step);
}

template <class Op>
void add_elementwise(LaunchListBuilder& builder, const Op& op) {
  builder.add_kernel(make_entry<Op, elementwise<Op>>(), op,
                     make_launch_info("elementwise", op, ceil_div(op.count, 4 * block_threads)));
}

struct BinaryParams {
  BinaryElementwise op;
  RowMajorIndexer indexer;
  OffsetCalculator offsets;
};

WICK_DEVICE void binary_elementwise(const BinaryParams& args, int /*step*/) {
  if (get_global_thread_index() >= args.indexer.count) return;
  const BinaryElementwise& op = args.op;
  const VecRange range = args.indexer.get_thread_range();
  Float4 a = args.offsets.load_strided_range(op.a, op.a_strides, range);
  const Float4 b = args.offsets.load_strided_range(op.b, op.b_strides, range);
#pragma unroll
  for (int i = 0; i < 4; ++i) a[i] = scalar::combine(op.binary_op, a[i], b[i]);
  store(op.y, range, apply_activation_backward(op.activation_backward, range, activate(op.activation, a)));
}

}  // namespace

template <>
void add_launches(LaunchListBuilder& builder, const Activate& op) {
  add_elementwise(builder, op);
}
template <>
void add_launches(LaunchListBuilder& builder, const ActivateGradient& op) {
  add_elementwise(builder, op);
}
template <>
void add_launches(LaunchListBuilder& builder, const Dropout& op) {
  add_elementwise(builder, op);
}

template <>
void add_launches(LaunchListBuilder& builder, const BinaryElementwise& op) {
  const BinaryParams args{op, RowMajorIndexer{op.shape}, OffsetCalculator{op.shape}};
  builder.add_kernel(make_entry<BinaryParams, binary_elementwise>(), args,
                     make_launch_info("combine", op, args.indexer.count_blocks()));
}

}  // namespace wick::kernels::cuda
