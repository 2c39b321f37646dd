// Optimizers, with PyTorch's arithmetic and defaults.
#pragma once

#include <cstdint>
#include <vector>

#include "wick/core/ops/update.h"
#include "wick/core/run.h"
#include "wick/core/tensor.h"
#include "wick/kernels/math/scalar_ops.h"
#include "wick/layers/optim/lr_schedule.h"

namespace wick::optim {

class Optimizer {
 public:
  virtual ~Optimizer() = default;
  /// A copy would share the moments, which change in place. moments() and resume() transfer the state.
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;

  std::vector<Tensor> parameters() const;
  void zero_grad();
  /// Updates every parameter that has a gradient. This runs all that was recorded for it, as one plan.
  void step();
  /// Takes a capture's steps, whose batch comes from Batches::steps(), and keeps no gradients.
  void step(ReplayOptions replay);

  /// The running averages of each of parameters(); undefined where unused. They are updated in place: detach() one to
  /// keep its value.
  std::vector<Moments> moments() const;
  /// Continues from the state of an optimizer that had these moments, and had updated every parameter `steps` times.
  void resume(std::int64_t steps, const std::vector<Moments>& moments);

  double lr;          ///< may be changed between steps
  Schedule schedule;  ///< none by default

 protected:
  Optimizer(Optimizer&&) = default;
  Optimizer& operator=(Optimizer&&) = default;
  Optimizer(const std::vector<Tensor>& parameters, double learning_rate, const kernels::UpdateRule& rule);

  /// The rates of a parameter's `step`th update, counted from 1.
  virtual kernels::UpdateRates compute_update_rates(ScheduledHyperparameters scheduled, std::int64_t step) const = 0;

 private:
  struct State {
    Tensor parameter;
    Moments moments;
    std::int64_t steps = 0;
  };

  ScheduledHyperparameters get_hyperparameters(std::int64_t steps) const {
    return schedule ? schedule(lr, steps) : ScheduledHyperparameters{lr};
  }
  void update(ReplayOptions replay, bool keep_gradients);

  std::vector<State> states_;
  kernels::UpdateRule rule_;
  std::int64_t steps_ = 0;
};

struct SgdOptions {
  double lr = 1e-3;
  double momentum = 0;
  bool nesterov = false;
  double weight_decay = 0;
};

class Sgd : public Optimizer {
 public:
  explicit Sgd(const std::vector<Tensor>& parameters, const SgdOptions& options = {});

 private:
  kernels::UpdateRates compute_update_rates(ScheduledHyperparameters scheduled, std::int64_t step) const override;

  double momentum_;
};

struct AdamOptions {
  double lr = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double eps = 1e-8;
  double weight_decay = 0;
  bool decoupled_weight_decay = false;  ///< makes it AdamW
};

class Adam : public Optimizer {
 public:
  explicit Adam(const std::vector<Tensor>& parameters, const AdamOptions& options = {});

 private:
  kernels::UpdateRates compute_update_rates(ScheduledHyperparameters scheduled, std::int64_t step) const override;

  AdamOptions options_;
};

struct AdamWOptions {
  double lr = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double eps = 1e-8;
  double weight_decay = 1e-2;
};

class AdamW : public Adam {
 public:
  explicit AdamW(const std::vector<Tensor>& parameters, const AdamWOptions& options = {})
      : Adam{parameters, {options.lr, options.beta1, options.beta2, options.eps, options.weight_decay, true}} {}
};

/// Scales the gradients so that their joint L2 norm is at most `max_norm`. Returns the norm before clipping.
Tensor clip_grad_norm(const std::vector<Tensor>& parameters, double max_norm);

}  // namespace wick::optim
