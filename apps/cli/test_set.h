#pragma once

#include <string>

#include "wick/apps/recipe/recipe.h"
#include "wick/data/dataset.h"
#include "wick/layers/io/classifier.h"

namespace wick::cli {

/// The test split of `source`, or of the run if `source` is empty, with labels mapped to the model's output indices.
/// Its classes are the model's, followed by any that the model lacks.
data::Dataset read_test_set(const Classifier& classifier, const recipe::Recipe& recipe, const std::string& source,
                            const PreprocessOptions& options);

}  // namespace wick::cli
