#include <cmath>
#include <csignal>
#include <map>
#include <thread>

#include "wick/apps/train/output_directory.h"
#include "wick/data/dataset.h"
#include "wick/kernels/cuda/backend.h"
#include "wick/layers/saved_model.h"
#include "wick/tests/apps/cli_fixture.h"

namespace wick::test {
namespace {

using Train = CliFixture;
using Strings = std::vector<std::string>;

const std::string train_net = "train net.toml --device cpu ";

const std::string every_layer =
    R"(--set layers=[{type="conv2d",out=4,kernel=[3,2],padding=1,dilation=[1,2]},{type="gelu"},{type="residual",layers=[)"
    R"({type="conv2d",out=6,kernel=3,stride=2,padding=1,groups=2},{type="batch_norm2d"},{type="silu"}],shortcut=[)"
    R"({type="avg_pool2d",kernel=2},{type="conv2d",out=6,kernel=1},{type="tanh"}]},{type="leaky_relu",slope=0.2},)"
    R"({type="max_pool2d",kernel=2,stride=1},{type="adaptive_avg_pool2d",size=[2,3]},{type="sigmoid"},{type="flatten"},)"
    R"({type="batch_norm1d"},{type="relu"},{type="dropout",p=0.1},{type="linear",out="$classes"}] )";

TEST_F(Train, LearnsAndReportsEveryFieldAsJson) {
  const Result result = wick(train_net + "--json --quiet --out deep/run");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.err, "");
  const Json json = result.json();
  EXPECT_EQ(json.text("/name"), "net");
  EXPECT_EQ(json.text("/status"), "finished");
  EXPECT_EQ(json.text("/folder"), "deep/run");
  EXPECT_EQ(json.text("/device"), "cpu");
  EXPECT_EQ(json.number("/parameters"), 65 * 12 + 13 * 3);
  EXPECT_EQ(json.dump("/classes"), R"(["3","5","7"])");
  ASSERT_EQ(json.size("/epochs"), 3U);
  EXPECT_EQ(json.number("/epochs/2/epoch"), 3);
  EXPECT_LT(json.number("/epochs/2/train_loss"), json.number("/epochs/0/train_loss"));
  EXPECT_EQ(json.number("/epochs/2/test_loss"), json.number("/test/loss"));
  EXPECT_EQ(json.number("/epochs/2/test_accuracy"), 1);
  EXPECT_GE(json.number("/seconds"), json.number("/epochs/0/seconds") + json.number("/epochs/1/seconds"));
  EXPECT_EQ(json.number("/test/accuracy"), 1);
  EXPECT_EQ(json.dump("/test/macro"), R"({"f1":1.0,"precision":1.0,"recall":1.0})");
  EXPECT_DOUBLE_EQ(json.number("/test/weighted/f1"), 1);
  EXPECT_EQ(json.dump("/test/per_class/1"), R"({"class":"5","f1":1.0,"precision":1.0,"recall":1.0,"support":10})");
  EXPECT_EQ(json.dump("/test/confusion"), "[[10,0,0],[0,10,0],[0,0,10]]");

