// Classes, held-out splits, selection and the search for known names.
#include "wick/data/dataset.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "wick/data/locate.h"
#include "wick/data/select.h"
#include "wick/tests/data/idx_fixture.h"

namespace wick::test {
namespace {

namespace fs = std::filesystem;
using Labels = std::vector<std::int32_t>;
using Names = std::vector<std::string>;

Labels get_labels(const data::Split& split) { return split.labels.to_vector<std::int32_t>(); }

/// In a Dataset fixture, a sample's one pixel is its row in the file.
Labels get_rows(const data::Split& split) {
  const auto pixels = split.images.view<std::uint8_t>();
  return {pixels.begin(), pixels.end()};
}

struct Dataset : IdxFixture {
  void set_labels(const Labels& train, const Labels& test = {}) {
    files.clear();
    for (const auto& [part, labels] : {std::pair{"train", train}, {"test", test}}) {
      if (labels.empty()) continue;
      const auto count = static_cast<std::uint32_t>(labels.size());
      std::string rows;
      while (rows.size() < count) rows += static_cast<char>(rows.size());
      files.push_back({part + std::string{"-images"}, make_idx_file({count, 1, 1}, rows)});
      files.push_back(
          {part + std::string{"-labels"}, make_idx_file({count}, std::string{labels.begin(), labels.end()})});
    }
  }
};

TEST_F(Dataset, ClassesKeepTheirValuesInNumericOrder) {
  set_labels({10, 2, 26, 2}, {26, 10});
  const data::Dataset dataset = load();
  EXPECT_EQ(dataset.classes, (Names{"2", "10", "26"}));
  EXPECT_EQ(get_labels(dataset.train), (Labels{1, 0, 2, 0}));
  EXPECT_EQ(get_labels(dataset.test), (Labels{2, 1}));
  EXPECT_EQ(dataset.count_unseen_test_samples(), 0);
  EXPECT_FALSE(dataset.held_out);
}

TEST_F(Dataset, UnseenTestClassesComeLastAndAreCounted) {
  set_labels({5, 3}, {9, 3, 1, 9});
  const data::Dataset dataset = load();
  EXPECT_EQ(dataset.classes, (Names{"3", "5", "1", "9"}));
  EXPECT_EQ(dataset.train.classes, 2);
  EXPECT_EQ(dataset.test.classes, 2);
  EXPECT_EQ(get_labels(dataset.test), (Labels{3, 0, 2, 3}));
  EXPECT_EQ(dataset.count_unseen_test_samples(), 3);
}

TEST_F(Dataset, HoldoutIsStratifiedOnSortedData) {
  Labels sorted(50, 0);
  sorted.insert(sorted.end(), 10, 1);
  sorted.insert(sorted.end(), {2, 2, 3});
  set_labels(sorted);
  const data::Dataset dataset = load();
  EXPECT_TRUE(dataset.held_out);
  EXPECT_EQ(get_labels(dataset.test), (Labels{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2}));

  std::set<int> seen;
  for (const data::Split& split : {dataset.train, dataset.test}) {
    for (int i = 0; i < split.size(); ++i) {
      EXPECT_EQ(get_labels(split)[i], sorted[get_rows(split)[i]]);
      EXPECT_TRUE(seen.insert(get_rows(split)[i]).second);
    }
  }
  EXPECT_EQ(seen.size(), sorted.size());
  EXPECT_EQ(get_rows(load().test), get_rows(dataset.test));
  EXPECT_NE(get_rows(load({.split_seed = 1}).test), get_rows(dataset.test));
}

TEST_F(Dataset, TestFractionIsFromZeroUpToOne) {
  set_labels({0, 1});
  EXPECT_EQ(load({.test_fraction = 0}).train.size(), 2);
  EXPECT_EQ(load({.test_fraction = 0}).test.size(), 0);
  EXPECT_TRUE(is_rejected({"none can be held out"}));
  for (const double fraction : {-0.1, 1.0, double{NAN}}) {
    EXPECT_TRUE(throws([&] { load({.test_fraction = fraction}); }, {"test_fraction must be"}));
  }
}

TEST_F(Dataset, TestDataUsesItsTestSplitOrAllSamples) {
  const TemporaryDirectory other;
  write_idx_set(other / "both", {.train = 4, .test = 3, .height = 5, .width = 7});
  write_idx_set(other / "whole", {.train = 4, .test = 0, .height = 5, .width = 7});
  EXPECT_EQ(load({.test_data = other / "both"}).test.size(), 3);
  EXPECT_EQ(load({.test_data = other / "whole"}).test.size(), 4);
}

TEST_F(Dataset, SelectKeepsClassesInBothSplitsAndCapsOnlyTraining) {
  set_labels({5, 3, 7, 5, 5, 3, 3}, {5, 5, 5, 7, 9, 3});
  const data::Dataset selected = select(load(), {.keep_classes = {"5", "3"}, .per_class = 2});
  EXPECT_EQ(selected.classes, (Names{"3", "5"}));
  EXPECT_EQ(selected.test.classes, 2);
  EXPECT_EQ(get_rows(selected.train), (Labels{0, 1, 3, 5}));
  EXPECT_EQ(get_labels(selected.train), (Labels{1, 0, 1, 0}));
  EXPECT_EQ(get_rows(selected.test), (Labels{0, 1, 2, 5}));
  EXPECT_EQ(get_labels(selected.test), (Labels{1, 1, 1, 0}));
}

TEST_F(Dataset, ValidationIsStratifiedAndExcludedFromNormalization) {
  Labels sorted(20, 0);
  sorted.insert(sorted.end(), 8, 1);
  set_labels(sorted, {0});
  const data::Dataset selected = select(load(), {.per_class = 16, .validation = 0.25, .auto_normalize = true});
  EXPECT_EQ(get_labels(selected.validation), (Labels{0, 0, 0, 0, 1, 1}));
  const Labels rows = get_rows(selected.train);
  ASSERT_EQ(rows.size(), 18U);
  for (const int row : get_rows(selected.validation)) EXPECT_EQ(std::ranges::count(rows, row), 0);
  EXPECT_NEAR(selected.validation.normalization.mean[0], std::accumulate(rows.begin(), rows.end(), 0.0) / 18 / 255,
              1e-12);
  EXPECT_NE(get_rows(select(load(), {.per_class = 16, .validation = 0.25, .split_seed = 1}).train), rows);
}

TEST_F(Dataset, SourceValidationSplitOverridesHoldout) {
  set_labels({5, 3, 7, 5}, {3});
  files.push_back({"val/images.idx", make_idx_file({2, 1, 1}, "ab")});
  files.push_back({"val/labels.idx", make_idx_file({2}, "\3\7")});
  const data::Dataset selected = select(load(), {.keep_classes = {"5", "7"}, .validation = 0.5});
  EXPECT_FALSE(selected.validation_held_out);
  EXPECT_EQ(selected.train.size(), 3);
  EXPECT_EQ(get_labels(selected.validation), Labels{1});
  files.back().bytes = make_idx_file({2}, "\3\4");
  EXPECT_TRUE(is_rejected({"the class 4, which training lacks"}));
  files.pop_back();
  EXPECT_TRUE(is_rejected({"val-labels-idx1-ubyte"}));
}

TEST_F(Dataset, SelectMayLeaveTheTestSplitEmpty) {
  set_labels({1, 2, 3}, {3});
  EXPECT_EQ(select(load(), {.keep_classes = {"1", "2"}}).test.size(), 0);
}

TEST_F(Dataset, SelectDoesNotCopyAnUnchangedSplit) {
  const data::Dataset dataset = load();
  const data::Normalization normalization{{0.5}, {0.25}};
  const data::Dataset selected =
      select(dataset, {.keep_classes = dataset.classes, .per_class = 3, .normalization = normalization});
  EXPECT_EQ(selected.train.images.view<std::uint8_t>().data(), dataset.train.images.view<std::uint8_t>().data());
  EXPECT_EQ(selected.test.images.view<std::uint8_t>().data(), dataset.test.images.view<std::uint8_t>().data());
  EXPECT_EQ(selected.test.normalization, normalization);
  EXPECT_EQ(dataset.test.normalization, data::Normalization{});
}

TEST_F(Dataset, SelectMeasuresEachChannelOfTheSelectedTrainingSamples) {
  const std::string pixels{
      "\0\xff\x33\x33"
      "\xff\xff\x33\x33"
      "\1\2\3\4",
      12};
  train_images() = test_images() = make_idx_file({3, 2, 1, 2}, pixels);
  train_labels() = test_labels() = make_idx_file({3}, "\1\2\2");
  const data::Normalization measured = select(load(), {.per_class = 1, .auto_normalize = true}).test.normalization;
  ASSERT_EQ(measured.mean.size(), 2);
  EXPECT_DOUBLE_EQ(measured.mean[0], 0.75);
  EXPECT_DOUBLE_EQ(measured.std[0], std::sqrt(3) / 4);
  EXPECT_DOUBLE_EQ(measured.mean[1], 0.2);
  EXPECT_EQ(measured.std[1], 1);
}

TEST_F(Dataset, SelectMeasuresFloatsUnscaledAndFarFromZero) {
  data::Dataset dataset;
  dataset.train.images = Tensor::from<float>({1e7F - 1, 1e7F + 1}, {2, 1, 1, 1});
  EXPECT_EQ(select(dataset, {.auto_normalize = true}).train.normalization, (data::Normalization{{1e7}, {1}}));
}

TEST_F(Dataset, SelectMeasuresEveryPixelOfAWideImage) {
  std::vector<std::uint8_t> pixels(150);
  std::ranges::iota(pixels.rbegin(), pixels.rend(), 106);
  data::Dataset dataset;
  dataset.train.images = Tensor::from(pixels, {1, 1, 1, 150});
  const data::Normalization measured = select(dataset, {.auto_normalize = true}).train.normalization;
  EXPECT_NEAR(measured.mean[0], 180.5 / 255, 1e-12);
  EXPECT_NEAR(measured.std[0], std::sqrt((150.0 * 150 - 1) / 12) / 255, 1e-12);
}

TEST_F(Dataset, SelectRejectsInvalidOptions) {
  set_labels({1, 2}, {3});
  const auto rejects = [&](const data::Selection& selection, const Names& substrings) {
    return throws([&] { select(load(), selection); }, substrings);
  };
  EXPECT_TRUE(rejects({.keep_classes = {"1", "3"}}, {"keep_classes has 3", "classes are 1, 2."}));
  EXPECT_TRUE(rejects({.per_class = 0}, {"per_class"}));
  EXPECT_TRUE(rejects({.normalization = {{0, 0, 0}, {1}}}, {"3 numbers for its mean"}));
  EXPECT_TRUE(rejects({.normalization = {{0}, {0}}}, {"positive std"}));
  EXPECT_TRUE(rejects({.normalization = {{NAN}, {1}}}, {"finite mean"}));
}

struct KnownName : testing::Test {
  void SetUp() override { fs::current_path(directory.path()); }
  void TearDown() override { fs::current_path(before); }

