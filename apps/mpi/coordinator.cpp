#include "wick/apps/mpi/coordinator.h"

#include <iterator>
#include <sstream>
#include <string>
#include <utility>

#include "wick/apps/mpi/communicator.h"
#include "wick/apps/train/run_result.h"
#include "wick/core/format.h"

namespace wick::mpi {
namespace {

// Results travel as messages: a shared file system may show new files late, and writing them may fail.
enum Tag : int {
  group_request,   // the maximum group size
  action_request,  // empty
  response,        // the indices of a group's runs, if any are available, or an Action
  run_result,      // a run's index and its JSON
  disconnect,
};

}  // namespace

Coordinator::Coordinator(const cli::Output& output, train::Sweep& sweep)
    : ConsoleObserver{output, &sweep},
      runs_{sweep.runs},
      scheduler_{sweep.runs, get_rank_count()},
      serving_{std::async(std::launch::async, &Coordinator::serve_requests, this, get_rank_count() - 1)} {}

train::RunGroup Coordinator::take_group(int max_size) {
  train::RunGroup group = scheduler_.assign_group(0, max_size);
  for (const std::size_t index : group) {
    // A retry discards the result of the rank that failed.
    train::Run& run = runs_[index];
    if (run.status == train::Status::failed) run = {run.job, run.repeat, run.device, run.directory, run.fingerprints};
  }
  return group;
}

void Coordinator::on_run_end(const train::Run& run) {
  ConsoleObserver::on_run_end(run);
  scheduler_.record_result(0, get_index(run), run.status == train::Status::failed);
}

void Coordinator::wait_for_workers() {
  scheduler_.disconnect(0);
  serving_.get();
}

void Coordinator::store_run_result(int rank, const std::string& text) {
  std::size_t digits = 0;
  const std::size_t index = std::stoul(text, &digits);
  train::Run& run = runs_[index];
  if (!run.has_stored_result() || run.status == train::Status::failed) run.ended = train::Clock::now();
  run.run_and_catch([&] { load_run_result(run, text.substr(digits), "another rank's message"); });
  run.has_report = true;  // Each rank writes the reports of its own runs.
  scheduler_.record_result(rank, index, run.status == train::Status::failed);
}

void Coordinator::serve_requests(int worker_count) {
  while (worker_count > 0) {
    const auto [rank, tag, text] = receive();
    if (tag == group_request) {
      send(rank, response, join(scheduler_.assign_group(rank, std::stoi(text)), " "));
    } else if (tag == action_request) {
      send(rank, response, std::to_string(std::to_underlying(scheduler_.get_action(rank))));
    } else if (tag == run_result) {
      store_run_result(rank, text);
    } else {
      scheduler_.disconnect(rank);
      --worker_count;
    }
  }
}

Worker::~Worker() { send(0, disconnect, ""); }

train::RunGroup Worker::take_group(int max_size) {
  const std::scoped_lock lock{mutex_};
  send(0, group_request, std::to_string(max_size));
  std::istringstream indices{receive().text};
  return {std::istream_iterator<std::size_t>{indices}, {}};
}

Action Worker::get_action() {
  const std::scoped_lock lock{mutex_};
  send(0, action_request, "");
  return static_cast<Action>(std::stoi(receive().text));
}

void Worker::on_run_end(const train::Run& run) {
  ConsoleObserver::on_run_end(run);
  const std::string text = std::to_string(get_index(run)) + format_run_json(run);
  const std::scoped_lock lock{mutex_};
  send(0, run_result, text);
  ended_runs_.push_back(&run);
}

std::vector<const train::Run*> Worker::take_ended_runs() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(ended_runs_, {});
}

}  // namespace wick::mpi
