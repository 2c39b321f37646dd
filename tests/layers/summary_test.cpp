#include "wick/layers/nn/summary.h"

#include "wick/core/ops.h"
#include "wick/core/run.h"
#include "wick/layers/nn/layers.h"
#include "wick/tests/data/throws.h"

namespace wick::test {
namespace {

std::vector<std::string> format_rows(const ModelSummary& summary) {
  std::vector<std::string> rows;
  rows.reserve(summary.layers.size());
  for (const LayerSummary& layer : summary.layers) {
    rows.push_back(layer.name + ' ' + to_string(layer.output) + ' ' + std::to_string(layer.parameters) + ' ' +
                   std::to_string(layer.multiply_adds));
  }
  return rows;
}

TEST(Summary, CountsTheGemmsInsideAModuleOfYourOwn) {
  struct Block : nn::Module {
    nn::Linear& up = register_module("up", nn::Linear{8, 16});
    Tensor forward(const Tensor& x) override { return x + matmul(relu(up(x)), up.weight); }
  };
  EXPECT_EQ(summarize(nn::Sequential{Block{}, nn::Linear{8, 3}}, {2, 8}).multiply_adds, 2 * (128 + 128 + 24));
}

TEST(Summary, GivesEachLayersOutputParametersAndMultiplyAdds) {
  nn::Sequential model{nn::Conv2d{1, 20, 5}, nn::ReLU{}, nn::MaxPool2d{2}, nn::Flatten{}};
  model.add(std::make_shared<nn::Linear>(2880, 10, nn::LinearOptions{.bias = false}), "fc");
  const ModelSummary summary = summarize(model, {2, 1, 28, 28});
  EXPECT_EQ(format_rows(summary),
            (std::vector<std::string>{"0 [2, 20, 24, 24] 520 576000", "1 [2, 20, 24, 24] 0 0", "2 [2, 20, 12, 12] 0 0",
                                      "3 [2, 2880] 0 0", "fc [2, 10] 28800 57600"}));
  EXPECT_EQ(summary.parameters, 29'320);
  EXPECT_EQ(summary.multiply_adds, 633'600);
  EXPECT_EQ(summary.parameter_bytes, 4 * 29'320);
  EXPECT_EQ(summary.activation_bytes, 4 * 2 * (784 + 2 * 11'520 + 2 * 2880 + 10));
}

TEST(Summary, ExpandsNestedSequencesAndCountsSharedWeightsOnce) {
  const nn::Linear shared{3, 3};
  const ModelSummary summary = summarize(nn::Sequential{shared, nn::Sequential{nn::ReLU{}, shared}}, {1, 3});
  EXPECT_EQ(format_rows(summary), (std::vector<std::string>{"0 [1, 3] 12 9", "1.0 [1, 3] 0 0", "1.1 [1, 3] 12 9"}));
  EXPECT_EQ(summary.parameters, 12);
  EXPECT_EQ(summary.multiply_adds, 18);
}

TEST(Summary, ExpandsResidualBlocks) {
  const nn::Sequential model{
      nn::Residual{nn::Sequential{nn::Conv2d{4, 6, 3, {.padding = 1, .groups = 2}}, nn::BatchNorm2d{6}},
                   nn::Sequential{nn::Conv2d{4, 6, 1}}}};
  const ModelSummary summary = summarize(model, {1, 4, 5, 5});
  EXPECT_EQ(format_rows(summary),
            (std::vector<std::string>{"0 [1, 6, 5, 5] 0 0", "0.layers.0 [1, 6, 5, 5] 114 2700",
                                      "0.layers.1 [1, 6, 5, 5] 12 0", "0.shortcut.0 [1, 6, 5, 5] 30 600"}));
  EXPECT_EQ(summary.multiply_adds, 3300);
}

TEST(Summary, LeavesStatisticsRandomNumbersAndModesAlone) {
  manual_seed(1);
  nn::Dropout untouched;
  manual_seed(1);
  const nn::Sequential model{nn::BatchNorm1d{3}, nn::ReLU{}, nn::Dropout{}};
  model.children()[1].module->eval();
  summarize(model, {4, 3});
  EXPECT_EQ(model.state_dict()[4].second.to_vector<std::int32_t>()[0], 0);
  EXPECT_EQ(model.children()[2].module->forward(ones({99})).to_vector(), untouched(ones({99})).to_vector());
  EXPECT_FALSE(model.children()[1].module->is_training());
}

TEST(Summary, ComputesNothingForALongModel) {
  nn::Sequential model;
  for (int i = 0; i < 600; ++i) model.add(std::make_shared<nn::Tanh>());
  const Trace trace;
  EXPECT_EQ(summarize(model, {2, 3}).output, (Shape{2, 3}));
  EXPECT_TRUE(trace.launches.empty());
}

TEST(Summary, NeedsNoMemoryForItsInput) {
  const ModelSummary summary = summarize(nn::Sequential{nn::Linear{1000, 10}, nn::ReLU{}}, {2'000'000, 1000});
  EXPECT_EQ(summary.multiply_adds, 20'000'000'000);
}

TEST(Summary, NamesTheLayerThatDoesNotFit) {
  nn::Sequential model{nn::Flatten{}};
  model.add(std::make_shared<nn::Linear>(10, 2), "fc");
  EXPECT_TRUE(throws([&] { summarize(model, {1, 3, 3}); }, {"layer fc", "[1, 9]"}));
}

}  // namespace
}  // namespace wick::test