  EXPECT_EQ(read("deep/run/metrics.json"), result.out);
  EXPECT_EQ(list_names("deep/run"), (Strings{"accuracy.png", "checkpoint.safetensors", "confusion.png", "loss.png",
                                             "metrics.json", "mistakes.png", "model.safetensors", "per_class.png",
                                             "recipe.toml", "report.html", "weights.png"}));
  EXPECT_TRUE(read("deep/run/confusion.png").starts_with("\x89PNG"));
  const ModelInfo info = read_model_info("deep/run/model.safetensors");
  EXPECT_EQ(info.recipe, read("deep/run/recipe.toml"));
  EXPECT_EQ(info.classes, (Strings{"3", "5", "7"}));
  EXPECT_EQ(info.input, (Shape{1, 8, 8}));
}

TEST_F(Train, ResultsGoToStandardOutputAndPlainProgressToStandardError) {
  const Result result = wick(train_net, {"--set", "name=../\x1b[31m/x"});
  EXPECT_TRUE(result.out.starts_with("Test accuracy 100.00% ")) << result.out;
  EXPECT_TRUE(result.out.ends_with(" runs/x1b-31m-x-1\n")) << result.out;
  for (const char* part : {"Data: digits, 90 training", "fc1", "\nepoch 1/3", "\nepoch 3/3"}) {
    EXPECT_NE(result.err.find(part), std::string::npos) << part << " is not in\n" << result.err;
  }
  EXPECT_EQ(result.err.find_first_of("\r\x1b"), std::string::npos);
}

TEST_F(Train, TheSavedRecipeRepeatsTheRunFromAnywhereOnAnyThreadCount) {
  const std::string layers = R"(layers=[{type="conv2d",out=5,kernel=3,padding=1},{type="leaky_relu"},)"
                             R"({type="max_pool2d",kernel=2},{type="flatten"},{type="linear",out="$classes"}])";
  ASSERT_EQ(wick(train_net + "--out a --threads 1 --set normalize=auto --set seed=5 --set " + layers).status, 0);
  std::filesystem::current_path("a");
  ASSERT_EQ(wick("train recipe.toml --device cpu --out ../b --threads 3").status, 0);
  EXPECT_TRUE(read("model.safetensors") == read("../b/model.safetensors"));
}

TEST_F(Train, EveryLayerAndKeyRepeatsAndLoadsInTheLibrary) {
  directory.write("all.toml",
                  "validation = 0.2\npatience = 5\nclip_norm = 1\nclass_weights = 'balanced'\ntranspose = true\n"
                  "schedule = 'one_cycle'\naugment = { shift = 1, flip = true }\nnormalize = 'auto'\n" +
                      read("net.toml"));
  // The last batch has one sample.
  const Result result =
      wick("train all.toml --device cpu --json --out a --threads 1 --set batch_size=71 " + every_layer);
  ASSERT_EQ(result.status, 0) << result.err;
  ASSERT_EQ(wick("train a/recipe.toml --device cpu --out b --threads 3").status, 0);
  EXPECT_TRUE(read("a/model.safetensors") == read("b/model.safetensors"));
  EXPECT_EQ(wick("summary a --json").json().text("/layers/4/name"), "2.layers.1");

  const data::Split test = data::load("digits").test;
  const Tensor probabilities = load_model("a").probabilities(test.images);
  double loss = 0;
  for (int i = 0; i < test.size(); ++i)
    loss -= std::log(probabilities.view()[3 * i + test.labels.view<std::int32_t>()[i]]);
  EXPECT_NEAR(loss / test.size(), result.json().number("/test/loss"), 1e-5);
}

TEST_F(Train, AModelOfHundredsOfLayersTrains) {
  std::string layers = R"(--set layers=[{type="flatten"},{type="linear",out=3})";
  for (int i = 0; i < 200; ++i) layers += R"(,{type="residual",layers=[{type="tanh"}]})";
  const Result result = wick(train_net + "--set epochs=1 " + layers + "]");
  EXPECT_EQ(result.status, 0) << result.out;
}

TEST_F(Train, PatienceKeepsTheWeightsAndBuffersThatValidatedBest) {
  // The source's validation labels are wrong, so learning makes their loss worse while the test loss falls.
  std::filesystem::copy("digits/train-images-idx3-ubyte", "digits/val-images-idx3-ubyte");
  directory.write("digits/val-labels-idx1-ubyte", make_idx_file({90}, std::string(90, 3)));
  const std::string run = train_net + every_layer + "--json ";
  const Result result = wick(run + "--out a --set patience=2 --set epochs=50");
  const Json json = result.json();
  const auto best = static_cast<int>(json.number("/best_epoch"));
  EXPECT_EQ(json.text("/status"), "finished");
  ASSERT_EQ(json.size("/epochs"), best + 2U);
  const std::string epoch = "/epochs/" + std::to_string(best - 1);
  EXPECT_EQ(json.number("/validation/loss"), json.number(epoch + "/validation_loss"));
  EXPECT_EQ(json.number("/validation/accuracy"), json.number(epoch + "/validation_accuracy"));
  EXPECT_NE(result.err.find("validation loss"), std::string::npos);

  const Json shorter = wick(run + "--out b --set epochs=" + std::to_string(best)).json();
  EXPECT_EQ(read_weights("a"), read_weights("b"));
  EXPECT_EQ(json.dump("/test"), shorter.dump("/test"));
}

TEST_F(Train, BalancedWeightsAreCountedAfterValidationIsHeldOutAndDoNotWeighTheTestLoss) {
  write_idx_set("skewed", {.train = 12, .test = 8, .labels = {0, 0, 0, 1}, .height = 8, .width = 8});
  const std::string run = train_net + "--json --set data=skewed --set validation=0.1 --set epochs=1 --set lr=0 ";
  const Result plain = wick(run);
  EXPECT_NE(plain.err.find("10 training, 2 validation"), std::string::npos) << plain.err;
  EXPECT_NE(plain.err.find("is held out, with split_seed 0"), std::string::npos);
  const Json balanced = wick(run + "--set class_weights=balanced").json();
  const std::string loss = "/epochs/0/train_loss";
  EXPECT_EQ(balanced.number(loss), wick(run + "--set class_weights=[0.625,2.5]").json().number(loss));
  EXPECT_NE(balanced.number(loss), plain.json().number(loss));
  EXPECT_EQ(balanced.dump("/test"), plain.json().dump("/test"));
}

TEST_F(Train, ClippingTheScheduleAndAugmentationReachTheSteps) {
  const auto trained = [](const std::string& out, const std::string& keys) {
    EXPECT_EQ(wick(train_net + "--set optimizer=sgd --set lr=1 --set epochs=1 --out " + out + " " + keys).status, 0);
    return Tensor::from(read_weights(out), {65 * 12 + 13 * 3});
  };
  const auto distance = [](const Tensor& a, const Tensor& b) { return sqrt(sum(pow(a - b, 2))).item(); };
  EXPECT_NEAR(distance(trained("a", "--set epochs=0"), trained("b", "--set batch_size=90 --set clip_norm=0.01")), 0.01,
              1e-5);
  const Tensor plain = trained("c", "");
  EXPECT_EQ(distance(plain, trained("d", R"(--set epochs=2 --set schedule={type="step",step_size=1,gamma=0})")), 0);
  EXPECT_GT(distance(plain, trained("e", "--set augment={shift=1}")), 0);
}

TEST_F(Train, RunningStatisticsThatOverflowAreADivergence) {
  const Result result = wick(train_net + R"(--set normalize={std=1e-30} --set layers=[)"
                                         R"({type="batch_norm2d"},{type="flatten"},{type="linear",out=3}])");
  EXPECT_EQ(result.status, 1);
  EXPECT_NE(result.err.find("stopped being finite in epoch 1"), std::string::npos) << result.err;
}

TEST_F(Train, InitWithNoEpochsImportsAModel) {
  const Json trained = wick(train_net + "--out a --json").json();
  const Json imported =
      wick(train_net + "--out b --json --init a/model.safetensors --set epochs=0 --set seed=1").json();
  EXPECT_EQ(read_weights("b"), read_weights("a"));
  EXPECT_EQ(imported.dump("/epochs"), "[]");
  EXPECT_EQ(imported.dump("/test"), trained.dump("/test"));
}

TEST_F(Train, InitTakesEveryWidthOfFloatAndListsWhatDoesNotFit) {
  using namespace std::string_literals;
  const std::string tiny = train_net + R"(--set epochs=0 --set layers=[{type="adaptive_avg_pool2d",size=1},)"
                                       R"({type="flatten"},{type="linear",out=3,bias=false,name="fc"}] --init w )";
  const auto save = [&](const std::string& name, const std::string& type, const std::string& shape,
                        const std::string& bytes) {
    const std::string header = R"({")" + name + R"(":{"dtype":")" + type + R"(","shape":)" + shape +
                               R"(,"data_offsets":[0,)" + std::to_string(bytes.size()) + "]}}";
    directory.write("w", static_cast<char>(header.size()) + std::string(7, 0) + header + bytes);
  };
  const std::string six(6, 0);
  const std::map<std::string, std::string> widths{{"F16", "\0\x3c\0\xc0\0\x38"s},
                                                  {"BF16", "\x80\x3f\0\xc0\0\x3f"s},
                                                  {"F64", six + "\xf0\x3f" + six + "\0\xc0"s + six + "\xe0\x3f"}};
  for (const auto& [type, bytes] : widths) {
    save("fc.weight", type, "[3,1]", bytes);
    ASSERT_EQ(wick(tiny, {"--out", type}).status, 0);
    EXPECT_EQ(read_weights(type), (std::vector{1.0F, -2.0F, 0.5F}));
  }
  save("fc.weight", "F16", "[1,3]", six);
  expect_rejected(tiny, "fc.weight is [1, 3] in the file, but [3, 1] in the model");
  save("module.fc.weight", "F16", "[3,1]", six);
  expect_rejected(tiny, "fc.weight [3, 1] is missing from the file");
  expect_rejected(tiny, "module.fc.weight [3, 1] is not in the model");
}

TEST_F(Train, AnyBatchSizeTrainsABatchNormAndScoresAlike) {
  const std::string normed = train_net + R"(--json --set layers=[{type="flatten"},{type="linear",out=3},)"
                                         R"({type="batch_norm1d"}] --set batch_size=)";
  // Of the 90 samples, 89 leave a last batch of one.
  const Json trained = wick(normed + "89 --out a").json();
  EXPECT_EQ(trained.text("/status"), "finished");
  for (const char* size : {"1", "7", "1000"}) {
    const Json again = wick(normed + size + " --init a --set epochs=0").json();
    EXPECT_EQ(again.dump("/test"), trained.dump("/test"));
    const Json fresh = wick(normed + size + " --set epochs=2").json();
    EXPECT_LT(fresh.number("/epochs/1/train_loss"), fresh.number("/epochs/0/train_loss")) << size;
  }
}

TEST_F(Train, InitSkipAllowsANewHead) {
  ASSERT_EQ(wick(train_net + "--out a --set epochs=1").status, 0);
  const std::string two_classes = train_net + "--init a --set keep_classes=[7,3] --set epochs=0 ";
  expect_rejected(two_classes, "fc2.weight");
  EXPECT_EQ(wick(two_classes + "--init-skip fc2 --out b --json").json().dump("/classes"), R"(["3","7"])");
  std::vector<float> before = read_weights("a");
  std::vector<float> after = read_weights("b");
  before.resize(65 * 12);
  after.resize(65 * 12);
  EXPECT_EQ(after, before);
}

TEST_F(Train, DivergenceExitsWith1AndSavesNoModel) {
  const Result result = wick(train_net + "--out a --json --set optimizer=sgd --set lr=1e30 --set weight_decay=1");
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.json().text("/status"), "diverged");
  EXPECT_EQ(result.json().number("/diverged_epoch"), 1);
  EXPECT_EQ(result.json().dump("/test"), "null");
  EXPECT_NE(result.err.find("stopped being finite in epoch 1"), std::string::npos);
  EXPECT_EQ(list_names("a"), (Strings{"metrics.json", "recipe.toml", "report.html"}));
}

