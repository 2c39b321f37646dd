// A recipe file, expanded into trials by its [[trial]] tables, grid and command-line overrides.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "wick/apps/recipe/recipe.h"
#include "wick/apps/recipe/source.h"

namespace wick::recipe {

inline constexpr std::size_t max_trials = 2000;
inline constexpr std::size_t max_variables = 100;

/// A key or variable that a trial's [[trial]] table or the grid sets.
struct TrialSetting {
  std::string key;
  std::string text;  ///< the value: a string unquoted, anything else as TOML
  std::string json;  ///< the value as JSON
};

struct Trial {
  Recipe recipe;
  std::vector<TrialSetting> settings;
};

struct Study {
  std::string name;
  std::vector<Trial> trials;  ///< at least one; the grid's last key changes fastest
  std::vector<std::string> warnings;
};

/// Each of `assignments` is a KEY=VALUE that applies to every trial. Throws InputError for the first invalid trial.
Study read_study(const Source& source, const std::vector<std::string>& assignments = {});

}  // namespace wick::recipe
