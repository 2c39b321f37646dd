#pragma once

#include <string>
#include <vector>

#include "wick/apps/cli/command.h"

namespace wick::cli {

struct Request {
  const Command* command = nullptr;  ///< null if only `text` is to be printed, as for --help
  Arguments arguments;
  std::string text;
};

/// Throws InputError for bad usage.
Request parse(const Command& program, const std::vector<std::string>& command_line);

}  // namespace wick::cli
