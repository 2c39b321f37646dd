#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wick/apps/cli/command.h"
#include "wick/apps/cli/interrupt.h"
#include "wick/apps/train/sweep.h"

namespace wick::cli {

/// Prints training events, and requests a stop once an InterruptGuard has caught a signal.
class ConsoleObserver : public train::Observer {
 public:
  /// With a `sweep`, each line begins with the label of its run.
  explicit ConsoleObserver(const Output& output, const train::Sweep* sweep = nullptr);

  bool is_stop_requested() const override { return get_caught_signal() != 0; }
  bool is_progress_enabled() const override { return output_.is_interactive; }
  void on_resume(const train::Run& run, const EpochPosition& position) override;
  void on_progress(const train::Run& run, const EpochProgress& progress) override;
  void on_epoch_end(const train::Run& run) override;
  void on_warning(const train::Run& run, const std::string& message) override;
  void on_run_end(const train::Run& run) override;

 protected:
  std::size_t get_index(const train::Run& run) const { return sweep_ != nullptr ? &run - sweep_->runs.data() : 0; }

 private:
  struct RunState {
    std::string prefix;  ///< the trial's number, if trials are numbered
    std::string label;
    std::optional<terminal::ProgressBar> bar;
  };

  std::string add_label(const train::Run& run, const char* separator, const std::string& text) const;

  Output output_;
  const train::Sweep* sweep_;
  std::vector<RunState> states_;  ///< by run index; only a run's own thread accesses its element
};

}  // namespace wick::cli
