// Preparation for training. It detects every input error before anything is written.
#pragma once

#include <vector>

#include "wick/apps/cli/command.h"
#include "wick/apps/cli/device.h"
#include "wick/apps/recipe/study.h"
#include "wick/apps/train/job.h"

namespace wick::cli {

void check_resume(const Arguments& arguments);

recipe::Study read_study(const recipe::Source& source, const Arguments& arguments, const Output& output);

struct PreparedJobs {
  std::vector<train::Job> jobs;
  Device device;
};

/// Reads the data while the device starts, checks each trial's model, and moves the data to the device.
PreparedJobs prepare_jobs(std::vector<recipe::Trial> trials, const Hardware& hardware, const Output& output);

}  // namespace wick::cli
