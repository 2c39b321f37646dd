
#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>

#include "wick/apps/cli/plan.h"
#include "wick/apps/cli/prepare.h"
#include "wick/apps/cli/saved_run.h"
#include "wick/apps/report/job_report.h"
#include "wick/apps/terminal/text.h"
#include "wick/apps/train/json.h"
#include "wick/apps/train/sweep.h"
#include "wick/core/require.h"
#include "wick/kernels/cuda/backend.h"
#include "wick/layers/saved_model.h"

namespace wick::cli {
namespace {

bool is_model_path(const std::string& subject) {
  if (std::ranges::contains(recipe::get_names(recipe::get_built_ins()), subject)) return false;
  const std::filesystem::path extension = resolve_model_file(subject).extension();
  return extension == ".safetensors" || extension == ".pt" || extension == ".pth";
}

// A saved model stores its input shape and classes, so its data is not loaded.
std::vector<train::Job> load_model_jobs(const Arguments& arguments, const Output& output) {
  const std::filesystem::path file = find_model(arguments.subject);
  const ModelInfo info = read_model_info(file);
  require(!info.recipe.empty() && info.input.rank() == 3 && !info.classes.empty(),
          "{} does not describe its layers, since `wick train` did not save it.", file.string());
  const recipe::Recipe recipe = read_study({info.recipe, file}, arguments, output).trials.front().recipe;
  const Shape batch{recipe.batch_size, info.input[0], info.input[1], info.input[2]};
  return {{.recipe = recipe, .task = {file.string(), batch, static_cast<int>(info.classes.size())}}};
}

std::vector<train::Job> load_recipe_jobs(const Arguments& arguments, const Output& output) {
  recipe::Study study = read_study(recipe::find_source(arguments.subject), arguments, output);
  std::vector<train::Job> jobs = train::load_jobs(std::move(study.trials));
  report::describe_data(jobs, output.console);
  return jobs;
}

struct DistinctModel {
  std::string architecture;
  const train::Job* first;
  std::vector<std::string> trials;
  std::optional<StepPlan> plan;

  train::Json make_json() const {
    train::Json fields = report::make_model_json(*first);
    if (plan) fields.update(plan_json(*plan));
    return fields;
  }
};

std::vector<DistinctModel> list_distinct_models(const std::vector<train::Job>& jobs) {
  std::vector<DistinctModel> models;
  for (const train::Job& job : jobs) {
    const std::string architecture = job.get_architecture_key();
    auto model = std::ranges::find(models, architecture, &DistinctModel::architecture);
    if (model == models.end()) model = models.insert(model, {architecture, &job});
    model->trials.push_back(job.recipe.name);
  }
  return models;
}

// The first model's fields are repeated at the top level, for scripts that expect one model.
train::Json make_models_json(const std::vector<DistinctModel>& models) {
  train::Json json = models.front().make_json();
  for (const DistinctModel& model : models) {
    json["models"].emplace_back(train::Json{{"trials", model.trials}}).update(model.make_json());
  }
  return json;
}

std::string format_models(const std::vector<DistinctModel>& models) {
  constexpr int max_heading_width = 120;
  std::string text;
  for (const DistinctModel& model : models) {
    const std::string names = terminal::make_printable(join(model.trials, ", "));
    text += std::format("{}Model of {}\n{}", text.empty() ? "" : "\n",
                        terminal::truncate_middle(names, max_heading_width), report::format_model(*model.first));
    if (model.plan) text += plan_text(*model.plan);
  }
  return text;
}

int summarize_models(const Arguments& arguments, const Output& output) {
  const Hardware hardware = read_hardware(arguments);
  const bool assumes_gpu = arguments.plan && gpu_is_imagined(hardware);
  require(!assumes_gpu || !kernels::cuda::get_system_info().runtime.empty(),
          "this wick was built without CUDA, so it cannot plan for a GPU.\nLeave out --device, or build it with the "
          "CUDA Toolkit.");
  std::vector<train::Job> jobs =
      is_model_path(arguments.subject) ? load_model_jobs(arguments, output) : load_recipe_jobs(arguments, output);
  train::check_run_count(jobs.size(), arguments.repeats);
  check_models(jobs, assumes_gpu ? Device::cpu() : hardware.device.value_or(Device::cpu()));
  std::vector<DistinctModel> models = list_distinct_models(jobs);
  StepPlanner planner{hardware};
  for (DistinctModel& model : models) {
    if (arguments.plan) model.plan = planner.get_plan(*model.first);
  }
  train::Json json = make_models_json(models);
  std::string text = format_models(models);
  if (arguments.plan) {
    const std::int64_t launch_count = planner.count_launches_per_step(jobs, arguments.repeats);
    const std::size_t run_count = jobs.size() * arguments.repeats;
    json["launches_per_step"] = launch_count;
    if (run_count > 1) text += std::format("\nA step of all {} runs: {} launches\n", run_count, launch_count);
  }
  output.write(arguments.json ? train::format_json(json) : text);
  return exit_success;
}

}  // namespace

Command make_summary_command() {
  return {"summary",
          "Show each layer's output, parameters and multiply-adds, without training",
          "wick summary mlp-sweep --set hidden=512",
          {{"RECIPE", "", "A recipe, a model.safetensors, or a run's directory", &Arguments::subject, 0, true},
           option::set,
           {"--plan", "", "List the launches of one training step", &Arguments::plan},
           {"--repeats", "N", "With --plan, count the launches of N seeds of each trial (1)", &Arguments::repeats,
            train::max_sweep_runs},
           {"--device", "DEVICE", "What the model must fit, and is planned for: cpu, cuda or cuda:N (cpu)",
            &Arguments::device},
           option::kernels,
           option::json,
           option::quiet},
          summarize_models};
}

}  // namespace wick::cli
