// Test and prediction tables, which must be read with the training schema.
#include <format>
#include <map>
#include <random>

#include "wick/tests/data/table_fixture.h"

namespace wick::test {
namespace {

TEST_F(Csv, OtherFilesUseTheTrainingSchema) {
  const data::InputSchema schema = table("id,length,width,kind\n1,5.5,3,rose\n2,0.25,12,iris\n").schema;
  const SplitContent row{"float32 [1, 2, 1, 1]", {200, 3}};
  for (const char* text : {"200,3", "7,200,3", "7,200,3,rose", "length,width\n200,3", "width,note,length\n3,x,200",
                           "id,length,width,kind\n7,200,3,"}) {
    EXPECT_EQ(read_for_prediction(schema, text), row) << text;
  }
  EXPECT_EQ(read_for_scoring(schema, "7,200,3,rose").labels, std::vector<std::string>{"rose"});
  EXPECT_TRUE(throws([&] { read_for_scoring(schema, "200,3"); }, {"has no labels"}));
  EXPECT_TRUE(throws([&] { read_for_prediction(schema, "length,height\n1,2"); }, {"lacks", "width"}));
  EXPECT_TRUE(throws([&] { read_for_prediction(schema, "w,l\n3,200"); }, {"lacks", "length, width", "by position"}));
  EXPECT_TRUE(throws([&] { read_for_scoring(schema, "length,width,fold\n200,3,1"); }, {"has no labels", "\"kind\""}));
  EXPECT_TRUE(throws([&] { read_for_prediction(schema, "1,2,3,4,5,6"); }, {"6 columns", "2 are features"}));

  const data::InputSchema images{.shape = {1, 8, 8}};
  const SplitContent dim{"uint8 [1, 1, 8, 8]", std::vector<float>(64, 1)};
  EXPECT_EQ(read_for_prediction(images, "1" + repeat_text(63, ",1")), dim);
  EXPECT_EQ(read_for_prediction(images, "7" + repeat_text(64, ",1")), dim);
}

TEST_F(Csv, MissingIdColumnIsNotMistakenForMissingLabel) {
  const data::InputSchema schema = table("0,1,2,3\n" + rows("1{0:02},{2},{3},{1}"), {.label_column = -1}).schema;
  for (const std::string header : {"", "0,1,2\n"}) {
    for (const char* pattern : {"2{0:02},{2},{3}", "{2},{3},{1}", "{2},{3},k{1}"}) {
      EXPECT_EQ(read_for_prediction(schema, header + rows(pattern)), read_for_prediction(schema, rows("{2},{3}")))
          << header << pattern;
    }
  }
  const data::InputSchema ignoring =
      table(rows("{2},{3},-{2},{1}"), {.label_column = -1, .ignore_columns = {0}}).schema;
  EXPECT_EQ(read_for_prediction(ignoring, "0.5,80,-1.5\n").values, (std::vector<float>{80, -1.5}));
}

TEST_F(Csv, AmbiguousColumnOrderIsRejected) {
  const data::InputSchema schema = table("id,a,b,label\n" + rows("{0},{3},{3},{1}")).schema;
  EXPECT_TRUE(throws([&] { read_for_prediction(schema, "7,80,1\n"); },
                     {"new.csv", "column 1 may or may not", "only the features"}));
  EXPECT_EQ(read_for_prediction(schema, "7,80,160\n").values, (std::vector<float>{80, 160}));
}

TEST_F(Csv, KeptRowIndexStaysAFeatureWhenAHeaderIsAdded) {
  const data::InputSchema schema = table(rows("{0},{2},{1}"), {.keep_columns = {0}}).schema;
  const SplitContent features = read_for_prediction(schema, rows("{0},{2}"));
  EXPECT_EQ(read_for_prediction(schema, "t,a,y\n" + rows("{0},{2},{1}")), features);
  EXPECT_EQ(read_for_prediction(schema, "t,id,a,y\n" + rows("{0},r{0},{2},{1}")), features);
}

TEST_F(Csv, AnIndexIsNeitherTheLabelNorAFeature) {
  const data::InputSchema first = table("label,0,1\n" + rows("{1},{3},{1}")).schema;
  for (const std::string header : {"", ",0,1\n"}) {
    EXPECT_TRUE(throws([&] { read_for_scoring(first, header + rows("{0},{3},{1}")); }, {"has no labels"})) << header;
  }
  const data::InputSchema last = table(rows("{1},{1},{1},{1}"), {.label_column = -1}).schema;
  EXPECT_EQ(read_for_prediction(last, ",0,1,2\n0,1,2,2\n").values, (std::vector<float>{1, 2, 2}));
}

TEST_F(Csv, ABadCellDoesNotChangeTheOrderOfColumns) {
  const data::InputSchema schema = table(rows("5{1}.5,3.{1},{1}")).schema;
  for (const std::string cell : {"x", "51cm"}) {
    EXPECT_TRUE(throws([&] { read_for_prediction(schema, cell + ",3.1,0\n"); }, {"row 1 (line 1), column 1"})) << cell;
  }
  EXPECT_EQ(read_for_prediction(table(rows("{1},5{1}.5,3.{1}")).schema, "0.5,51,3\n").values,
            (std::vector<float>{51, 3}));
}

TEST_F(Csv, LaterDaysAndUnseenClassesKeepTheTrainingOrder) {
  std::string days;
  for (int i = 0; i < 200; ++i) days += std::format("{},{},{}\n", i / 2, i % 5, i % 3);
  const data::InputSchema schema = table(days, {.label_column = -1}).schema;
  EXPECT_EQ(read_for_prediction(schema, rows("1{0:02},{1},{1}")), read_for_prediction(schema, rows("1{0:02},{1}")));

  const data::InputSchema corners = table(rows("0,{3},{3},{1}"), {.label_column = -1}).schema;
  EXPECT_EQ(read_for_scoring(corners, rows("0,{3},{3},1{1}")).labels.back(), "12");
  const data::InputSchema flags = table(rows("{1},{1},{1}"), {.label_column = -1}).schema;
  EXPECT_EQ(read_for_scoring(flags, rows("{1},{1},1")).labels, std::vector<std::string>(60, "1"));
}

TEST_F(Csv, PandasHeaderIsDetectedByFeatureRange) {
  const data::InputSchema schema = table("age,pay,label\n" + rows("4{1},5{3}.5,{1}")).schema;
  EXPECT_EQ(read_for_prediction(schema, "0,1\n45,520\n").values, (std::vector<float>{45, 520}));
  const data::InputSchema coded = table("0,1,2\n1,2,1\n0,2,2\n1,1,1\n", {.header = false, .label_column = 0}).schema;
  EXPECT_EQ(read_for_prediction(coded, "0,1,2\n1,2,2\n").values.size(), 4);
}

TEST_F(Csv, OneLargeCellDoesNotRescaleATableOfFlags) {
  const std::string flags = repeat_text(32, "0,1,");
  const data::InputSchema schema = table(rows(flags + "{1}"), {.label_column = -1, .keep_rows = true}).schema;
  for (const std::string outlier : {"2", "200"}) {
    const SplitContent read =
        read_for_prediction(schema, std::format("{}{}{}0\n", rows(flags + "{1}"), outlier, flags.substr(1)));
    EXPECT_EQ(read.type_and_shape, "float32 [61, 64, 1, 1]");
    EXPECT_EQ(read.values.back(), 1);
  }
  EXPECT_EQ(read_for_prediction(schema, repeat_text(32, "0,255,")).values.back(), 1);
}

TEST_F(Csv, OneOutlierDoesNotRescaleATableOfCounts) {
  const std::string counts = repeat_text(16, "0,1,1,2,");
  const data::InputSchema schema = table(rows(counts + "{1}"), {.label_column = -1}).schema;
  for (const std::string outlier : {"0.5", "300"}) {
    EXPECT_EQ(read_for_prediction(schema, std::format("{}{}{}0\n", rows(counts + "{1}"), outlier, counts.substr(1)))
                  .values.back(),
              2.0F / 255);
  }
  EXPECT_EQ(read_for_prediction(schema, repeat_text(31, "-1.5,200,") + "-1.5,255").values.back(), 1);
}

/// An order has a letter for each column: i for the ids, l for the label, and a, b and c for the features.
class RandomTableGenerator {
 public:
  explicit RandomTableGenerator(unsigned seed) : random_{seed} {
    for (const char column : std::string{"abc"}) kinds_[column] = draw_below(3);
    for (const char column : std::string{"il"}) kinds_[column] = draw_below(2);
  }

