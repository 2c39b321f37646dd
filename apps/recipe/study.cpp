#include "wick/apps/recipe/study.h"

#include <algorithm>
#include <cstdlib>
#include <format>
#include <set>

#include "wick/apps/recipe/toml.h"
#include "wick/apps/recipe/values.h"
#include "wick/apps/recipe/variables.h"
#include "wick/apps/terminal/text.h"
#include "wick/core/require.h"
#include "wick/data/locate.h"

namespace wick::recipe {
namespace {

// In rising order of precedence.
struct Sections {
  Table base;
  Table vars;
  std::vector<Table> trials;
  Table grid;
  Table overrides;
};

Sections split_sections(const Table& document, const std::vector<std::string>& assignments) {
  constexpr std::string_view trials = "tables that each begin with [[trial]], in double brackets";
  Sections sections;
  for (const Entry& entry : document) {
    if (entry.key == "vars") {
      sections.vars = read_table(entry, "a table that begins with [vars]");
    } else if (entry.key == "grid") {
      sections.grid = read_table(entry, "a table that begins with [grid]");
    } else if (entry.key == "trial") {
      for (const Node& node : read_list(entry, trials)) sections.trials.push_back(read_table({"trial", node}, trials));
    } else {
      sections.base.push_back(entry);
    }
  }
  if (sections.trials.empty()) sections.trials.emplace_back();
  for (const std::string& assignment : assignments) set(sections.overrides, parse_assignment(assignment));
  return sections;
}

void for_each_entry(const Sections& sections, const auto& visit) {
  for (const Table* table : {&sections.base, &sections.vars, &sections.grid, &sections.overrides}) {
    std::for_each(table->begin(), table->end(), visit);
  }
  for (const Table& trial : sections.trials) std::for_each(trial.begin(), trial.end(), visit);
}

// A variable is a name that [vars] declares or that layers mention. Any other name must be a key.
void check_names(const Sections& sections, const std::string& file, std::vector<std::string>& warnings) {
  std::set<std::string> used;
  for_each_entry(sections, [&](const Entry& entry) {
    require(entry.key != classes_variable.substr(1),
            "{}: classes cannot be set, because it is counted from the data.\nChoose some with keep_classes = [3, 5].",
            entry.node.location);
    if (entry.key == "layers") collect_variables(entry.node, used);
  });
  require(std::max(used.size(), sections.vars.size()) <= max_variables, "{}: a recipe may have at most {} variables.",
          file, max_variables);

  Names known = get_recipe_keys();
  known.insert(known.end(), used.begin(), used.end());
  for (const Entry& entry : sections.vars) {
    if (std::ranges::contains(known, entry.key)) continue;
    warnings.push_back(
        std::format("{0}: no layer uses \"${1}\", so {1} has no effect.", entry.node.location, entry.key));
    known.emplace_back(entry.key);
  }
  Names top_level_keys = known;
  top_level_keys.insert(top_level_keys.end(), {"vars", "trial", "grid"});
  for (const Entry& entry : sections.base) check_key(entry, top_level_keys);
  for_each_entry(sections, [&](const Entry& entry) { check_key(entry, known); });
}

std::vector<Table> expand_grid(const Sections& sections, const std::string& file) {
  std::vector<Table> points(1);
  const auto check_count = [&](std::size_t factor, const std::string& location) {
    require(sections.trials.size() * points.size() * factor <= max_trials,
            "{}: this makes more than {} trials, which is the limit.\nSplit the sweep, or list fewer values.", location,
            max_trials);
  };
  check_count(1, file);
  for (const Entry& axis : sections.grid) {
    if (find(sections.overrides, axis.key) != nullptr) continue;
    const List& values = read_list(axis, "a list of the values to try, since it is under [grid]");
    check_count(values.size(), axis.node.location);
    std::vector<Table> extended;
    for (const Table& point : points) {
      for (const Node& value : values) extended.emplace_back(point).push_back({axis.key, value});
    }
    points = std::move(extended);
  }
  return points;
}

void apply_overrides(Table& table, const Table& changes) {
  for (const Entry& entry : changes) set(table, entry);
}

// Such as "wider lr=0.1". A trial with no name of its own is named after all that it changes.
std::string make_trial_name(const Table& trial, const Table& point, const Table& settings) {
  constexpr int max_value_width = 40;
  const Entry* given = find(trial, "name");
  std::string name = given != nullptr ? read_text(*given) : "";
  for (const auto& [key, node] : given != nullptr ? point : settings) {
    name += std::format("{}{}={}", name.empty() ? "" : " ", key,
                        terminal::truncate_middle(terminal::make_printable(to_text(node)), max_value_width));
  }
  return name;
}

void make_path_absolute(Table& keys, std::string_view key, const Source& source) {
  const Entry* entry = find(keys, key);
  if (entry == nullptr || entry->node.as<bool>() != nullptr) return;
  std::string text = read_text(*entry);
  if (data::is_known_name(text)) return;
  const char* home = std::getenv("HOME");
  if (home != nullptr && text.starts_with("~/")) text.replace(0, 1, home);
  const std::filesystem::path directory = is_from_command_line(entry->node) ? "" : source.file.parent_path();
  std::error_code error_code;
  const std::filesystem::path path = weakly_canonical(absolute(directory / text), error_code);
  require(!error_code, "{}: {} cannot be read: {}.", entry->node.location, text, error_code.message());
  Entry changed = *entry;
  changed.node.value = path.string();
  set(keys, std::move(changed));
}

Trial read_trial(const Sections& sections, const Table& trial, const Table& point, const Source& source, Study& study) {
  Table settings = trial;
  apply_overrides(settings, point);
  std::erase_if(settings,
                [&](const Entry& e) { return e.key == "name" || find(sections.overrides, e.key) != nullptr; });

  Table keys = sections.base;
  apply_overrides(keys, sections.vars);
  apply_overrides(keys, settings);
  const std::string name = make_trial_name(trial, point, settings);
  set(keys, {"name", name.empty() ? study.name : name});
  apply_overrides(keys, sections.overrides);

  if (const Entry* layers = find(keys, "layers")) set(keys, {"layers", substitute_variables(layers->node, keys)});
  make_path_absolute(keys, "data", source);
  make_path_absolute(keys, "test_data", source);
  Trial result{read_recipe(keys, source.file.string(), study.warnings)};
  for (const auto& [key, node] : settings) result.settings.push_back({key, to_text(node), to_json_text(node)});
  return result;
}

std::string get_study_name(const Sections& sections, const Source& source) {
  for (const Table* table : {&sections.overrides, &sections.vars, &sections.base}) {
    if (const Entry* name = find(*table, "name")) return read_text(*name);
  }
  return terminal::make_printable(source.file.stem().string());
}

}  // namespace

Study read_study(const Source& source, const std::vector<std::string>& assignments) {
  const std::string file = source.file.string();
  const Sections sections = split_sections(parse_toml(source.text, file), assignments);
  if (const Entry* name = find(sections.grid, "name")) {
    reject("{}: a grid cannot vary name.\nIts trials are named after their values.", name->node.location);
  }
  Study study{.name = get_study_name(sections, source)};
  check_names(sections, file, study.warnings);
  const std::vector<Table> points = expand_grid(sections, file);
  for (const Table& trial : sections.trials) {
    for (const Table& point : points) study.trials.push_back(read_trial(sections, trial, point, source, study));
  }
  const std::set<std::string> distinct{study.warnings.begin(), study.warnings.end()};
  study.warnings.assign(distinct.begin(), distinct.end());
  return study;
}

}  // namespace wick::recipe
