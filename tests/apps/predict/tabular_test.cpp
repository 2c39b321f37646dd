// From a directory of raw tables to a submission.
#include <gmock/gmock.h>

#include <format>

#include "wick/tests/apps/cli_fixture.h"

namespace wick::test {
namespace {

struct Tabular : CliFixture {
  Tabular() {
    std::string train = "PartId,Sign,Finish,Mass,Note\n";
    for (int i = 0; i < 80; ++i)
      train += std::format("{},{},{},{},note {}\n", i + 1, "-+"[i % 2], i % 2 == 0 ? "matt" : "gloss",
                           i % 7 == 0 ? "" : "2.5", i);
    directory.write("parts/train.csv", train);
    directory.write("parts/test.csv", "PartId,Mass,Finish,Note\n892,,gloss,a\n893,2.5,matt,b\n");
  }
};

TEST_F(Tabular, TwoCommandsGiveASubmissionWithIdsAndClassText) {
  ASSERT_EQ(wick("train tabular --set data=parts --set epochs=30 --out run").status, 0);
  ASSERT_EQ(wick("predict run parts/test.csv --csv out.csv").status, 0);
  EXPECT_EQ(read("out.csv"), "PartId,Sign\n892,+\n893,-\n");
  ASSERT_EQ(wick("predict run parts/test.csv --csv out.csv --probabilities").status, 0);
  EXPECT_THAT(read("out.csv"), testing::StartsWith("PartId,Sign,+,-\n892,+,"));
  EXPECT_EQ(wick("eval run --json").json().number("/accuracy"), 1);
}

TEST_F(Tabular, QuietRunRecordsItsSchemaAndItsRecipeRepeatsIt) {
  const Json json = wick("train tabular --set data=parts --set epochs=1 --out run --quiet --json").json();
  EXPECT_EQ(json.dump("/data/columns/2/categories"), R"(["gloss","matt"])");
  EXPECT_THAT(json.text("/data/warnings/0"), testing::HasSubstr("PartId (ID), Note (text)"));
  EXPECT_THAT(read("run/report.html"), testing::HasSubstr("2 categories: gloss, matt"));
  EXPECT_THAT(read("run/recipe.toml"), testing::HasSubstr("label_column = \"Sign\""));
  std::filesystem::remove("parts/test.csv");
  ASSERT_EQ(wick("train run/recipe.toml --out again").status, 0);
  EXPECT_EQ(read("again/model.safetensors"), read("run/model.safetensors"));
}

TEST_F(Tabular, ClassNamesAreDisplayedButLabelsAreWritten) {
  const Json json = wick(R"(train net.toml --set class_names=["three","five","seven"] --out run --json)").json();
  EXPECT_EQ(json.dump("/classes"), R"(["3","5","7"])");
  EXPECT_EQ(json.text("/class_names/1"), "five");
  EXPECT_THAT(wick("eval run").out, testing::HasSubstr("seven"));
  EXPECT_THAT(wick("train net.toml --set class_names=[\"one\"]").err, testing::HasSubstr("class_names has 1 names"));
}

}  // namespace
}  // namespace wick::test
