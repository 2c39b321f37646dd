// What the commands leave in their directories and on the terminal.

#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>

#include "wick/tests/apps/cli_fixture.h"

namespace wick::test {
namespace {

using Report = CliFixture;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string train_once = "train net.toml --device cpu --out r --set epochs=1 ";
const std::string sweep_once = "sweep sweep.toml --device cpu --out s --set epochs=1 ";

int count_occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// Base64 of a PNG file's signature.
const std::string embedded_png = "src=\"data:image/png;base64,iVBORw0KGgo";

TEST_F(Report, ARunsPageHoldsEveryChartTheModelAndTheRecipeAndIsWrittenLast) {
  ASSERT_EQ(wick(train_once).status, 0);
  const std::string page = read("r/report.html");
  EXPECT_EQ(count_occurrences(page, embedded_png), 6);
  EXPECT_EQ(count_occurrences(page, "src=") + count_occurrences(page, "href=") + count_occurrences(page, "url("), 6);
  EXPECT_THAT(page, AllOf(HasSubstr("fc1"), HasSubstr("batch_size = 16"), HasSubstr("weighted avg"),
                          HasSubstr("95% interval")));
  for (const std::string& name : list_names("r")) {
    EXPECT_TRUE(std::filesystem::last_write_time("r/" + name) <= std::filesystem::last_write_time("r/report.html"))
        << name;
  }
}

TEST_F(Report, TheMistakesOfARunAreDrawn) {
  ASSERT_EQ(wick("train net.toml --device cpu --out untrained --set epochs=0").status, 0);
  ASSERT_EQ(wick("train net.toml --device cpu --out perfect --json").json().number("/test/accuracy"), 1);
  const auto height = [](const std::string& png) {
    return 256 * static_cast<std::uint8_t>(png.at(22)) + static_cast<std::uint8_t>(png.at(23));
  };
  EXPECT_GT(height(read("untrained/mistakes.png")), height(read("perfect/mistakes.png")) + 300);
}

TEST_F(Report, PagesWarnOfDataThatMakesTheMetricsMisleading) {
  directory.write("train.csv", "label,x,y\na,1,2\nb,3,4\n");
  directory.write("test.csv", "label,x,y\na,1,2\nc,5,6\nc,7,8\n");
  write_sweep("");
  const Result result = wick(sweep_once + "--set data=train.csv --set test_data=test.csv");
  ASSERT_EQ(result.status, 0) << result.err;
  for (const char* page : {"s/report.html", "s/1-sweep/report.html"}) {
    EXPECT_THAT(read(page), AllOf(testing::ContainsRegex("warning>2 test samples [^<]* training lacks"),
                                  testing::ContainsRegex("warning>1 test sample [^<]* also in the training")));
  }
}

TEST_F(Report, ADivergedRunsPageReportsWhyAndShowsNoScores) {
  ASSERT_EQ(wick(train_once + "--set optimizer=sgd --set lr=1e30 --set weight_decay=1").status, 1);
  EXPECT_THAT(read("r/report.html"), AllOf(HasSubstr("stopped being finite in epoch 1"), HasSubstr("<h2>Recipe"),
                                           Not(HasSubstr("Test accuracy"))));
}

TEST_F(Report, AGridOfTwoKeysGetsAHeatMapAndALinkToEachRun) {
  write_sweep("[grid]\nlr = [0.01, 0.02]\nhidden = [4, 8]\n");
  ASSERT_EQ(wick(sweep_once).status, 0);
  EXPECT_TRUE(read("s/heat_map.png").starts_with("\x89PNG"));
  const std::string page = read("s/report.html");
  EXPECT_EQ(count_occurrences(page, embedded_png), 4);
  EXPECT_THAT(page, HasSubstr("<a href=\"./4-lr=0.02-hidden=8/report.html\">lr=0.02 hidden=8</a>"));
}

TEST_F(Report, NamesStayTextInPagesAndNamesWithoutAFontGetOneWarningAndAKey) {
  write_sweep(R"([[trial]]
name = "<b>a/b</b> & \"\u001b[2J"
[[trial]]
name = "\U0003fff0"
)");
  const Result result = wick(sweep_once + "--json");
  ASSERT_EQ(result.status, 0) << result.err;
  for (const std::string& path : {std::string{"s"}, result.json().text("/trials/0/runs/0/folder")}) {
    EXPECT_THAT(read(path + "/report.html"), AllOf(HasSubstr("&#60;b&#62;a/b&#60;/b&#62; &#38; &#34;\\x1b[2J"),
                                                   Not(HasSubstr("<b>")), Not(HasSubstr("\x1b"))));
  }
  EXPECT_EQ(count_occurrences(result.err, "no installed font"), 1);
  EXPECT_EQ(count_occurrences(result.err, " is \U0003fff0"), 1);
  EXPECT_THAT(result.err, HasSubstr("trial #2 is \U0003fff0"));
  EXPECT_THAT(read("s/report.html"), HasSubstr("trial #2 is \U0003fff0"));
}

TEST_F(Report, OnlyTrialsThatAreScoredOnTheSameSamplesAreComparedAndRanked) {
  write_sweep(R"([[trial]]
[[trial]]
normalize = "auto"
image_size = 6
[[trial]]
per_class = 10
[[trial]]
keep_classes = [3, 5]
)");
  const Result result = wick(sweep_once + "--repeats 2 --set validation=0.2 --json");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.json().number("/trials/1/difference/pairs"), 2);
  EXPECT_EQ(result.json().number("/trials/2/difference/pairs"), 2);
  EXPECT_EQ(result.json().number("/trials/3/difference/pairs"), 0);
  EXPECT_EQ(result.json().text("/trials/3/difference/verdict"), "other samples");
  EXPECT_THAT(read("s/report.html"),
              AllOf(HasSubstr("1 trial is tested on other samples"), HasSubstr("no ranks"), Not(HasSubstr(">rank<"))));

