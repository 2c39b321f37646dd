#include "wick/apps/cli/console_observer.h"
#include "wick/apps/cli/prepare.h"
#include "wick/apps/report/job_report.h"
#include "wick/apps/report/run_report.h"
#include "wick/apps/train/fingerprint.h"
#include "wick/apps/train/output_directory.h"
#include "wick/apps/train/resume.h"
#include "wick/apps/train/run_files.h"
#include "wick/apps/train/run_result.h"
#include "wick/core/require.h"
#include "wick/layers/safetensors.h"
#include "wick/layers/saved_model.h"

namespace wick::cli {
namespace {

int train_recipe(const Arguments& arguments, const Output& output) {
  require(arguments.init_skip.empty() || !arguments.init.empty(), "--init-skip has no effect without --init.");
  check_resume(arguments);
  const Hardware hardware = read_hardware(arguments);
  recipe::Study study = read_study(recipe::find_source(arguments.subject), arguments, output);
  require(study.trials.size() == 1, "{0} has {1} trials, and `wick train` runs one.\nUse `wick sweep {0}`.",
          arguments.subject, study.trials.size());
  if (arguments.resume) train::adopt_version1_columns(study.trials, arguments.out);
  const PreparedJobs prepared = prepare_jobs(std::move(study.trials), hardware, output);
  const train::Job& job = prepared.jobs.front();
  train::Run run{.job = &job, .device = prepared.device};
  train::set_data_fingerprints({&run, 1});
  nn::Sequential model = build_model(job.recipe, job.task);
  if (!arguments.init.empty()) {
    load_weights(arguments.init, model, {.skip = arguments.init_skip});
    run.fingerprints.init = compute_checksum({model.state_dict()});
  }

  const train::OutputDirectory directory{arguments.out, job.recipe.name, {}, arguments.resume};
  run.directory = directory.path();
  if (arguments.resume) validate_resume(run);

  const InterruptGuard guard;
  output.console.print("\n" + report::format_model(job));
  if (run.has_stored_result()) {
    output.console.print("The run has ended already, so nothing is trained.");
  } else if (arguments.resume && !exists(run.directory / train::files::checkpoint)) {
    output.console.print("There is no checkpoint yet, so the run starts from its beginning.");
  }
  ConsoleObserver observer{output};
  train_single_run(run, model, {[&] { return hardware.threads; }, hardware.kernels}, observer);

  report::write_run_reports({&run}, hardware.threads, output.console);
  output.write(arguments.json ? format_run_json(run) : report::format_run(run));
  if (!run.is_usable()) return exit_run_failed;
  return get_caught_signal() != 0 ? exit_signal_base + get_caught_signal() : exit_success;
}

}  // namespace

Command make_train_command() {
  return {"train",
          "Train one model, and save it with its metrics and charts",
          "wick train lenet --set epochs=3 --set lr=0.02 --out runs/quick",
          {option::recipe,
           option::set,
           option::out,
           {"--init", "WEIGHTS", "Start from a safetensors file, or from a run directory's model", &Arguments::init},
           {"--init-skip", "LAYER", "Keep this layer's initial weights; may be repeated", &Arguments::init_skip},
           option::resume,
           option::device,
           option::threads,
           option::kernels,
           option::json,
           option::quiet},
          train_recipe};
}

}  // namespace wick::cli
