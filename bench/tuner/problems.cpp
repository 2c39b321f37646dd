#include "wick/bench/tuner/problems.h"

#include <algorithm>

#include "wick/tests/kernels/cases/builders.h"

namespace wick::bench {
namespace {

using kernels::ConvShape;
using kernels::LinearShape;

LinearShape make_linear(int batch, int in, int out) { return {batch, in, out}; }

ConvShape make_conv(int batch, int side, int in, int out, int kernel = 3) {
  return {batch, in, out, {side, side}, {{kernel, kernel}, {1, 1}, {kernel / 2, kernel / 2}}};
}

}  // namespace

std::vector<Problem> list_passes(const LayerShape& shape) {
  using enum kernels::cuda::GemmKind;
  const cases::Fusion fusion{.bias = true, .activation = cases::relu, .bias_sink = {.gradient = false}};
  if (const auto* linear = std::get_if<LinearShape>(&shape)) {
    const auto [batch, in, out] = *linear;
    const int width = std::min({batch, in, out});
    return {{linear_forward, {batch, out, in}, width, cases::linear_forward(*linear, fusion)},
            {linear_input_gradient, {batch, in, out}, width, cases::linear_input_gradient(*linear, fusion)},
            {linear_weight_gradient, {in, out, batch}, width, cases::linear_weight_gradient(*linear, fusion)}};
  }
  const auto& conv = std::get<ConvShape>(shape);
  const int width = std::min(conv.in_channels, conv.out_channels);
  const int outputs = conv.batch * conv.output().area();
  const int taps = conv.window.kernel.area();
  return {{conv_forward, {outputs, conv.out_channels, conv.patch()}, width, cases::conv_forward(conv, fusion)},
          {conv_input_gradient,
           {conv.batch * conv.input.area(), conv.in_channels, taps * conv.out_channels},
           width,
           cases::conv_input_gradient(conv, fusion)},
          {conv_weight_gradient,
           {conv.out_channels, conv.patch(), outputs},
           width,
           cases::conv_weight_gradient(conv, fusion)}};
}

TuningProblems get_default_problems() {
  TuningProblems problems;
  problems.tile_shapes = {make_linear(32, 64, 64),       make_linear(64, 128, 128),     make_linear(64, 768, 128),
                          make_linear(64, 768, 512),     make_linear(64, 2048, 256),    make_linear(128, 256, 256),
                          make_linear(128, 1024, 1024),  make_linear(256, 128, 768),    make_linear(512, 512, 512),
                          make_linear(1024, 768, 256),   make_linear(2048, 768, 128),   make_linear(4096, 128, 128),
                          make_linear(2048, 1024, 1024), make_conv(16, 8, 16, 16),      make_conv(64, 8, 20, 52, 5),
                          make_conv(128, 7, 32, 32),     make_conv(128, 14, 16, 16),    make_conv(64, 28, 4, 16),
                          make_conv(128, 28, 8, 32),     make_conv(128, 14, 32, 64, 1), make_conv(32, 4, 128, 128),
                          make_conv(128, 8, 64, 64),     make_conv(64, 32, 16, 16),     make_conv(64, 16, 32, 64),
                          make_conv(64, 16, 64, 128)};
  problems.split_k_nets = {
      {make_conv(128, 28, 1, 16)},
      {make_conv(128, 14, 16, 16), make_conv(128, 14, 16, 16), make_conv(128, 7, 16, 32), make_conv(128, 7, 32, 32)},
      {make_conv(64, 16, 32, 64)},
      {make_conv(64, 32, 16, 32), make_conv(64, 16, 32, 64), make_conv(64, 8, 64, 128)}};
  problems.vendor_shapes = {make_linear(64, 1024, 512),    make_linear(64, 4096, 4096),  make_linear(128, 512, 512),
                            make_linear(128, 2048, 2048),  make_linear(256, 1024, 1024), make_linear(256, 2048, 4096),
                            make_linear(512, 512, 512),    make_linear(2048, 768, 128),  make_linear(1024, 1024, 1024),
                            make_linear(2048, 2048, 2048), make_conv(128, 14, 16, 16),   make_conv(256, 32, 16, 16),
                            make_conv(128, 7, 32, 32),     make_conv(128, 32, 32, 32),   make_conv(64, 8, 64, 64),
                            make_conv(128, 16, 64, 64),    make_conv(128, 32, 64, 128),  make_conv(32, 8, 128, 128),
                            make_conv(128, 16, 128, 128),  make_conv(128, 8, 256, 256)};
  return problems;
}

}  // namespace wick::bench
