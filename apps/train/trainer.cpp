#include "wick/apps/train/trainer.h"

#include <cmath>
#include <format>
#include <utility>

#include "wick/apps/recipe/schedule.h"
#include "wick/apps/train/checkpoint.h"
#include "wick/apps/train/output_directory.h"
#include "wick/apps/train/training_state.h"
#include "wick/core/format.h"
#include "wick/core/settings.h"
#include "wick/layers/train/epoch.h"

namespace wick::train {
namespace {

// Kernels skip zeros, which hides 0 x infinity, so a finite loss does not imply finite weights. A finite sum does, and
// it is computed on the device, so only one number is copied back.
bool is_state_finite(const nn::Module& model) {
  const NoGrad no_grad;
  Tensor total;
  for (const auto& [name, tensor] : model.state_dict()) {
    if (tensor.dtype() == DType::float32) total = total.defined() ? total + sum(tensor) : sum(tensor);
  }
  return std::isfinite(total.item());
}

// The other members then stop waiting for this run, which saves its files independently.
void leave_group(const TrainerOptions& options) {
  settings().launch_group = nullptr;
  if (options.group_member != nullptr) options.group_member->membership.reset();
}

class Trainer {
 public:
  Trainer(Run& run, nn::Module& model, const TrainerOptions& options, Observer& observer)
      : run_{run},
        job_{*run.job},
        model_{model},
        options_{options},
        observer_{observer},
        batches_{job_.count_batches()},
        epoch_options_{job_.make_epoch_options(run.device, run.get_seed())},
        pause_scheduler_{options.group_member != nullptr ? options.group_member->pause_scheduler
                                                         : std::make_shared<PauseScheduler>(run, nullptr, 1)} {
    model_.to(run.device);
    optimizer_ = build_optimizer(job_.recipe, model_);
    optimizer_->schedule = recipe::build_schedule(job_.recipe.schedule, job_.recipe.epochs, batches_);
    if (observer.is_progress_enabled()) {
      epoch_options_.progress = [this](const EpochProgress& progress) { observer_.on_progress(run_, progress); };
    }
  }

  void resume(const Checkpoint& checkpoint) {
    run_.epochs = checkpoint.epochs;
    run_.best_epoch = checkpoint.best_epoch;
    previous_seconds_ = checkpoint.seconds;
    position_ = checkpoint.position;
    epoch_seconds_ = checkpoint.epoch_seconds;
    best_weights_ = checkpoint.best_weights;
    const std::int64_t steps = std::ssize(run_.epochs) * batches_ + position_.batches_done;
    restore_training(model_, *optimizer_, checkpoint, steps);
    if (steps > 0) observer_.on_resume(run_, position_);
  }

  void run() {
    run_.status = run_epochs();
    leave_group(options_);
    if (run_.status == Status::diverged) return;
    // The checkpoint gets the last weights, and the saved model the best.
    const Checkpoint last = capture_checkpoint();
    if (run_.best_epoch > 0) assign_state(model_, best_weights_);
    const bool is_evaluated = (run_.validation || run_.test) && count_epochs_since_best() == 0;
    if (run_.status == Status::interrupted) {
      run_.clear_metrics();  // Evaluation would delay the exit.
    } else if (!is_evaluated) {
      evaluate_splits();
    }
    update_elapsed_time();
    write_checkpoint(run_.directory, last);
  }

  void update_elapsed_time() {
    run_.ended = Clock::now();
    run_.seconds = previous_seconds_ + get_seconds_between(start_, run_.ended);
  }

 private:
  Status run_epochs() {
    while (has_epochs_left()) {
      if (const Status status = run_epoch(); status != Status::finished) return status;
      observer_.on_epoch_end(run_);
      update_best_weights();
      if (has_epochs_left() && !observer_.is_stop_requested()) write_checkpoint_within_budget();
    }
    return Status::finished;
  }

  int count_epochs_since_best() const {
    return run_.best_epoch > 0 ? static_cast<int>(run_.epochs.size()) - run_.best_epoch : 0;
  }

  bool has_epochs_left() const {
    const std::optional<int>& patience = job_.recipe.patience;
    return std::ssize(run_.epochs) < job_.recipe.epochs && (!patience || count_epochs_since_best() < *patience);
  }

  void update_best_weights() {
    if (!job_.recipe.patience) return;
    const double best = run_.best_epoch > 0 ? run_.epochs[run_.best_epoch - 1].validation_loss : HUGE_VAL;
    if (run_.epochs.back().validation_loss >= best) return;
    best_weights_ = snapshot_state(model_);
    run_.best_epoch = static_cast<int>(run_.epochs.size());
  }

  // Runs the rest of the current epoch. Returns Status::finished on success.
  Status run_epoch() {
    const Clock::time_point start = Clock::now();
    run_steps();
    if (!std::isfinite(position_.loss_sum)) return record_divergence("the loss");
    if (!is_state_finite(model_)) return record_divergence("the weights or running statistics");
    if (observer_.is_stop_requested()) {
      epoch_seconds_ += get_seconds_between(start, Clock::now());
      return Status::interrupted;
    }
    Epoch epoch{.train_loss = position_.loss_sum / job_.data.train.size()};
    evaluate_splits();
    if (const Status status = check_evaluation_losses(); status != Status::finished) return status;
    if (run_.validation) {
      epoch.validation_loss = run_.validation->loss;
      epoch.validation_accuracy = run_.validation->accuracy;
    }
    if (run_.test) {
      epoch.test_loss = run_.test->loss;
      epoch.test_accuracy = run_.test->accuracy;
    }
    epoch.seconds = std::exchange(epoch_seconds_, 0) + get_seconds_between(start, Clock::now());
    run_.epochs.push_back(epoch);
    position_ = {};
    return Status::finished;
  }

