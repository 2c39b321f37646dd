#pragma once

#include <cstdio>
#include <string>
#include <vector>

namespace wick::cli {

struct Command;

/// Runs `wick` with the arguments after the program name. Returns the exit status.
int run_program(const std::vector<std::string>& command_line, std::FILE* results = stdout,
                std::FILE* messages = stderr);

/// Runs another program, whose commands `program` defines.
int run_commands(const Command& program, const std::vector<std::string>& command_line, std::FILE* results,
                 std::FILE* messages);

}  // namespace wick::cli
