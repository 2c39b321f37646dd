#include "wick/apps/cli/plan.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>

#include "wick/apps/terminal/numbers.h"
#include "wick/apps/terminal/table.h"
#include "wick/apps/train/sweep.h"
#include "wick/core/format.h"
#include "wick/layers/train/epoch.h"

namespace wick::cli {
namespace {

using kernels::cuda::LaunchInfo;

template <class T>
Tensor blank(const Shape& shape) {
  return Tensor::from(std::vector<T>(shape.count()), shape);
}

std::vector<kernels::Launch> trace_step(const train::Job& job) {
  const recipe::Recipe& recipe = job.recipe;
  const Shape& batch = job.task.batch;
  const bool floats = job.data.train.size() > 0 && job.data.train.images.dtype() == DType::float32;
  const data::Split split{floats ? blank<float>(batch) : blank<std::uint8_t>(batch), blank<std::int32_t>({batch[0]}),
                          job.task.classes};
  const EpochOptions options = job.make_epoch_options(Device::cpu(), recipe.seed);
  nn::Sequential model = build_model(recipe, job.task);
  const auto optimizer = build_optimizer(recipe, model);
  const Trace trace;
  // The first step also moves the weights into their layouts.
  for (int step = 0; step < 2; ++step) train_epoch(model, *optimizer, split, options);
  return trace.launches;
}

StepPlan plan_step(const train::Job& job, const Hardware& hardware) {
  const std::vector<kernels::Launch> launches = trace_step(job);
  const Device device = hardware.device.value_or(Device::cpu());
  const kernels::Options options{.precision = job.recipe.precision, .kernels = hardware.kernels};
  if (gpu_is_imagined(hardware))
    return {"NVIDIA H100 (assumed)", true, kernels::cuda::describe_launches(launches, options)};
  StepPlan plan{device.backend().name(), device != Device::cpu()};
  if (plan.on_gpu) {
    plan.launches = kernels::cuda::describe_launches(launches, options, device.index);
  } else {
    for (const kernels::Launch& launch : launches)
      plan.launches.push_back(
          {.kernel = std::visit([](const auto& op) { return op.name; }, launch.descriptor), .label = launch.label});
  }
  return plan;
}

}  // namespace

bool gpu_is_imagined(const Hardware& hardware) {
  return hardware.device && hardware.device != Device::cpu() && kernels::cuda::probe_devices().devices == 0;
}

const StepPlan& StepPlanner::get_plan(const train::Job& job) {
  for (const auto& [planned_job, plan] : plans_) {
    if (planned_job->has_shapes_of(job) && planned_job->get_architecture_key() == job.get_architecture_key())
      return plan;
  }
  return plans_.emplace_back(&job, plan_step(job, hardware_)).second;
}

std::int64_t StepPlanner::count_launches_per_step(const std::vector<train::Job>& jobs, int repeats) {
  const std::vector<train::Run> runs = train::list_runs(jobs, repeats, hardware_.device.value_or(Device::cpu()));
  std::int64_t count = 0;
  train::PendingRuns pending{runs};
  for (train::RunGroup group; !(group = pending.take_group(train::max_gpu_group_size)).empty();) {
    std::vector<std::span<const LaunchInfo>> distinct_steps;
    for (const std::size_t index : group) {
      const std::span step = get_plan(*runs[index].job).launches;
      const auto is_shared = [&](auto other) { return std::ranges::equal(step, other, &LaunchInfo::can_share_launch); };
      if (std::ranges::none_of(distinct_steps, is_shared)) count += std::ssize(distinct_steps.emplace_back(step));
    }
  }
  return count;
}

train::Json plan_json(const StepPlan& plan) {
  train::Json launches = train::Json::array();
  for (const LaunchInfo& info : plan.launches) {
    const auto own = [&](int figure) { return info.grid > 0 ? train::Json(figure) : train::Json(); };
    train::Json fields{{"kernel", info.kernel}, {"layers", info.label}};
    if (plan.on_gpu) {
      fields.update({{"fused", info.fused},
                     {"grid", own(info.grid)},
                     {"block", own(info.block)},
                     {"shared_bytes", own(info.shared_bytes)},
                     {"bytes", static_cast<std::int64_t>(info.bytes)}});
    }
    launches.emplace_back(std::move(fields));
  }
  return {{"planned_for", plan.device}, {"launches", std::move(launches)}};
}

std::string plan_text(const StepPlan& plan) {
  constexpr terminal::Align right = terminal::Align::right;
  std::vector<terminal::Column> columns{{"", right}, {"kernel"}, {.title = "layers", .max_width = 30}};
  if (plan.on_gpu)
    columns.insert(columns.end(), {{"grid", right}, {"bytes", right}, {.title = "ops", .max_width = 120}});
  terminal::Table table{columns};
  int number = 0;
  for (const LaunchInfo& info : plan.launches) {
    std::vector<std::string> cells{std::to_string(++number),
                                   info.kernel,
                                   info.label,
                                   info.grid > 0 ? terminal::format_count(info.grid) : "-",
                                   terminal::format_bytes(static_cast<std::int64_t>(info.bytes)),
                                   join(info.fused, ", ")};
    cells.resize(columns.size());
    table.add_row(std::move(cells));
  }
  return std::format("\nA training step on {}: {} launches\n{}", plan.device, number, table.render());
}

}  // namespace wick::cli
