#include "wick/core/ops/load_batch.h"

#include "wick/core/ops/call.h"
#include "wick/core/ops/layout.h"
#include "wick/core/require.h"

namespace wick {

ChannelAffine::ChannelAffine(const std::vector<float>& scales_and_shifts, Device device)
    : table_{Tensor::from(scales_and_shifts, {static_cast<int>(scales_and_shifts.size() / 2), 2}).to(device)},
      background_{scales_and_shifts[1]} {}

std::pair<Tensor, Tensor> load_batch(const Tensor& images, const Tensor& labels, const ChannelAffine& affine,
                                     std::span<const std::int32_t> rows,
                                     std::span<const kernels::AugmentParams> augment_params, int steps) {
  require(images.shape().rank() == 4 && images.dtype() != DType::int32,
          "batches: images are {} {}, not uint8 or float32 [samples, channels, height, width]", images.dtype(),
          images.shape());
  require(labels.shape() == Shape{images.size(0)} && labels.dtype() == DType::int32,
          "batches: labels are {} {}, not int32 [{}]", labels.dtype(), labels.shape(), images.size(0));
  require(labels.device() == images.device(), "batches: images are on {}, but labels are on {}", images.device(),
          labels.device());

  const Scoped label{settings().label, "batch"};
  const Shape shape = images.shape().with(0, static_cast<int>(rows.size()) / steps);
  Call call{
      images.device(),
      kernels::LoadBatch{.batch = shape[0], .channels = shape[1], .pixels = shape[2] * shape[3], .width = shape[3]}};
  if (images.dtype() == DType::uint8) {
    call.read(call->bytes, images);
  } else {
    call.read(call->floats, images, {});
  }
  call.read(call->labels, labels);
  call.read(call->affine, affine.table());
  call.read(call->rows, make_step_input(images.device(), DType::int32, std::as_bytes(rows), steps));
  if (!augment_params.empty())
    call.read(call->augment_params,
              make_step_input(images.device(), DType::int32, std::as_bytes(augment_params), steps));

  const Tensor x = call.write_if_needed(call->x, shape, channels_last(shape));
  const Tensor y = call.write_if_needed(call->y, {shape[0]});
  x.value()->background = affine.background();
  y.value()->min_value = labels.value()->min_value;
  y.value()->max_value = labels.value()->max_value;
  return {x, y};
}

}  // namespace wick
