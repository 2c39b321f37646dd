// Runs the program in this process, in a scratch directory that holds a small dataset.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "wick/tests/data/samples.h"

namespace wick::test {

/// Reads JSON by pointer, such as "/test/accuracy". A missing field throws.
class Json {
 public:
  explicit Json(std::string text) : text_{std::move(text)} {}

  double number(const std::string& pointer) const;
  std::string text(const std::string& pointer) const;
  std::size_t size(const std::string& pointer) const;
  /// The field as compact JSON.
  std::string dump(const std::string& pointer) const;

 private:
  std::string text_;
};

struct Result {
  int status = 0;
  std::string out;
  std::string err;

  Json json() const { return Json{out}; }
};

/// The working directory has digits/, with 90 training and 30 test images of 8x8 in the classes 3, 5 and 7, and
/// net.toml, a small perceptron for them.
class CliFixture : public testing::Test {
 protected:
  CliFixture();
  ~CliFixture() override;

  /// Splits `line` at spaces, and adds `more` as they are.
  static Result wick(const std::string& line, const std::vector<std::string>& more = {});
  /// Expects exit status 2 and an error that holds `message`, with nothing printed and no run begun.
  static void expect_rejected(const std::string& line, const std::string& message);

  static std::string read(const std::filesystem::path& path);
  /// The names in a directory, sorted.
  static std::vector<std::string> list_names(const std::filesystem::path& path);
  /// The elements of every float tensor of a run's model.
  static std::vector<float> read_weights(const std::filesystem::path& run);

  /// JSON without its times and directories.
  static std::string strip_volatile_fields(const std::string& json);
  /// Expects the same model, metrics and file names.
  static void expect_same_run(const std::filesystem::path& run, const std::filesystem::path& expected);

  /// Writes sweep.toml: net.toml followed by `trials`.
  void write_sweep(const std::string& trials) const;

  TemporaryDirectory directory;

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
};

}  // namespace wick::test
