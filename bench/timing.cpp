#include "wick/bench/timing.h"

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <thread>

namespace wick::bench {
namespace {

constexpr double min_sample_seconds = 6e-3;

int count_running_threads() {
  int running = 0;
  for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
    std::string status;
    std::getline(std::ifstream{task.path() / "stat"}, status);
    if (status.contains(") R ")) ++running;
  }
  return running;
}

/// Idle workers, wick's and OpenMP's alike, spin for a while before they sleep.
void wait_for_idle_workers() {
  for (int attempt = 0; count_running_threads() > 1; ++attempt) {
    if (attempt == 5000)
      throw std::runtime_error{"idle threads keep spinning. Unset OMP_WAIT_POLICY and GOMP_SPINCOUNT."};
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
}

/// The first run includes thread creation, allocation and graph capture, so two consecutive runs must be long enough.
int calibrate_steps(const Implementation& implementation) {
  wait_for_idle_workers();
  int steps = 1;
  const auto too_short = [&] { return implementation.time(steps) < min_sample_seconds; };
  while (too_short() || too_short()) steps *= 2;  // NOLINT(misc-redundant-expression)
  return steps;
}

}  // namespace

std::vector<Timing> time_interleaved(const std::vector<Implementation>& implementations, int rounds) {
  std::vector<int> steps;
  std::vector<Timing> timings;
  for (const Implementation& implementation : implementations) {
    steps.push_back(calibrate_steps(implementation));
    timings.push_back({implementation.name});
  }
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < implementations.size(); ++i) {
      wait_for_idle_workers();
      // The first of the two samples wakes the threads and fills the caches.
      const std::clock_t start = std::clock();
      const double cold = implementations[i].time(steps[i]);
      const double warm = implementations[i].time(steps[i]);
      const double cpu_seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
      timings[i].seconds = std::min({timings[i].seconds, cold / steps[i], warm / steps[i]});
      timings[i].cores += cpu_seconds / (cold + warm) / rounds;
    }
  }
  return timings;
}

Timing find_fastest(const std::vector<Timing>& timings) { return std::ranges::min(timings, {}, &Timing::seconds); }

}  // namespace wick::bench
