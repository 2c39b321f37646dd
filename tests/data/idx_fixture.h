#pragma once

#include <gtest/gtest.h>

#include "wick/data/dataset.h"
#include "wick/tests/data/samples.h"
#include "wick/tests/data/throws.h"

namespace wick::test {

/// A small in-memory IDX dataset, which a test modifies and then loads through a temporary directory.
struct IdxFixture : testing::Test {
  static IdxSetOptions make_small_options() { return {.train = 30, .test = 10, .height = 5, .width = 7}; }

  data::Dataset load(const data::LoadOptions& options = {}) const {
    const TemporaryDirectory directory;
    for (const NamedFile& file : files) directory.write(file.name, file.bytes);
    return data::load(directory / source, options);
  }

  testing::AssertionResult is_rejected(const std::vector<std::string>& substrings) const {
    return throws([&] { load(); }, substrings);
  }

  /// Whether loading gives exactly what the unchanged files hold.
  testing::AssertionResult loads_unchanged() const {
    const data::Dataset dataset = load();
    const std::vector<NamedFile> expected = make_idx_set(make_small_options());
    const auto holds = [](const data::Split& split, const std::string& images, const std::string& labels) {
      return split.images.shape() == Shape{split.size(), 1, 5, 7} &&
             split.images.to_vector<std::uint8_t>() == std::vector<std::uint8_t>{images.begin() + 16, images.end()} &&
             split.labels.to_vector<std::int32_t>() == std::vector<std::int32_t>{labels.begin() + 8, labels.end()};
    };
    return testing::AssertionResult{holds(dataset.train, expected[0].bytes, expected[1].bytes) &&
                                    holds(dataset.test, expected[2].bytes, expected[3].bytes)};
  }

  void reset() { files = make_idx_set(make_small_options()); }
  std::string& train_images() { return files[0].bytes; }
  std::string& train_labels() { return files[1].bytes; }
  std::string& test_images() { return files[2].bytes; }
  std::string& test_labels() { return files[3].bytes; }

  std::vector<NamedFile> files = make_idx_set(make_small_options());
  std::string source;  ///< within the directory
};

}  // namespace wick::test
