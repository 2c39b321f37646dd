// The emulated machine, as tests see it. Change it only while no work is queued.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace wick::simt {

/// The execution order of a graph's branches, a grid's blocks, a block's warps and a warp's lanes.
enum class Order : std::uint8_t { forward, reversed, shuffled };

/// How the fake cuDNN and cuBLAS behave.
enum class Libraries : std::uint8_t { working, missing, failing, wrong, no_op };

struct Machine {
  Order order = Order::shuffled;
  int driver_version = 13000;  ///< 0 for no driver; the runtime's is 13000
  std::string driver_failure;
  int devices = 1;
  int capability = 90;
  Libraries libraries = Libraries::working;
};

Machine& get_machine();

/// Counts of runtime calls since the process started.
struct Counts {
  std::atomic<int> allocations;
  std::atomic<int> deallocations;
  std::atomic<int> pageable_copies;
  std::atomic<int> host_waits;
  std::atomic<int> captures;
  std::atomic<int> graphs_queued;
  std::atomic<int> graphs_run;
  std::atomic<int> nodes_run_out_of_order;
  std::atomic<int> kernels_run;
  std::atomic<int> shared_kernels_run;  ///< for more than one run
  std::atomic<int> library_lookups;
  std::atomic<int> library_calls_run;
  std::atomic<int> library_calls_in_tf32;
};

Counts& get_counts();

}  // namespace wick::simt
