#include "wick/apps/train/sweep.h"

#include <algorithm>
#include <atomic>
#include <format>
#include <map>
#include <ranges>
#include <set>

#include "wick/apps/terminal/text.h"
#include "wick/apps/train/resume.h"
#include "wick/apps/train/run_files.h"
#include "wick/apps/train/run_result.h"
#include "wick/core/require.h"
#include "wick/data/file.h"
#include "wick/data/parallel.h"
#include "wick/kernels/out_of_memory_error.h"

namespace wick::train {
namespace {

// Each group has a stream, and by default CUDA maps streams to 8 hardware queues. Twice that keeps every queue busy
// while some groups are on the host between epochs.
constexpr int max_gpu_groups = 16;
// Each run has a thread and an open lock file, and the usual limit on open files is 1,024.
constexpr int max_gpu_runs = 256;

std::string format_seed_suffix(const Run& run, int repeats) {
  return repeats == 1 ? "" : std::format("-seed{}", run.get_seed());
}

void execute_run(Run& run, const TrainerOptions& options, Observer& observer) {
  run.run_and_catch([&] {
    // The sweep's lock excludes neither `wick train --resume` on this run nor an orphaned rank.
    const DirectoryLock lock{run.directory};
    data::remove_temporary_files(run.directory);
    if (run.has_stored_result()) return refresh_run_files(run, options);
    nn::Sequential model = build_model(run.make_recipe(), run.job->task);
    train_and_save(run, model, options, observer);
  });
}

// A CUDA fault is sticky: every later call of the process fails, including this copy.
bool is_device_usable(Device device) try {
  std::int32_t word = 0;
  const kernels::Buffer buffer = device.backend().allocate(sizeof word);
  device.backend().download(&word, buffer.get(), sizeof word);
  return true;
} catch (const kernels::OutOfMemoryError&) {
  return true;
} catch (const kernels::DeviceError&) {
  return false;
}

}  // namespace

std::vector<std::span<const Run>> Sweep::get_trial_runs() const {
  std::vector<std::span<const Run>> spans;
  for (std::size_t first = 0; first < runs.size(); first += repeats) spans.emplace_back(&runs[first], repeats);
  return spans;
}

bool Sweep::is_numbered() const {
  const std::vector<std::span<const Run>> all = get_trial_runs();
  std::set<std::string> names;
  return all.size() > 1 && std::ranges::any_of(all, [&](std::span<const Run> trial) {
           const std::string& given = trial.front().job->recipe.name;
           return may_be_truncated(given) || !names.insert(given).second;
         });
}

bool may_be_truncated(const std::string& name) {
  return terminal::get_display_width(terminal::make_printable(name)) > 26;
}

std::string format_trial_prefix(bool numbered, std::size_t number) {
  return numbered ? std::format("#{} ", number) : "";
}

void check_run_count(std::size_t trial_count, int repeats) {
  require(trial_count * repeats <= max_sweep_runs,
          "{} trials with {} repeats are more than the {} runs that a sweep may have.\nUse fewer --repeats.",
          trial_count, repeats, max_sweep_runs);
}

std::vector<Run> list_runs(const std::vector<Job>& jobs, int repeats, Device device) {
  std::vector<Run> runs;
  const std::size_t digits = std::to_string(jobs.size()).size();
  for (std::size_t trial = 0; trial < jobs.size(); ++trial) {
    // The number distinguishes trials with equal names, and sorts the directories in recipe order.
    const std::string name = std::format("{:0{}}-{}", trial + 1, digits, make_directory_name(jobs[trial].recipe.name));
    for (int repeat = 0; repeat < repeats; ++repeat) {
      Run& run = runs.emplace_back(Run{.job = &jobs[trial], .repeat = repeat, .device = device});
      run.directory = name + format_seed_suffix(run, repeats);
    }
  }
  return runs;
}

void reuse_directory_names(Sweep& sweep, const std::filesystem::path& directory) {
  // Strips the zero padding, whose width depends on the trial count.
  const auto get_trial_number = [](std::string name) {
    name.erase(0, name.find_first_not_of('0'));
    return name.substr(0, name.find('-'));
  };
  // With one repeat, a directory name has no seed suffix.
  const auto lacks_seed = [](std::string_view name) {
    return !name.substr(0, name.find_last_not_of("0123456789") + 1).ends_with("-seed");
  };
  std::map<std::string, std::set<std::string>> names_by_number;
  std::error_code ignored_error;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator{directory, ignored_error}) {
    const std::string name = entry.path().filename();
    if (contains_run(entry)) names_by_number[get_trial_number(name)].insert(name);
  }
  for (Run& run : sweep.runs) {
    const std::set<std::string>& names = names_by_number[get_trial_number(run.directory)];
    if (names.contains(run.directory)) continue;
    const std::string suffix = format_seed_suffix(run, sweep.repeats);
    auto previous = std::ranges::find_if(names, [&](const std::string& name) { return name.ends_with(suffix); });
    if (previous == names.end() && run.repeat == 0) previous = std::ranges::find_if(names, lacks_seed);
    if (previous != names.end()) run.directory = *previous;
  }
}

