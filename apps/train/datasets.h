#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "wick/apps/recipe/recipe.h"
#include "wick/data/dataset.h"

namespace wick::train {

/// Lets a sweep's trials share their samples: each source is read once, and each selection from it made once.
class DatasetCache {
 public:
  /// Throws InputError, with the location in the recipe.
  data::Dataset get(const recipe::Recipe& recipe);

 private:
  struct Source {
    data::Dataset full_dataset;
    std::vector<std::pair<data::Selection, data::Dataset>> selections;

    data::Dataset get_or_create(const data::Selection& selection, const std::function<data::Dataset()>& make);
  };

  std::map<std::pair<std::string, data::LoadOptions>, Source> sources_;
};

/// Makes `options` read the training table as a saved model did, whatever inference would choose now.
void adopt_saved_columns(const data::TableSchema& schema, data::LoadOptions& options);

/// Moves `splits` to `device`, copying each shared tensor once. Throws InputError, with both sizes, if they do not fit.
void move_to_device(const std::vector<data::Split*>& splits, Device device);

}  // namespace wick::train
