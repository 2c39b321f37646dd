#include "wick/apps/cli/program.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "wick/apps/cli/out_of_memory.h"
#include "wick/apps/cli/parser.h"
#include "wick/core/error.h"

namespace wick::cli {

void Output::write(std::string_view text) const {
  if (std::fwrite(text.data(), 1, text.size(), results) == text.size() && std::fflush(results) == 0) return;
  throw std::system_error{errno, std::generic_category(), "the result cannot be written"};
}

int run_commands(const Command& program, const std::vector<std::string>& command_line, std::FILE* results,
                 std::FILE* messages) {
  const auto fail = [&](const char* message, ExitStatus status) {
    terminal::Console{{.stream = messages}}.error(message);
    return status;
  };
  try {
    const Request request = parse(program, command_line);
    terminal::Console console{{.quiet = request.arguments.quiet, .stream = messages}};
    const Output output{results, console, !request.arguments.quiet && isatty(fileno(messages)) != 0};
    if (request.command != nullptr) return request.command->run(request.arguments, output);
    output.write(request.text);
    return exit_success;
  } catch (const InputError& error) {
    return fail(error.what(), exit_bad_input);
  } catch (const std::bad_alloc&) {
    return fail(out_of_memory_message, exit_run_failed);
  } catch (const std::system_error& error) {
    // std::thread throws EAGAIN without any context.
    const bool is_thread_error =
        error.code() == std::errc::resource_unavailable_try_again && error.what() == error.code().message();
    return fail(
        is_thread_error
            ? "cannot start a thread: memory or the process limit is exhausted.\nRaise `ulimit -v` or `ulimit -u`."
            : error.what(),
        exit_run_failed);
  } catch (const std::exception& error) {
    return fail(error.what(), exit_run_failed);
  }
}

int run_program(const std::vector<std::string>& command_line, std::FILE* results, std::FILE* messages) {
  const Command program{
      .name = "wick",
      .help = "Trains small neural networks fast, on a CPU or an NVIDIA GPU.",
      .example = "wick data fetch mnist && wick train lenet",
      .subcommands = {make_train_command(), make_sweep_command(), make_eval_command(), make_predict_command(),
                      make_summary_command(), make_recipe_command(), make_data_command(), make_doctor_command()}};
  return run_commands(program, command_line, results, messages);
}

}  // namespace wick::cli
