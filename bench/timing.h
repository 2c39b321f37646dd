#pragma once

#include <chrono>
#include <functional>
#include <limits>
#include <string>
#include <vector>

namespace wick::bench {

/// One implementation of a workload.
struct Implementation {
  std::string name;
  std::function<double(int steps)> time;  ///< runs `steps` iterations, and returns the elapsed seconds
};

struct Timing {
  std::string name;
  double seconds = std::numeric_limits<double>::infinity();  ///< of one step
  double cores = 0;                                          ///< mean CPU time over wall time
};

/// Returns each implementation's minimum time over `rounds` interleaved rounds, so that machine noise affects all of
/// them. Each starts only when the previous one's worker threads are asleep.
std::vector<Timing> time_interleaved(const std::vector<Implementation>& implementations, int rounds);

Timing find_fastest(const std::vector<Timing>& timings);

double measure_wall_seconds(int steps, const auto& step) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < steps; ++i) step();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

}  // namespace wick::bench