int get_concurrency(const Sweep& sweep, const SweepOptions& options) {
  const Device device = sweep.runs.front().device;
  std::int64_t max_host_bytes = 1;
  std::int64_t max_device_bytes = 1;
  for (const Run& run : sweep.runs) {
    max_host_bytes = std::max(max_host_bytes, run.job->estimate_memory_bytes());
    max_device_bytes = std::max({max_device_bytes, max_host_bytes, run.job->estimate_evaluation_bytes()});
  }
  // Each of a run's programs that calls cuBLAS or cuDNN has workspaces of its own, of up to 32 MiB.
  if (device != Device::cpu() && options.kernels != kernels::KernelChoice::own) {
    max_device_bytes += std::min(static_cast<std::int64_t>(device.backend().capacity()) / 256, std::int64_t{128} << 20);
  }
  // Half of the memory is reserved for data and other programs. Models and checkpoints also occupy host memory.
  const auto count_runs_that_fit = [](Device target, std::int64_t bytes) {
    return static_cast<std::int64_t>(target.backend().capacity()) / 2 / bytes;
  };
  const std::int64_t runs_that_fit =
      std::min(count_runs_that_fit(Device::cpu(), max_host_bytes), count_runs_that_fit(device, max_device_bytes));
  int max_runs = device == Device::cpu() ? options.threads : max_gpu_runs;
  if (options.jobs > 0) max_runs = std::min(max_runs, options.jobs);
  return static_cast<int>(std::clamp<std::int64_t>(std::min(runs_that_fit, std::ssize(sweep.runs)), 1, max_runs));
}

void set_sweep_directory(Sweep& sweep, const std::filesystem::path& directory) {
  sweep.directory = directory;
  for (Run& run : sweep.runs) run.directory = directory / run.directory.filename();
}

std::unique_ptr<OutputDirectory> open_sweep(Sweep& sweep, const std::filesystem::path& path, bool resume, int threads) {
  const std::vector<std::string> subdirectories{std::from_range, sweep.runs | std::views::transform(&Run::directory)};
  auto directory = std::make_unique<OutputDirectory>(path, sweep.name, subdirectories, resume);
  set_sweep_directory(sweep, directory->path());
  if (resume) {
    data::for_each_index(sweep.runs.size(), threads, [&](std::size_t index) { validate_resume(sweep.runs[index]); });
    sweep.seconds = load_sweep_seconds(sweep.directory);
  }
  return directory;
}

void process_queue(Sweep& sweep, const RunQueue& queue, const SweepOptions& options, Observer& observer) {
  const bool on_gpu = sweep.runs.front().device != Device::cpu();
  const int slot_count = get_concurrency(sweep, options);
  const int workers = on_gpu ? std::min(slot_count, max_gpu_groups) : slot_count;
  // Results do not depend on the thread count, so the last runs can use the cores of workers that have exited.
  std::atomic<int> active_worker_count = workers;
  const auto get_thread_share = [&] { return std::max(1, options.threads / active_worker_count); };
  std::atomic<bool> has_device_failed = false;
  const auto execute = [&](Run& run, GroupMember* member) {
    execute_run(run, {get_thread_share, options.kernels, member}, observer);
    if (member != nullptr) member->membership.reset();
    if (run.status == Status::failed && !is_device_usable(run.device)) has_device_failed = true;
    observer.on_run_end(run);
  };
  const auto take_group = [&](int max_size) {
    return observer.is_stop_requested() || has_device_failed ? RunGroup{} : queue(max_size);
  };
  const auto execute_group = [&](const RunGroup& group) { train_group(sweep.runs, group, execute); };
  RunSlots slots{slot_count};
  data::for_each_index(workers, workers, [&](std::size_t /*worker*/) {
    while (slots.train_next_group(take_group, on_gpu ? max_gpu_group_size : 1, execute_group)) {
    }
    --active_worker_count;
  });
  sweep.has_device_failed = has_device_failed;
}

void finalize_sweep(Sweep& sweep, Clock::time_point start) {
  const double previous = sweep.seconds;
  for (Run& run : sweep.runs) {
    // A killed sweep stored no elapsed time, but its longest run is a lower bound.
    sweep.seconds = std::max({sweep.seconds, previous + get_seconds_between(start, run.ended), run.seconds});
    const bool has_started =
        run.has_stored_result() || run.status == Status::failed || run.ended != Clock::time_point{};
    if (!has_started) run.directory.clear();
  }
}

void run_sweep(Sweep& sweep, const SweepOptions& options, Observer& observer) {
  PendingRuns pending{sweep.runs};
  const Clock::time_point start = Clock::now();
  process_queue(
      sweep, [&](int max_size) { return pending.take_group(max_size); }, options, observer);
  finalize_sweep(sweep, start);
}

}  // namespace wick::train
