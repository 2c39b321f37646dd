// Expands the INPUT arguments of `wick predict`.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "wick/apps/terminal/console.h"

namespace wick::cli {

struct Input {
  std::filesystem::path file;
  bool is_image;  ///< false for a data file
};

/// Collects input errors, so that one invocation reports all of them.
class ErrorCollector {
 public:
  /// Calls `work`, and stores the message of any InputError.
  void run_and_catch(const std::function<void()>& work);
  bool has_errors() const { return !messages_.empty(); }
  void throw_if_any() const;

 private:
  std::vector<std::string> messages_;
};

/// The files in argument order; a directory expands recursively to its images, sorted by path. A missing path and a
/// directory without images are errors.
std::vector<Input> list_inputs(const std::vector<std::string>& arguments, ErrorCollector& input_errors,
                               terminal::Console& console);

}  // namespace wick::cli
