// Loads, augments and normalizes a batch from the on-device dataset. A thread writes one Float4, so stores coalesce.
#include <cstddef>
#include <cstdint>

#include "wick/kernels/cuda/entry.h"
#include "wick/kernels/cuda/fast_divmod.h"
#include "wick/kernels/cuda/float4.h"
#include "wick/kernels/cuda/launch_list.h"

namespace wick::kernels::cuda {
namespace {

struct LoadBatchParams {
  LoadBatch op;
  FastDivmod vec_count;  ///< per image
  FastDivmod channels;
  FastDivmod width;
};

/// Normalized elements [first, first + count) of image `sample`, in HWC order.
template <class T>
WICK_DEVICE Float4 load_pixels(const LoadBatchParams& args, const T* images, std::ptrdiff_t sample,
                               const AugmentParams& augment_params, int first, int count) {
  const LoadBatch& op = args.op;
  const T* const image = images + sample * op.channels * op.pixels;
  Float4 x{};
  if (op.channels == 1 && op.pixels % 4 == 0 && op.augment_params.data == nullptr) {
    const Vector<T, 4> raw = ptx::load<4>(image + first);
#pragma unroll
    for (int i = 0; i < 4; ++i) x[i] = fmaf(raw[i], op.affine[0], op.affine[1]);
    return x;
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const auto [pixel, channel] = args.channels.divmod(first + i);
    if (i >= count) continue;
    const auto [row, column] = args.width.divmod(pixel);
    const int source_column = (augment_params.flip != 0 ? op.width - 1 - column : column) + augment_params.right;
    const int source_pixel = (row + augment_params.down) * op.width + source_column;
    const T stored = is_in_range(source_column, op.width) && is_in_range(source_pixel, op.pixels)
                         ? image[channel * op.pixels + source_pixel]
                         : T{};
    x[i] = fmaf(stored, op.affine[2 * channel], op.affine[2 * channel + 1]);
  }
  return x;
}

WICK_DEVICE void load_batch(const LoadBatchParams& args, int step) {
  const LoadBatch& op = args.op;
  const auto [row, vec_index] = args.vec_count.divmod(get_global_thread_index());
  if (row >= op.batch) return;
  const int sample = op.rows.at(step)[row];
  if (op.x != nullptr) {
    const AugmentParams augment_params =
        op.augment_params.data != nullptr ? op.augment_params.at(step)[row] : AugmentParams{};
    const VecRange range = make_range(row, 4 * vec_index, op.channels * op.pixels);
    store(op.x, range,
          op.bytes != nullptr ? load_pixels(args, op.bytes, sample, augment_params, 4 * vec_index, range.count)
                              : load_pixels(args, op.floats, sample, augment_params, 4 * vec_index, range.count));
  }
  if (op.y != nullptr && vec_index == 0) op.y[row] = op.labels[sample];
}

}  // namespace

template <>
void add_launches(LaunchListBuilder& builder, const LoadBatch& op) {
  const int vec_count = op.x != nullptr ? ceil_div(op.channels * op.pixels, 4) : 1;
  const LoadBatchParams args{op, FastDivmod{vec_count}, FastDivmod{op.x != nullptr ? op.channels : 1},
                             FastDivmod{op.x != nullptr ? op.width : 1}};
  builder.add_kernel(make_entry<LoadBatchParams, load_batch>(), args,
                     make_launch_info("gather", op, ceil_div(op.batch * vec_count, block_threads)));
}

}  // namespace wick::kernels::cuda