  // A held-out loss overflows if the model has diverged, but also on one extreme sample. The loss on the training split
  // distinguishes the two.
  Status check_evaluation_losses() {
    const auto overflows = [](const std::optional<Metrics>& metrics) {
      return metrics && !std::isfinite(metrics->loss);
    };
    if (!overflows(run_.validation) && !overflows(run_.test)) return Status::finished;
    if (overflows(evaluate(model_, job_.data.train))) return record_divergence("the loss");
    const std::string cause = std::format(
        "the {} loss is not finite in epoch {}, though the training loss is finite. Look for extreme values in those "
        "samples.",
        overflows(run_.validation) ? "validation" : "test", run_.epochs.size() + 1);
    if (overflows(run_.validation)) {
      run_.error_message = cause;
      return Status::diverged;
    }
    if (!std::exchange(warned_of_overflow_, true)) observer_.on_warning(run_, cause);
    return Status::finished;
  }

  // Returns at the end of the epoch, on a stop request, or when the loss is not finite.
  void run_steps() {
    int batches_before = position_.batches_done;
    Clock::time_point before = Clock::now();
    const auto get_max_chunk_steps = [&] {
      const Clock::time_point now = Clock::now();
      const int batches = pause_scheduler_->get_max_chunk_steps(
          position_.batches_done - std::exchange(batches_before, position_.batches_done),
          get_seconds_between(std::exchange(before, now), now));
      settings().backend.threads = options_.threads();
      return !observer_.is_stop_requested() && std::isfinite(position_.loss_sum) ? batches : 0;
    };
    epoch_options_.batches.epoch = static_cast<int>(run_.epochs.size());
    continue_epoch(model_, *optimizer_, job_.data.train, epoch_options_, position_, get_max_chunk_steps);
    get_max_chunk_steps();  // Records the last chunk's time, which may be the only measurement.
  }

  void evaluate_splits() {
    if (job_.data.validation.size() > 0) {
      Metrics& metrics = run_.validation.emplace(evaluate(model_, job_.data.validation));
      // Unweighted, early stopping would prefer a model that ignores the rare classes.
      if (epoch_options_.loss.class_weights.defined())
        metrics.loss = compute_weighted_loss(metrics, job_.class_weights);
    }
    if (job_.data.test.size() > 0) run_.test = evaluate(model_, job_.data.test);
  }

  Checkpoint capture_checkpoint() {
    update_elapsed_time();
    Checkpoint checkpoint = make_checkpoint(run_, model_);
    add_moments(checkpoint, model_, *optimizer_);
    checkpoint.best_weights = best_weights_;
    checkpoint.position = position_;
    checkpoint.epoch_seconds = epoch_seconds_;
    return checkpoint;
  }

  void write_checkpoint_within_budget() {
    const Clock::time_point start = Clock::now();
    if (!pause_scheduler_->allows_checkpoint(get_seconds_between(start_, start))) return;
    write_checkpoint(run_.directory, capture_checkpoint());
    pause_scheduler_->record_checkpoint(get_seconds_between(start, Clock::now()));
  }

  Status record_divergence(std::string_view what) {
    run_.error_message = std::format("{} stopped being finite in epoch {}.\nTry a lower lr than {}.", what,
                                     run_.epochs.size() + 1, format_number(job_.recipe.lr));
    return Status::diverged;
  }

  Run& run_;
  const Job& job_;
  nn::Module& model_;
  const TrainerOptions& options_;
  Observer& observer_;
  Clock::time_point start_ = Clock::now();
  int batches_;
  EpochOptions epoch_options_;
  std::shared_ptr<PauseScheduler> pause_scheduler_;
  std::unique_ptr<optim::Optimizer> optimizer_;
  nn::NamedTensors best_weights_;
  EpochPosition position_;
  bool warned_of_overflow_ = false;
  double epoch_seconds_ = 0;     // spent on the current epoch before resuming
  double previous_seconds_ = 0;  // spent on the run before resuming
};

}  // namespace

void train(Run& run, nn::Module& model, const TrainerOptions& options, Observer& observer) {
  const Scoped backend{settings().backend, options.get_backend_options(run)};
  if (options.group_member != nullptr) settings().launch_group = options.group_member->membership.get();
  run.run_and_catch([&] {
    Trainer trainer{run, model, options, observer};
    if (exists(run.directory / files::checkpoint)) trainer.resume(read_checkpoint(run.directory));
    run.run_and_catch([&] { trainer.run(); });
    if (!run.is_usable()) trainer.update_elapsed_time();
  });
  leave_group(options);
  if (!run.is_usable()) run.best_epoch = 0;
}

}  // namespace wick::train
