// OpenBLAS baselines: the three passes of a linear layer, as GEMMs without epilogue.
#include <cblas.h>

#include <cstdlib>
#include <format>

#include "wick/bench/baselines.h"

namespace wick::bench {
namespace {

/// Row-major, as stored.
struct Matrix {
  const float* data;
  int rows;
  int columns;
};

/// c = op(a) op(b), where trans_a and trans_b select the transposes.
std::vector<Baseline> make_gemm_baselines(Matrix a, CBLAS_TRANSPOSE trans_a, Matrix b, CBLAS_TRANSPOSE trans_b,
                                          float* c) {
  const int m = trans_a == CblasTrans ? a.columns : a.rows;
  const int k = trans_a == CblasTrans ? a.rows : a.columns;
  const int n = trans_b == CblasTrans ? b.rows : b.columns;
  const auto gemm = [=] {
    cblas_sgemm(CblasRowMajor, trans_a, trans_b, m, n, k, 1, a.data, a.columns, b.data, b.columns, 0, c, n);
  };
  const auto gemv = [=] {
    cblas_sgemv(CblasRowMajor, trans_b == CblasTrans ? CblasNoTrans : CblasTrans, b.rows, b.columns, 1, b.data,
                b.columns, a.data, 1, 0, c, 1);
  };
  std::vector<Baseline> baselines{{"OpenBLAS sgemm", gemm}};
  if (m == 1) baselines.push_back({"OpenBLAS sgemv", gemv});
  return baselines;
}

}  // namespace

std::vector<Baseline> make_openblas_baselines(const kernels::LaunchDescriptor& descriptor) {
  if (const auto* op = std::get_if<kernels::LinearForward>(&descriptor)) {
    const auto [batch, in, out] = op->shape;
    return make_gemm_baselines({op->x, batch, in}, CblasNoTrans, {op->weight, in, out}, CblasNoTrans, op->y);
  }
  if (const auto* op = std::get_if<kernels::LinearInputGradient>(&descriptor)) {
    const auto [batch, in, out] = op->shape;
    return make_gemm_baselines({op->dy, batch, out}, CblasNoTrans, {op->weight, in, out}, CblasTrans, op->dx);
  }
  if (const auto* group = std::get_if<kernels::WeightGradients>(&descriptor);
      group != nullptr && group->linears.size() == 1) {
    const kernels::LinearWeightGradient& op = group->linears.front();
    const auto [batch, in, out] = op.shape;
    return make_gemm_baselines({op.x, batch, in}, CblasTrans, {op.dy, batch, out}, CblasNoTrans, op.weight.gradient);
  }
  return {};
}

std::string start_openblas(int threads) {
  openblas_set_num_threads(threads);
  return std::format("{}: core {}{}, threads={}", openblas_get_config(), openblas_get_corename(),
                     std::getenv("OPENBLAS_CORETYPE") == nullptr ? "" : " (forced by OPENBLAS_CORETYPE)",
                     openblas_get_num_threads());
}

}  // namespace wick::bench
