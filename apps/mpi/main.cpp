#include <csignal>
#include <cstdio>
#include <memory>

#include "wick/apps/cli/out_of_memory.h"
#include "wick/apps/cli/program.h"
#include "wick/apps/mpi/communicator.h"
#include "wick/apps/mpi/sweep.h"

int main(int argc, char** argv) {
  const wick::mpi::Session session;
  wick::cli::install_out_of_memory_handlers();
  // mpirun follows SIGTERM with SIGKILL, after only 250 ms in Open MPI 5, but forwards SIGUSR1 and keeps waiting.
  static_cast<void>(std::signal(SIGUSR1, [](int /*signal*/) { static_cast<void>(std::raise(SIGTERM)); }));
  const wick::cli::Command program{.name = "wick-mpi",
                                   .help = "Runs wick's sweeps on many processes or machines.",
                                   .example = "mpirun -n 8 wick-mpi sweep mlp-sweep --repeats 8",
                                   .subcommands = {wick::mpi::make_sweep_command()}};
  const std::vector<std::string> command_line{argv + 1, argv + argc};
  if (wick::mpi::get_rank() == 0) return run_commands(program, command_line, stdout, stderr);
  // Only rank 0 prints: every rank would repeat the same data description and errors.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> null_stream{std::fopen("/dev/null", "w"), std::fclose};
  return run_commands(program, command_line, null_stream.get(), null_stream.get());
}
