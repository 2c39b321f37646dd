#include "wick/apps/recipe/schedule.h"

#include <algorithm>
#include <format>

#include "wick/apps/recipe/toml.h"
#include "wick/apps/recipe/values.h"
#include "wick/core/require.h"

namespace wick::recipe {
namespace {

constexpr std::int64_t max_steps = std::int64_t{1} << 52;

struct StepCounts {
  std::int64_t epoch;  // in steps
  std::int64_t run;
};

std::int64_t read_steps(const Table& keys, std::string_view key, std::int64_t default_steps) {
  const Entry* entry = find(keys, key);
  return entry != nullptr ? read_integer(*entry, 1, max_steps) : default_steps;
}

optim::Schedule build_step(const Table& keys, StepCounts length) {
  return optim::step_schedule({read_int(at(keys, "step_size"), 1) * length.epoch, read_number(at(keys, "gamma"), 0)});
}

optim::Schedule build_cosine(const Table& keys, StepCounts length) {
  return optim::cosine_schedule({read_steps(keys, "T_max", length.run), read_number(at(keys, "eta_min"), 0)});
}

optim::Schedule build_one_cycle(const Table& keys, StepCounts length) {
  return optim::one_cycle_schedule({.max_lr = read_number(at(keys, "max_lr"), 0),
                                    .total_steps = read_steps(keys, "total_steps", length.run),
                                    .pct_start = read_number(at(keys, "pct_start"), 0, 1),
                                    .linear = read_choice(at(keys, "anneal_strategy"), {"cos", "linear"}) == 1,
                                    .cycle_momentum = read_flag(at(keys, "cycle_momentum")),
                                    .base_momentum = read_fraction(at(keys, "base_momentum")),
                                    .max_momentum = read_fraction(at(keys, "max_momentum")),
                                    .div_factor = read_positive(at(keys, "div_factor")),
                                    .final_div_factor = read_positive(at(keys, "final_div_factor")),
                                    .three_phase = read_flag(at(keys, "three_phase"))});
}

struct ScheduleType {
  std::string_view name;
  Table defaults;  // an empty node if the key is required, or defaults to the run's length
  optim::Schedule (*build)(const Table& keys, StepCounts length);
};

std::vector<ScheduleType> get_schedule_types(double lr = 0) {
  const optim::OneCycleOptions cycle{};
  return {{"step", {{"step_size", {}}, {"gamma", optim::StepOptions{}.gamma}}, build_step},
          {"cosine", {{"T_max", {}}, {"eta_min", optim::CosineOptions{}.eta_min}}, build_cosine},
          {"one_cycle",
           {{"max_lr", lr},
            {"total_steps", {}},
            {"pct_start", cycle.pct_start},
            {"anneal_strategy", "cos"},
            {"cycle_momentum", cycle.cycle_momentum},
            {"base_momentum", cycle.base_momentum},
            {"max_momentum", cycle.max_momentum},
            {"div_factor", cycle.div_factor},
            {"final_div_factor", cycle.final_div_factor},
            {"three_phase", cycle.three_phase}},
           build_one_cycle},
          {"constant", {}, nullptr}};
}

}  // namespace

Table read_schedule(const Entry& entry, double lr) {
  Table given;
  if (entry.node.as<std::string>() != nullptr) {
    given.push_back({"type", entry.node});
  } else {
    given = read_table(entry, "a table such as { type = \"cosine\" }");
  }
  const std::vector<ScheduleType> types = get_schedule_types(lr);
  const Entry* named = find(given, "type");
  if (named == nullptr)
    reject("{}: the schedule has no type.\nGive it type = {}.", entry.node.location,
           join_alternatives(get_names(types)));
  const ScheduleType& type = types[read_choice({"schedule", named->node}, get_names(types))];

  Names known{"type"};
  Table keys{{"type", std::string{type.name}}};
  for (const Entry& default_entry : type.defaults) {
    known.emplace_back(default_entry.key);
    const Entry* own = find(given, default_entry.key);
    if (own != nullptr || default_entry.node.as<std::monostate>() == nullptr)
      keys.push_back(own != nullptr ? *own : default_entry);
  }
  for (const Entry& each : given) check_key(each, known, std::format("the {} schedule", type.name));
  if (type.build == nullptr) return {};
  require(type.build != build_step || find(keys, "step_size") != nullptr,
          "{}: the step schedule needs step_size, the epochs between changes.", entry.node.location);
  type.build(keys, {1, 1});  // checks the values
  return keys;
}

optim::Schedule build_schedule(const Table& schedule, int epochs, int batches) {
  if (schedule.empty()) return {};
  const std::vector<ScheduleType> types = get_schedule_types();
  const ScheduleType& type = types[read_choice(at(schedule, "type"), get_names(types))];
  return type.build(schedule, {batches, std::int64_t{std::max(epochs, 1)} * batches});
}

bool depends_on_epochs(const Table& schedule) {
  const auto has_key = [&](const char* key) { return find(schedule, key) != nullptr; };
  return !schedule.empty() && !has_key("step_size") && !has_key("T_max") && !has_key("total_steps");
}

}  // namespace wick::recipe