  unsigned draw_below(unsigned bound) { return random_() % bound; }

  void generate_rows(int rows) {
    rows_.assign(rows, {});
    for (auto& row : rows_) {
      row['i'] = std::format("{}{}", kinds_['i'] == 0 ? "" : "r", next_id_++);
      row['l'] = std::format("{}{}", kinds_['l'] == 0 ? "" : "k", draw_below(3));
      for (const char c : std::string{"abc"})
        row[c] = kinds_[c] == 0 ? std::format("{}.5", draw_below(9))
                                : std::to_string(10 + draw_below(kinds_[c] == 1 ? 40 : 9000));
    }
  }

  std::string text(const std::string& order) const {
    std::string text;
    for (const auto& row : rows_) {
      for (const char column : order) text += row.at(column) + ',';
      text.back() = '\n';
    }
    return text;
  }

 private:
  std::mt19937 random_;
  std::map<char, unsigned> kinds_;
  std::vector<std::map<char, std::string>> rows_;
  int next_id_ = 0;
};

TEST_F(Csv, HeaderlessTablesLoadInCommonColumnOrdersOrAreRejectedAsAmbiguous) {
  const std::vector<std::string> orders{"iabcl", "ilabc", "abcl", "labc", "iabc", "abc"};
  int rejected_count = 0;
  int attempt_count = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    RandomTableGenerator tables{seed};
    const std::string& trained = orders[tables.draw_below(4)];
    data::LoadOptions options{.label_column = static_cast<int>(trained.find('l'))};
    if (trained.front() == 'i') options.ignore_columns = {0};
    tables.generate_rows(60);
    const data::InputSchema schema = table(tables.text(trained), options).schema;
    const int row_count = std::array{1, 5, 40}[tables.draw_below(3)];
    tables.generate_rows(row_count);
    const SplitContent features = read_for_prediction(schema, tables.text("abc"));
    EXPECT_EQ(read_for_prediction(schema, tables.text(trained)), features) << seed;
    for (const std::string& order : orders) {
      ++attempt_count;
      try {
        EXPECT_EQ(read_for_prediction(schema, tables.text(order)), features)
            << seed << ": " << trained << " and " << order;
      } catch (const InputError& error) {
        // In a single row of the training width, a text ID cannot be told from a mistyped first feature.
        const bool may_be_typo =
            row_count == 1 && trained == "abcl" && tables.text(order).starts_with("r60") && order == "iabc";
        EXPECT_THAT(error.what(), testing::HasSubstr(may_be_typo ? "has \"r60\" in row 1" : "ambiguous")) << seed;
        ++rejected_count;
      }
    }
  }
  EXPECT_LT(rejected_count, attempt_count / 20);
}

}  // namespace
}  // namespace wick::test
