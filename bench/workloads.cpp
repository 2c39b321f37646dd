#include "wick/bench/workloads.h"

#include <algorithm>
#include <format>
#include <map>

#include "wick/tests/kernels/cases/builders.h"

namespace wick::bench {
namespace {

using kernels::ConvShape;
using kernels::Extent;
using kernels::LinearShape;
using kernels::Window;

Window make_square_window(int kernel, int stride = 1, int padding = 0, int dilation = 1) {
  return {{kernel, kernel}, {stride, stride}, {padding, padding}, {dilation, dilation}};
}

std::string format_image(const char* origin, int batch, Extent size, int channels) {
  return std::format("{}/{}x{}x{}x{}", origin, batch, size.h, size.w, channels);
}

std::string format_window(const Window& window) {
  std::string name = std::format("_k{}", window.kernel.h);
  if (window.kernel.w != window.kernel.h) name += std::format("x{}", window.kernel.w);
  if (window.stride.h > 1) name += std::format("s{}", window.stride.h);
  if (window.dilation.h > 1) name += std::format("d{}", window.dilation.h);
  return name;
}

/// Each member function adds the passes of one layer type on one shape.
struct WorkloadList {
  std::vector<Workload> all;

  void add(const std::string& family, const std::string& name, const cases::Case& source, double words,
           double flops = 0) {
    all.push_back({family, name, source, 4 * words, flops});
  }

  /// GEMMs without epilogue, to match BLAS.
  void linear(const char* origin, const LinearShape& shape) {
    const std::string name = std::format("{}/{}x{}-{}", origin, shape.batch, shape.in, shape.out);
    const double words = 1.0 * shape.batch * (shape.in + shape.out) + shape.in * shape.out;
    const double flops = 2.0 * shape.batch * shape.in * shape.out;
    add("linear_forward", name, cases::linear_forward(shape), words, flops);
    add("linear_input_gradient", name, cases::linear_input_gradient(shape), words, flops);
    add("linear_weight_gradient", name, cases::linear_weight_gradient(shape, {.bias_sink = {false}}), words, flops);
  }

  void conv(const char* origin, const ConvShape& shape, Extent pool = {}) {
    const bool pooled = pool.area() > 1;
    const std::string family = pooled ? "pooled_conv" : "conv";
    const std::string name = format_image(origin, shape.batch, shape.input, shape.in_channels) +
                             std::format("-{}", shape.out_channels) + format_window(shape.window) +
                             (shape.groups > 1 ? std::format("g{}", shape.groups) : "");
    const double outputs = 1.0 * shape.batch * shape.pooled(pool).area() * shape.out_channels;
    const double words = 1.0 * shape.batch * shape.input.area() * shape.in_channels +
                         shape.out_channels * shape.patch() + outputs * (pooled ? 2 : 1);
    const double flops = 2 * outputs * pool.area() * shape.patch();
    const cases::Fusion forward{.bias = true, .activation = cases::relu, .pool = pool, .argmax_indices = pooled};
    add(family + "_forward", name, cases::conv_forward(shape, forward), words, flops);
    // A network's first layer has no input gradient.
    if (shape.in_channels > 3)
      add(family + "_input_gradient", name, cases::conv_input_gradient(shape, {.pool = pool}), words, flops);
    add(family + "_weight_gradient", name, cases::conv_weight_gradient(shape, {.pool = pool}), words, flops);
  }

  void max_pool(const char* origin, const kernels::PoolShape& shape) {
    const std::string name =
        format_image(origin, shape.batch, shape.input, shape.channels) + format_window(shape.window);
    const double words = 1.0 * shape.batch * shape.channels * (shape.input.area() + 2 * shape.output().area());
    add("max_pool", name, cases::max_pool(shape), words);
    add("max_pool_gradient", name, cases::max_pool_gradient(shape), words);
  }

