#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace wick::terminal {

struct Progress {
  int epoch = 1;  ///< The current epoch, 1-based.
  int epochs = 1;
  std::int64_t batch = 0;  ///< Batches done in this epoch.
  std::int64_t batches = 1;
  std::int64_t samples = 0;  ///< Samples in an epoch, for the rate.
  std::optional<double> loss;
};

struct RunStatus {
  std::string name;    ///< Printable.
  Progress first;      ///< At the first update.
  Progress latest;     ///< At the latest update.
  double seconds = 0;  ///< Elapsed from `first` to `latest`.
};

struct Screen {
  int columns = 80;
  int rows = 24;
  bool color = false;
};

/// Returns one aligned line per run. To fit `screen`, it drops fields and replaces excess runs with a count.
std::vector<std::string> render_progress_lines(std::span<const RunStatus> runs, const Screen& screen);

}  // namespace wick::terminal
