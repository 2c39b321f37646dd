#include "wick/apps/mpi/sweep.h"

#include <algorithm>
#include <chrono>
#include <format>
#include <thread>

#include "wick/apps/cli/interrupt.h"
#include "wick/apps/cli/sweep.h"
#include "wick/apps/mpi/communicator.h"
#include "wick/apps/mpi/coordinator.h"
#include "wick/apps/report/run_report.h"
#include "wick/apps/train/resume.h"
#include "wick/core/require.h"
#include "wick/layers/safetensors.h"

namespace wick::mpi {
namespace {

cli::PreparedSweep prepare_on_every_rank(const cli::Arguments& arguments, const cli::Output& output) {
  const LocalRank local_rank = get_local_rank();
  kernels::cpu::get_peer_processes() = local_rank.peers;
  cli::PreparedSweep prepared;
  run_collective([&] { prepared = prepare_sweep(arguments, read_hardware(arguments, local_rank.index), output); });
  // Cap concurrency at this rank's share, or one GPU could take the runs of all ranks.
  const int share = kernels::ceil_div(static_cast<int>(prepared.sweep.runs.size()), get_rank_count());
  prepared.options.jobs = arguments.jobs > 0 ? std::min(arguments.jobs, share) : share;
  return prepared;
}

// A name such as mnist may resolve to different files on another machine.
void check_same_sweep(const train::Sweep& sweep) {
  TensorFile runs;
  for (const train::Run& run : sweep.runs)
    runs.metadata[run.directory] = write_recipe(run.make_recipe()) + run.fingerprints.data;
  const std::string own = compute_checksum(runs);
  const std::string first = load_batch(own).front();
  run_collective(
      [&] { require(own == first, "its recipe or data differs from rank 0's.\nGive every machine the same files."); });
}

void broadcast_directory(train::Sweep& sweep) {
  set_sweep_directory(sweep, load_batch(sweep.directory).front());
  run_collective([&] {
    require(exists(sweep.directory / train::files::lock),
            "it does not see rank 0's {}.\nGive --out a directory that all machines share.", sweep.directory.string());
  });
}

void describe_ranks(const cli::PreparedSweep& prepared, terminal::Console& console) {
  const Device device = prepared.sweep.runs.front().device;
  const std::string model = device.backend().name();
  console.print(std::format("Runs: {}, on {} ranks", prepared.sweep.runs.size(), get_rank_count()));
  const std::string line = std::format("  {}: {}, {}, {} at a time", get_rank_name(), device, model,
                                       get_concurrency(prepared.sweep, prepared.options));
  for (const std::string& each : load_batch(line)) console.print(each);
  console.print("");
  const std::vector<std::string> models = load_batch(model);
  if (std::ranges::count(models, model) < std::ssize(models)) {
    console.warn("the ranks have different devices, so a run's last digits may depend on which rank takes it.");
  }
}

// A rank without runs keeps polling, since a run may still fail on another rank and need a retry.
void serve_sweep(auto& client, const train::Sweep& sweep, const std::function<void()>& train_available_runs) {
  constexpr std::chrono::milliseconds poll_interval{20};
  while (!client.is_stop_requested() && !sweep.has_device_failed) {
    const Action action = client.get_action();
    if (action == Action::exit) return;
    action == Action::train ? train_available_runs() : std::this_thread::sleep_for(poll_interval);
  }
}

void run_coordinator(cli::PreparedSweep& prepared, const cli::Output& output) {
  const train::Clock::time_point start = train::Clock::now();
  Coordinator coordinator{output, prepared.sweep};
  const auto take_group = [&](int max_size) { return coordinator.take_group(max_size); };
  serve_sweep(coordinator, prepared.sweep,
              [&] { process_queue(prepared.sweep, take_group, prepared.options, coordinator); });
  coordinator.wait_for_workers();
  finalize_sweep(prepared.sweep, start);
  cli::warn_of_device_failure(prepared.sweep, get_rank_name(), output.console);
  for (int rank = 0; rank < get_rank_count(); ++rank) {
    if (const int count = coordinator.get_redone_count(rank); count > 0)
      output.console.warn(
          std::format("other ranks redid {} run{} that failed on rank {}.", count, count == 1 ? "" : "s", rank));
  }
}

void run_worker(cli::PreparedSweep& prepared, const cli::Arguments& arguments) {
  terminal::Console console{{.quiet = arguments.quiet}};
  Worker worker{{nullptr, console, false}, &prepared.sweep};
  const auto take_group = [&](int max_size) {
    train::RunGroup group = worker.take_group(max_size);
    for (const std::size_t index : arguments.resume ? group : train::RunGroup{})
      validate_resume(prepared.sweep.runs[index]);
    return group;
  };
  serve_sweep(worker, prepared.sweep, [&] {
    process_queue(prepared.sweep, take_group, prepared.options, worker);
    // A run's report reads samples from the device.
    if (!prepared.sweep.has_device_failed)
      report::write_run_reports(worker.take_ended_runs(), prepared.options.threads, console);
  });
  cli::warn_of_device_failure(prepared.sweep, get_rank_name(), console);
}

int gather_signal() {
  int signal = 0;
  for (const std::string& each : load_batch(std::to_string(cli::get_caught_signal())))
    signal = std::max(signal, std::stoi(each));
  return signal;
}

int sweep_on_ranks(const cli::Arguments& arguments, const cli::Output& output) {
  cli::PreparedSweep prepared = prepare_on_every_rank(arguments, output);
  check_same_sweep(prepared.sweep);
  std::unique_ptr<train::OutputDirectory> directory;
  run_collective([&] {
    if (get_rank() == 0) directory = open_sweep(prepared, arguments, output);
  });
  broadcast_directory(prepared.sweep);
  describe_ranks(prepared, output.console);

  const cli::InterruptGuard guard;
  run_collective([&] { get_rank() == 0 ? run_coordinator(prepared, output) : run_worker(prepared, arguments); });
  const int signal = gather_signal();
  int status = cli::exit_success;
  run_collective([&] {
    if (get_rank() == 0) status = report_sweep_result(prepared, signal, arguments, output);
  });
  return status;
}

}  // namespace

cli::Command make_sweep_command() {
  cli::Command command = cli::make_sweep_command();
  command.example = "mpirun -n 8 wick-mpi sweep mlp-sweep --repeats 8 --out runs/shared";
  command.run = sweep_on_ranks;
  return command;
}

}  // namespace wick::mpi
