#pragma once

#include <filesystem>

#include "wick/apps/recipe/recipe.h"
#include "wick/layers/io/classifier.h"

namespace wick::cli {

/// resolve_model_file(), but throws a specific InputError for a sweep directory or a run without a model.
std::filesystem::path find_model(const std::filesystem::path& subject);

/// Parses the recipe in `info`, which was read from `file`. If there is none, the result has only a name.
recipe::Recipe read_saved_recipe(const ModelInfo& info, const std::filesystem::path& file);

}  // namespace wick::cli
