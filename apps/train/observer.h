// The events through which training reports to its client. The library itself prints nothing and handles no signals.
#pragma once

#include <string>

#include "wick/apps/train/run.h"
#include "wick/layers/train/epoch.h"

namespace wick::train {

/// A run's events come from the thread that trains it, so those of a sweep's runs may be concurrent.
class Observer {
 public:
  virtual ~Observer() = default;

  /// Polled several times a second. Once it is true, each active run saves a checkpoint and ends as interrupted.
  virtual bool is_stop_requested() const { return false; }

  /// Whether to call on_progress(), which costs a GPU extra synchronization.
  virtual bool is_progress_enabled() const { return false; }

  /// The run continues from a checkpoint, at `position` in the epoch that follows `run.epochs`.
  virtual void on_resume(const Run& /*run*/, const EpochPosition& /*position*/) {}

  /// Must not use tensors; see EpochOptions::progress.
  virtual void on_progress(const Run& /*run*/, const EpochProgress& /*progress*/) {}

  /// `run.epochs.back()`, `run.validation` and `run.test` are the results of the epoch.
  virtual void on_epoch_end(const Run& /*run*/) {}

  virtual void on_warning(const Run& /*run*/, const std::string& /*message*/) {}

  /// The last event of a run, whatever its status. Its files are written, except for its reports.
  virtual void on_run_end(const Run& /*run*/) {}
};

}  // namespace wick::train
