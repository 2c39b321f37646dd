#include "wick/apps/terminal/progress.h"

#include <gtest/gtest.h>

#include "wick/apps/terminal/text.h"

namespace wick::terminal {
namespace {

/// A run that was resumed after two of its five epochs, and has done half an epoch in two seconds since.
RunStatus make_resumed_run(const std::string& name) {
  const Progress first{.epoch = 3, .epochs = 5, .batch = 0, .batches = 100, .samples = 60000};
  Progress latest = first;
  latest.batch = 50;
  latest.loss = 0.25;
  return {.name = name, .first = first, .latest = latest, .seconds = 2};
}

TEST(ProgressLines, ShowEveryFieldInEightyColumns) {
  EXPECT_EQ(render_progress_lines(std::vector{make_resumed_run("larger batch")}, {}).at(0),
            "larger batch  ━━━━━━······  epoch 3/5   50/100  loss 0.2500  15.0k/s  0:10 left");
}

TEST(ProgressLines, OmitTheRateBeforeTheFirstBatch) {
  const Progress start{.epochs = 2, .batches = 9};
  const std::vector<RunStatus> runs{{.name = "a", .first = start, .latest = start}};
  EXPECT_TRUE(render_progress_lines(runs, {}).at(0).ends_with("0/9  loss      -      - samples/s  -:-- left"));
}

TEST(ProgressLines, FitAndAlignAtEveryWidth) {
  std::vector runs{make_resumed_run("a"), make_resumed_run("增加隐藏层大小"), make_resumed_run(std::string(300, 'x'))};
  runs[0].latest.loss = 3e30;
  for (int columns = 1; columns < 200; ++columns) {
    const auto lines = render_progress_lines(runs, {.columns = columns});
    ASSERT_EQ(lines.size(), runs.size());
    for (const std::string& line : lines) {
      EXPECT_LT(get_display_width(line), columns) << line;
      EXPECT_EQ(get_display_width(line), get_display_width(lines[0])) << line;
    }
  }
}

TEST(ProgressLines, CountTheRunsThatExceedTheScreenHeight) {
  const auto lines = render_progress_lines(std::vector(16, make_resumed_run("a")), {.rows = 5});
  ASSERT_EQ(lines.size(), 4);
  EXPECT_EQ(lines.back(), "and 13 more");
}

}  // namespace
}  // namespace wick::terminal
