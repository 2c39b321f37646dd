#pragma once

#include <memory>
#include <span>

#include "wick/core/free_list.h"
#include "wick/core/run.h"
#include "wick/core/tensor.h"
#include "wick/kernels/math/scalar_ops.h"

namespace wick {

struct Node;

/// An optimizer's running averages for one parameter. They are allocated on first use, and move with it between
/// devices.
struct Moments {
  Tensor exp_avg;
  Tensor exp_avg_sq;
};

/// Updates of different parameters, which run as one plan with all that their gradients need.
class UpdateGroup {
 public:
  explicit UpdateGroup(const kernels::UpdateRule& rule) : rule_{rule} {}

  /// Sets the rates, one for each step of the run, of the updates that are added next.
  void set_rates(std::span<const kernels::UpdateRates> rates, Device device);
  /// `parameter` and `moments` must outlive the group.
  void add(const Tensor& parameter, Tensor gradient, Moments& moments);
  void run(ReplayOptions replay) &&;

 private:
  kernels::UpdateRule rule_;
  std::shared_ptr<Value> rates_;
  PooledVector<std::shared_ptr<Node>> nodes_;
};

}  // namespace wick
