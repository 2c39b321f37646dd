// The reports of a sweep. sweep_data.cpp formats the JSON and CSV, whose trials are in recipe order.
#pragma once

#include <string>

#include "wick/apps/train/sweep.h"

namespace wick::report {

std::string format_sweep_json(const train::Sweep& sweep);

/// A row for each run, which repeats the metrics of its trial.
std::string format_sweep_csv(const train::Sweep& sweep);

/// The comparison table, duration and directory. A large sweep gets only its first trials and a summary.
std::string format_sweep(const train::Sweep& sweep);

/// Writes the files of the sweep's directory, and the report of each run. The sweep's report.html is the last.
void write_sweep_report(const train::Sweep& sweep, int threads, terminal::Console& console);

}  // namespace wick::report
