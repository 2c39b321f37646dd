// Schema inference and encoding: labels, categories, missing values and IDs.

#include <gmock/gmock.h>

#include <format>
#include <fstream>
#include <iterator>

#include "wick/data/select.h"
#include "wick/tests/data/packing.h"
#include "wick/tests/data/table_fixture.h"

namespace wick::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Strings = std::vector<std::string>;

Strings get_feature_names(const data::Dataset& dataset) { return dataset.schema.table.list_feature_names(); }

TEST_F(Csv, EncodedFeaturesEqualThoseOfScikitLearn) {
  const auto directory = std::filesystem::path{WICK_TEST_DIRECTORY} / "encoding";
  const data::Dataset dataset = select(data::load(directory), {.auto_normalize = true});
  std::vector<float> actual = dataset.train.batches({.size = 12})[0].images.to_vector();
  actual.append_range(dataset.test.batches()[0].images.to_vector());
  std::ifstream file{directory / "expected.txt"};
  const std::vector<float> expected{std::istream_iterator<float>{file}, {}};
  EXPECT_THAT(actual, testing::Pointwise(testing::FloatNear(2e-6F), expected));
  EXPECT_THAT(get_feature_names(dataset), ElementsAre("age", "age is missing", "color is missing", "color = blue",
                                                      "color = green", "color = red", "color is rare", "fare"));
  EXPECT_THAT(dataset.category_warnings, ElementsAre(HasSubstr("in color, such as \"unseen\"")));
}

TEST_F(Csv, StatisticsComeFromTheTrainingRowsOnly) {
  const std::string text = "x,site,label\n1,a,p\n2,a,q\n4,b,p\n,b,q\n900,c,p\n800,c,q\n";
  const data::Dataset subset = select(table(text), {.per_class = 2});
  EXPECT_EQ(get_content(subset).values, (std::vector<float>{1, 0, 1, 0, 2, 0, 1, 0, 4, 0, 0, 1, 2, 1, 0, 1}));
  const data::Dataset split =
      select(data::load(scratch.write("t.csv", "x,label\n" + rows("{0},{1}"))), {.validation = 0.5});
  std::vector<float> values = split.train.images.to_vector();
  std::ranges::sort(values);
  ASSERT_EQ(values.size(), 24);
  EXPECT_EQ(read_for_prediction(split.schema, "x\nNA\n").values, std::vector{(values[11] + values[12]) / 2});
}

