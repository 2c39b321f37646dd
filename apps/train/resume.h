#pragma once

#include "wick/apps/train/run.h"

namespace wick::train {

/// Checks that any files in `run.directory` belong to `run`, and loads the stored result if no training remains. Throws
/// InputError for a changed recipe, data or --init, and for a damaged file. Writes nothing.
void validate_resume(Run& run);

/// Gives each trial the table columns of its version 1 model below `directory`, which were inferred by other rules.
void adopt_version1_columns(std::vector<recipe::Trial>& trials, const std::filesystem::path& directory);

}  // namespace wick::train
