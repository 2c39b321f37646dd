// Trains many runs concurrently on one device.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "wick/apps/train/observer.h"
#include "wick/apps/train/output_directory.h"
#include "wick/apps/train/run_queue.h"
#include "wick/kernels/options.h"

namespace wick::train {

struct Sweep {
  std::string name;
  int repeats = 1;
  std::filesystem::path directory;
  std::vector<Run> runs;  ///< each trial's repeats, in recipe order
  double seconds = 0;
  bool has_device_failed = false;  ///< whether this process's device is permanently unusable

  std::vector<std::span<const Run>> get_trial_runs() const;
  /// Whether trials need numbers to be distinguishable, because names repeat or may be truncated.
  bool is_numbered() const;
};

/// Whether `name` is near or above the width that charts can show.
bool may_be_truncated(const std::string& name);

/// "#2 " for trial `number` 2, counted from 1, or "" unless `numbered`.
std::string format_trial_prefix(bool numbered, std::size_t number);

inline constexpr int max_sweep_runs = 10'000;

void check_run_count(std::size_t trial_count, int repeats);

/// A run for each job and repeat. Each `directory` is relative to the sweep's.
std::vector<Run> list_runs(const std::vector<Job>& jobs, int repeats, Device device);

/// Renames each run to its existing subdirectory of `directory`, matched by trial number and seed, since a trial's name
/// may have changed.
void reuse_directory_names(Sweep& sweep, const std::filesystem::path& directory);

struct SweepOptions {
  int threads = 1;
  int jobs = 0;  ///< the maximum of concurrent runs; 0 for the device's default
  kernels::KernelChoice kernels = kernels::KernelChoice::automatic;
};

/// How many runs train at once: one on each core of a CPU, and no more than fit in the device's memory.
int get_concurrency(const Sweep& sweep, const SweepOptions& options);

/// Sets `sweep.directory`, and makes each run's directory a child of it.
void set_sweep_directory(Sweep& sweep, const std::filesystem::path& directory);

/// Locks `path` as the sweep's directory; see OutputDirectory. With `resume`, calls validate_resume() for every run.
std::unique_ptr<OutputDirectory> open_sweep(Sweep& sweep, const std::filesystem::path& path, bool resume, int threads);

/// Trains and saves runs until `queue` is empty or `observer` requests a stop. On a GPU, each group shares its
/// launches, and several groups overlap. A run that diverges or fails does not stop the others, unless it
/// leaves the device unusable, which sets `sweep.has_device_failed`.
void process_queue(Sweep& sweep, const RunQueue& queue, const SweepOptions& options, Observer& observer);

/// Adds the time from `start` until the last run ended, and clears the directory of each run that never started.
void finalize_sweep(Sweep& sweep, Clock::time_point start);

/// Trains and saves every run in this process. Call open_sweep() or set_sweep_directory() first.
void run_sweep(Sweep& sweep, const SweepOptions& options, Observer& observer);

}  // namespace wick::train
