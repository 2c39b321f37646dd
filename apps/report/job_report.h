// Describes the dataset and the model of a job.
#pragma once

#include <string>
#include <vector>

#include "wick/apps/report/page.h"
#include "wick/apps/terminal/console.h"
#include "wick/apps/train/job.h"
#include "wick/apps/train/json.h"

namespace wick::report {

/// The sizes of one of a batch's samples, such as "20x24x24".
std::string format_sample_shape(const Shape& batch);

/// Describes the jobs' samples, loading and splits, with warnings. Omits duplicate lines.
void describe_data(const std::vector<train::Job>& jobs, terminal::Console& console);
void describe_data(const std::vector<const train::Job*>& jobs, Page& page);

/// Shapes and multiply-adds are for one sample.
train::Json make_model_json(const train::Job& job);
std::string format_model(const train::Job& job);

}  // namespace wick::report
