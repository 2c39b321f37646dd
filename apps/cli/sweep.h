// The steps of `wick sweep` before and after training, shared with `wick-mpi sweep`.
#pragma once

#include <memory>
#include <string_view>

#include "wick/apps/cli/prepare.h"
#include "wick/apps/train/output_directory.h"
#include "wick/apps/train/sweep.h"

namespace wick::cli {

struct PreparedSweep {
  std::vector<train::Job> jobs;
  train::Sweep sweep;
  train::SweepOptions options;
};

/// Reads and checks the recipe and its data, and lists the runs. It writes nothing.
PreparedSweep prepare_sweep(const Arguments& arguments, const Hardware& hardware, const Output& output);

/// Calls train::open_sweep() and, with --resume, prints how many runs have ended.
std::unique_ptr<train::OutputDirectory> open_sweep(PreparedSweep& prepared, const Arguments& arguments,
                                                   const Output& output);

/// Warns if `sweep.has_device_failed`. `process_name` is such as "rank 3 on node17".
void warn_of_device_failure(const train::Sweep& sweep, std::string_view process_name, terminal::Console& console);

/// Writes the reports and the result, and returns the exit status. `signal` is the one that stopped it, or 0.
int report_sweep_result(const PreparedSweep& prepared, int signal, const Arguments& arguments, const Output& output);

}  // namespace wick::cli