  TemporaryDirectory directory;
  fs::path before = fs::current_path();
  ScopedEnvironmentVariable root{"WICK_DATA", directory / "root"};
  ScopedEnvironmentVariable cache{"XDG_CACHE_HOME", directory / "cache"};
};

TEST_F(KnownName, IsSearchedForInOrder) {
  fs::create_directories("root/kmnist");
  int samples = 10;
  for (const char* location : {"cache/wick/kmnist", "data/KMNIST/raw", "data/kmnist", "root/kmnist"}) {
    write_idx_set(directory / location, {.train = ++samples, .test = 1});
    EXPECT_EQ(data::load("kmnist").train.size(), samples) << location;
  }
  EXPECT_EQ(data::load("kmnist").name, "kmnist");
  EXPECT_EQ(data::load("data/KMNIST/").name, "KMNIST");
}

TEST_F(KnownName, ThatIsMissingGivesTheFetchCommand) {
  if (fs::exists("/usr/share/datasets/kmnist")) GTEST_SKIP() << "kmnist is installed";
  EXPECT_TRUE(
      throws([] { data::load("kmnist"); }, {"wick data fetch kmnist", directory / "root", directory / "cache/wick"}));
}

TEST_F(KnownName, ThatIsMisspeltListsTheNames) {
  EXPECT_TRUE(throws([] { data::load("mnsit"); }, {"\"mnsit\"", "No such file", "mnist, fashion-mnist, kmnist"}));
}

TEST_F(KnownName, IsCachedUnderHomeWithoutXdg) {
  const ScopedEnvironmentVariable no_cache{"XDG_CACHE_HOME", std::nullopt};
  const ScopedEnvironmentVariable home{"HOME", "/home/me"};
  EXPECT_EQ(data::get_cache_directory(), "/home/me/.cache/wick");
}

}  // namespace
}  // namespace wick::test
