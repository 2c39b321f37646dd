#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "wick/layers/saved_model.h"

namespace wick::train {

/// Sanitizes `text` into one short path component.
std::string make_directory_name(std::string_view text);

/// Creates a directory and its parents, and locks it against other wick processes, on any machine.
class DirectoryLock {
 public:
  /// Throws InputError if the directory is in use or cannot be written to.
  explicit DirectoryLock(const std::filesystem::path& directory);
  ~DirectoryLock();
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;

 private:
  std::filesystem::path file_;
  int descriptor_ = -1;
};

/// The locked directory of one run, or of a sweep whose runs have `subdirectories`.
class OutputDirectory {
 public:
  /// An empty `path` creates runs/`name`-N. Throws InputError if the directory already holds results or, with `resume`,
  /// results of a different run or sweep.
  OutputDirectory(const std::filesystem::path& path, std::string_view name,
                  const std::vector<std::string>& subdirectories = {}, bool resume = false);

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  DirectoryLock lock_;
};

/// Whether `directory` has a recipe, a checkpoint or a model.
bool contains_run(const std::filesystem::path& directory);

namespace files {
inline constexpr const char* recipe = "recipe.toml";
inline constexpr const char* metrics = "metrics.json";
inline constexpr const char* model = model_file_name;
inline constexpr const char* accuracy = "accuracy.png";
inline constexpr const char* loss = "loss.png";
inline constexpr const char* per_class = "per_class.png";
inline constexpr const char* confusion = "confusion.png";
inline constexpr const char* checkpoint = "checkpoint.safetensors";
inline constexpr const char* mistakes = "mistakes.png";
inline constexpr const char* report = "report.html";
inline constexpr const char* heat_map = "heat_map.png";
inline constexpr const char* weights = "weights.png";
inline constexpr const char* sweep_json = "sweep.json";
inline constexpr const char* sweep_csv = "sweep.csv";
inline constexpr const char* comparison = "comparison.png";
inline constexpr const char* lock = ".wick-lock";
inline constexpr std::array run_reports{accuracy, loss, per_class, confusion, mistakes, weights, report};
inline constexpr std::array all{recipe,   metrics, model,    accuracy, loss,       per_class, confusion, checkpoint,
                                mistakes, report,  heat_map, weights,  sweep_json, sweep_csv, comparison};
}  // namespace files

}  // namespace wick::train
