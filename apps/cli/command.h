// A command is a description of its arguments and a function. Only parser.cpp knows the parser.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "wick/apps/terminal/console.h"

namespace wick::cli {

enum ExitStatus : int { exit_success = 0, exit_run_failed = 1, exit_bad_input = 2, exit_signal_base = 128 };

struct Arguments {
  std::string subject;  ///< the recipe, model or dataset
  std::vector<std::string> inputs;
  std::vector<std::string> set;
  std::string out;
  std::string data;
  std::string csv;
  std::string show;
  std::string init;
  std::vector<std::string> init_skip;
  int repeats = 1;
  int jobs = 0;
  int top = 3;
  std::string device = "auto";
  int threads = 0;
  std::string kernels = "auto";
  bool resume = false;
  bool raw = false;
  bool probabilities = false;
  bool plan = false;
  bool json = false;
  bool quiet = false;
};

struct Option {
  /// A list makes the option repeatable, a bool makes it a flag, and an int takes numbers from 1 to `most`.
  using Field = std::variant<std::string Arguments::*, std::vector<std::string> Arguments::*, int Arguments::*,
                             bool Arguments::*>;

  const char* name;  ///< positional unless it begins with a dash
  const char* placeholder;
  const char* help;
  Field field;
  int max_value = 0;
  bool required = false;
};

/// Standard output for results, and the console for all else.
struct Output {
  std::FILE* results;
  terminal::Console& console;
  bool is_interactive;  ///< whether standard error is a terminal that shows progress bars

  /// Throws std::system_error if the text cannot be written.
  void write(std::string_view text) const;
};

struct Command {
  const char* name;
  const char* help;
  const char* example = "";
  std::vector<Option> options = {};
  int (*run)(const Arguments& arguments, const Output& output) = nullptr;
  std::vector<Command> subcommands = {};
};

Command make_train_command();
Command make_sweep_command();
Command make_eval_command();
Command make_predict_command();
Command make_summary_command();
Command make_recipe_command();
Command make_data_command();
Command make_data_show_command();
Command make_doctor_command();

namespace option {
inline constexpr Option recipe{"RECIPE", "",  "A TOML file, or a name that `wick recipe` lists", &Arguments::subject,
                               0,        true};
inline constexpr Option model{
    "MODEL", "", "A model.safetensors, or the run's directory that holds it", &Arguments::subject, 0, true};
inline constexpr Option set{"--set", "KEY=VALUE", "Override a key or variable; may be repeated", &Arguments::set};
inline constexpr Option out{"--out", "DIR", "Where the files go (a new directory under runs/)", &Arguments::out};
inline constexpr Option resume{"--resume", "", "Resume the run or sweep in --out; epochs may be raised",
                               &Arguments::resume};
inline constexpr Option raw{"--raw", "", "Only resize images, without matching them to the training set",
                            &Arguments::raw};
inline constexpr Option device{"--device", "DEVICE", "auto, cpu, cuda or cuda:N (auto)", &Arguments::device};
inline constexpr Option threads{"--threads", "N", "CPU threads (all available)", &Arguments::threads, 1024};
inline constexpr Option kernels{"--kernels", "SIDE", "On a GPU: auto, own or vendor (auto)", &Arguments::kernels};
inline constexpr Option json{"--json", "", "Print the result as one JSON object", &Arguments::json};
inline constexpr Option quiet{"--quiet", "", "Print only the result, warnings and errors", &Arguments::quiet};
}  // namespace option

}  // namespace wick::cli
