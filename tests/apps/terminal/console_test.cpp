#include "wick/apps/terminal/console.h"

#include <gtest/gtest.h>
#include <pty.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <string>
#include <thread>
#include <vector>

namespace wick::terminal {
namespace {

enum class Sink : std::uint8_t { pipe, terminal };

/// Returns the bytes that a console writes during `action`.
std::string capture_output(Sink sink, bool quiet, const std::function<void(Console&)>& action) {
  std::array<int, 2> descriptors{};
  termios raw{};
  cfmakeraw(&raw);
  EXPECT_EQ(sink == Sink::pipe ? pipe(descriptors.data())
                               : openpty(descriptors.data(), &descriptors[1], nullptr, &raw, nullptr),
            0);

  std::string output;
  std::thread reader{[&] {
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = read(descriptors[0], buffer.data(), buffer.size())) > 0;)
      output.append(buffer.data(), size);
  }};
  std::FILE* stream = fdopen(descriptors[1], "w");
  {
    Console console{{.quiet = quiet, .stream = stream}};
    action(console);
  }
  std::fclose(stream);
  reader.join();
  close(descriptors[0]);
  return output;
}

using Lines = std::vector<std::string>;

/// Returns the terminal's lines after it interprets `output`. The cursor is on the last line.
Lines emulate_screen(std::string_view output) {
  Lines lines{""};
  std::size_t row = 0;
  std::size_t column = 0;
  for (std::size_t i = 0; i < output.size(); ++i) {
    if (output[i] == '\x1b') {
      const std::size_t end = output.find_first_of("AJKm", i);
      if (output[end] == 'A') row -= std::stoul(std::string{output.substr(i + 2, end - i - 2)});
      if (output[end] == 'J' || output[end] == 'K') lines.at(row).resize(column);
      if (output[end] == 'J') lines.resize(row + 1);
      i = end;
    } else if (output[i] == '\n' || output[i] == '\r') {
      column = 0;
      if (output[i] == '\n' && ++row == lines.size()) lines.emplace_back();
    } else {
      lines.at(row).replace(column++, 1, 1, output[i]);
    }
  }
  return lines;
}

void simulate_training(Console& console) {
  ProgressBar bar{console, "net\a"};
  bar.update({.batches = 10});
  console.print("epoch 1\x1b[2J");
  console.warn("first\nsecond");
}

constexpr std::string_view plain_output = "epoch 1\\x1b[2J\nwarning: first\n         second\n";

class ConsoleTest : public testing::Test {
 protected:
  ConsoleTest() {
    setenv("TERM", "xterm", 1);
    unsetenv("NO_COLOR");
  }
};

TEST_F(ConsoleTest, APipeReceivesOnlyPlainLogLines) {
  EXPECT_EQ(capture_output(Sink::pipe, false, simulate_training), plain_output);
}

TEST_F(ConsoleTest, ADumbTerminalIsTreatedAsAPipe) {
  setenv("TERM", "dumb", 1);
  EXPECT_EQ(capture_output(Sink::terminal, false, simulate_training), plain_output);
}

TEST_F(ConsoleTest, QuietKeepsWarningsAndErrors) {
  const auto fail = [](Console& console) {
    simulate_training(console);
    console.error("third");
  };
  EXPECT_EQ(capture_output(Sink::terminal, true, fail),
            "\x1b[1;33mwarning: \x1b[0mfirst\n         second\n\x1b[1;31merror: \x1b[0mthird\n");
}

TEST_F(ConsoleTest, NoColorDisablesColorButKeepsBars) {
  EXPECT_NE(capture_output(Sink::terminal, false, simulate_training).find("\x1b[0m"), std::string::npos);
  setenv("NO_COLOR", "1", 1);
  const std::string output = capture_output(Sink::terminal, false, simulate_training);
  EXPECT_EQ(output.find("\x1b[0m"), std::string::npos);
  EXPECT_NE(output.find("net\\x07"), std::string::npos);
}

TEST_F(ConsoleTest, TrailingPaddingDoesNotTruncateAName) {
  const auto padded = [](Console& console) { ProgressBar{console, "lower lr" + std::string(60, ' ')}.update({}); };
  EXPECT_EQ(capture_output(Sink::terminal, false, padded).find("…"), std::string::npos);
}

TEST_F(ConsoleTest, BarsStayBelowLogLinesAndAreErased) {
  const std::string output = capture_output(Sink::terminal, false, simulate_training);
  EXPECT_EQ(emulate_screen(output), emulate_screen(plain_output));

  const Lines last_frame = emulate_screen(output.substr(0, output.rfind('\r')));
  ASSERT_EQ(last_frame.size(), 5);
  EXPECT_TRUE(last_frame[3].starts_with("net\\x07"));
  EXPECT_EQ(last_frame[4], "");
}

TEST_F(ConsoleTest, UpdatesAreThrottled) {
  constexpr int batches = 10000;
  const std::string output = capture_output(Sink::terminal, false, [](Console& console) {
    ProgressBar bar{console, "net"};
    for (int batch = 0; batch < batches; ++batch) bar.update({.batch = batch, .batches = batches});
  });
  EXPECT_LT(std::count(output.begin(), output.end(), '\n'), batches / 10);
}

TEST_F(ConsoleTest, ConcurrentLinesAreNotInterleaved) {
  Lines screen = emulate_screen(capture_output(Sink::terminal, false, [](Console& console) {
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) {
      thread = std::jthread{[&] {
        for (int run = 0; run < 25; ++run) {
          ProgressBar bar{console, "net"};
          bar.update({});
          console.print("done");
        }
      }};
    }
  }));
  screen.pop_back();
  EXPECT_EQ(screen, Lines(100, "done"));
}

}  // namespace
}  // namespace wick::terminal