TEST_F(Train, AnExtremeTestSampleDoesNotDecideTheRun) {
  directory.write("rows/train.csv", "0.001,0.002,a\n0.002,0.001,b\n");
  directory.write("rows/test.csv", "0.001,0.002,a\n-3e38,3e38,b\n");
  const std::string rows = train_net + "--set data=rows --set normalize=auto --json ";
  const Result result = wick(rows + "--out a");
  EXPECT_EQ(result.json().text("/status"), "finished");
  EXPECT_EQ(result.json().dump("/test/loss"), "null");
  EXPECT_NE(result.err.find("the test loss is not finite in epoch 1"), std::string::npos) << result.err;
  EXPECT_EQ(wick(rows + "--out a --resume").status, 0);

  std::filesystem::rename("rows/test.csv", "rows/val.csv");
  EXPECT_NE(wick(rows + "--set test_fraction=0").err.find("Look for extreme values"), std::string::npos);
}

TEST_F(Train, WeightsThatExplodeInTheLastStepAreADivergence) {
  const Result result = wick(train_net + "--json --set optimizer=sgd --set lr=1e30 --set epochs=1 --set batch_size=90");
  EXPECT_EQ(result.json().text("/status"), "diverged");
}

TEST_F(Train, ASourceWithNoTestSplitIsSplitOrLeftUntested) {
  write_idx_set("whole", {.train = 50, .test = 0, .labels = {0, 1}, .height = 8, .width = 8});
  const std::string intact = train_net + "--json --set data=whole --set epochs=1 --set batch_size=1000 ";
  const Result split = wick(intact);
  EXPECT_EQ(split.json().number("/test/per_class/0/support"), 5);
  EXPECT_NE(split.err.find("held out"), std::string::npos);
  const Json untested = wick(intact + "--set test_fraction=0").json();
  EXPECT_EQ(untested.text("/folder"), "runs/net-2");
  EXPECT_EQ(untested.dump("/test"), "null");
  EXPECT_EQ(untested.dump("/epochs/0/test_accuracy"), "null");
}

