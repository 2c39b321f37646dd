#include "wick/apps/cli/result_file.h"

#include <algorithm>

#include "wick/apps/train/output_directory.h"
#include "wick/core/require.h"
#include "wick/data/stream.h"

namespace wick::cli {

bool is_within(const std::filesystem::path& path, const std::filesystem::path& location) {
  std::error_code ignored_error;
  for (auto part = canonical(path, ignored_error); part.has_relative_path(); part = part.parent_path()) {
    if (equivalent(part, location, ignored_error)) return true;
    if (!is_directory(location, ignored_error)) break;
  }
  return false;
}

std::filesystem::path resolve_result_file(const char* option, const std::filesystem::path& path,
                                          std::string_view signature, const std::vector<std::filesystem::path>& sources,
                                          std::size_t offset) {
  std::error_code ignored_error;
  if (!exists(path, ignored_error)) return path;
  require(is_regular_file(path), "{} needs the name of a file, and {} is not one.", option, path.string());
  std::filesystem::path file = canonical(path);
  for (const std::filesystem::path& source : sources) {
    if (!is_within(file, source)) continue;
    reject("{} would overwrite {}, which this command reads or the model was trained on.\nChoose another name.", option,
           path.string());
  }
  const auto has_sibling = [&](const char* name) { return exists(file.parent_path() / name); };
  const bool belongs_to_run = (has_sibling(train::files::recipe) || has_sibling(train::files::sweep_json)) &&
                              std::ranges::count(train::files::all, file.filename().native()) > 0;
  require(!belongs_to_run, "{} would overwrite {}, which belongs to a run.\nChoose another name.", option,
          path.string());
  const std::string front{data::open_file(file)->peek(offset + signature.size())};
  require(front.empty() || (front.size() == offset + signature.size() && front.ends_with(signature)),
          "{} would overwrite {}, which is not a previous result of this command.\nChoose another name, or remove it.",
          option, path.string());
  return file;
}

}  // namespace wick::cli
