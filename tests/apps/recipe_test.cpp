#include <gtest/gtest.h>

#include <random>

#include "wick/apps/recipe/model.h"
#include "wick/apps/recipe/schedule.h"
#include "wick/apps/recipe/study.h"
#include "wick/apps/recipe/toml.h"
#include "wick/core/error.h"

namespace wick::recipe {
namespace {

using Strings = std::vector<std::string>;

const std::string data_line = "data = 'mnist'\n";
const std::string head = "{ type = 'flatten' }, { type = 'linear', out = '$classes' }";
const std::string minimal = data_line + "layers = [" + head + "]\n";
const Task mnist{"mnist", {64, 1, 28, 28}, 10};

Study parse_study(const std::string& text, const Strings& set = {}) { return read_study({text, "/home/a.toml"}, set); }
Recipe parse_recipe(const std::string& text, const Strings& set = {}) {
  return parse_study(text, set).trials.at(0).recipe;
}
std::string make_recipe_text(const std::string& layers) { return data_line + "layers = [\n" + layers + "\n]\n"; }

Strings get_trial_names(const Study& study) {
  Strings names;
  for (const Trial& trial : study.trials) names.push_back(trial.recipe.name);
  return names;
}

// Each case is a recipe and a part of the error that it must get, from reading it or from building its model.
void expect_errors(const std::vector<std::pair<std::string, std::string>>& cases, const Strings& set = {}) {
  for (const auto& [text, expected] : cases) {
    std::string message = "no error";
    try {
      build_model(parse_recipe(text, set), mnist, {1 << 30, "the test"});
    } catch (const InputError& error) {
      message = error.what();
    }
    EXPECT_NE(message.find(expected), std::string::npos) << "actual: " << message << "\nexpected: " << expected;
  }
}

std::string repeat_text(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST(Recipe, DefaultsAreTheDocumentedOnes) {
  EXPECT_EQ(
      write_recipe(parse_recipe(make_recipe_text("{ type = 'conv2d', out = 4, kernel = [3, 2], name = 'c' },"
                                                 "{ type = 'max_pool2d', kernel = 2 }, { type = 'leaky_relu' }"))),
      R"(name = "a"
data = "mnist"
test_fraction = 0.2
split_seed = 0
transpose = false
validation = 0
normalize = { mean = 0, std = 1 }
optimizer = "adam"
lr = 0.001
weight_decay = 0
label_smoothing = 0
batch_size = 64
epochs = 10
seed = 0
shuffle = true
precision = "fp32"

layers = [
  { type = "conv2d", out = 4, kernel = [3, 2], stride = 1, padding = 0, dilation = 1, groups = 1, bias = true, name = "c" },
  { type = "max_pool2d", kernel = 2, stride = 2, padding = 0 },
  { type = "leaky_relu", slope = 0.01 },
]
)");
}

TEST(Recipe, AdamWDecaysByDefault) {
  EXPECT_EQ(parse_recipe(minimal + "optimizer = 'adamw'").weight_decay, 0.01);
  EXPECT_EQ(parse_recipe(minimal + "weight_decay = 0\noptimizer = 'adamw'").weight_decay, 0);
}

TEST(Recipe, WhatIsWrittenReadsBackExactly) {
  const Recipe first = parse_recipe(minimal + R"(name = "增加 \"q\" \\ \u001b\n"
optimizer = "sgd"
lr = 0.30000000000000004
momentum = 1e-20
nesterov = true
keep_classes = [3, "cat"]
per_class = 7
validation = 0.25
split_seed = 3
patience = 2
clip_norm = 0.5
class_weights = [1, 0.5]
augment = { shift = 2, flip = true }
schedule = { type = "step", step_size = 4 }
normalize = { mean = [0.1, 0.2, 0.3], std = 2 }
seed = 4611686018427387903)");
  const Recipe second = parse_recipe(write_recipe(first));
  EXPECT_EQ(second.name, "增加 \"q\" \\ \x1b\n");
  EXPECT_EQ(second.lr, 0.1 + 0.2);
  EXPECT_EQ(second.momentum, 1e-20);
  EXPECT_EQ(second.seed, 4611686018427387903);
  EXPECT_TRUE(second.selection == (data::Selection{{"3", "cat"}, 7, 0.25, 3, {{0.1, 0.2, 0.3}, {2}}}));
  EXPECT_EQ(second.patience, 2);
  EXPECT_EQ(second.clip_norm, 0.5);
  EXPECT_EQ(second.class_weights, (std::vector{1.0, 0.5}));
  EXPECT_TRUE(second.augment == (data::Augmentation{2, true}));
  EXPECT_EQ(to_toml(second.schedule), R"({ type = "step", step_size = 4, gamma = 0.1 })");
  EXPECT_EQ(write_recipe(second), write_recipe(first));
}

TEST(Recipe, ResidualBlocksNestTakeVariablesAndReadBack) {
  const std::string written = write_recipe(
      parse_recipe(make_recipe_text("{ type = 'residual', name = 'r', shortcut = '$skip', layers = ["
                                    "{ type = 'residual', layers = [{ type = 'dropout', p = '$p' }] }] }") +
                   "[vars]\np = 0.25\nskip = [{ type = 'GELU' }]"));
  EXPECT_EQ(written.substr(written.find("layers")), R"(layers = [
  { type = "residual", layers = [
    { type = "residual", layers = [
      { type = "dropout", p = 0.25 },
    ], shortcut = [] },
  ], shortcut = [
    { type = "gelu" },
  ], name = "r" },
]
)");
  EXPECT_EQ(write_recipe(parse_recipe(written)), written);
}

TEST(Recipe, FalseTurnsAnOptionalKeyOff) {
  const std::string keys =
      "schedule = 'cosine'\nclip_norm = 1\nclass_weights = 'balanced'\npatience = 1\naugment.flip = true\n"
      "normalize = 'auto'\nper_class = 5\nkeep_classes = [1, 2]\ntest_data = 'kmnist'";
  EXPECT_EQ(write_recipe(parse_recipe(minimal + keys, {"normalize=false", "per_class=false", "keep_classes=false",
                                                       "test_data=false", "schedule=false", "clip_norm=false",
                                                       "class_weights=false", "patience=false", "augment=false"})),
            write_recipe(parse_recipe(minimal)));
}

TEST(Recipe, StepMovesByEpochAndTheOtherSchedulesSpanTheRun) {
  const auto rate = [](const std::string& schedule, std::int64_t steps) {
    const Recipe read = parse_recipe(minimal, {"lr=0.5", "schedule=" + schedule});
    return build_schedule(read.schedule, 4, 10)(read.lr, steps).lr;
  };
  EXPECT_EQ(rate("{ type = 'step', step_size = 2, gamma = 0.5 }", 19), 0.5);
  EXPECT_EQ(rate("{ type = 'step', step_size = 2, gamma = 0.5 }", 20), 0.25);
  EXPECT_DOUBLE_EQ(rate("cosine", 20), 0.25);
  EXPECT_DOUBLE_EQ(rate("{ type = 'cosine', T_max = 20, eta_min = 0.1 }", 20), 0.1);
  EXPECT_NEAR(rate("one_cycle", 0), 0.5 / 25, 1e-12);
  EXPECT_NEAR(rate("one_cycle", 11), 0.5, 1e-12);
  EXPECT_NEAR(rate("one_cycle", 39), 0.5 / 25 / 1e4, 1e-12);
  EXPECT_NEAR(rate("{ type = 'one_cycle', max_lr = 2, total_steps = 10, pct_start = 0.5, div_factor = 2, "
                   "anneal_strategy = 'linear' }",
                   1),
              1.25, 1e-12);
  EXPECT_EQ(parse_study(minimal + "lr = 1\nschedule = { type = 'one_cycle', max_lr = 2 }").warnings,
            Strings{"/home/a.toml:3: lr has no effect, since the schedule has max_lr."});
}

TEST(Recipe, AcceptsBomCrlfAndPyTorchNames) {
  const Recipe typed = parse_recipe(
      "\xEF\xBB\xBF"
      "data = 'mnist'\r\nlr = 1\r\nepochs = 1e1\r\noptimizer = 'AdamW'\r\n"
      "layers = [{ type = 'ReLU' }, { type = 'LeakyReLU' }, { type = 'MaxPool2d', kernel = 2 }]\r\n");
  const Recipe clean = parse_recipe(data_line +
                                    "lr = 1.0\noptimizer = 'adamw'\n"
                                    "[[layers]]\ntype = 'relu'\n[[layers]]\ntype = 'leaky_relu'\n"
                                    "[[layers]]\ntype = 'max_pool2d'\nkernel = 2\n");
  EXPECT_EQ(write_recipe(typed), write_recipe(clean));
}

TEST(Recipe, PathsAreRelativeToWhereTheyWereWritten) {
  const std::string text = "data = 'sets/../digits'\nlayers = [" + head + "]";
  EXPECT_EQ(parse_recipe(text).data, "/home/digits");
  EXPECT_EQ(parse_recipe(text, {"data=other"}).data, std::filesystem::current_path() / "other");
  EXPECT_EQ(parse_recipe(text, {"data=fashion-mnist"}).data, "fashion-mnist");
}

TEST(Recipe, GridMultipliesEveryTrialInTheOrderWritten) {
  const Study grid = parse_study(make_recipe_text("{ type = 'linear', out = '$hidden' }") +
                                 "[grid]\nlr = [0.1, 0.2]\nhidden = [64, 8]\n"
                                 "[[trial]]\n[[trial]]\nname = 'short'\nepochs = 2\n");
  EXPECT_EQ(get_trial_names(grid), (Strings{"lr=0.1 hidden=64", "lr=0.1 hidden=8", "lr=0.2 hidden=64",
                                            "lr=0.2 hidden=8", "short lr=0.1 hidden=64", "short lr=0.1 hidden=8",
                                            "short lr=0.2 hidden=64", "short lr=0.2 hidden=8"}));
  std::string settings;
  for (const TrialSetting& setting : grid.trials[7].settings) settings += setting.key + '=' + setting.text + ' ';
  EXPECT_EQ(settings, "epochs=2 lr=0.2 hidden=8 ");
  EXPECT_EQ(grid.trials[7].recipe.layers[0].get<int>("out"), 8);
  EXPECT_EQ(grid.trials[3].recipe.epochs, 10);
}

TEST(Recipe, SetOverridesEveryTrialAndLeavesTheGrid) {
  const Study overridden = parse_study(minimal + "[grid]\nlr = [0.1, 0.2]\nseed = [1, 2]\n[[trial]]\nepochs = 2\n",
                                       {"lr=9", "lr = 0.5", "epochs=4", "optimizer=sgd"});
  ASSERT_EQ(get_trial_names(overridden), (Strings{"seed=1", "seed=2"}));
  EXPECT_EQ(overridden.trials[1].recipe.lr, 0.5);
  EXPECT_EQ(overridden.trials[1].recipe.epochs, 4);
  EXPECT_EQ(overridden.trials[1].recipe.optimizer, OptimizerKind::sgd);
}

TEST(Recipe, SetTakesWhatIsNotOneTomlValueAsText) {
  for (const std::string name : {"two words", "2026-01-01", "a=b", "1\nlr = 2", "it's \"this\""}) {
    EXPECT_EQ(parse_recipe(minimal, {"name=" + name}).name, name);
  }
}

TEST(Recipe, WarnsOnceOfWhatHasNoEffect) {
  EXPECT_EQ(parse_study(minimal + "momentum = 0.9\n[vars]\nepocs = 3\n[grid]\nseed = [1, 2]").warnings,
            (Strings{"/home/a.toml:3: momentum has no effect with adam; only sgd uses it.",
                     "/home/a.toml:5: no layer uses \"$epocs\", so epocs has no effect."}));
}

TEST(Recipe, EveryBuiltInBuildsWithoutAWarning) {
  ASSERT_GE(get_built_ins().size(), 4U);
  for (const BuiltIn& built : get_built_ins()) {
    const Study read = read_study(find_source(std::string{built.name}), {"data=mnist"});
    EXPECT_TRUE(read.warnings.empty());
    const Task table{"table", {64, 12, 1, 1}, 3};
    for (const Trial& trial : read.trials) build_model(trial.recipe, built.name == "tabular" ? table : mnist);
  }
  std::int64_t parameters = 0;
  for (const Tensor& tensor : build_model(read_study(find_source("lenet")).trials[0].recipe, mnist).parameters()) {
    parameters += tensor.shape().count();
  }
  EXPECT_EQ(parameters, 431'080);
}

TEST(RecipeErrors, UnknownNamesGetTheNearestKnownOne) {
  expect_errors({
      {minimal + "epocs = 3", "a.toml:3: unknown key \"epocs\".\nDid you mean epochs?"},
      {minimal + "learning_rate = 3", "Did you mean lr?"},
      {minimal + "[[trials]]", "Did you mean trial?"},
      {minimal + "[[trial]]\n[[trial]]\nbatchsize = 3",
       "a.toml:5: unknown key \"batchsize\".\nDid you mean batch_size?"},
      {minimal + "optimizer = 'rmsprop'", "unknown optimizer \"rmsprop\".\nUse sgd, adam or adamw."},
      {minimal + "normalize = { mean = 0, stdev = 1 }", "in normalize.\nDid you mean std?"},
      {make_recipe_text("{ type = 'conv' }"), "a.toml:3: unknown layer type \"conv\".\nDid you mean conv2d?"},
      {make_recipe_text("{ type = 'linear', out_features = 3 }"), "in layer 0 (linear).\nDid you mean out?"},
      {make_recipe_text("{ type = 'linear', out = '$hiden' }") + "[vars]\nhidden = 2", "Did you mean \"$hidden\"?"},
  });
  expect_errors({{minimal, "--set sed: unknown key \"sed\".\nDid you mean seed?"}}, {"sed=1"});
  expect_errors({{minimal, "expected KEY=VALUE"}}, {"lr"});
  expect_errors({{minimal, "not UTF-8"}}, {"name=\xff"});
}

TEST(RecipeErrors, UnsupportedValuesAreRejectedNotIgnored) {
  expect_errors({
      {minimal + "image_size = [32]", "a.toml:3: image_size must be a number or [height, width]"},
      {minimal + "image_size = 100000", "a.toml:3: image_size must be an integer from 1 to 2048"},
      {"lr = 1\rseed = 2\r", "a.toml: its lines end in a carriage return alone"},
      {minimal + "channels = 2", "a.toml:3: channels must be 1 for grey or 3 for colour"},
  });
}

TEST(RecipeErrors, WrongValuesAreNamedWithTheirLine) {
  expect_errors({
      {minimal + "lr = 'fast'", "a.toml:3: lr must be a number such as 0.5, not the text \"fast\"."},
      {minimal + "lr = nan", "lr must be a number"},
      {minimal + "lr = -1", "lr must be at least 0, not -1."},
      {minimal + "lr = 1e300", "lr must be at most"},
      {minimal + "label_smoothing = 2", "must be at most 1, not 2."},
      {minimal + "batch_size = 0", "batch_size must be an integer, 1 or more, not 0."},
      {minimal + "batch_size = 4294967297", "from 1 to 2147483647"},
      {minimal + "epochs = 1.5", "epochs must be an integer"},
      {minimal + "validation = 1", "validation must be below 1"},
      {minimal + "clip_norm = 0", "clip_norm must be above 0"},
      {minimal + "class_weights = [0, 0]", "above 0 for some class"},
      {minimal + "augment = { rotate = 3 }", "unknown key \"rotate\" in augment"},
      {minimal + "schedule = 'step'", "a.toml:3: the step schedule needs step_size"},
      {minimal + "schedule = { type = 'cosine', t_max = 3 }", "Did you mean T_max?"},
      {minimal + "schedule = { type = 'one_cycle', max_momentum = 1 }", "a.toml:3: max_momentum must be below 1"},
      {make_recipe_text("{ type = 'dropout', p = 2 }"), "p must be at most 1"},
      {make_recipe_text("{ type = 'residual', layers = [] }"), "layers must be a list"},
      {make_recipe_text("{ type = 'residual', layers = [\n{ type = 'linear' }] }"),
       "a.toml:4: layer 0.layers.0 (linear) needs"},
      {minimal + "shuffle = 1", "shuffle must be true or false"},
      {minimal + "keep_classes = []", "a list of labels"},
      {minimal + "normalize = { std = [1, 0] }", "std must be above 0"},
      {minimal + "optimizer = 'sgd'\nnesterov = true", "a.toml:4: nesterov needs a momentum"},
      {minimal + "name = 2026-01-01", "put it in quotes"},
      {minimal + "name = ''", "name is empty"},
      {minimal + "classes = 2", "counted from the data"},
      {minimal + "[grid]\nlr = 0.1", "a.toml:4: lr must be a list"},
      {minimal + "[trial]\nlr = 0.1", "double brackets"},
      {minimal + "\nlr = = 1", "a.toml:4: "},
      {"", "names no data"},
      {data_line, "has no layers"},
      {make_recipe_text("'relu'"), "layer 0 must be a table"},
      {make_recipe_text("{ out = 3 }"), "has no type"},
      {make_recipe_text("{ type = 'conv2d', out = 3 }"), "layer 0 (conv2d) needs the key kernel"},
      {make_recipe_text("{ type = 'max_pool2d', kernel = [1, 2, 3] }"), "[height, width]"},
      {make_recipe_text("{ type = 'linear', out = '$n' }") + "[vars]\nn = -1", "a.toml:6: out must be"},
      {make_recipe_text("{ type = 'residual', layers = [{ type = 'relu' }] }, { type = 'relu', name = '0.layers.0' }"),
       "two layers are named \"0.layers.0\""},
      {make_recipe_text("{ type = 'relu', name = '1' },\n{ type = 'relu' }"), "a.toml:4: two layers are named \"1\""},
  });
}

TEST(RecipeErrors, AModelThatDoesNotFitNamesItsLayer) {
  expect_errors({
      {make_recipe_text("{ type = 'flatten' },\n{ type = 'linear', out = 2 },\n{ type = 'relu' }"),
       "a.toml:4: layer 1 (linear) has 2 outputs, but mnist has 10 classes.\n"
       "Use out = \"$classes\", or choose two with keep_classes = [3, 5]."},
      {make_recipe_text("{ type = 'conv2d', out = 2, kernel = 29, name = 'c' }," + head),
       "layer c (conv2d): its output would be empty"},
      {make_recipe_text("{ type = 'max_pool2d', kernel = 2, padding = 2 }," + head),
       "a.toml:3: layer 0 (max_pool2d): "},
      {make_recipe_text(head + ", { type = 'max_pool2d', kernel = 2 }"), "Put it before flatten"},
      {make_recipe_text("{ type = 'linear', out = 10 }"), "whose output is [1, 28, 10]"},
      {make_recipe_text("{ type = 'flatten' }"), "no weights"},
      {make_recipe_text("{ type = 'conv2d', out = 2, kernel = 3, dilation = 14 }"), "the kernel spans 29x29"},
      {make_recipe_text("{ type = 'batch_norm1d' }"), "Use batch_norm2d"},
      {make_recipe_text("{ type = 'residual', layers = [{ type = 'relu' }], shortcut = [\n"
                        "{ type = 'conv2d', out = 2, kernel = 1, groups = 2 }] }"),
       "a.toml:4: layer 0.shortcut.0 (conv2d): groups = 2 must divide"},
      {make_recipe_text("{ type = 'residual', layers = [{ type = 'max_pool2d', kernel = 2 }] }"),
       "a.toml:3: layer 0 (residual): its layers give [1, 14, 14] and its shortcut gives [1, 28, 28]"},
      {make_recipe_text("{ type = 'flatten' }, { type = 'linear', out = 2000000000 }"),
       "layer 1 (linear): the model is too large for memory"},
      {make_recipe_text("{ type = 'conv2d', out = 8, kernel = 1, padding = 1000 }," + head), "smaller batch_size"},
  });
}

TEST(RecipeErrors, LimitsAreEnforced) {
  const std::string ten = " = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]\n";
  expect_errors({
      {minimal + "[grid]\nlr" + ten + "seed" + ten + "epochs" + ten + "batch_size" + ten, "more than 2000 trials"},
      {minimal + repeat_text("[[trial]]\n", 2001), "more than 2000 trials"},
      {minimal + "lr = " + repeat_text("[", 40) + repeat_text("]", 40), "nested more than 32 deep"},
      {minimal + "lr = " + repeat_text("[", 100'000), "nested"},
      {minimal + repeat_text("a.", 100'000) + "a = 1", "dots"},
      {minimal + repeat_text("#", 300'000), "larger than"},
      {make_recipe_text(repeat_text("{ type = 'relu' },", 1001)), "limit of 1000"},
      {make_recipe_text(repeat_text("{ type = 'residual', layers = [{ type = 'relu' }] },", 501)), "limit of 1000"},
      {make_recipe_text(repeat_text("{ type = 'residual', layers = [", 9) + head + repeat_text("] }", 9)),
       "more than 8 deep"},
      {make_recipe_text(repeat_text("'$a',", 400)) + "[vars]\na = [" + repeat_text("1,", 400) + "]", "expand to more"},
  });
}

TEST(RecipeErrors, ADamagedRecipeIsReadOrRejectedButNeverCrashes) {
  const std::string characters = "[]{}=,.\"'$-#\n 019e";
  std::mt19937 random{7};
  int rejected_count = 0;
  for (int round = 0; round < 500; ++round) {
    std::string text{get_built_in("mlp-sweep").text};
    text.replace(random() % text.size(), random() % 4, 1, characters[random() % characters.size()]);
    try {
      const std::string written = write_recipe(parse_recipe(text));
      EXPECT_EQ(write_recipe(parse_recipe(written)), written);
    } catch (const InputError& error) {
      EXPECT_TRUE(std::string_view{error.what()}.starts_with("/home/a.toml")) << error.what();
      ++rejected_count;
    }
  }
  EXPECT_GT(rejected_count, 100);
  EXPECT_LT(rejected_count, 500);
}

}  // namespace
}  // namespace wick::recipe
