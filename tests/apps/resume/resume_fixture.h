#pragma once

#include <csignal>
#include <string>

#include "wick/tests/apps/cli_fixture.h"

namespace wick::test {

/// Its rich.toml has every kind of state that a resumed run must restore: shuffling, dropout, augmentation, a schedule,
/// batch norm, and best weights that are not the last.
class ResumeFixture : public CliFixture {
 protected:
  ResumeFixture();

  /// Raises `signal` when the program reads its clock for the `reading`th time since it began to catch signals.
  static Result interrupt(const std::string& line, int reading, int signal = SIGINT);

  const std::string train_full = "train rich.toml --device cpu --threads 1 ";
};

}  // namespace wick::test
