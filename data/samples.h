// The format-independent output of a reader.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "wick/core/tensor.h"
#include "wick/data/input_schema.h"
#include "wick/data/labels.h"
#include "wick/data/table/encoder.h"

namespace wick::data {

struct Samples {
  std::string origin;  ///< the file to name in an error
  /// uint8 or float32, all finite: [samples, channels, height, width], or rows as [samples, values].
  Tensor images = {};
  Labels labels = {};                   ///< empty for unlabelled data, whose `images` may then be left unread
  std::vector<std::string> files = {};  ///< if each sample has one
  TableSchema table_schema = {};        ///< of a training table
  /// A table's cells. `images` holds its values until they are encoded.
  std::shared_ptr<const TableValues> table = nullptr;
  std::vector<std::string> ids = {};    ///< the cells of a table's ID column, when it is read for prediction
  std::vector<std::string> notes = {};  ///< see Dataset
  std::vector<std::string> warnings = {};

  bool has_labels() const { return !labels.indices.empty(); }
  /// Image files are decoded directly to the training scale, so they need no scale conversion.
  bool is_from_image_files() const { return !files.empty(); }
};

}  // namespace wick::data
