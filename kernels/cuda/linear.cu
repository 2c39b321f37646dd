// Linear forward, linear input gradient and batched matmul as GEMMs; see gemm.h. The wgrad is in weight_gradients.cu.
#include "wick/kernels/cuda/epilogues.h"
#include "wick/kernels/cuda/gemm_kernel.h"
#include "wick/kernels/cuda/launch_list.h"

namespace wick::kernels::cuda {

template <>
void add_launches(LaunchListBuilder& builder, const LinearForward& op) {
  const auto [batch, in, out] = op.shape;
  add_gemm<GemmKind::linear_forward>(builder, Matrix{op.x, batch, in}, Transposed<Matrix>{{op.weight, in, out}},
                                     ForwardEpilogue{op.bias, op.activation, op.y, nullptr}, {batch, out, in},
                                     make_launch_info("linear_forward", op));
}

template <>
void add_launches(LaunchListBuilder& builder, const LinearInputGradient& op) {
  const auto [batch, in, out] = op.shape;
  add_gemm<GemmKind::linear_input_gradient>(builder, Matrix{op.dy, batch, out}, Matrix{op.weight, in, out},
                                            InputGradientEpilogue{op.activation_backward, op.dx}, {batch, in, out},
                                            make_launch_info("linear_input_gradient", op));
}

template <>
void add_launches(LaunchListBuilder& builder, const BatchedMatmul& op) {
  const auto [m, k, n] = op.shape;
  add_gemm<GemmKind::linear_forward>(builder, Matrix{op.a, m, k}, Transposed<Matrix>{{op.b, k, n}},
                                     BatchedMatmulEpilogue{op.y}, {.m = m, .n = n, .k = k, .groups = op.count},
                                     make_launch_info("stacked_product", op));
}

}  // namespace wick::kernels::cuda
