#include "wick/bench/tuner/tuner.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <format>
#include <map>

#include "wick/bench/tuner/fit.h"
#include "wick/kernels/cuda/backend.h"
#include "wick/tests/kernels/cases/builders.h"

namespace wick::bench {
namespace {

using namespace kernels::cuda;
using kernels::KernelChoice;

/// During its lifetime, the GPU dispatches from the table that is being measured.
class Tuner {
 public:
  Tuner(kernels::Precision precision, const LaunchTimer& time, const std::function<void(const std::string&)>& log)
      : precision_{precision}, time_{time}, log_{log} {
    target_.tuning = &tuning_;
  }
  ~Tuner() { target_ = original_target_; }
  Tuner(const Tuner&) = delete;
  Tuner& operator=(const Tuner&) = delete;

  PrecisionTuning& get_table() {
    return precision_ == kernels::Precision::tf32 && target_.tensor_cores ? tuning_.tf32 : tuning_.fp32;
  }

  void tune_early_launch(const std::vector<LayerShape>& shapes) {
    std::deque<cases::Instance> instances;
    for (const LayerShape& shape : shapes) instances.emplace_back(get_backend(0), list_passes(shape).front().source);
    choose_fastest(instances, KernelChoice::own, &PrecisionTuning::early_launch, "early_launch", {false, true});
  }

  void tune_tiles(const std::vector<LayerShape>& shapes) {
    std::map<std::pair<GemmKind, Tile>, std::vector<TileSample>> samples;
    for (const LayerShape& shape : shapes) {
      for (const Problem& problem : list_passes(shape)) {
        const cases::Instance instance{get_backend(0), problem.source};
        for (int index = 0; index < tile_count; ++index) {
          const auto tile = static_cast<Tile>(index);
          if (!has_tile(problem.kind, tile)) continue;
          target_.tile = tile;
          const Tiling tiling = make_tiling(problem.kind, problem.size, tile, target_.multiprocessors, get_table());
          const double seconds = measure(instance, KernelChoice::own,
                                         std::format("tile {}x{}", get_tile_shape(tile).m, get_tile_shape(tile).n));
          samples[{problem.kind, tile}].push_back({tiling.get_cost_terms(target_.multiprocessors, 1), 1e9 * seconds});
        }
      }
    }
    target_.tile.reset();
    for (const auto& [key, timings] : samples) {
      get_table().tile_costs.at(static_cast<int>(key.first)).at(static_cast<int>(key.second)) = fit_tile_cost(timings);
    }
  }

  void tune_split_k(const std::vector<std::vector<kernels::ConvShape>>& nets) {
    std::deque<cases::Instance> instances;
    for (const auto& net : nets) {
      std::vector<cases::Layer<kernels::ConvShape>> layers;
      layers.reserve(net.size());
      for (const kernels::ConvShape& shape : net) layers.push_back({shape, {.bias_sink = {.gradient = false}}});
      instances.emplace_back(get_backend(0), cases::weight_gradients(layers, {}));
    }
    choose_fastest(instances, KernelChoice::own, &PrecisionTuning::split_k_blocks, "split_k_blocks", {1, 2, 3, 4});
    choose_fastest(instances, KernelChoice::own, &PrecisionTuning::min_split_k, "min_split_k", {128, 256, 512, 1024});
  }

  /// cuDNN's for convolutions, or cuBLAS's for linear layers.
  template <class Shape>
  void tune_vendor(const std::vector<LayerShape>& shapes, VendorThreshold& threshold) {
    std::vector<Problem> problems;
    std::deque<cases::Instance> forward_convs;
    for (const LayerShape& shape : shapes) {
      if (!std::holds_alternative<Shape>(shape)) continue;
      for (const Problem& problem : list_passes(shape)) {
        problems.push_back(problem);
        if (problem.kind == GemmKind::conv_forward) forward_convs.emplace_back(get_backend(0), problem.source);
      }
    }
    if (!forward_convs.empty()) {  // Implicit GEMM, without and with precomputed indices.
      choose_fastest(forward_convs, KernelChoice::vendor, &PrecisionTuning::cudnn_forward_algorithm, "algorithm",
                     {0, 1});
    }
    std::vector<VendorSample> samples;
    for (const auto& [kind, size, width, source] : problems) {
      const cases::Instance instance{get_backend(0), source};
      const double own_seconds = measure(instance, KernelChoice::own, "own");
      samples.push_back(
          {width, 1.0 * size.m * size.n * size.k, own_seconds / measure(instance, KernelChoice::vendor, "vendor")});
    }
    threshold = fit_threshold(samples);
  }

 private:
  double measure(const cases::Instance& instance, KernelChoice kernels, const std::string& variant) const {
    const double seconds = time_(instance.launch(), {.precision = precision_, .kernels = kernels});
    log_(std::format("{:9.2f} us  {:16} {}", 1e6 * seconds, variant, instance.launch().label));
    return seconds;
  }

  /// Sets `setting` to the value that minimizes the geometric mean time.
  template <class Value>
  void choose_fastest(const std::deque<cases::Instance>& instances, KernelChoice kernels,
                      Value PrecisionTuning::*setting, const char* name, std::initializer_list<Value> values) {
    std::map<Value, double> log_sums;
    for (const Value value : values) {
      get_table().*setting = value;
      for (const cases::Instance& instance : instances)
        log_sums[value] += std::log(measure(instance, kernels, std::format("{} {}", name, value)));
    }
    get_table().*setting = std::ranges::min(values, {}, [&](Value value) { return log_sums[value]; });
  }

  kernels::Precision precision_;
  const LaunchTimer& time_;
  const std::function<void(const std::string&)>& log_;
  Target& target_ = get_target(0);
  Target original_target_ = target_;
  Tuning tuning_ = find_tuning({});
};

bool has_library(std::string_view name) {
  return std::ranges::any_of(
      list_libraries(), [&](const LibraryInfo& library) { return library.name == name && !library.version.empty(); });
}

}  // namespace

PrecisionTuning tune(kernels::Precision precision, const TuningProblems& problems, const LaunchTimer& time,
                     const std::function<void(const std::string&)>& log) {
  Tuner tuner{precision, time, log};
  tuner.tune_early_launch(problems.tile_shapes);
  tuner.tune_tiles(problems.tile_shapes);
  tuner.tune_split_k(problems.split_k_nets);
  if (has_library("cuBLAS")) tuner.tune_vendor<kernels::LinearShape>(problems.vendor_shapes, tuner.get_table().cublas);
  if (has_library("cuDNN")) tuner.tune_vendor<kernels::ConvShape>(problems.vendor_shapes, tuner.get_table().cudnn);
  return tuner.get_table();
}

}  // namespace wick::bench
