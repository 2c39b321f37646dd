// The expected metrics are scikit-learn's and SciPy's.

#include "wick/layers/train/metrics.h"

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "wick/apps/report/csv.h"
#include "wick/apps/report/samples.h"
#include "wick/apps/report/test_report.h"
#include "wick/apps/train/json.h"
#include "wick/apps/train/run_result.h"
#include "wick/kernels/cuda/backend.h"
#include "wick/layers/nn/layers.h"
#include "wick/layers/train/evaluate.h"
#include "wick/tests/apps/cli_fixture.h"

namespace wick::report {
namespace {

// Class 1 is never predicted, 2 occurs nowhere, and 4 is only ever predicted.
Metrics make_edge_case_metrics() {
  return compute_classification_metrics(std::array{0, 0, 0, 0, 1, 1, 1, 3, 3, 3, 3, 3, 5, 5},
                                        std::array{0, 0, 4, 3, 0, 3, 3, 3, 3, 3, 0, 5, 5, 4}, 6);
}
const std::vector<std::string> six_classes{"0", "1", "2", "3", "4", "5"};

TEST(TestMetrics, EqualScikitLearnsWithAbsentAndNeverPredictedClasses) {
  const test::Json json{train::format_json(train::make_metrics_json(make_edge_case_metrics(), six_classes))};
  for (const auto& [pointer, expected] : {std::pair{"/accuracy", 0.42857142857142855},
                                          {"/macro/precision", 0.3},
                                          {"/macro/recall", 0.32},
                                          {"/macro/f1", 0.3090909090909091},
                                          {"/weighted/precision", 0.39285714285714285},
                                          {"/weighted/recall", 0.42857142857142855},
                                          {"/weighted/f1", 0.40909090909090906},
                                          {"/per_class/1/precision", 0},
                                          {"/per_class/3/f1", 0.5454545454545454},
                                          {"/accuracy_interval/0", 0.21380798904474121},
                                          {"/accuracy_interval/1", 0.6740935542034925}}) {
    EXPECT_NEAR(json.number(pointer), expected, 1e-14) << pointer;
  }
  EXPECT_EQ(json.dump("/most_confused/0"), R"({"class":"1","count":2,"predicted":"3"})");
  EXPECT_EQ(json.dump("/most_confused/1"), R"({"class":"0","count":1,"predicted":"3"})");
  EXPECT_EQ(json.size("/most_confused"), 7U);
}

TEST(TestMetrics, TheTableHasScikitLearnsRowsAndValues) {
  EXPECT_EQ(make_classification_table(make_edge_case_metrics(), six_classes).render(),
            "class         precision  recall  f1-score  support\n"
            "------------  ---------  ------  --------  -------\n"
            "0                0.5000  0.5000    0.5000        4\n"
            "1                0.0000  0.0000    0.0000        3\n"
            "3                0.5000  0.6000    0.5455        5\n"
            "4                0.0000  0.0000    0.0000        0\n"
            "5                0.5000  0.5000    0.5000        2\n"
            "------------  ---------  ------  --------  -------\n"
            "accuracy                           0.4286       14\n"
            "macro avg        0.3000  0.3200    0.3091       14\n"
            "weighted avg     0.3929  0.4286    0.4091       14\n");
}

TEST(TestMetrics, TheIntervalOfAllOrNothingHasWidthAndStaysARate) {
  const Interval nothing = compute_accuracy_interval({.accuracy = 0, .per_class = {{.support = 5}}});
  EXPECT_NEAR(nothing.low, 0, 1e-14);
  EXPECT_NEAR(nothing.high, 0.43448246478317476, 1e-14);
  const Interval all = compute_accuracy_interval({.accuracy = 1, .per_class = {{.support = 10'000}}});
  EXPECT_NEAR(all.low, 0.9996160016293234, 1e-14);
  EXPECT_EQ(all.high, 1);
}

// The model passes each sample on as its logits. The fourth sample's class is one that training lacks.
void expect_predictions_on(Device device) {
  const data::Split split{Tensor::from<float>({2, 0, 1, 0, 0, 3, 40, 0, 0, 0, 1, 0, 0, 50, 0}, {5, 1, 1, 3}),
                          Tensor::from<std::int32_t>({0, 1, 2, 3, 0}, {5}), 3};
  nn::Sequential model{nn::Flatten{}};
  const auto [metrics, predictions] = evaluate_samples(model, split.to(device));
  ASSERT_EQ(predictions.size(), 5U);
  EXPECT_EQ(predictions[1].prediction, 2);
  EXPECT_NEAR(predictions[0].confidence, std::exp(2) / (std::exp(2) + 1 + std::exp(1)), 1e-6);
  EXPECT_NEAR(predictions[3].confidence, std::exp(1) / (std::exp(1) + 2), 1e-6);
  std::vector<int> order;
  order.reserve(metrics.mistakes.size());
  for (const SamplePrediction& mistake : metrics.mistakes) order.push_back(mistake.sample);
  EXPECT_EQ(order, (std::vector{4, 2, 1, 3}));
  EXPECT_EQ(metrics.loss, evaluate(model, split.to(device)).loss);
}

TEST(Predictions, HaveThePredictionsProbabilityAndListTheMostConfidentMistakesFirst) {
  expect_predictions_on(Device::cpu());
}

TEST(Predictions, AreTheSameOnAGpu_cuda) {
  if (kernels::cuda::probe_devices().devices == 0) GTEST_SKIP() << kernels::cuda::probe_devices().reason;
  expect_predictions_on(Device::cuda());
}

TEST(SampleGrid, HoldsImagesAsStoredAndFeaturesInDeviations) {
  const Tensor labels = Tensor::from<std::int32_t>({0, 1, 1}, {3});
  const data::Split images{
      Tensor::from<std::uint8_t>({0, 0, 0, 0, 9, 9, 9, 9, 0, 51, 102, 255}, {3, 1, 2, 2}), labels, 2, {{0.5}, {0.1}}};
  const plot::Tile image = make_sample_grid(images, std::array{2}, {"a", "b"}).tiles.at(0);
  EXPECT_THAT(image.values, testing::Pointwise(testing::FloatEq(), std::vector{0.0F, 0.2F, 0.4F, 1.0F}));
  EXPECT_EQ(image.label, 1);
  const data::Split rows{Tensor::from<float>({1000, 3, 7, 2000, 2, 7, 3000, 1, 7}, {3, 3, 1, 1}), labels, 2};
  EXPECT_EQ(make_sample_grid(rows, std::array{2}, {"a", "b"}).tiles.at(0).values, (std::vector<float>{1, -1, 0}));
}

TEST(CsvField, KeepsNamesTextAndNumbersNumbers) {
  for (const char* plain : {"", "cat", "-1", "+1", "-0.5", "-1e-05", "a-b", "-", "+", "增加"})
    EXPECT_EQ(format_csv_field(plain), plain);
  for (const std::string formula : {"=1+1", " =1", "+A1", "-1+1", "--1", "-inf", "@SUM(A1)"}) {
    EXPECT_EQ(format_csv_field(formula), "'" + formula);
  }
  EXPECT_EQ(format_csv_field("a,\"b\""), R"("a,""b""")");
  EXPECT_EQ(format_csv_field("a;b"), "\"a;b\"");
  EXPECT_EQ(format_csv_field("\t=1\r\n"), R"(\t=1\r\n)");
}

}  // namespace
}  // namespace wick::report
