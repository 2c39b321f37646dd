#include <gmock/gmock.h>

#include "wick/data/image/decode.h"
#include "wick/tests/apps/cli_fixture.h"

namespace wick::test {
namespace {

using testing::HasSubstr;
using DataShow = CliFixture;

TEST_F(DataShow, CountsSamplesAndReportsWhereTheGridIs) {
  const Json json = wick("data show digits --json").json();
  EXPECT_EQ(json.dump("/samples"), R"({"test":30,"train":90,"validation":0})");
  EXPECT_EQ(json.dump("/shape"), "[1,8,8]");
  EXPECT_EQ(json.dump("/per_class/1"), R"({"class":"5","test":10,"train":30})");
  EXPECT_TRUE(data::has_image_signature(read(json.text("/sheet"))));
  const std::string text = wick("data show digits --out look").out;
  for (const char* part : {"120 samples of 1x8x8 bytes", "33.33%", "look/samples.png"})
    EXPECT_THAT(text, HasSubstr(part));
}

TEST_F(DataShow, MeasuresEachFeatureAndWarnsOfImbalance) {
  directory.write("t.csv", "size,kind,fixed\n1.5,a,2\n3.5,a,2\n1.5,a,2\n3.5,a,2\n1.5,a,2\n3.5,b,2\n");
  const Result result = wick("data show t.csv --set label_column=kind --json");
  EXPECT_EQ(result.json().dump("/mean"), "[2.5,2.0]");
  EXPECT_EQ(result.json().dump("/std"), "[1.0,0.0]");
  EXPECT_THAT(result.err, HasSubstr("5 samples of a, and 1 of b"));
  EXPECT_THAT(wick("data show t.csv --set label_column=kind").out, testing::ContainsRegex("fixed +2.000 +0.000"));
}

TEST_F(DataShow, MakesNoDirectoryForASourceThatIsMissing) { expect_rejected("data show nowhere", "nowhere"); }

}  // namespace
}  // namespace wick::test
