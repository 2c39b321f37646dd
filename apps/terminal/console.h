#pragma once

#include <chrono>
#include <cstdio>
#include <list>
#include <mutex>
#include <optional>
#include <string_view>

#include "wick/apps/terminal/progress.h"

namespace wick::terminal {

struct ConsoleOptions {
  bool quiet = false;  ///< Only warnings and errors.
  std::FILE* stream = stderr;
};

/// Thread-safe logging to stderr, with a progress bar per active run below the log lines. Pipes and dumb terminals get
/// no bars. All text is escaped. Do not write to stdout while a bar exists: it may be the same terminal.
class Console {
 public:
  explicit Console(const ConsoleOptions& options = {});

  /// Logs one or more lines, and appends the final newline.
  void print(std::string_view text);

  /// Like print(), with the prefix "warning: " or "error: " and continuation lines indented.
  void warn(std::string_view text) { write_log(text, "warning: ", "1;33"); }
  void error(std::string_view text) { write_log(text, "error: ", "1;31"); }

 private:
  friend class ProgressBar;
  using Clock = std::chrono::steady_clock;

  struct Bar {
    RunStatus status;
    std::optional<Clock::time_point> start;  ///< The first update, before which the bar is hidden.
  };

  void write_log(std::string_view text, std::string_view label = {}, std::string_view style = {});
  /// Overwrites the displayed bars with `log_text`, followed by the current bars. The caller holds mutex_.
  void redraw(std::string_view log_text = {});

  const ConsoleOptions options_;
  const bool use_ansi_;
  const bool use_color_;

  std::mutex mutex_;
  std::list<Bar> bars_;
  std::size_t bar_line_count_ = 0;
  Clock::time_point last_redraw_time_;
};

/// Visible from the first update() until destruction. Must not outlive its console.
class ProgressBar {
 public:
  ProgressBar(Console& console, std::string_view name);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Redraws at most 10 times per second, so it can be called per batch. Throughput and remaining time are measured
  /// from the first call, which makes them correct for resumed runs.
  void update(const Progress& progress);

 private:
  Console& console_;
  std::list<Console::Bar>::iterator bar_;
};

}  // namespace wick::terminal