  void average_pool(const char* origin, const kernels::AverageShape& shape) {
    const std::string name = format_image(origin, shape.batch, shape.input, shape.channels) +
                             (shape.adaptive ? "_global" : format_window(shape.window));
    const double words = 1.0 * shape.batch * shape.channels * (shape.input.area() + shape.output.area());
    add("average_pool", name, cases::average_pool(shape), words);
    add("average_pool_gradient", name, cases::average_pool_gradient(shape), words);
  }

  void batch_norm(const char* origin, const kernels::NormShape& shape) {
    const std::string name = format_image(origin, shape.batch, shape.image, shape.channels);
    const double count = 1.0 * shape.batch * shape.image.area() * shape.channels;
    add("batch_norm", name, cases::batch_norm(shape), 2 * count);
    add("batch_norm_gradient", name, cases::batch_norm_gradient(shape), 3 * count);
  }

  void matrix(const char* origin, int rows, int columns) {
    const std::string name = std::format("{}/{}x{}", origin, rows, columns);
    const int count = rows * columns;
    for (const auto& [family, activation] : std::map<std::string, kernels::Activation>{
             {"relu", cases::relu}, {"gelu", {kernels::Activation::Kind::gelu}}}) {
      add(family, name, cases::activate(count, activation), 2.0 * count);
      add(family + "_gradient", name, cases::activate_gradient(count, activation), 3.0 * count);
    }
    add("add", name, cases::binary_elementwise({count}, {count}), 3.0 * count);
    add("dropout", name, cases::dropout(count, 1U << 31), 2.0 * count);
    add("transpose", name, cases::strided_copy({columns, rows}, {1, columns}), 2.0 * count);
    add("embed", name, cases::slice_scatter({rows, columns, 1}, {.count = columns / 2}), 1.5 * count);
    add("sum", name + "_rows", cases::reduce({rows, columns, 1}, kernels::Reduction::sum), count + rows);
    add("sum", name + "_columns", cases::reduce({1, rows, columns}, kernels::Reduction::sum), count + columns);
  }

  void cross_entropy(const char* origin, int batch, int classes) {
    add("cross_entropy", std::format("{}/{}x{}", origin, batch, classes), cases::cross_entropy(batch, classes),
        batch * (2.0 * classes + 3));
  }

  void head(const char* origin, const LinearShape& shape) {
    add("head", std::format("{}/{}x{}-{}", origin, shape.batch, shape.in, shape.out),
        cases::fused_linear_cross_entropy(shape, true, {.bias = true, .activation = cases::relu}),
        2.0 * shape.batch * (shape.in + shape.out) + shape.in * shape.out, 4.0 * shape.batch * shape.in * shape.out);
  }

  void load_batch(const char* origin, int batch, int side, int channels) {
    add("gather", format_image(origin, batch, {side, side}, channels),
        cases::load_batch({.size = batch, .channels = channels, .pixels = side * side}),
        1.25 * batch * side * side * channels);
  }

