#include "wick/apps/train/run_queue.h"

#include <algorithm>
#include <experimental/scope>
#include <future>
#include <numeric>

namespace wick::train {

PendingRuns::PendingRuns(std::span<const Run> runs) : runs_{runs}, pending_(runs.size()) {
  std::ranges::iota(pending_, 0);
  const auto get_work = [&](std::size_t index) {
    return runs[index].has_stored_result() ? 0 : runs[index].job->estimate_work();
  };
  pending_.sort([&](std::size_t a, std::size_t b) { return get_work(a) > get_work(b); });
}

RunGroup PendingRuns::take_group(int max_size) {
  std::unique_lock lock{mutex_};
  if (pending_.empty()) return {};
  const std::size_t first = pending_.front();
  pending_.pop_front();
  lock.unlock();
  return complete_group(first, max_size);
}

RunGroup PendingRuns::complete_group(std::size_t first, int max_size) {
  RunGroup group{first};
  if (runs_[first].has_stored_result()) return group;
  const std::scoped_lock lock{mutex_};
  for (auto index = pending_.begin(); index != pending_.end() && std::ssize(group) < max_size;) {
    if (!runs_[*index].has_stored_result() && runs_[*index].job->has_shapes_of(*runs_[first].job)) {
      group.push_back(*index);
      index = pending_.erase(index);
    } else {
      ++index;
    }
  }
  return group;
}

bool PendingRuns::empty() const {
  const std::scoped_lock lock{mutex_};
  return pending_.empty();
}

bool RunSlots::train_next_group(const RunQueue& queue, int max_size,
                                const std::function<void(const RunGroup&)>& train) {
  std::unique_lock lock{mutex_};
  released_.wait(lock, [&] { return free_count_ > 0; });
  const RunGroup group = queue(std::min(free_count_, max_size));
  if (group.empty()) return false;
  free_count_ -= static_cast<int>(group.size());
  lock.unlock();
  const std::experimental::scope_exit release_slots{[&] {
    lock.lock();
    free_count_ += static_cast<int>(group.size());
    released_.notify_all();
  }};
  train(group);
  return true;
}

void train_group(std::span<Run> runs, const RunGroup& group, const std::function<void(Run&, GroupMember*)>& train_run) {
  if (group.size() == 1) return train_run(runs[group.front()], nullptr);
  // Every run joins before any starts, or the first would launch alone.
  kernels::LaunchGroup launch_group;
  const int size = static_cast<int>(group.size());
  const auto pause_scheduler = std::make_shared<PauseScheduler>(runs[group.front()], &launch_group, size);
  std::vector<GroupMember> members;
  members.reserve(group.size());
  for (std::size_t i = 0; i < group.size(); ++i) members.push_back({launch_group.join(), size, pause_scheduler});

  std::vector<std::future<void>> threads;
  RunGroup without_thread;
  // An exception after the first thread has started would leave it waiting for the other members forever.
  threads.reserve(group.size());
  without_thread.reserve(group.size());
  for (std::size_t i = 0; i < group.size(); ++i) {
    try {
      threads.push_back(std::async(std::launch::async, [&, i] {
        GroupMember member = std::move(members[i]);
        train_run(runs[group[i]], &member);
      }));
    } catch (const std::exception&) {
      members[i].membership.reset();
      without_thread.push_back(group[i]);
    }
  }
  for (std::future<void>& thread : threads) thread.get();
  for (const std::size_t index : without_thread) train_run(runs[index], nullptr);
}

}  // namespace wick::train