TEST_F(Train, ATestClassThatTrainingLacksGetsARowAndAWarning) {
  write_idx_set("other", {.train = 4, .test = 8, .labels = {3, 9}, .height = 8, .width = 8});
  const Result result = wick(train_net + "--json --quiet --set test_data=other --set epochs=0");
  EXPECT_EQ(result.json().text("/test/per_class/3/class"), "9");
  EXPECT_EQ(result.json().size("/test/confusion"), 4U);
  EXPECT_TRUE(result.err.starts_with("warning: 4 test samples")) << result.err;
}

TEST_F(Train, ADirectoryThatHoldsARunOrIsInUseIsRejected) {
  directory.write("done/metrics.json", "kept");
  expect_rejected(train_net + "--out done", "never overwrites");
  EXPECT_EQ(list_names("done"), Strings{"metrics.json"});
  EXPECT_EQ(read("done/metrics.json"), "kept");
  expect_rejected(train_net + "--out net.toml/run", "cannot be used");
  const train::OutputDirectory taken{"busy", ""};
  expect_rejected(train_net + "--out busy", "another wick is writing to busy");
}

TEST_F(Train, BadInputIsRejectedBeforeADirectoryIsMade) {
  expect_rejected("train absent.toml", "neither a file nor a built-in");
  expect_rejected("train mlp-sweep", "Use `wick sweep mlp-sweep`");
  expect_rejected(train_net + "--set data=absent", "--set data: ");
  expect_rejected(train_net + "--set keep_classes=[3,4]", "--set keep_classes: ");
  expect_rejected(train_net + "--set keep_classes=[3,5] --set normalize={mean=[1,2]}", "--set normalize: ");
  expect_rejected(train_net + "--set hidden=2000000000", "net.toml:7: layer fc1 (linear): the model is too large");
  expect_rejected(train_net + "--set patience=2", "--set patience: patience needs a validation split");
  expect_rejected(train_net + "--set validation=0.5 --set per_class=1",
                  "--set validation: digits has one training sample");
  expect_rejected(train_net + "--set class_weights=[1,2]", "has 2 numbers, but digits has 3 classes");
  expect_rejected(train_net + "--set augment={shift=8}", "Use at most 7");
  write_idx_set("letters", {.train = 4, .test = 4, .labels = {20, 21}, .height = 8, .width = 8});
  expect_rejected(train_net + "--set test_data=letters", "nothing could be scored");
  expect_rejected(train_net + "--init net.toml", "net.toml");
  expect_rejected(train_net + "--init-skip fc1", "without --init");
  std::filesystem::resize_file("digits/train-images-idx3-ubyte", 100);
  expect_rejected(train_net, "train-images-idx3-ubyte");
}

