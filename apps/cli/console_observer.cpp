#include "wick/apps/cli/console_observer.h"

#include <algorithm>
#include <format>

#include "wick/apps/terminal/numbers.h"
#include "wick/apps/terminal/text.h"
#include "wick/apps/train/run_result.h"

namespace wick::cli {

ConsoleObserver::ConsoleObserver(const Output& output, const train::Sweep* sweep)
    : output_{output}, sweep_{sweep}, states_(sweep != nullptr ? sweep->runs.size() : 1) {
  if (sweep == nullptr) return;
  constexpr int max_name_width = 32;
  const bool is_numbered = sweep->is_numbered();
  int width = 0;
  for (const train::Run& run : sweep->runs) {
    RunState& state = states_[get_index(run)];
    state.prefix = train::format_trial_prefix(is_numbered, get_index(run) / sweep->repeats + 1);
    state.label =
        state.prefix + terminal::truncate_middle(terminal::make_printable(run.job->recipe.name), max_name_width);
    if (sweep->repeats > 1) state.label += std::format(", seed {}", run.get_seed());
    width = std::max(width, terminal::get_display_width(state.label));
  }
  for (RunState& state : states_) state.label = terminal::pad_right(state.label, width);
}

std::string ConsoleObserver::add_label(const train::Run& run, const char* separator, const std::string& text) const {
  return sweep_ != nullptr ? states_[get_index(run)].label + separator + text : text;
}

void ConsoleObserver::on_resume(const train::Run& run, const EpochPosition& position) {
  output_.console.print(
      add_label(run, "  ",
                std::format("Resuming after {} of {} epochs and {} of {} batches", run.epochs.size(),
                            run.job->recipe.epochs, position.batches_done, run.job->count_batches())));
}

void ConsoleObserver::on_progress(const train::Run& run, const EpochProgress& progress) {
  RunState& state = states_[get_index(run)];
  if (!state.bar) state.bar.emplace(output_.console, state.label);
  state.bar->update({.epoch = static_cast<int>(run.epochs.size()) + 1,
                     .epochs = run.job->recipe.epochs,
                     .batch = progress.batches_done,
                     .batches = progress.batches,
                     .samples = run.job->data.train.size(),
                     .loss = progress.loss});
}

void ConsoleObserver::on_epoch_end(const train::Run& run) {
  const train::Epoch& epoch = run.epochs.back();
  const std::string total = std::to_string(run.job->recipe.epochs);
  std::string line = std::format("epoch {:{}}/{}  train loss {}", run.epochs.size(), total.size(), total,
                                 terminal::format_loss(epoch.train_loss));
  for (const auto& [split, metrics] : {std::pair{"validation", &run.validation}, {"test", &run.test}}) {
    if (!*metrics) continue;
    line += std::format("  {} loss {}  accuracy {:>7}", split, terminal::format_loss((*metrics)->loss),
                        terminal::format_percent((*metrics)->accuracy));
  }
  output_.console.print(add_label(run, "  ", line + "  " + terminal::format_duration(epoch.seconds)));
}

void ConsoleObserver::on_warning(const train::Run& run, const std::string& message) {
  output_.console.warn(add_label(run, ": ", message));
}

void ConsoleObserver::on_run_end(const train::Run& run) {
  RunState& state = states_[get_index(run)];
  state.bar.reset();
  if (run.is_usable()) return;
  const std::string message = state.prefix + format_run_error(run);
  sweep_ != nullptr ? output_.console.warn(message) : output_.console.error(message);
}

}  // namespace wick::cli
