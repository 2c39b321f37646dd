#pragma once

#include <gtest/gtest.h>

#include "wick/data/dataset.h"
#include "wick/tests/data/samples.h"
#include "wick/tests/data/throws.h"

namespace wick::test {

/// A split's values as floats and its labels as names, for comparison and printing.
struct SplitContent {
  std::string type_and_shape;  ///< such as "uint8 [2, 1, 8, 8]"
  std::vector<float> values;
  std::vector<std::string> labels = {};

  bool operator==(const SplitContent&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const SplitContent& content) {
    return out << content.type_and_shape << testing::PrintToString(content.values)
               << testing::PrintToString(content.labels);
  }
};

inline SplitContent get_content(const Tensor& images) {
  const std::string type_and_shape = to_string(images.dtype()) + ' ' + to_string(images.shape());
  if (images.dtype() == DType::float32) return {type_and_shape, images.to_vector()};
  const std::vector<std::uint8_t> bytes = images.to_vector<std::uint8_t>();
  return {type_and_shape, {bytes.begin(), bytes.end()}};
}

inline SplitContent get_content(const data::Dataset& dataset,
                                data::Split data::Dataset::*part = &data::Dataset::train) {
  const data::Split& split = dataset.*part;
  SplitContent content = get_content(split.images);
  for (const int label : split.labels.to_vector<std::int32_t>()) content.labels.push_back(dataset.classes.at(label));
  return content;
}

/// Writes files to a temporary directory and loads them with test_fraction = 0.
struct FilesFixture : testing::Test {
  static data::Dataset load(const std::vector<NamedFile>& files, data::LoadOptions options = {}) {
    const TemporaryDirectory directory;
    for (const NamedFile& file : files) directory.write(file.name, file.bytes);
    options.test_fraction = 0;
    return data::load(files.size() == 1 ? directory / files[0].name : directory.path(), options);
  }

  static testing::AssertionResult is_rejected(const std::vector<NamedFile>& files,
                                              const std::vector<std::string>& substrings,
                                              const data::LoadOptions& options = {}) {
    return throws([&] { load(files, options); }, substrings);
  }

  TemporaryDirectory scratch;
};

}  // namespace wick::test
