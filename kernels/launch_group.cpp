#include "wick/kernels/launch_group.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <utility>

namespace wick::kernels {

struct LaunchGroup::Submission {
  Program& program;
  int steps;
  const Progress& progress;

  std::condition_variable changed;
  std::vector<Submission*> batch;  ///< set only in the leader, which is its first element
  int skipped_rounds = 0;
  int steps_done = 0;
  bool finished = false;
  std::exception_ptr device_error;

  // Only the submitting thread uses these.
  int steps_reported = 0;
  std::exception_ptr progress_error;

  void report(int step_count) {
    if (!progress || progress_error || std::exchange(steps_reported, step_count) == step_count) return;
    try {
      progress(step_count);
    } catch (...) {
      progress_error = std::current_exception();
    }
  }
};

void LaunchGroup::Leave::operator()(LaunchGroup* group) const noexcept {
  const std::scoped_lock lock{group->mutex_};
  --group->member_count_;
  group->start_batches();
}

LaunchGroup::Membership LaunchGroup::join() {
  const std::scoped_lock lock{mutex_};
  ++member_count_;
  return Membership{this};
}

void LaunchGroup::run(Program& program, int steps, const Progress& progress) {
  Submission submission{program, steps, progress};
  std::unique_lock lock{mutex_};
  pending_.push_back(&submission);
  start_batches();
  while (!submission.finished) {
    submission.changed.wait(lock, [&] {
      return submission.finished || !submission.batch.empty() ||
             (submission.steps_done > submission.steps_reported && !submission.progress_error);
    });
    const int steps_done = submission.steps_done;
    const bool leads = !submission.batch.empty();
    lock.unlock();
    leads ? lead_batch(submission) : submission.report(steps_done);
    lock.lock();
  }
  lock.unlock();
  if (submission.device_error) std::rethrow_exception(submission.device_error);
  submission.report(steps);
  if (submission.progress_error) std::rethrow_exception(submission.progress_error);
}

void LaunchGroup::start_batches() {
  if (pending_.empty() || pending_.size() < member_count_) return;
  constexpr int max_skipped_rounds = 64;  // Bounds the starvation of a long program.
  ++round_;
  const int min_steps = (*std::ranges::min_element(pending_, {}, &Submission::steps))->steps;
  std::vector<Submission*> leaders;
  std::erase_if(pending_, [&](Submission* submission) {
    if (submission->steps != min_steps && ++submission->skipped_rounds <= max_skipped_rounds) return false;
    auto leader = std::ranges::find_if(leaders, [&](const Submission* each) {
      return each->steps == submission->steps && each->program.can_share_launches(submission->program);
    });
    if (leader == leaders.end()) leader = leaders.insert(leader, submission);
    (*leader)->batch.push_back(submission);
    return true;
  });
  for (Submission* leader : leaders) leader->changed.notify_one();
}

void LaunchGroup::lead_batch(Submission& leader) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds report_interval{50};  // Each report wakes every member, which then downloads.
  Clock::time_point next_report = Clock::now() + report_interval;
  const auto publish_progress = [&](int steps_done) {
    if (Clock::now() < next_report) return;
    next_report = Clock::now() + report_interval;
    for (Submission* member : leader.batch) {
      const std::scoped_lock lock{mutex_};
      if (member->progress) member->steps_done = steps_done, member->changed.notify_one();
    }
    leader.report(steps_done);
  };

  std::vector<Program*> programs;
  programs.reserve(leader.batch.size());
  for (Submission* member : leader.batch) programs.push_back(&member->program);
  const bool observed = std::ranges::any_of(leader.batch, [](const Submission* each) { return bool{each->progress}; });
  std::exception_ptr error;
  try {
    leader.program.run_shared(programs, leader.steps, observed ? Progress{publish_progress} : nullptr);
  } catch (...) {
    error = std::current_exception();
  }
  const std::scoped_lock lock{mutex_};
  for (Submission* member : leader.batch) {
    member->device_error = error;
    member->finished = true;
    member->changed.notify_one();
  }
}

}  // namespace wick::kernels
