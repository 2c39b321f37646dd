#include "wick/apps/cli/sweep.h"

#include <algorithm>
#include <format>

#include "wick/apps/cli/console_observer.h"
#include "wick/apps/report/sweep_report.h"
#include "wick/apps/train/fingerprint.h"
#include "wick/apps/train/resume.h"
#include "wick/core/error.h"

namespace wick::cli {
namespace {

int sweep_recipe(const Arguments& arguments, const Output& output) {
  PreparedSweep prepared = prepare_sweep(arguments, read_hardware(arguments), output);
  const auto directory = open_sweep(prepared, arguments, output);
  const InterruptGuard guard;
  output.console.print(std::format("Runs: {}, {} at a time\n", prepared.sweep.runs.size(),
                                   get_concurrency(prepared.sweep, prepared.options)));
  ConsoleObserver observer{output, &prepared.sweep};
  run_sweep(prepared.sweep, prepared.options, observer);
  warn_of_device_failure(prepared.sweep, "the sweep", output.console);
  return report_sweep_result(prepared, get_caught_signal(), arguments, output);
}

}  // namespace

PreparedSweep prepare_sweep(const Arguments& arguments, const Hardware& hardware, const Output& output) {
  check_resume(arguments);
  recipe::Study study = read_study(recipe::find_source(arguments.subject), arguments, output);
  train::check_run_count(study.trials.size(), arguments.repeats);
  if (arguments.resume) train::adopt_version1_columns(study.trials, arguments.out);
  PreparedJobs prepared = prepare_jobs(std::move(study.trials), hardware, output);
  train::Sweep sweep{.name = study.name,
                     .repeats = arguments.repeats,
                     .runs = list_runs(prepared.jobs, arguments.repeats, prepared.device)};
  if (arguments.resume) reuse_directory_names(sweep, arguments.out);
  set_data_fingerprints(sweep.runs);
  return {std::move(prepared.jobs), std::move(sweep), {hardware.threads, arguments.jobs, hardware.kernels}};
}

std::unique_ptr<train::OutputDirectory> open_sweep(PreparedSweep& prepared, const Arguments& arguments,
                                                   const Output& output) {
  train::Sweep& sweep = prepared.sweep;
  auto directory = train::open_sweep(sweep, arguments.out, arguments.resume, prepared.options.threads);
  if (!arguments.resume) return directory;
  output.console.print(std::format("Resuming: {} of {} runs have ended already",
                                   std::ranges::count_if(sweep.runs, &train::Run::has_stored_result),
                                   sweep.runs.size()));
  return directory;
}

void warn_of_device_failure(const train::Sweep& sweep, std::string_view process_name, terminal::Console& console) {
  if (!sweep.has_device_failed) return;
  console.warn(std::format("{} has failed, so {} took no more runs.\n--resume writes the reports that are missing.",
                           sweep.runs.front().device, process_name));
}

int report_sweep_result(const PreparedSweep& prepared, int signal, const Arguments& arguments, const Output& output) {
  const train::Sweep& sweep = prepared.sweep;
  try {
    report::write_sweep_report(sweep, prepared.options.threads, output.console);
  } catch (const DeviceError&) {
    if (!sweep.has_device_failed) throw;  // Pages read samples from the device, and follow the JSON and CSV.
  }

  // Printed last, so that all files exist even if the reader has closed the pipe.
  output.console.print("");
  output.write(arguments.json ? report::format_sweep_json(sweep) : report::format_sweep(sweep));
  if (signal != 0) return exit_signal_base + signal;
  const auto count_runs = [&](train::Status status) {
    return std::ranges::count(sweep.runs, status, &train::Run::status);
  };
  if (const auto failed_count = count_runs(train::Status::failed); failed_count > 0) {
    const auto unstarted_count = count_runs(train::Status::interrupted);
    output.console.error(std::format(
        "{} of {} runs failed{}.\nFix the cause, and continue with --out {} --resume.", failed_count, sweep.runs.size(),
        unstarted_count > 0 ? std::format(", and {} did not start", unstarted_count) : "", sweep.directory.string()));
    return exit_run_failed;
  }
  if (count_runs(train::Status::finished) > 0) return exit_success;
  output.console.error("no run of the sweep finished.");
  return exit_run_failed;
}

Command make_sweep_command() {
  return {"sweep",
          "Train every trial of a recipe, and compare them",
          "wick sweep mlp-sweep --repeats 3",
          {option::recipe,
           option::set,
           option::out,
           {"--repeats", "N", "Train each trial with N seeds, from the recipe's on (1)", &Arguments::repeats,
            train::max_sweep_runs},
           {"--jobs", "N", "Train at most N runs at once (one a core; 256 on a GPU)", &Arguments::jobs,
            train::max_sweep_runs},
           option::resume,
           option::device,
           option::threads,
           option::kernels,
           option::json,
           option::quiet},
          sweep_recipe};
}

}  // namespace wick::cli