TEST_F(Train, ASignalStopsTheRunAfterSaving) {
  const std::jthread interrupter{[](const std::stop_token& stop) {
    while (!std::filesystem::exists("a/recipe.toml")) {
      if (stop.stop_requested()) return;
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    std::raise(SIGTERM);
  }};
  const Result result = wick(train_net + "--out a --json --quiet --set epochs=1000000");
  EXPECT_EQ(result.status, 143);
  EXPECT_EQ(Json{read("a/metrics.json")}.text("/status"), "interrupted");
  EXPECT_EQ(read_weights("a").size(), result.json().number("/parameters"));
}

TEST_F(Train, AutoReportsWhichDeviceItChoseAndAGpuThatIsAskedForIsNeverReplaced) {
  const kernels::cuda::Availability gpus = kernels::cuda::probe_devices();
  const Result automatic = wick("train net.toml --set epochs=0 --json --out a");
  EXPECT_EQ(automatic.json().text("/device"), gpus.devices > 0 ? "cuda:0" : "cpu");
  EXPECT_NE(automatic.err.find(gpus.devices > 0 ? "first GPU" : gpus.reason), std::string::npos) << automatic.err;
  EXPECT_EQ(wick("train net.toml --out b --device cuda:" + std::to_string(gpus.devices)).status, 1);
  EXPECT_FALSE(std::filesystem::exists("b"));
}

}  // namespace
}  // namespace wick::test
