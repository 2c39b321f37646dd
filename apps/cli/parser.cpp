#include "wick/apps/cli/parser.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <format>

#include "wick/apps/recipe/spelling.h"
#include "wick/core/require.h"

namespace wick::cli {
namespace {

int read_count(const Option& option, const std::string& text) {
  int count = 0;
  const char* end = text.data() + text.size();
  require(std::from_chars(text.data(), end, count).ptr == end && count >= 1 && count <= option.max_value,
          "{} must be an integer from 1 to {}, not \"{}\".", option.name, option.max_value, text);
  return count;
}

void store(const Option& option, const std::vector<std::string>& values, Arguments& arguments) {
  for (const std::string& value : values) require(!value.empty(), "{} is empty.", option.name);
  if (const auto* list = std::get_if<std::vector<std::string> Arguments::*>(&option.field)) {
    arguments.*(*list) = values;
  } else if (const auto* count = std::get_if<int Arguments::*>(&option.field)) {
    arguments.*(*count) = read_count(option, values.back());
  } else {
    arguments.*std::get<std::string Arguments::*>(option.field) = values.back();
  }
}

void declare(CLI::App& app, const Option& option, Arguments& arguments) {
  if (const auto* flag = std::get_if<bool Arguments::*>(&option.field)) {
    app.add_flag_callback(
        option.name, [&value = arguments.*(*flag)] { value = true; }, option.help);
    return;
  }
  const CLI::callback_t callback = [&](const CLI::results_t& values) {
    store(option, values, arguments);
    return true;
  };
  const bool is_variadic =
      option.name[0] != '-' && std::holds_alternative<std::vector<std::string> Arguments::*>(option.field);
  app.add_option(option.name, callback, option.help)
      ->expected(1, is_variadic ? -1 : 1)
      ->allow_extra_args(is_variadic)
      ->type_name(option.placeholder)
      ->required(option.required)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void declare(CLI::App& app, const Command& command, Arguments& arguments) {
  app.require_subcommand(0, 1);
  for (const Option& option : command.options) declare(app, option, arguments);
  for (const Command& inner : command.subcommands)
    declare(*app.add_subcommand(inner.name, inner.help), inner, arguments);
}

// The innermost subcommand on the command line.
struct Choice {
  const CLI::App* app;
  const Command* command;
  std::string name;  // such as "wick data fetch"
};

Choice find_command(const Choice& outer) {
  for (const Command& inner : outer.command->subcommands) {
    const CLI::App* app = outer.app->get_subcommand(inner.name);
    if (app->parsed()) return find_command({app, &inner, outer.name + " " + inner.name});
  }
  return outer;
}

[[noreturn]] void reject_argument(const Choice& choice, const std::string& word) {
  const bool is_option = word.starts_with('-');
  const recipe::Names known =
      is_option ? recipe::get_names(choice.command->options) : recipe::get_names(choice.command->subcommands);
  const std::string_view suggestion = recipe::find_nearest_name(word.substr(0, word.find('=')), known);
  std::string hint = std::format("See `{} --help`.", choice.name);
  if (!suggestion.empty()) hint = std::format("Did you mean {}? {}", suggestion, hint);
  reject("`{}` has no {} \"{}\".\n{}", choice.name, is_option ? "option" : (known.empty() ? "use for" : "command"),
         word, hint);
}

}  // namespace

Request parse(const Command& program, const std::vector<std::string>& command_line) {
  Request request;
  CLI::App app{program.help, program.name};
  app.set_version_flag("--version", "wick " WICK_VERSION, "Print the version and exit");
  declare(app, program, request.arguments);
  const Choice top{&app, &program, program.name};
  try {
    app.parse(std::vector<std::string>{command_line.rbegin(), command_line.rend()});
  } catch (const CLI::CallForHelp&) {
    // The example is not CLI11's footer, which its later versions wrap and unindent.
    std::string help = app.help();
    help.erase(help.find_last_not_of('\n') + 1);
    return {.text = std::format("{}\n\nExample:\n  {}\n", help, find_command(top).command->example)};
  } catch (const CLI::CallForVersion& version) {
    return {.text = std::format("{}\n", version.what())};
  } catch (const CLI::ParseError& error) {
    const std::vector<std::string> unknown = app.remaining(true);
    if (!unknown.empty()) reject_argument(app.remaining().empty() ? find_command(top) : top, unknown.front());
    reject("{}.\nSee `{} --help`.", error.what(), find_command(top).name);
  }
  const Choice choice = find_command(top);
  require(choice.command->run != nullptr, "`{0}` needs a command: {1}.\nSee `{0} --help`.", choice.name,
          recipe::join_alternatives(recipe::get_names(choice.command->subcommands)));
  request.command = choice.command;
  return request;
}

}  // namespace wick::cli
