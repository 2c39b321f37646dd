// The results of `wick predict`, and their output formats.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wick/apps/train/json.h"

namespace wick::cli {

struct Prediction {
  std::string file;
  int row = 0;  ///< from 1 in a data file, and 0 for an image
  bool blank = false;
  bool is_extracted = false;  ///< see data::PreprocessedImage
  std::vector<float> probabilities;
  std::optional<std::string> id;  ///< the cell in a table's ID column

  /// The image's path, or FILE:ROW.
  std::string format_input() const;
  /// The argmax of `probabilities`; the first wins a tie.
  int get_top_class() const;
};

struct Predictions {
  std::vector<std::string> classes;
  std::vector<Prediction> results;
  std::vector<std::string> class_names = {};  ///< display names, if the model has them
  std::string id_header = {};                 ///< the ID and label columns of the training table, if it has IDs

  /// A line for each input, with its `top` likeliest classes.
  std::string format_text(int top) const;
  train::Json make_json() const;
  /// The ID and label columns if every input has an ID, or else Kaggle's ImageId,Label, with rows numbered across
  /// files.
  std::string format_csv(bool has_probabilities) const;
  std::string format_csv_header(bool has_ids, bool has_probabilities) const;
};

}  // namespace wick::cli
