
#include <format>
#include <nlohmann/json.hpp>

#include "wick/apps/cli/command.h"
#include "wick/apps/fetch/fetch.h"
#include "wick/apps/terminal/numbers.h"
#include "wick/apps/terminal/text.h"
#include "wick/apps/train/json.h"

namespace wick::cli {
namespace {

int fetch_dataset(const Arguments& arguments, const Output& output) {
  const fetch::RemoteDataset set = fetch::find_remote_dataset(arguments.subject);
  output.console.print(std::format("Fetching {} from {}", set.name, set.url));
  std::string announced;
  const auto announce = [&](const fetch::Progress& progress) {
    if (progress.file == announced || progress.bytes == 0) return;
    announced = progress.file;
    output.console.print(progress.file + (progress.total > 0 ? ", " + terminal::format_bytes(progress.total) : ""));
  };
  const auto warn = [&](const std::string& message) { output.console.warn(message); };
  const fetch::FetchResult fetched =
      fetch::fetch_dataset(set, {.output_directory = arguments.out, .progress = announce, .warn = warn});

  const std::string directory = fetched.directory.string();
  const train::Json json{{"name", set.name}, {"folder", directory}, {"downloaded", fetched.downloaded}};
  const std::string text = std::format("{} is {}in {}\n", set.name, fetched.downloaded == 0 ? "already " : "",
                                       terminal::make_printable(directory));
  output.write(arguments.json ? train::format_json(json) : text);
  return exit_success;
}

}  // namespace

Command make_data_command() {
  const Command fetch{
      "fetch",
      "Download a known dataset and verify its checksums",
      "wick data fetch mnist",
      {{"NAME", "", "Such as mnist or fashion-mnist", &Arguments::subject, 0, true},
       {"--out", "DIR", "Make the dataset's directory in DIR (the user's cache directory)", &Arguments::out},
       option::json,
       option::quiet},
      fetch_dataset};
  return {.name = "data",
          .help = "Work with datasets",
          .example = fetch.example,
          .subcommands = {fetch, make_data_show_command()}};
}

}  // namespace wick::cli
