#include "wick/apps/terminal/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <format>

#include "wick/apps/terminal/text.h"

namespace wick::terminal {
namespace {

constexpr auto redraw_interval = std::chrono::milliseconds{100};
constexpr std::string_view erase_rest_of_line = "\x1b[K";
constexpr std::string_view erase_rest_of_screen = "\x1b[J";

std::string_view get_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool supports_ansi(std::FILE* stream) { return isatty(fileno(stream)) != 0 && get_environment("TERM") != "dumb"; }

/// Called on every redraw, to track window resizes.
Screen query_screen(std::FILE* stream, bool color) {
  winsize size{};
  if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return {.color = color};
  return {.columns = size.ws_col, .rows = size.ws_row, .color = color};
}

}  // namespace

Console::Console(const ConsoleOptions& options)
    : options_{options},
      use_ansi_{supports_ansi(options.stream)},
      use_color_{use_ansi_ && get_environment("NO_COLOR").empty()} {}

void Console::print(std::string_view text) {
  if (!options_.quiet) write_log(text);
}

void Console::write_log(std::string_view text, std::string_view label, std::string_view style) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  std::string lines =
      use_color_ && !label.empty() ? std::format("\x1b[{}m{}\x1b[0m", style, label) : std::string{label};
  for (const char byte : make_printable_lines(text)) {
    lines += byte;
    if (byte == '\n') lines.append(label.size(), ' ');
  }
  const std::scoped_lock lock{mutex_};
  redraw(lines + '\n');
}

// Each redraw is a single write that leaves the cursor visible, at column 0 below the bars, with default colors. No
// terminal state needs restoring if the process is killed.
void Console::redraw(std::string_view log_text) {
  std::vector<RunStatus> runs;
  for (const Bar& bar : bars_) {
    if (bar.start) runs.push_back(bar.status);
  }
  const auto lines = render_progress_lines(runs, query_screen(options_.stream, use_color_));

  std::string frame;
  if (bar_line_count_ > 0) frame = std::format("\r\x1b[{}A", bar_line_count_);
  if (bar_line_count_ > 0 && !log_text.empty()) frame += erase_rest_of_screen;
  frame += log_text;
  // Bars are overwritten rather than erased first, which would flicker.
  for (const std::string& line : lines) frame += std::format("{}{}\n", line, erase_rest_of_line);
  if (bar_line_count_ > 0) frame += erase_rest_of_screen;

  // Write errors are ignored: they must not abort training.
  static_cast<void>(std::fputs(frame.c_str(), options_.stream));
  static_cast<void>(std::fflush(options_.stream));
  bar_line_count_ = lines.size();
  last_redraw_time_ = Clock::now();
}

ProgressBar::ProgressBar(Console& console, std::string_view name) : console_{console} {
  const std::scoped_lock lock{console_.mutex_};
  bar_ = console_.bars_.emplace(console_.bars_.end());
  // Strips trailing spaces, which would count toward truncation; render_progress_lines() aligns the names.
  bar_->status.name = make_printable(name.substr(0, name.find_last_not_of(' ') + 1));
}

ProgressBar::~ProgressBar() {
  const std::scoped_lock lock{console_.mutex_};
  const bool was_visible = bar_->start.has_value();
  console_.bars_.erase(bar_);
  if (was_visible) console_.redraw();
}

void ProgressBar::update(const Progress& progress) {
  if (!console_.use_ansi_ || console_.options_.quiet) return;
  const auto now = Console::Clock::now();
  const std::scoped_lock lock{console_.mutex_};
  const bool is_first_update = !bar_->start;
  if (is_first_update) {
    bar_->start = now;
    bar_->status.first = progress;
  }
  bar_->status.latest = progress;
  bar_->status.seconds = std::chrono::duration<double>{now - *bar_->start}.count();
  if (is_first_update || now - console_.last_redraw_time_ >= redraw_interval) console_.redraw();
}

}  // namespace wick::terminal
