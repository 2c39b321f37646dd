#include "wick/apps/cli/inputs.h"

#include <format>

#include "wick/apps/terminal/numbers.h"
#include "wick/apps/train/output_directory.h"
#include "wick/core/require.h"
#include "wick/data/image/decode.h"
#include "wick/data/listing.h"
#include "wick/data/strings.h"

namespace wick::cli {
namespace {

// Also checks the suffix, so that a corrupt image is reported as an image.
bool is_image_file(const std::filesystem::path& file) {
  return data::has_image_extension(file.native()) || data::has_image_signature(data::open_file(file)->peek());
}

void add_directory(const std::filesystem::path& directory, std::vector<Input>& inputs, terminal::Console& console) {
  constexpr int max_depth = 32;
  const std::size_t before = inputs.size();
  std::vector<std::string> others;
  const auto contains = [&](const char* name) { return exists(directory / name); };
  require(!contains(train::files::sweep_json) && !(contains(train::files::recipe) && contains(train::files::metrics)),
          "{} holds a run's results, not samples.\nGive one model, and then images or data files.", directory.string());
  std::vector<data::FileEntry> entries = data::list_directory(directory, max_depth);
  data::remove_output_files(entries);
  for (const data::FileEntry& entry : entries) {
    if (is_image_file(directory / entry.path)) {
      inputs.push_back({directory / entry.path, true});
    } else {
      others.push_back(directory / entry.path);
    }
  }
  require(inputs.size() > before, "{} holds no images.\nGive image files, or name a data file itself.",
          directory.string());
  if (others.size() == 1) console.warn(std::format("left out {}, which is not an image.", others.front()));
  if (others.size() > 1) {
    console.warn(std::format("left out {} files that are not images, such as {}.",
                             terminal::format_count(std::ssize(others)), others.front()));
  }
}

void add_argument(const std::string& argument, std::vector<Input>& inputs, terminal::Console& console) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(argument, error);
  require(!error, "{} cannot be read: {}.", argument, error.message());
  if (is_directory(status)) return add_directory(argument, inputs, console);
  require(is_regular_file(status), "{} is neither a file nor a directory.\nSave it as a file first.", argument);
  inputs.push_back({argument, is_image_file(argument)});
}

}  // namespace

void ErrorCollector::run_and_catch(const std::function<void()>& work) try { work(); } catch (const InputError& error) {
  messages_.emplace_back(error.what());
}

void ErrorCollector::throw_if_any() const {
  if (messages_.size() == 1) throw InputError{messages_.front()};
  require(!has_errors(), "{} inputs cannot be used:\n{}", terminal::format_count(std::ssize(messages_)),
          data::format_truncated_list(messages_, "\n"));
}

std::vector<Input> list_inputs(const std::vector<std::string>& arguments, ErrorCollector& input_errors,
                               terminal::Console& console) {
  std::vector<Input> inputs;
  for (const std::string& argument : arguments)
    input_errors.run_and_catch([&] { add_argument(argument, inputs, console); });
  return inputs;
}

}  // namespace wick::cli