  const std::string again = "sweep sweep.toml --device cpu --set epochs=1 --set validation=0.2";
  write_sweep("[grid]\nimage_size = [4, 6]\n");
  EXPECT_THAT(wick(again).out, HasSubstr("Ranked by validation"));
  write_sweep("[grid]\nsplit_seed = [1, 2]\n");
  EXPECT_THAT(wick(again).out, HasSubstr("no ranks"));
}

TEST_F(Report, ASweepWithoutATestSplitReportsItAndDrawsNoEmptyChart) {
  directory.write("all.csv", "label,x,y\na,1,2\na,2,2\nb,3,4\nb,4,4\n");
  write_sweep("[grid]\nlr = [0.01, 0.02]\nhidden = [4, 8]\n");
  const Result result = wick(sweep_once + "--repeats 2 --set data=all.csv --set test_fraction=0");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, AllOf(HasSubstr("no test split"), HasSubstr("train loss"), Not(HasSubstr("two seeds"))));
  EXPECT_EQ(count_occurrences(read("s/report.html"), embedded_png), 2);
  EXPECT_FALSE(std::filesystem::exists("s/accuracy.png"));
}

TEST_F(Report, LongValuesOfAGridAreSpelledOutBelowItsHeatMap) {
  write_sweep(R"([grid]
lr = [0.01, 0.02]
schedule = [{ type = "step", step_size = 1, gamma = 0.5 }, { type = "step", step_size = 2, gamma = 0.5 }]
)");
  ASSERT_EQ(wick(sweep_once).status, 0);
  EXPECT_THAT(read("s/report.html"), testing::ContainsRegex("column #2</td><td[^<]*step_size = 2"));
}

TEST_F(Report, APipeGetsOnePlainLineForEachEpoch) {
  const std::string log = wick("train net.toml --device cpu").err;
  EXPECT_EQ(count_occurrences(log, "\nepoch "), 3);
  EXPECT_TRUE(std::ranges::none_of(log, [](unsigned char character) { return character < ' ' && character != '\n'; }))
      << log;
}

}  // namespace
}  // namespace wick::test