  void update(const char* origin, int count) {
    const std::string name = std::format("{}/{}", origin, count);
    add("sgd_momentum", name, cases::updates({{count, cases::Optimizer::momentum}}), 5.0 * count);
    add("adam", name, cases::updates({{count, cases::Optimizer::adam}}), 7.0 * count);
  }
};

void add_linears(WorkloadList& list) {
  list.linear("single", {1, 784, 128});
  list.linear("single", {1, 2048, 2048});
  list.linear("mlp", {64, 784, 128});
  list.linear("mlp", {64, 128, 128});
  list.linear("mlp", {64, 128, 10});
  list.linear("mlp", {128, 784, 256});
  list.linear("lenet", {64, 800, 500});
  list.linear("lenet", {64, 500, 10});
  list.linear("resnet18", {16, 512, 1000});
  list.linear("odd", {7, 1023, 517});
  list.linear("odd", {131, 257, 67});
  list.linear("odd", {4099, 96, 33});
  for (const int size : {256, 1024, 2048}) list.linear("square", {size, size, size});
}

void add_convolutions(WorkloadList& list) {
  for (const Extent pool : {Extent{1, 1}, Extent{2, 2}}) {
    list.conv("lenet", {64, 1, 20, {28, 28}, make_square_window(5)}, pool);
    list.conv("lenet", {64, 20, 50, {12, 12}, make_square_window(5)}, pool);
  }
  const auto downsample = [&](const char* origin, int batch, int in, int side) {
    list.conv(origin, {batch, in, 2 * in, {side, side}, make_square_window(3, 2, 1)});
    list.conv(origin, {batch, in, 2 * in, {side, side}, make_square_window(1, 2)});
    list.conv(origin, {batch, 2 * in, 2 * in, {side / 2, side / 2}, make_square_window(3, 1, 1)});
  };
  list.conv("resnet", {128, 1, 16, {28, 28}, make_square_window(3, 1, 1)});
  list.conv("resnet", {128, 16, 16, {14, 14}, make_square_window(3, 1, 1)});
  downsample("resnet", 128, 16, 14);
  for (const int batch : {1, 16}) {
    list.conv("resnet18", {batch, 3, 64, {224, 224}, make_square_window(7, 2, 3)});
    list.conv("resnet18", {batch, 64, 64, {56, 56}, make_square_window(3, 1, 1)});
    for (const int scale : {1, 2, 4}) downsample("resnet18", batch, 64 * scale, 56 / scale);
  }
  list.conv("odd", {13, 7, 19, {31, 17}, make_square_window(3)});
  list.conv("odd", {5, 33, 47, {23, 29}, {{5, 3}, {2, 2}, {2, 1}}});
  list.conv("odd", {8, 24, 40, {20, 20}, make_square_window(3, 1, 2, 2)});
  list.conv("odd", {16, 64, 64, {14, 14}, make_square_window(3, 1, 1), 4});
  list.conv("odd", {16, 96, 96, {28, 28}, make_square_window(3, 1, 1), 96});
}

void add_pools_and_norms(WorkloadList& list) {
  list.max_pool("lenet", {64, 20, {24, 24}, make_square_window(2, 2)});
  list.max_pool("lenet", {64, 50, {8, 8}, make_square_window(2, 2)});
  list.max_pool("resnet18", {16, 64, {112, 112}, make_square_window(3, 2, 1)});
  list.max_pool("inception", {32, 192, {14, 14}, make_square_window(3, 1, 1)});
  list.max_pool("odd", {13, 19, {29, 15}, make_square_window(3, 2)});
  list.average_pool("resnet", {128, 32, {7, 7}, {1, 1}, true});
  list.average_pool("large", {16, 128, {56, 56}, {28, 28}, false, make_square_window(2, 2)});
  list.average_pool("odd", {13, 19, {29, 15}, {29, 15}, false, make_square_window(3, 1, 1)});
  list.batch_norm("resnet", {128, 16, {28, 28}});
  list.batch_norm("resnet", {128, 32, {7, 7}});
  list.batch_norm("resnet18", {16, 64, {56, 56}});
  list.batch_norm("resnet18", {16, 512, {7, 7}});
  list.batch_norm("odd", {13, 19, {29, 15}});
}

void add_other_ops(WorkloadList& list) {
  list.matrix("lenet", 64, 500);
  list.matrix("odd", 331, 1021);
  list.matrix("large", 2048, 2048);
  list.cross_entropy("lenet", 64, 10);
  list.cross_entropy("large", 1024, 1000);
  list.head("mlp", {64, 128, 10});
  list.head("lenet", {64, 500, 10});
  list.load_batch("lenet", 64, 28, 1);
  list.load_batch("resnet18", 16, 224, 3);
  list.update("mlp", 784 * 128);
  list.update("large", 1 << 21);
}

}  // namespace

std::vector<Workload> list_workloads() {
  WorkloadList list;
  for (const auto add : {add_linears, add_convolutions, add_pools_and_norms, add_other_ops}) add(list);
  std::map<std::string, std::size_t> ranks;
  for (const Workload& workload : list.all) ranks.emplace(workload.family, ranks.size());
  std::ranges::stable_sort(list.all, {}, [&](const Workload& workload) { return ranks[workload.family]; });
  return list.all;
}

}  // namespace wick::bench
