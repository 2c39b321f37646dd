#include "wick/layers/saved_model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "wick/core/random.h"
#include "wick/data/file.h"
#include "wick/layers/nn/layers.h"
#include "wick/layers/safetensors.h"
#include "wick/tests/data/samples.h"
#include "wick/tests/data/throws.h"

namespace wick::test {
namespace {

nn::Sequential make_model(int classes = 3, const std::string& head = "head") {
  nn::Sequential model{nn::Conv2d{2, 4, {3, 2}}, nn::ReLU{}, nn::Flatten{}};
  model.add(std::make_shared<nn::Linear>(4 * 2 * 3, classes), head);
  return model;
}

std::vector<std::vector<float>> get_weights(const nn::Module& model) {
  std::vector<std::vector<float>> weights;
  for (const Tensor& parameter : model.parameters()) weights.push_back(parameter.to_vector());
  return weights;
}

struct SavedModel : testing::Test {
  void SetUp() override { save_model(path, saved, info); }

  void edit(const std::function<void(TensorFile&)>& change) const {
    TensorFile file = read_safetensors(path);
    change(file);
    file.metadata.erase(checksum_key);
    write_safetensors(path, file);
  }

  TemporaryDirectory directory;
  std::filesystem::path path = directory / "model.safetensors";
  nn::Sequential saved = make_model();
  ModelInfo info{"name = \"数字\"\n", {"3", "a\"b", "猫"}, {2, 4, 4}, {{0.1307, 1.0 / 3}, {0.3081}}, true};
};

TEST_F(SavedModel, HasPyTorchsNamesAndShapes) {
  std::string table;
  for (const auto& [name, tensor] : read_safetensors(path).tensors) table += name + to_string(tensor.shape());
  EXPECT_EQ(table, "0.weight[4, 2, 3, 2]0.bias[4]head.weight[3, 24]head.bias[3]");
}

TEST_F(SavedModel, KeepsItsDescription) {
  const ModelInfo read = read_model_info(directory.path());
  EXPECT_EQ(read.recipe, info.recipe);
  EXPECT_EQ(read.classes, info.classes);
  EXPECT_EQ(read.input, info.input);
  EXPECT_EQ(read.normalization, info.normalization);
  EXPECT_TRUE(read.transpose);
  EXPECT_TRUE(throws([&] { load_model(path); }, {"does not describe its layers", "load_weights"}));
}

TEST_F(SavedModel, KeepsHowItsFilesAndImagesAreRead) {
  info.input = {2, 4, 5};
  info.schema = {{2, 5, 4}, data::Scale::raw, {}, true, true};
  info.schema.table = {{{"id", data::ColumnRole::id}, {.name = "x", .median = 0.1F}}, false, "gbk", true};
  info.schema.magnitude = data::Magnitude::large;
  const data::RangeStatistics spread{0.1, 1.0 / 3, 1};
  info.image_statistics = {
      -1, 2.5, data::ForegroundStatistics{{1, 2, 3}, true, false, true, spread, {}, {0.5, 0.6, 0.7}, {}, spread}};
  save_model(path, saved, info);
  EXPECT_EQ(read_model_info(path).schema, info.schema);
  EXPECT_EQ(read_model_info(path).image_statistics, info.image_statistics);

  info.image_statistics.foreground->extent = {};
  save_model(path, saved, info);
  EXPECT_TRUE(throws([&] { read_model_info(path); }, {"damaged", "pictures"}));
}

TEST_F(SavedModel, HoldsBuffersUnderNestedNamesThatCanBeSkipped) {
  const auto make = [] { return nn::Sequential{nn::Residual{nn::Sequential{nn::BatchNorm1d{2}, nn::BatchNorm1d{2}}}}; };
  nn::Sequential trained = make();
  trained(uniform({5, 2}, 1, 2)).to_vector();
  save_model(path, trained);
  EXPECT_NE(
      data::read_file(path).find(R"("0.layers.0.num_batches_tracked":{"data_offsets":[0,8],"dtype":"I64","shape":[]})"),
      std::string::npos);

  nn::Sequential model = make();
  load_weights(path, model, {.skip = {"0.layers.1"}});
  const nn::NamedTensors state = model.state_dict();
  EXPECT_EQ(state[2].second.to_vector(), trained.state_dict()[2].second.to_vector());
  EXPECT_GT(state[2].second.to_vector()[0], 0.1F);
  EXPECT_EQ(state[4].second.to_vector<std::int32_t>()[0], 1);
  EXPECT_EQ(state[9].second.to_vector<std::int32_t>()[0], 0);
}

TEST_F(SavedModel, ComputesTheSameInAModelThatHasAlreadyRun) {
  const Tensor x = Tensor::generate<float>({1, 2, 4, 4}, [](std::span<float> to) { std::ranges::iota(to, 0); });
  const std::vector<float> expected = saved(x).to_vector();
  save_model(path, saved);
  nn::Sequential model = make_model();
  ASSERT_NE(model(x).to_vector(), expected);
  load_weights(path, model);
  EXPECT_EQ(model(x).to_vector(), expected);
  EXPECT_EQ(get_weights(model), get_weights(saved));
}

TEST_F(SavedModel, ListsEveryMismatchAndChangesNothing) {
  nn::Sequential model = make_model(5);
  const auto before = get_weights(model);
  EXPECT_TRUE(throws([&] { load_weights(path, model); },
                     {"head.weight is [3, 24] in the file, but [5, 24] in the model", "head.bias is [3]"}));
  EXPECT_EQ(get_weights(model), before);
  model = make_model(3, "fc");
  EXPECT_TRUE(
      throws([&] { load_weights(path, model); }, {"fc.bias [3] is missing", "head.bias [3] is not in the model"}));
}

TEST_F(SavedModel, LeavesSkippedLayersFresh) {
  nn::Sequential model = make_model(5);
  auto expected = get_weights(model);
  std::copy_n(get_weights(saved).begin(), 2, expected.begin());
  load_weights(path, model, {.skip = {"head"}});
  EXPECT_EQ(get_weights(model), expected);
  EXPECT_TRUE(throws([&] { load_weights(path, model, {.skip = {"hea"}}); }, {"\"hea\"", "head.weight"}));

  model = make_model(5, "fc");
  load_weights(path, model, {.skip = {"head", "fc"}});
  EXPECT_EQ(get_weights(model)[0], expected[0]);
}

TEST_F(SavedModel, RejectsWeightsThatAreNotFiniteFloats) {
  edit([](TensorFile& file) {
    file.tensors[1].second = Tensor::from<std::int32_t>({1, 2, 3, 4}, {4});
    file.tensors[3].second = Tensor::from<float>({0, NAN, 0}, {3});
  });
  EXPECT_TRUE(throws([&] { load_weights(path, saved); }, {"0.bias holds int32", "head.bias holds NaN"}));
}

TEST_F(SavedModel, RejectsANewerVersion) {
  edit([](TensorFile& file) { file.metadata["wick_format_version"] = "3"; });
  EXPECT_TRUE(throws([&] { read_model_info(path); }, {"version 3", "Update wick"}));
  EXPECT_TRUE(throws([&] { load_weights(path, saved); }, {"version 3"}));
}

TEST_F(SavedModel, NamesADamagedField) {
  for (const std::string key : {"wick_format_version", "layers", "classes", "input_shape", "preprocessing", "form",
                                "table", "class_names", "pictures"}) {
    SetUp();
    edit([&](TensorFile& file) { file.metadata[key] = "[0]"; });
    EXPECT_TRUE(throws([&] { read_model_info(path); }, {"damaged", key.starts_with("wick") ? "version" : key}));
  }
}

TEST_F(SavedModel, BareWeightsLoadButHaveNoDescription) {
  edit([](TensorFile& file) { file.metadata.clear(); });
  nn::Sequential model = make_model();
  load_weights(path, model);
  EXPECT_EQ(get_weights(model), get_weights(saved));
  EXPECT_TRUE(throws([&] { read_model_info(path); }, {"--init", "epochs=0"}));
}

/// Two 3x2 channels, transposed and flattened, through a linear layer with a spare output.
struct SavedModelWithLayers : SavedModel {
  void SetUp() override {
    saved = nn::Sequential{nn::Flatten{}, nn::Linear{12, 4}};
    info.input = {2, 2, 3};
    SavedModel::SetUp();
    set("layers", R"([{"name":"0","type":"flatten"},{"name":"1","type":"linear","out":4,"bias":true}])");
  }

