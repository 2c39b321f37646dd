// Distributes groups of runs to the ranks, and collects their results on rank 0.
#pragma once

#include <future>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "wick/apps/cli/console_observer.h"
#include "wick/apps/mpi/scheduler.h"

namespace wick::mpi {

/// The run queue on rank 0. A background thread serves the other ranks, so rank 0 trains too.
class Coordinator : public cli::ConsoleObserver {
 public:
  Coordinator(const cli::Output& output, train::Sweep& sweep);
  ~Coordinator() override { scheduler_.disconnect(0); }
  Coordinator(const Coordinator&) = delete;
  Coordinator& operator=(const Coordinator&) = delete;

  train::RunGroup take_group(int max_size);
  Action get_action() const { return scheduler_.get_action(0); }
  void on_run_end(const train::Run& run) override;

  /// Rank 0 takes no more runs. Returns when every worker has disconnected, and its results are in the sweep.
  void wait_for_workers();
  int get_redone_count(int rank) const { return scheduler_.get_redone_count(rank); }

 private:
  void store_run_result(int rank, const std::string& text);
  void serve_requests(int worker_count);

  std::span<train::Run> runs_;
  Scheduler scheduler_;
  std::future<void> serving_;  // Declared last, so that the thread is joined before the other members are destroyed.
};

/// The coordinator's client on the other ranks. Thread-safe. The destructor disconnects.
class Worker : public cli::ConsoleObserver {
 public:
  using ConsoleObserver::ConsoleObserver;
  ~Worker() override;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  train::RunGroup take_group(int max_size);
  Action get_action();

  /// Also sends the run's result to rank 0.
  void on_run_end(const train::Run& run) override;

  /// The runs that have ended since the last call.
  std::vector<const train::Run*> take_ended_runs();

 private:
  std::mutex mutex_;
  std::vector<const train::Run*> ended_runs_;
};

}  // namespace wick::mpi
