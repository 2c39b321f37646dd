// CSV dialects, header detection and column inference.

#include <format>
#include <functional>
#include <random>

#include "wick/data/select.h"
#include "wick/data/strings.h"
#include "wick/tests/data/packing.h"
#include "wick/tests/data/table_fixture.h"

namespace wick::test {
namespace {

TEST_F(Csv, EveryWayToSaveATableGivesTheSameSamples) {
  const SplitContent expected{"float32 [3, 2, 1, 1]", {5.5, -3, 0.25, 1200, 7, 2.5}, {"rose", "iris", "rose"}};
  for (const std::string& text : std::vector<std::string>{
           flowers, compress(flowers), pack({{"inner.csv", flowers}}, "zip"), "5.5,-3,rose\n0.25,1200,iris\n7,2.5,rose",
           "rose,5.5,-3\riris,.25,1.2e3\rrose,+7.,2.5\r",
           "length,Target,width\n5.5,rose,-3\n0.25,iris,1200\n7,rose,2.5\n",
           "\xEF\xBB\xBF\"a\",\"b\nc\",\"k\"\r\n\r\n\"5.5\",\"-3\",\"rose\"\r\n0.25,1200,iris\r\n,,\r\n7,2.5,rose\r\n",
           "sep=;\nFlowers, 2024;;\n;;\na;b;kind\n5,5;-3;rose\n0,25;1200;iris\n7;2,5;rose\n",
           "a,b,kind\n\"5,5\",-3,rose\n\"0,25\",1200,iris\n7,\"2,5\",rose\n",
           "My flowers\na\tb\tkind\n5.5\t-3\trose\n0.25\t1200\tiris\n7\t2.5\trose\n",
           "2024\na, b, kind,\n 5.5 , -3, rose ,\n0.25, 1200, iris,\n7, 2.5, rose,\n",
           "# a b kind\n5.5  -3 rose\n  0.25 1200\tiris\n7 2.5 rose\n",
           ",a,b,kind\n0,5.5,-3,rose\n1,0.25,1200,iris\n2,7,2.5,rose\n",
           "Id,kind,a,b,Unnamed: 4\n9,rose,5.5,-3,\n4,iris,0.25,1200,\n6,rose,7,2.5,\n",
           "\"a\",\"b\",\"kind\"\n\"1\",5.5,-3,\"rose\"\n\"2\",0.25,1200,\"iris\"\n\"3\",7,2.5,\"rose\"\n"}) {
    EXPECT_EQ(get_content(table(text)), expected) << text;
  }
}

TEST_F(Csv, NumbersAreRoundedAsTheStandardLibraryRoundsThem) {
  std::mt19937 random{1};
  std::string text;
  std::vector<float> expected;
  for (int i = 0; i < 2000; ++i) {
    // Every third value is as close to the midpoint of two floats as its digits allow.
    const double midpoint = 1 + std::ldexp(2.0 * static_cast<double>(random() % 100'000) + 1, -24);
    const std::string cell =
        i % 3 == 0
            ? std::format("{:.{}f}", midpoint, 15 + i % 5)
            : std::format("{:.{}f}", std::ldexp(static_cast<int>(random()), -static_cast<int>(random() % 40)), i % 18);
    text += cell + (i % 2 == 0 ? ",a\n" : ",a long label\n");
    expected.push_back(static_cast<float>(std::stod(cell)));
  }
  EXPECT_EQ(get_content(table(text)).values, expected);
}

TEST_F(Csv, RowsOfPixelsAreImagesAndOtherRowsAreFeatures) {
  const auto get_type_and_shape = [](int columns, const char* cell, const data::LoadOptions& options = {}) {
    return get_content(table(rows("{1}" + repeat_text(columns - 1, cell) + ",0"), options)).type_and_shape;
  };
  EXPECT_EQ(get_type_and_shape(784, ",{3}"), "uint8 [60, 1, 28, 28]");
  EXPECT_EQ(get_type_and_shape(64, ",16"), "uint8 [60, 1, 8, 8]");
  EXPECT_EQ(get_type_and_shape(192, ",{3}"), "uint8 [60, 3, 8, 8]");
  EXPECT_EQ(get_type_and_shape(100, ",0.5"), "float32 [60, 1, 10, 10]");
  EXPECT_EQ(get_type_and_shape(100, ",{2}"), "float32 [60, 100, 1, 1]");
  EXPECT_EQ(get_type_and_shape(16, ",{3}", {.label_column = 0}), "float32 [60, 16, 1, 1]");
  EXPECT_EQ(get_type_and_shape(12, ",{3}", {.image_size = {{3, 4}}}), "uint8 [60, 1, 3, 4]");
  EXPECT_EQ(get_type_and_shape(64, ",{3}", {.keep_rows = true}), "uint8 [60, 64, 1, 1]");
  EXPECT_TRUE(is_rejected({{"t.csv", flowers}}, {"2 features", "image_size"}, {.image_size = {{3, 4}}}));
}

TEST_F(Csv, TheLabelIsTheOnlyColumnThatCouldBeOne) {
  const auto label = [](const std::string& text) { return get_label_column(table(text)); };
  EXPECT_EQ(label(rows("{1},{2},7")), 0);
  EXPECT_EQ(label(rows("7,{2},{1}")), 2);
  EXPECT_EQ(label(rows("{2},-{2},{1}.0")), 2);
  EXPECT_EQ(label(rows("{1}" + repeat_text(64, ",{3}"))), 0);
  EXPECT_EQ(label(rows(repeat_text(64, "{3},") + "{1}")), 64);
  EXPECT_EQ(label(rows("{0}007,k{1},{2}")), 1);
  EXPECT_EQ(label("a,b,notes\n" + rows("{2},{1},")), 1);
  EXPECT_EQ(table("0.5,10.0\n1.5,2e0\n2.5,10\n").classes, (std::vector<std::string>{"2", "10"}));
}

TEST_F(Csv, AmbiguousLabelRequiresLabelColumn) {
  const std::string text = "a,b,c\n" + rows("{1},{2},{3}");
  EXPECT_TRUE(rejects_table(text, {"t.csv", "column 1", "column 3", "label_column"}));
  EXPECT_TRUE(rejects_table(rows("{2},{2},{2}"), {"no column that looks like", "label_column"}));
  EXPECT_TRUE(rejects_table("label,x,target\n" + rows("{1},{2},{3}"), {"label_column=label", "label_column=target"}));
  EXPECT_TRUE(rejects_table(rows("0" + repeat_text(783, ",{3}")), {"label_column", "wick predict"}));
  EXPECT_TRUE(rejects_table("temp,date\n" + rows("{2},May {0}"), {"no column that looks like"}));
  EXPECT_TRUE(rejects_table("size,y,score\n" + rows("{3},{1},{2}"), {"\"size\"", "\"y\"", "label_column"}));
  for (const char* given : {"c", "C", "2", "-1"}) EXPECT_EQ(table(text, {.label_column = given}).classes.size(), 4);
  EXPECT_TRUE(is_rejected({{"t.csv", text}}, {"no such column", "a, b, c"}, {.label_column = "3"}));
}

TEST_F(Csv, ColumnNameTakesPrecedenceOverIndex) {
  const std::string text = ",0,1,2\n" + rows("{0},{2},{3},{1}");
  EXPECT_EQ(get_label_column(table(text, {.label_column = "2"})), 3);
  EXPECT_EQ(get_label_column(table(text, {.label_column = 2})), 2);
}

TEST_F(Csv, IdColumnsAreIgnored) {
  for (const std::string& text : {rows("{0},{2},{1}"), rows("{4},{2},{1}"), rows("84{4}302,k{1},{2}"),
                                  "No,a,b\n" + rows("{0},{2},{1}") + "63,0.5,1"}) {
    EXPECT_EQ(table(text).schema.table.find_columns(data::ColumnRole::id), std::vector{0}) << text;
  }
  const std::string large = rows("84{4}302,{2},{1}");
  EXPECT_TRUE(rejects_table(large, {"IDs or a feature", "ignore_columns = [0]"}));
  EXPECT_EQ(table(large, {.ignore_columns = {0}}).schema.shape[0], 1);
  EXPECT_EQ(table("income,a,b\n" + large).schema.shape[0], 2);
  const data::InputSchema schema = table(rows("{2},-{2},{1}")).schema;
  EXPECT_EQ(read_for_prediction(schema, rows("{4},{2},-{2}")), read_for_prediction(schema, rows("{2},-{2}")));
}

TEST_F(Csv, RowIndexColumnIsIgnoredForAnyNameAndPosition) {
  const auto make_numbered_table = [](const std::string& header, const std::string& pattern, const auto& id,
                                      int count = 60) {
    std::string text = header;
    for (int i = 0; i < count; ++i) text += fill_pattern(pattern, id(i), 3 * i / count, i * 7 % 11 + 0.5);
    return text;
  };
  const auto from_1001 = [](int i) { return 1001 + i; };
  const SplitContent expected = get_content(table(make_numbered_table("", "{2},{2},{1}\n", from_1001)));
  for (const auto& [header, pattern] :
       std::vector<std::pair<std::string, std::string>>{{"Nr,a,b,y\n", "{0},{2},{2},{1}\n"},
                                                        {"a,Nr,b,y\n", "{2},{0},{2},{1}\n"},
                                                        {"a,b,y,Nr\n", "{2},{2},{1},{0}\n"},
                                                        {"", "{1},{2},{0}.0,{2}\n"}}) {
    for (const auto& id : std::vector<std::function<int(int)>>{from_1001, [](int i) { return 60 - i; },
                                                               [](int i) { return 1000 * (i / 20) + i % 20; },
                                                               [](int i) { return 500 + i * 7 % 60; }}) {
      const std::string text = make_numbered_table(header, pattern, id);
      const data::Dataset dataset = table(text);
      EXPECT_EQ(get_content(dataset), expected) << text;
      EXPECT_EQ(dataset.schema.table.find_columns(data::ColumnRole::id).size(), 1);
      EXPECT_EQ(read_for_scoring(dataset.schema, text), expected);
      EXPECT_EQ(read_for_prediction(dataset.schema, make_numbered_table(header, pattern, id, 1)).values,
                (std::vector<float>{0.5, 0.5}));
    }
  }
  const std::string named = make_numbered_table("Nr,a,label\n", "{0},{2},{1}\n", from_1001);
  EXPECT_TRUE(table(named).warnings.at(0).contains("Nr (ID)"));
  EXPECT_EQ(table(named, {.keep_columns = {"Nr"}}).schema.shape[0], 2);
  EXPECT_TRUE(is_rejected({{"t.csv", named}}, {"both keep_columns"}, {.ignore_columns = {0}, .keep_columns = {"Nr"}}));

  const data::InputSchema unnamed = table(make_numbered_table("", "{2},{0},{1}\n", from_1001)).schema;
  EXPECT_EQ(read_for_scoring(unnamed, "a,Nr,y\n2.5,7,1\n").values, std::vector<float>{2.5});
  EXPECT_EQ(read_for_prediction(unnamed, "a,Nr\n" + rows("{2},{0}")), read_for_prediction(unnamed, rows("{2}")));
}

TEST_F(Csv, LeadingRowIndexIsDetectedForAnyStartValue) {
  const data::InputSchema plain = table(rows("{2},-{2},{1}")).schema;
  for (const std::string count : {"{0}", "1{0:02}"}) {
    EXPECT_EQ(table("age,label\n" + rows(count + ",{1}")).schema.shape[0], 1) << count;
    EXPECT_TRUE(table("age,a,label\n" + rows(count + ",{2},{1}")).warnings.at(0).contains("age (ID)"));
    EXPECT_EQ(table("Nr,step,label\n" + rows(count + ",{0},{1}")).schema.table.find_columns(data::ColumnRole::id),
              std::vector{0});
    EXPECT_EQ(table("Nr,a,b,label\n" + rows(count + ",{0},{0},{1}")).schema.table.find_columns(data::ColumnRole::id),
              std::vector{0});
    EXPECT_EQ(read_for_prediction(plain, rows(count + ",{2},-{2}")), read_for_prediction(plain, rows("{2},-{2}")))
        << count;
  }
}

TEST_F(Csv, AFeatureThatOnlyResemblesIdsStays) {
  const data::Dataset sorted = table("a,dose,y\n" + rows("{2},{0}0,{1}"));
  EXPECT_EQ(sorted.schema.shape[0], 2);
  EXPECT_EQ(table("hours,a,label\n1,5,n\n2,7,n\n3,5,n\n4,6,n\n5,8,y\n6,5,y\n7,7,y\n8,6,y\n9,8,y\n").schema.shape[0], 2);
  EXPECT_EQ(table("y,step\n" + rows("k{1},{0}")).schema.shape[0], 1);
  EXPECT_EQ(table("a,b,rank,c,y\n" + rows("{2},{2},{4},{2},{1}")).schema.shape[0], 4);
  EXPECT_EQ(table(rows("{1}" + repeat_text(64, ",{0}"))).schema.shape, (Shape{1, 8, 8}));
}

TEST_F(Csv, AHeaderMayBeMadeOfNumbers) {
  const data::LoadOptions last{.label_column = -1};
  for (const auto& [header, pattern] : std::vector<std::pair<std::string, std::string>>{
           {"0,1,2,3", "{2},{2},{2},{1}"},
           {"0,1,2,3,4", "7,{3},{1},{0},k{1}"},
           {",0,1,2", "{0},7,{0}00,{1}"},
           {"0,1,y", "{2},{2},k{1}"},
           {"0,1", "{3},k{1}"},
           {"400,402,y", "{2},{2},{1}"},
           {"900,902,904,906,908,910,912,914,kind", repeat_text(8, "{2},") + "k{1}"},
           {"0,0.1,253,253.1,0.2", "{1},0,{3},{3},0"}}) {
    const std::string body = rows(pattern);
    EXPECT_EQ(get_content(table(std::format("{}\n{}", header, body), last)), get_content(table(body, last))) << header;
  }
  EXPECT_EQ(table("0,1,2,k0\n" + rows("{1},{1},{1},k{1}"), last).train.size(), 61);
  EXPECT_EQ(table("0,1,a\n1,0,b\n1,1,c\n", last).train.size(), 3);
}

TEST_F(Csv, AmbiguousHeaderRequiresAnOptionThatAppliesToOtherTables) {
  const std::string text = "0,1,2\n" + rows("0,{0},{1}").substr(std::size("0,0,0\n0,1,1"));
  EXPECT_TRUE(rejects_table(text, {"\"0,1,2\"", "header = true"}));
  for (const bool header : {false, true}) {
    const data::Dataset dataset = table(text, {.header = header});
    EXPECT_EQ(dataset.train.size(), header ? 58 : 59);
    EXPECT_EQ(read_for_scoring(dataset.schema, text), get_content(dataset));
    EXPECT_EQ(read_for_scoring(dataset.schema, "5,3,1\n4,4,0\n").labels.size(), 2);
  }
  EXPECT_TRUE(is_rejected({{"t.csv", flowers}}, {"\"length\" in row 1"}, {.header = false}));
  EXPECT_TRUE(is_rejected({{"t.csv", "1,2"}}, {"no rows below"}, {.header = true}));
}

TEST_F(Csv, PandasHeaderIsDetectedWithOneOrTwoFeatures) {
  const std::string shuffled_fraction = "{4}.5";
  for (const auto& [header, pattern] :
       std::vector<std::pair<std::string, std::string>>{{"0,1", shuffled_fraction + ",{1}"},
                                                        {"0,1", "90{4:02},{1}"},
                                                        {"0,kind", shuffled_fraction + ",k{1}"},
                                                        {"0,kind", "{3},k{1}"},
                                                        {"kind,0", "k{1},{3}"},
                                                        {"0,1,kind", "{3},{1},k{1}"},
                                                        {"0,1,2", shuffled_fraction + ",{3},k{1}"},
                                                        {"0,1,0", shuffled_fraction + ",-{4}.5,{1}"},
                                                        {"0,0,1", "{1},-{4}.5," + shuffled_fraction},
                                                        {"0,0", "{3},k{1}"},
                                                        {",0,kind", "{0},{3},k{1}"},
                                                        {",0,0", "{0},{2},{1}"}}) {
    const std::string body = rows(pattern);
    const std::string text = std::format("{}\n{}", header, body);
    const int label = header == "kind,0" || header == "0,0,1" ? 0 : -1;
    const data::Dataset dataset = table(text, {.label_column = label});
    const SplitContent expected = get_content(table(body, {.header = false, .label_column = label}));
    EXPECT_EQ(get_content(dataset), expected) << header;
    EXPECT_EQ(read_for_scoring(dataset.schema, text), expected) << header;
  }
  const data::InputSchema one = table("0,1\n" + rows(shuffled_fraction + ",{1}")).schema;
  EXPECT_EQ(read_for_prediction(one, "0\n" + rows(shuffled_fraction)),
            read_for_prediction(one, rows(shuffled_fraction)));
  const data::InputSchema two = table("0,1,2\n" + rows(shuffled_fraction + ",{2},{1}")).schema;
  EXPECT_EQ(read_for_prediction(two, "0,1\n0.5,1.5\n").values, (std::vector<float>{0.5, 1.5}));
}

TEST_F(Csv, AmbiguousPandasHeaderIsRejected) {
  for (const std::string& text : {"0,1\n" + rows("{3},{1}"), "0,1,2\n" + rows("{3},{1},{1}") + "0,1,2\n",
                                  std::string{"0,1\n0.5,1\n0.25,0\n0.75,1\n"}, "0,1\n" + rows("{2},{1}")}) {
    EXPECT_TRUE(rejects_table(text, {"header = true"})) << text;
  }
  EXPECT_EQ(table("0,0\n" + rows("{2},{1}")).train.size(), 61);
  EXPECT_EQ(read_for_prediction(table(flowers).schema, "0,1\n1,1\n2,0\n0,0\n").values.size(), 8);
}

TEST_F(Csv, LabelsKeepLeadingZerosAndAreUnicodeNormalized) {
  EXPECT_EQ(table("0.5,1\n1.5,01\n2.5,001\n").classes, (std::vector<std::string>{"001", "01", "1"}));
  const auto codes =
      load({{"train.csv", "0.5,01\n1.5,XX\n2.5,caf\u00e9"}, {"val.csv", "0.5,01"}, {"test.csv", "0.5,cafe\u0301"}});
  EXPECT_EQ(codes.classes, (std::vector<std::string>{"01", "XX", "caf\u00e9"}));
}

TEST_F(Csv, SpacesWithinCellsAreNotDelimiters) {
  const std::string text = "kind,date,price\n" + rows("k{1},Jan 1 2000,{0}");
  EXPECT_EQ(get_content(table(text, {.ignore_columns = {"date"}})), get_content(table(rows("k{1},{0}"))));
}

TEST_F(Csv, ABadCellIsGivenByRowAndColumn) {
  for (const std::string cell : {"-inf", "1e39", "1e999", "12 kg", "\"1,234\""}) {
    EXPECT_TRUE(rejects_table(flowers + "\n1," + cell + ",iris\n", {"t.csv", "row 4 (line 6), column 2 (\"width\")"}))
        << cell;
  }
  EXPECT_TRUE(rejects_table("a;label\n1,5;0\n2,5;0\n1.234;1\n", {"\"1.234\"", "row 3"}));
  EXPECT_EQ(table("a,label\n1,EU\n2,NA\n").classes.back(), "NA");
  EXPECT_TRUE(rejects_table(rows("{2},{2},{1}") + "1,2,sum", {"\"sum\" in row 61", "other labels are numbers"}));
  EXPECT_TRUE(rejects_table("-,-,-,0.2,0\n" + rows("{2},{2},{2},{2},{1}"), {"\"-\" in row 1 (line 1)"}));
  EXPECT_TRUE(rejects_table(rows("\"1,{3}00.5\",{2},k{1}"), {"\"1,000.5\" in row 1", "plain numbers"}));
  EXPECT_TRUE(rejects_table("a,label\n1,0\n2,0.5\n", {"such as 0.5", "regression"}));
  EXPECT_TRUE(rejects_table(flowers + "1,2,iris,3\n", {"4 cells in row 4", "3 columns"}));
  EXPECT_TRUE(rejects_table(flowers + "1", {"1 cells in row 4", "cut off"}));
  EXPECT_TRUE(rejects_table(flowers + "1,2,\"ir", {"line 5", "never closed"}));
}

TEST_F(Csv, RejectsNonTableFiles) {
  EXPECT_TRUE(rejects_table("", {"is empty"}));
  EXPECT_TRUE(rejects_table("<!DOCTYPE html>", {"web page"}));
  EXPECT_TRUE(rejects_table("a,b,label\n", {"no rows below"}));
  EXPECT_TRUE(rejects_table("a,label\n1,caf\xe9\n2,tea\n", {"not UTF-8"}));
  EXPECT_TRUE(rejects_table(std::string(300'000, ',') + "1\n", {"limit of 262144 columns"}));
}

TEST_F(Csv, ADirectoryHasATableForEachSplit) {
  std::vector<NamedFile> files{{"x_train.csv.gz", compress(flowers)},
                               {"x_test.csv", "label,width,length\ndaisy,1,2\n"},
                               {"sample_submission.csv", "Id,Label\n1,0\n"},
                               {"a/1.png", ""},
                               {"b/1.png", ""}};
  EXPECT_EQ(get_content(load(files), &data::Dataset::test), (SplitContent{"float32 [1, 2, 1, 1]", {2, 1}, {"daisy"}}));
  EXPECT_EQ(load({{"all.zip", pack(files, "zip")}}).count_unseen_test_samples(), 1);
  files[1].bytes = "length,width\n1,2\n";
  EXPECT_EQ(load(files).test.size(), 0);
  EXPECT_TRUE(load(files).notes.back().ends_with("x_test.csv has no labels, so it is left out."));
  const auto named = load({{"train_val.csv", flowers}, {"dev.csv", flowers}, {"eval.csv", flowers}, {"more.csv", "1"}});
  EXPECT_EQ(named.validation.size() + named.test.size(), 6);
  EXPECT_TRUE(named.notes.front().ends_with("more.csv."));
  EXPECT_TRUE(is_rejected({{"a.csv", flowers}, {"b.csv", flowers + "1,2,iris"}}, {"2 different tables", "b.csv"}));
}

TEST_F(Csv, EachFeatureIsNormalizedByItself) {
  const auto dataset = select(table("1000,0.25,a\n3000,0.75,b\n"), {.auto_normalize = true});
  EXPECT_EQ(dataset.train.normalization, (data::Normalization{{2000, 0.5}, {1000, 0.25}}));
  EXPECT_EQ(dataset.train.batches()[0].images.shape(), (Shape{2, 2}));
}

TEST_F(Csv, RowNumbersArePreservedAndDuplicatesAreCounted) {
  const auto dataset = select(data::load(scratch.write("t.csv", rows("{0}.5,{1}"))), {.keep_classes = {"1", "2"}});
  for (int i = 0; i < dataset.test.size(); ++i) {
    EXPECT_EQ(std::stod(dataset.test.sample_name(i)), dataset.test.images.view()[i] + 0.5);
  }
  EXPECT_EQ(dataset.test_samples_in_training, 0);
  const auto leaky = load({{"train.csv", flowers}, {"test.csv", "7,2.5,rose\n7,2.5,iris\n5.5,-3,rose\n7,2.6,rose\n"}});
  EXPECT_EQ(leaky.test_samples_in_training, 3);
  EXPECT_EQ(select(leaky, {.per_class = 1}).test_samples_in_training, 1);
}

TEST(Excerpt, EndsOnACodePointBoundary) {
  std::string cats;
  for (int i = 0; i < 13; ++i) cats += "猫";
  EXPECT_EQ(data::format_excerpt(cats + "a"), '"' + cats + "a\"");
  EXPECT_EQ(data::format_excerpt(cats + "猫"), '"' + cats + "...\"");
}

}  // namespace
}  // namespace wick::test
