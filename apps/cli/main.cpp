#include "wick/apps/cli/out_of_memory.h"
#include "wick/apps/cli/program.h"

int main(int argc, char** argv) {
  wick::cli::install_out_of_memory_handlers();
  return wick::cli::run_program({argv + 1, argv + argc});
}