TEST_F(Csv, LongColumnsHaveExactMediansAndConsistentCategories) {
  std::string text = "x,site,label\n";
  for (int i = 0; i < 50'000; ++i)
    text += std::format("{}.5,{},{}\n", i * 7919 % 50'000, i < 30'000 ? "b" : "a", i % 2);
  const data::Dataset dataset = table(text);
  EXPECT_EQ(dataset.schema.table.columns[0].median, 25'000);
  EXPECT_THAT(dataset.train.images.view().last(2), ElementsAre(1, 0));
  EXPECT_THAT(dataset.train.images.view().first(3), ElementsAre(0.5, 0, 1));
}

TEST_F(Csv, LabelRulesApplyInOrder) {
  const std::string body = rows("{1},{2},{3},k{1}");
  EXPECT_EQ(get_label_column(load({{"train.csv", "won,a,label,y\n" + body}, {"test.csv", "a,label,y\n1,0,k0\n"}})), 0);
  EXPECT_EQ(get_label_column(table("won,a,Target,y\n" + body)), 2);
  EXPECT_EQ(get_label_column(table("won,a,b,Outcome\n" + body)), 3);
  EXPECT_TRUE(rejects_table("won,a,Class,the site\n" + body, {"--set label_column=won", "3 values", "'the site'"}));
}

TEST_F(Csv, ManyValuedNumericLabelRequiresTheTask) {
  for (const std::string& text : {"a,label\n" + rows("{1},{4}"), "a,label\n" + rows("{1},{2}")}) {
    EXPECT_TRUE(rejects_table(text, {"60 distinct numbers", "regression", "task = \"classification\""}));
    EXPECT_EQ(table(text, {.is_classification = true}).classes.size(), 60);
  }
}

TEST_F(Csv, IdsFreeTextAndDatesAreLeftOut) {
  const data::Dataset dataset = table("PassengerId,Name,sample_no,amount_paid,no_of_pets,day,Ticket,label\n" +
                                      rows(R"({1},"Doe, ""J{4}""",{1},{4}00,{1},2024-01-1{1},A/{0} 1,{1})") +
                                      rows("{1},X{0},{1},{4}01,{1},2024-01-1{1},34{0},{1}"));
  EXPECT_THAT(get_feature_names(dataset), ElementsAre("amount_paid", "no_of_pets"));
  EXPECT_THAT(dataset.warnings,
              ElementsAre(HasSubstr("PassengerId (ID), Name (text), sample_no (ID), day (date), Ticket (text)")));
}

TEST_F(Csv, NumbersBecomeCategoriesOnRequestOrWithAWarning) {
  const data::InputSchema schema = table("zone,label\n" + rows("{1},{1}"), {.categorical_columns = {"zone"}}).schema;
  EXPECT_EQ(read_for_prediction(schema, "zone\n1.0\n7\n").values, (std::vector<float>{0, 1, 0, 0, 0, 0}));
  const data::Dataset doors = table(rows("5more,k{1}") + rows("{1},k{1}") + rows("{1},k{1}"), {.label_column = 1});
  EXPECT_EQ(doors.train.images.shape(), (Shape{180, 4, 1, 1}));
  EXPECT_THAT(doors.warnings, ElementsAre(HasSubstr("mix numbers and words")));
}

TEST_F(Csv, SimilarCategoriesGiveAWarning) {
  EXPECT_THAT(table("sex,label\nmale,0\nMale.,1\n").warnings, ElementsAre(HasSubstr("\"male\" and \"Male.\"")));
}

TEST_F(Csv, LeadingSamplesWithEmptyCellsAreNotTitles) {
  EXPECT_EQ(table(",a,x,k0\n,b,y,k1\n" + rows("{2},a,x,k{1}"), {.label_column = -1}).train.size(), 62);
}

TEST_F(Csv, EveryStrayCellIsListedInOneError) {
  EXPECT_TRUE(
      rejects_table("a,b,label\n" + rows("{2},{2},{1}") + "x,1,0\n1,\"1,234.5\",0\n1\n",
                    {"3 errors", "\"x\" in row 61 (line 62), column 1", "\"1,234.5\" in row 62", "1 cells in row 63"}));
  EXPECT_TRUE(rejects_table("a,label\n" + rows("{1}.5 cm,{1}"), {"60 errors"}));
  EXPECT_TRUE(rejects_table("a,label\n" + rows("${0},{1}"), {"60 errors", "and 50 more", "ignore_columns = [\"a\"]"}));
}

TEST_F(Csv, RowsWithoutALabelAreDroppedAndCounted) {
  const data::Dataset dataset = table("a,label\n1,p\n2,\n3,q\n4,NA\n5,?\n");
  EXPECT_EQ(get_content(dataset), (SplitContent{"float32 [2, 1, 1, 1]", {1, 3}, {"p", "q"}}));
  EXPECT_EQ(dataset.train.sample_name(1), "3");
  EXPECT_THAT(dataset.warnings, ElementsAre(HasSubstr("3 of its 5 rows")));
}

TEST_F(Csv, TablesWithoutNumbersLoadWithOrWithoutAHeader) {
  const std::string body = rows("s{1}; c{3};TRUE;k{1}");
  const data::Dataset named = table("Title\nshape;cap color;flag;class\n" + body);
  EXPECT_EQ(named.train.images.shape(), (Shape{60, 8, 1, 1}));
  EXPECT_EQ(get_content(table(body, {.label_column = -1})), get_content(named));
  const data::InputSchema schema = table("shape,class\n" + rows("s{1},k{1}")).schema;
  for (const char* text : {"s1", "shape\ns1", "s1,k0"})
    EXPECT_EQ(read_for_prediction(schema, text).values, (std::vector<float>{0, 1, 0})) << text;
}

TEST_F(Csv, BooleanLabelsMatchInAnyCase) {
  const data::Dataset dataset =
      load({{"train.csv", "a,label\n1,True\n2,False\n3,TRUE\n"}, {"test.csv", "a,label\n1,FALSE\n"}});
  EXPECT_EQ(dataset.classes, (Strings{"False", "True"}));
  EXPECT_TRUE(is_rejected({{"train.csv", "a,label\n1,low\n2,high\n"}, {"val.csv", "a,label\n1,low.\n"}},
                          {"low.", "high, low"}));
}

TEST_F(Csv, NamedFeaturesAreNotPixelsAndMatchByName) {
  std::string header;
  std::string pixel_header;
  for (int i = 0; i < 64; ++i) header += std::format("g{},", i), pixel_header += std::format("pixel{},", i);
  const std::string body = "label\n" + rows(repeat_text(64, "{3},") + "{1}");
  const data::InputSchema schema = table(header + body).schema;
  EXPECT_EQ(schema.scale, data::Scale::raw);
  EXPECT_EQ(table(pixel_header + body).schema.shape, (Shape{1, 8, 8}));
  EXPECT_EQ(table(header + body, {.pixels = true}).schema.shape, (Shape{1, 8, 8}));
  EXPECT_TRUE(throws([&] { read_for_scoring(schema, "other" + header.substr(2) + body); }, {"lacks", "g0"}));
}

TEST_F(Csv, TableAtTheColumnLimitLoads) {
  std::string header;
  std::string row;
  for (int i = 1; i < 262'144; ++i) header += std::format("f{},", i), row += "0.5,";
  EXPECT_EQ(table(std::format("{}label\n{}p\n{}q\n", header, row, row)).schema.shape[0], 262'143);
}

TEST_F(Csv, FeaturesAndLabelsMayBeInSeparateFiles) {
  const data::Dataset dataset = load({{"X_train.csv", "a,b\n1,2\n3,4\n"},
                                      {"y_train.csv", "kind\np\nq\n"},
                                      {"X_test.csv", "b,a\n6,5\n"},
                                      {"y_test.csv", ",0\n7,q\n"}});
  EXPECT_EQ(get_content(dataset), (SplitContent{"float32 [2, 2, 1, 1]", {1, 2, 3, 4}, {"p", "q"}}));
  EXPECT_EQ(get_content(dataset, &data::Dataset::test), (SplitContent{"float32 [1, 2, 1, 1]", {5, 6}, {"q"}}));
  EXPECT_TRUE(is_rejected({{"X_train.csv", "a\n1\n3\n5\n"}, {"y_train.csv", "0\n1\n"}}, {"2 rows", "has 3"}));
  EXPECT_TRUE(
      is_rejected({{"X_train.csv", "id,a\n1,5\n2,6\n"}, {"y_train.csv", "id,y\n2,p\n1,q\n"}}, {"different IDs"}));
}

TEST_F(Csv, AMeasurementOfManyIntegersIsNotTheLabel) {
  std::string measured = "length,minutes\n";
  std::string numbered = "length,letter\n";
  for (int i = 0; i < 260; ++i) {
    measured += std::format("{}.5,{}\n", i, 43 + i % 26);
    numbered += std::format("{}.5,{}\n", i, 1 + i % 26);
  }
  EXPECT_TRUE(rejects_table(measured, {"label_column"}));
  EXPECT_EQ(table(numbered).classes.size(), 26);
}

TEST_F(Csv, TheIdOfPredictionsIsTheUniqueOne) {
  const data::Dataset dataset = table("store_id,row_id,x,label\n" + rows("{3},{0},{2},{1}"));
  EXPECT_EQ(dataset.schema.table.find_id_column(), 1);
  EXPECT_THAT(dataset.warnings, ElementsAre(HasSubstr("store_id (ID), row_id (ID)")));
}

TEST_F(Csv, PossibleThousandsSeparatorsAreRejected) {
  for (const std::string income : {"6.611", "6,611"})
    EXPECT_TRUE(rejects_table("income;label\n850;a\n" + income + ";b\n", {income, "thousands"}));
  EXPECT_EQ(get_content(table("x;label\n850;a\n6.611;b\n2.5;b\n")).values, (std::vector<float>{850, 6.611F, 2.5}));
  const data::InputSchema schema = table("x,y,label\n1000,1,a\n9000,2,b\n").schema;
  EXPECT_THAT([&] { read_for_prediction(schema, "x;y\n9.100;1\n"); },
              testing::ThrowsMessage<InputError>(HasSubstr("thousands")));
  EXPECT_EQ(read_for_prediction(schema, "x;y\n9100;1.125\n").values, (std::vector<float>{9100, 1.125}));
}

TEST_F(Csv, PredictionDropsNoRowInSilence) {
  const auto count_rows = [&](const data::InputSchema& schema, const std::string& text) {
    return data::load_unlabelled(scratch.write("new.csv", text), schema).images.size(0);
  };
  const data::InputSchema named = table("site,a,b,c,d,label\nx,,1,1,1,p\n" + rows("y,{2},{2},{2},{2},{1}p")).schema;
  EXPECT_EQ(count_rows(named, "x,,,,\ny,1,2,3,4\ny,5,6,7,8\n"), 3);
  EXPECT_EQ(count_rows(named, "My title,,,,\ny,1,2,3,4\ny,5,6,7,8\n,,,,\n"), 2);
  EXPECT_THAT([&] { count_rows(named, "site,a,b,c,d\ny,1,2,3,4\n,,,,\ny,5,6,7,8\n"); },
              testing::ThrowsMessage<InputError>(HasSubstr("only empty cells above line 4")));
  const data::InputSchema unnamed = table(repeat_text(5, "red,S,p\nblue,M,q\n"), {.label_column = 2}).schema;
  EXPECT_EQ(count_rows(unnamed, "red,S\ngreen,XL\n"), 2);
  EXPECT_THAT([&] { count_rows(unnamed, "green,XL\nred,S\n"); },
              testing::ThrowsMessage<InputError>(HasSubstr("may be a header or a sample")));
}

TEST_F(Csv, OtherEncodingsAreDecoded) {
  std::string utf16 = "\xff\xfe";
  for (const char c : flowers) utf16 += {c, '\0'};
  EXPECT_EQ(get_content(table(utf16)), get_content(table(flowers)));
  const std::string gbk = "<18,label\n1,\xba\xcf\n2,\xb4\xce\n";
  EXPECT_EQ(table(gbk, {.encoding = "gbk"}).classes, (Strings{"合", "次"}));
  EXPECT_TRUE(rejects_table(gbk, {"line 2", "encoding"}));
  EXPECT_TRUE(is_rejected({{"t.csv", gbk}}, {"not ascii text in line 2"}, {.encoding = "ascii"}));
  EXPECT_TRUE(is_rejected({{"t.csv", gbk}}, {"iconv --list"}, {.encoding = "none"}));
}

TEST_F(Csv, OtherFormatsAreNamedWithTheirConversion) {
  EXPECT_TRUE(rejects_table("PAR1\x15\x04", {"Parquet", "read_parquet"}));
  EXPECT_TRUE(is_rejected({{"a.parquet", "x"}, {"b.parquet", "x"}}, {"a.parquet is a Parquet"}));
  EXPECT_TRUE(
      rejects_table(pack({{"docProps/app.xml", "<x/>"}, {"xl/workbook.xml", "<x/>"}}, "zip"), {"Excel", "read_excel"}));
  EXPECT_TRUE(rejects_table(repeat_text(70, "% notes\n") + "@RELATION r\n@data\n" + flowers, {"ARFF", "loadarff"}));
}

}  // namespace
}  // namespace wick::test
