#include "wick/apps/cli/prepare.h"

#include <algorithm>
#include <format>
#include <future>

#include "wick/apps/report/job_report.h"
#include "wick/apps/train/datasets.h"
#include "wick/core/require.h"
#include "wick/core/settings.h"

namespace wick::cli {
namespace {

void warn_of_gpu_settings(const std::vector<train::Job>& jobs, const Hardware& hardware, terminal::Console& console) {
  if (hardware.kernels == kernels::KernelChoice::vendor) console.warn("--kernels vendor has no effect on a CPU.");
  const auto uses_tf32 = [](const train::Job& job) { return job.recipe.precision == kernels::Precision::tf32; };
  if (std::ranges::any_of(jobs, uses_tf32)) console.warn("a CPU has no tf32, so it computes in fp32.");
}

void warn_of_spare_outputs(const std::vector<train::Job>& jobs, terminal::Console& console) {
  const auto job =
      std::ranges::find_if(jobs, [](const auto& each) { return each.model.output[1] > each.task.classes; });
  if (job == jobs.end()) return;
  console.warn(
      std::format("the model has {} outputs for {} classes, and choosing a spare one counts as an error. "
                  "out = \"$classes\" always fits.",
                  job->model.output[1], job->task.classes));
}

}  // namespace

void check_resume(const Arguments& arguments) {
  require(!arguments.resume || !arguments.out.empty(), "--resume needs --out, the directory to resume.");
}

recipe::Study read_study(const recipe::Source& source, const Arguments& arguments, const Output& output) {
  recipe::Study study = recipe::read_study(source, arguments.set);
  for (const std::string& warning : study.warnings) output.console.warn(warning);
  return study;
}

PreparedJobs prepare_jobs(std::vector<recipe::Trial> trials, const Hardware& hardware, const Output& output) {
  const Scoped threads{settings().backend.threads, hardware.threads};
  std::future<StartedDevice> starting = std::async(std::launch::async, start_device, hardware);
  std::vector<train::Job> jobs = train::load_jobs(std::move(trials));
  const auto [device, description] = starting.get();
  check_models(jobs, device);

  std::vector<data::Split*> splits;
  for (train::Job& job : jobs) splits.insert(splits.end(), {&job.data.train, &job.data.validation, &job.data.test});
  report::describe_data(jobs, output.console);
  warn_of_spare_outputs(jobs, output.console);
  train::move_to_device(splits, device);
  output.console.print(description);
  if (device == Device::cpu()) warn_of_gpu_settings(jobs, hardware, output.console);
  return {std::move(jobs), device};
}

}  // namespace wick::cli
