#include "wick/apps/terminal/progress.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "wick/apps/terminal/numbers.h"
#include "wick/apps/terminal/text.h"

namespace wick::terminal {
namespace {

constexpr int gap = 2;
constexpr int min_bar_width = 8;
constexpr int max_bar_width = 40;

/// Verbosity levels, in order of increasing line width.
enum class Detail : std::uint8_t { percent, epoch, time, loss, batch, rate, verbose };

double get_epoch_position(const Progress& progress) {
  const auto batches = static_cast<double>(std::max<std::int64_t>(progress.batches, 1));
  return progress.epoch - 1 + static_cast<double>(progress.batch) / batches;
}

double get_fraction_done(const Progress& progress) {
  return std::clamp(get_epoch_position(progress) / std::max(progress.epochs, 1), 0.0, 1.0);
}

/// Pads `count` to the width of `total`, so that the layout is stable.
std::string format_ratio(std::int64_t count, std::int64_t total) {
  return std::format("{:{}}/{}", count, std::to_string(total).size(), total);
}

std::string format_clock_time(double seconds) {
  const auto total_seconds = std::llround(std::ceil(std::max(seconds, 0.0)));
  if (total_seconds < 3600) return std::format("{}:{:02}", total_seconds / 60, total_seconds % 60);
  return std::format("{}:{:02}:{:02}", total_seconds / 3600, total_seconds / 60 % 60, total_seconds % 60);
}

std::vector<std::string> format_fields(const RunStatus& run, Detail detail) {
  const Progress& latest = run.latest;
  if (detail == Detail::percent) return {std::format("{:3.0f}%", std::floor(100 * get_fraction_done(latest)))};

  const double epochs_done = get_epoch_position(latest) - get_epoch_position(run.first);
  const double epochs_left = latest.epochs - get_epoch_position(latest);
  const bool has_rate = epochs_done > 0 && run.seconds > 0;
  const double epochs_per_second = has_rate ? epochs_done / run.seconds : 0;
  const bool verbose = detail == Detail::verbose;

  std::vector<std::string> result{"epoch " + format_ratio(latest.epoch, latest.epochs)};
  if (detail >= Detail::batch) result.push_back((verbose ? "batch " : "") + format_ratio(latest.batch, latest.batches));
  if (detail >= Detail::loss)
    result.push_back(std::format("loss {:>6}", latest.loss ? format_loss(*latest.loss) : "-"));
  if (detail >= Detail::rate) {
    const std::string rate = has_rate ? format_metric(epochs_per_second * static_cast<double>(latest.samples)) : "-";
    result.push_back(std::format("{:>5}{}/s", rate, verbose ? " samples" : ""));
  }
  if (detail >= Detail::time)
    result.push_back((has_rate ? format_clock_time(epochs_left / epochs_per_second) : "-:--") + " left");
  return result;
}

/// Returns the text after each run's bar, padded to equal width.
std::vector<std::string> format_aligned_fields(std::span<const RunStatus> runs, Detail detail) {
  std::vector<std::vector<std::string>> rows;
  std::vector<int> widths;
  for (const RunStatus& run : runs) {
    const auto& row = rows.emplace_back(format_fields(run, detail));
    widths.resize(row.size());
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], get_display_width(row[i]));
  }
  std::vector<std::string> suffixes(rows.size());
  for (std::size_t run = 0; run < rows.size(); ++run) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      suffixes[run] += std::string(gap, ' ') + pad_right(rows[run][i], widths[i]);
  }
  return suffixes;
}

std::string render_bar(double fraction, int width, bool color) {
  const int filled = static_cast<int>(fraction * width);
  std::string done;
  std::string remaining;
  for (int i = 0; i < filled; ++i) done += "━";
  for (int i = filled; i < width; ++i) remaining += color ? "─" : "·";
  return color ? std::format("\x1b[36m{}\x1b[0;2m{}\x1b[0m", done, remaining) : done + remaining;
}

std::vector<std::string> render_bar_lines(std::span<const RunStatus> runs, int width, bool color) {
  int name_width = 0;
  for (const RunStatus& run : runs) name_width = std::max(name_width, get_display_width(run.name));

  // Reserves up to a fifth of the line for the name before choosing the verbosity.
  const int reserved = std::min(name_width, std::max(width / 5, 8)) + gap + min_bar_width;
  std::vector<std::string> suffixes;
  for (const Detail detail :
       {Detail::verbose, Detail::rate, Detail::batch, Detail::loss, Detail::time, Detail::epoch, Detail::percent}) {
    suffixes = format_aligned_fields(runs, detail);
    if (reserved + get_display_width(suffixes[0]) <= width) break;
  }
  const int available_width = width - get_display_width(suffixes[0]);
  const bool has_bar = reserved <= available_width;
  name_width =
      std::min(name_width, has_bar ? std::max(reserved - gap - min_bar_width, available_width / 2) : available_width);
  if (has_bar) name_width = std::min(name_width, available_width - gap - min_bar_width);

  std::vector<std::string> lines;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    std::string line = pad_right(truncate_middle(runs[i].name, name_width), name_width);
    if (has_bar) {
      line += std::string(gap, ' ');
      line += render_bar(get_fraction_done(runs[i].latest), std::min(available_width - name_width - gap, max_bar_width),
                         color);
    }
    if (available_width >= 0) line += suffixes[i];
    lines.push_back(line);
  }
  return lines;
}

}  // namespace

std::vector<std::string> render_progress_lines(std::span<const RunStatus> runs, const Screen& screen) {
  // Writing the last column wraps on some terminals, and the cursor occupies the last row.
  const int width = screen.columns - 1;
  const std::size_t height = std::max(screen.rows - 1, 0);
  if (runs.empty() || height == 0) return {};
  if (runs.size() <= height || height == 1) {
    return render_bar_lines(runs.first(std::min(runs.size(), height)), width, screen.color);
  }
  auto lines = render_bar_lines(runs.first(height - 1), width, screen.color);
  lines.push_back(truncate_middle(std::format("and {} more", runs.size() - lines.size()), width));
  return lines;
}

}  // namespace wick::terminal
