// End-to-end training from each file format through the CLI.

#include <algorithm>
#include <format>

#include "wick/apps/terminal/numbers.h"
#include "wick/apps/train/datasets.h"
#include "wick/core/ops.h"
#include "wick/tests/apps/cli_fixture.h"
#include "wick/tests/data/packing.h"
#include "wick/tests/data/throws.h"

namespace wick::test {
namespace {

struct Formats : CliFixture {
  static std::vector<float> train_on(const std::string& source) {
    const Result result = wick("train net.toml --device cpu --threads 1 --set epochs=1 --set normalize=auto",
                               {"--set", "data=./" + source, "--out", "runs/" + source});
    EXPECT_EQ(result.status, 0) << result.err;
    return read_weights("runs/" + source);
  }
};

TEST_F(Formats, AllFormatsGiveIdenticalWeights) {
  constexpr std::uint32_t count = 10;
  constexpr std::size_t plane = 1024;
  const std::string planar = make_idx_set({.train = count, .test = 0, .height = 96, .width = 32})[0].bytes.substr(16);
  const std::string labels = "\1\1\1\1\1\4\4\4\4\4";  // In order, as directories have them.
  std::string interleaved;
  std::string table;
  std::string batch;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string image = planar.substr(3 * plane * i, 3 * plane);
    for (std::size_t v = 0; v < image.size(); ++v) interleaved += image[v % 3 * plane + v / 3];
    for (const unsigned char pixel : image) table += std::to_string(pixel) + ',';
    table += std::format("{}\n", int{labels[i]});
    batch += labels[i] + image;
    directory.write(std::format("images/{}/{}.bmp", int{labels[i]}, i),
                    make_bmp_file(32, 32, interleaved.substr(3 * plane * i)));
  }
  directory.write("idx/images.idx", make_idx_file({count, 3, 32, 32}, planar));
  directory.write("idx/labels.idx", make_idx_file({count}, labels));
  directory.write("set.csv", table);
  directory.write("set.npz", pack({{"x.npy", make_npy_file("|u1", {count, 32, 32, 3}, interleaved)},
                                   {"y.npy", make_npy_file("|u1", {count}, labels)}},
                                  "zip"));
  directory.write("cifar/data_batch_1.bin", batch);

  const std::vector<float> expected = train_on("idx");
  for (const char* source : {"set.csv", "set.npz", "cifar", "images"}) EXPECT_EQ(train_on(source), expected) << source;
}

TEST_F(Formats, FeaturesOfAnyScaleTrainThroughLinearLayers) {
  std::string table = "id,income,tiny,kind\n";
  for (int i = 0; i < 100; ++i)
    table +=
        std::format("{},{},{}e-6,{}\n", i, 50'000 + i * 7919 % 9000, i % 2 * 10 + i % 5, i % 2 == 0 ? "no" : "yes");
  directory.write("people.csv", table);
  directory.write("slip.csv", table + "100,50000,0,Yes\n");
  directory.write("table.toml",
                  "data = 'people.csv'\nnormalize = 'auto'\nlr = 0.3\nlabel_column = 'kind'\n"
                  "layers = [{ type = 'linear', out = '$classes' }]\n");
  const Result result = wick("train table.toml --device cpu --threads 1 --out run --json");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.json().number("/test/accuracy"), 1);
  EXPECT_NE(result.err.find("left out: id (ID)"), std::string::npos) << result.err;
  EXPECT_NE(wick("summary table.toml --set data=slip.csv").err.find("one training sample of the class \"Yes\""),
            std::string::npos);
  EXPECT_NE(read("run/recipe.toml").find("label_column = \"kind\""), std::string::npos);
}

TEST_F(Formats, HeaderOptionIsSavedWithTheRun) {
  std::string table = "0,1,2,3,4\n";
  for (int i = 0; i < 30; ++i) table += std::format("{},{},{},9,{}\n", i % 7, i % 5, i % 3, i % 2 * 4);
  directory.write("counts.csv", table);
  directory.write("table.toml",
                  "data = 'counts.csv'\nheader = false\nlabel_column = -1\nepochs = 1\n"
                  "layers = [{ type = 'linear', out = '$classes' }]\n");
  ASSERT_EQ(wick("train table.toml --device cpu --threads 1 --out run").status, 0);
  EXPECT_NE(read("run/recipe.toml").find("header = false\nlabel_column = 4\n"), std::string::npos);
  ASSERT_EQ(wick("eval run/model.safetensors --data counts.csv --device cpu --csv answers.csv").status, 0);
  EXPECT_EQ(std::ranges::count(read("answers.csv"), '\n'), 1 + 31);
}

TEST_F(Formats, WarnsAboutTestSamplesInTraining) {
  write_idx_set("copy", {.train = 12, .test = 0, .height = 8, .width = 8});
  const Result result = wick("summary net.toml --set data=copy --set test_data=copy");
  EXPECT_NE(result.err.find("12 test samples of copy are also in the training split"), std::string::npos) << result.err;
}

TEST(DeviceMemory, OversizedDataIsRejectedWithBothSizes) {
  // Splits of 4 GiB each, which are never computed.
  const auto count = (Device::cpu().backend().capacity() >> 32) + 1;
  std::vector<data::Split> splits(count);
  std::vector<data::Split*> all;
  for (data::Split& split : splits) {
    split = {expand(zeros({}), {1 << 10, 1, 1 << 10, 1 << 10}), zeros({1 << 10})};
    all.push_back(&split);
  }
  EXPECT_TRUE(throws([&] { train::move_to_device(all, Device::cpu()); },
                     {"needs " + terminal::format_bytes(static_cast<std::int64_t>(count << 32)), "the device has"}));
}

}  // namespace
}  // namespace wick::test
