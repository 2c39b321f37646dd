#include "wick/apps/cli/command.h"
#include "wick/apps/recipe/source.h"
#include "wick/apps/terminal/table.h"

namespace wick::cli {
namespace {

// Each built-in recipe begins with a comment that describes it.
std::string get_description(const recipe::BuiltIn& recipe) {
  const std::string_view line = recipe.text.substr(0, recipe.text.find('\n'));
  return std::string{line.substr(line.find_first_not_of("# "))};
}

int show_recipes(const Arguments& arguments, const Output& output) {
  if (!arguments.subject.empty()) {
    output.write(recipe::get_built_in(arguments.subject).text);
    return exit_success;
  }
  terminal::Table table{{{"name"}, {.title = "what it trains", .max_width = 100}}};
  for (const recipe::BuiltIn& recipe : recipe::get_built_ins())
    table.add_row({std::string{recipe.name}, get_description(recipe)});
  output.write(table.render());
  return exit_success;
}

}  // namespace

Command make_recipe_command() {
  return {"recipe",
          "List the built-in recipes, or print one to start from",
          "wick recipe lenet > digits.toml",
          {{"NAME", "", "The recipe to print", &Arguments::subject}},
          show_recipes};
}

}  // namespace wick::cli