  void set(const std::string& key, const std::string& value) const {
    edit([&](TensorFile& file) { file.metadata[key] = value; });
  }
};

TEST_F(SavedModelWithLayers, PredictsFromRawBytesOrFloats) {
  const std::vector<std::uint8_t> bytes{0, 255, 30, 90, 7, 120, 200, 1, 60, 15, 240, 100};
  std::vector<float> scaled(12);
  std::vector<float> seen(12);
  for (int i = 0; i < 12; ++i) {
    scaled[i] = static_cast<float>(bytes[i]) / 255;
    seen[i / 6 * 6 + i % 2 * 3 + i % 6 / 2] = static_cast<float>((scaled[i] - info.normalization.mean[i / 6]) / 0.3081);
  }
  const auto expected = softmax(saved(Tensor::from(seen, {1, 12}))).to_vector();

  Classifier classifier = load_model(directory.path());
  EXPECT_FALSE(classifier.model.is_training());
  for (const Tensor& images : {Tensor::from(bytes, {2, 3, 2}), Tensor::from(scaled, {1, 2, 3, 2})}) {
    const Tensor probabilities = classifier.probabilities(images);
    ASSERT_EQ(probabilities.shape(), (Shape{1, 4}));
    for (int i = 0; i < 4; ++i) EXPECT_NEAR(probabilities.view()[i], expected[i], 1e-5);
    EXPECT_EQ(classifier.predict(images).at(0),
              classifier.get_label(static_cast<int>(std::ranges::max_element(expected) - expected.begin())));
  }
  Classifier raw = load_model(directory.path());
  raw.schema.scale = data::Scale::raw;
  EXPECT_EQ(raw.probabilities(Tensor::from(bytes, {2, 3, 2})).to_vector(),
            raw.probabilities(Tensor::from<float>({bytes.begin(), bytes.end()}, {2, 3, 2})).to_vector());
  const Tensor many = classifier.probabilities(expand(Tensor::from(scaled, {2, 3, 2}), {30'000, 2, 3, 2}));
  EXPECT_NEAR(many.view().back(), expected[3], 1e-5);
  EXPECT_EQ(classifier.get_label(2), info.classes[2]);
  EXPECT_EQ(classifier.get_label(3), "(spare output)");
  EXPECT_TRUE(throws([&] { classifier.predict(zeros({1, 2, 2, 3})); }, {"[1, 2, 2, 3]", "[samples, 2, 3, 2]"}));
}

TEST_F(SavedModelWithLayers, RejectsADescriptionThatIsInvalid) {
  const auto repeat_text = [](const std::string& text, int times) {
    std::string all;
    while (times-- > 0) all += text;
    return all;
  };
  const std::string relu = R"({"name":"r","type":"relu"})";
  const std::string linear = R"([{"name":"1","type":"linear","bias":true,"out":)";
  const std::vector<std::array<std::string, 3>> cases{
      {"layers", linear + "2000000000}]", "more weights than the file holds"},
      {"layers", linear + "1e300}]", "out is not an integer"},
      {"layers", linear + "0}]", "out is 0"},
      {"layers", linear + "4}]", "its layers give [1, 2, 2, 4]"},
      {"layers", R"([{"name":"0","type":"lstm"}])", "is not a layer type"},
      {"layers", "[" + relu + "," + relu + "]", "two layers are named"},
      {"layers", "[" + repeat_text(relu + ",", 1000) + relu + "]", "1001 layers are more than the limit of 1000"},
      {"layers", repeat_text(R"([{"name":"r","type":"residual","layers":)", 1000) + "[]" + repeat_text("}]", 1000),
       "nested"},
      {"classes", repeat_text("[", 50'000) + repeat_text("]", 50'000), "malformed"},
      {"classes", "[]", "there are none"},
      {"classes", R"(["a","b","c","d","e"])", "it has 5 classes"},
      {"input_shape", "[12]", "[channels, height, width]"},
      {"input_shape", "[2,1000000,1000000]", "model.safetensors: layer 0 (flatten)"},
      {"preprocessing", R"({"mean":[0],"std":[0],"transpose":false})", "std is 0"},
      {"preprocessing", R"({"mean":[0,0,0],"std":[1],"transpose":false})", "mean has 3 numbers"}};
  const std::string intact = data::read_file(path);
  for (const auto& [key, value, message] : cases) {
    directory.write(path, intact);
    set(key, value);
    EXPECT_TRUE(throws([this] { load_model(path); }, {message}));
  }
}

TEST_F(SavedModelWithLayers, RejectsChangedWeightsUnlessTheChecksumIsGone) {
  save_model(path, load_model(path).model, read_model_info(path));
  std::string bytes = data::read_file(path);
  bytes[bytes.size() - 4] ^= 1;
  directory.write(path, bytes);
  EXPECT_TRUE(throws([this] { load_model(path); }, {"does not match its checksum", checksum_key}));
  EXPECT_THROW(read_model_info(path), InputError);
  set("format", "pt");
  EXPECT_NO_THROW(load_model(path));
}

// A file of format version 1, byte for byte. Every later release must open it: never edit it.
TEST_F(SavedModel, OfVersion1StillOpens) {
  using namespace std::string_literals;
  directory.write(path,
                  "\x58\x03\0\0\0\0\0\0"s +
                      R"({"__metadata__":{"classes":"[\"3\",\"5\"]","format":"pt","input_shape":"[1,1,1]","layers)"
                      R"(":"[{\"name\":\"0\",\"type\":\"flatten\"},{\"layers\":[{\"name\":\"0\",\"type\":\"batch_)"
                      R"(norm1d\"}],\"name\":\"1\",\"shortcut\":[],\"type\":\"residual\"},{\"bias\":false,\"name\)"
                      R"(":\"fc\",\"out\":2,\"type\":\"linear\"}]","preprocessing":"{\"mean\":[0.5],\"std\":[0.25)"
                      R"(],\"transpose\":false}","recipe":"","wick_format_version":"1"},"1.layers.0.num_batches_t)"
                      R"(racked":{"data_offsets":[0,8],"dtype":"I64","shape":[]},"1.layers.0.weight":{"data_offse)"
                      R"(ts":[8,12],"dtype":"F32","shape":[1]},"1.layers.0.bias":{"data_offsets":[12,16],"dtype":)"
                      R"("F32","shape":[1]},"1.layers.0.running_mean":{"data_offsets":[16,20],"dtype":"F32","shap)"
                      R"(e":[1]},"1.layers.0.running_var":{"data_offsets":[20,24],"dtype":"F32","shape":[1]},"fc.)"
                      R"(weight":{"data_offsets":[24,32],"dtype":"F32","shape":[2,1]}}   )" +
                      "\x07\0\0\0\0\0\0\0\0\0\0\x40\0\0\x80\xbf\0\0\x80\x3f\0\0\x80\x40\0\0\0\x3f\0\0\0\xbf"s);
  Classifier classifier = load_model(path);
  // White is normalised to 2, the block makes that 2 + 0, and the logits are 1 and -1.
  EXPECT_NEAR(classifier.probabilities(ones({1, 1})).view()[0], 1 / (1 + std::exp(-2.0)), 1e-5);
  EXPECT_EQ(classifier.predict(Tensor::from<std::uint8_t>({255, 0}, {2, 1, 1})), (std::vector<std::string>{"3", "5"}));
}

}  // namespace
}  // namespace wick::test
