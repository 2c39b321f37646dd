#include "wick/apps/mpi/scheduler.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace wick::mpi {
namespace {

constexpr std::size_t suspension_failure_count = 2;
// A run that causes a CUDA fault disables each rank that attempts it.
constexpr std::size_t max_run_attempts = 3;

}  // namespace

Scheduler::Scheduler(std::span<const train::Run> runs, int rank_count) : pending_{runs}, ranks_(rank_count) {
  for (RankState& state : ranks_) {
    state.reserved = pending_.take_group(1);
    state.active_count = static_cast<int>(state.reserved.size());
  }
}

train::RunGroup Scheduler::assign_group(int rank, int max_size) {
  const std::scoped_lock lock{mutex_};
  RankState& state = ranks_[rank];
  train::RunGroup group;
  if (!state.reserved.empty()) {
    group = pending_.complete_group(std::exchange(state.reserved, {}).front(), max_size);
    --state.active_count;
  } else if (const std::optional<std::size_t> retry = find_retry(rank)) {
    group = {*retry};
    std::erase(retry_queue_, *retry);
    failed_runs_.at(*retry).is_final_attempt = state.is_healthy;
  } else if (can_start_pending_run(rank)) {
    group = pending_.take_group(max_size);
  }
  state.active_count += static_cast<int>(group.size());
  return group;
}

void Scheduler::record_result(int rank, std::size_t run_index, bool has_failed) {
  const std::scoped_lock lock{mutex_};
  RankState& state = ranks_[rank];
  --state.active_count;
  if (!has_failed) {
    state.is_healthy = true;
    state.unexplained_failures.clear();
    if (const auto redone = failed_runs_.extract(run_index)) {
      for (const int other : redone.mapped().ranks) ++ranks_[other].redone_count;
    }
    return;
  }
  FailedRun& run = failed_runs_[run_index];
  run.ranks.insert(rank);
  if (run.is_final_attempt || run.ranks.size() == max_run_attempts) {
    for (const int other : run.ranks) ranks_[other].unexplained_failures.erase(run_index);
    return;
  }
  state.is_healthy = false;
  state.unexplained_failures.insert(run_index);
  retry_queue_.push_back(run_index);
}

Action Scheduler::get_action(int rank) const {
  const std::scoped_lock lock{mutex_};
  if (has_available_run(rank)) return Action::train;
  const auto has_run = [&](int other) { return ranks_[other].is_connected && has_available_run(other); };
  const bool is_done = is_idle() && std::ranges::none_of(std::views::iota(0, static_cast<int>(ranks_.size())), has_run);
  return is_done ? Action::exit : Action::wait;
}

void Scheduler::disconnect(int rank) {
  const std::scoped_lock lock{mutex_};
  ranks_[rank].is_connected = false;
  ranks_[rank].active_count = 0;
}

int Scheduler::get_redone_count(int rank) const {
  const std::scoped_lock lock{mutex_};
  return ranks_[rank].redone_count;
}

bool Scheduler::is_idle() const {
  return std::ranges::all_of(ranks_, [](const RankState& state) { return state.active_count == 0; });
}

// If every rank is suspended, the runs are the more likely cause, so all ranks continue.
bool Scheduler::can_start_pending_run(int rank) const {
  const auto is_suspended = [](const RankState& state) {
    return !state.is_connected || state.unexplained_failures.size() >= suspension_failure_count;
  };
  return !pending_.empty() && (!is_suspended(ranks_[rank]) || std::ranges::all_of(ranks_, is_suspended));
}

bool Scheduler::can_retry(int rank, std::size_t run_index) const {
  const std::set<int>& failed_ranks = failed_runs_.at(run_index).ranks;
  if (failed_ranks.contains(rank)) return false;
  if (ranks_[rank].is_healthy) return true;
  // Once no other run can prove a rank healthy, the candidates with the fewest failures may attempt it.
  if (!pending_.empty() || !is_idle()) return false;
  return std::ranges::none_of(std::views::iota(0, static_cast<int>(ranks_.size())), [&](int other) {
    const RankState& state = ranks_[other];
    return state.is_connected && !failed_ranks.contains(other) &&
           (state.is_healthy || state.unexplained_failures.size() < ranks_[rank].unexplained_failures.size());
  });
}

std::optional<std::size_t> Scheduler::find_retry(int rank) const {
  const auto found = std::ranges::find_if(retry_queue_, [&](std::size_t index) { return can_retry(rank, index); });
  return found != retry_queue_.end() ? std::optional{*found} : std::nullopt;
}

bool Scheduler::has_available_run(int rank) const {
  return !ranks_[rank].reserved.empty() || can_start_pending_run(rank) || find_retry(rank);
}

}  // namespace wick::mpi
