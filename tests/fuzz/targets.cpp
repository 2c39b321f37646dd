#include "wick/tests/fuzz/targets.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <stdexcept>

#include "wick/apps/recipe/model.h"
#include "wick/apps/recipe/study.h"
#include "wick/core/error.h"
#include "wick/data/array/array_file.h"
#include "wick/data/cifar.h"
#include "wick/data/file.h"
#include "wick/data/schema_conversion.h"
#include "wick/data/select.h"
#include "wick/layers/safetensors.h"
#include "wick/layers/saved_model.h"
#include "wick/tests/data/samples.h"

namespace wick::fuzz {
namespace {

using Seeds = std::vector<std::string>;

void check_invariant(bool holds, const char* description) {
  if (!holds) throw std::logic_error{description};
}

bool succeeds(const auto& function) try {
  function();
  return true;
} catch (const InputError&) {
  return false;
}

data::FileEntry make_entry(std::string_view bytes) {
  return {"data_batch_1.bin", [bytes] { return data::open_bytes("input", bytes); }};
}

/// Returns the path of one reused file in memory, since a file on disk would dominate the run time.
std::string write_memory_file(std::string_view bytes) {
  static const int descriptor = memfd_create("input", MFD_CLOEXEC);
  check_invariant(pwrite(descriptor, bytes.data(), bytes.size(), 0) == std::ssize(bytes) &&
                      ftruncate(descriptor, std::ssize(bytes)) == 0,
                  "the input is written");
  return "/proc/self/fd/" + std::to_string(descriptor);
}

void check_labels(const data::Labels& labels, std::size_t samples) {
  const auto is_valid_index = [&](int index) { return index >= 0 && index < std::ssize(labels.classes); };
  check_invariant(labels.indices.size() == samples && std::ranges::all_of(labels.indices, is_valid_index),
                  "a class for each sample");
}

data::InputSchema check_images(data::Samples samples) {
  data::InputSchema schema = data::infer_schema(samples, {});
  const Tensor images = data::convert_to_schema(samples, schema);
  check_invariant(images.shape() == Shape{samples.images.size(0), schema.shape[0], schema.shape[1], schema.shape[2]},
                  "shape matches the schema");
  const auto finite = [](float value) { return std::isfinite(value); };
  check_invariant(images.dtype() == DType::uint8 || std::ranges::all_of(images.view(), finite), "finite values");
  return schema;
}

void read_array(std::string_view bytes) {
  const bool has_labels = succeeds([&] {
    data::ArrayFile file{make_entry(bytes)};
    check_labels(file.read_labels(), file.sample_count());
  });
  try {
    check_images({.images = data::ArrayFile{make_entry(bytes)}.read_images()});
  } catch (const InputError&) {
    if (!has_labels) throw;
  }
}

Seeds make_idx_seeds() {
  Seeds seeds{test::make_idx_file({4}, "abca"), test::make_idx_file({2, 2}, std::string{"\0\1\1\0", 4}),
              test::make_idx_file({2, 4, 3, 1}, std::string(24, 'x')),
              test::make_idx_file({1, 64}, std::string(64, '\xf0'))};
  for (const auto& [type, bytes] : {std::pair{0x09, 1}, {0x0B, 2}, {0x0C, 4}, {0x0D, 4}, {0x0E, 8}}) {
    seeds.push_back(test::make_idx_file({2, 1, 3}, std::string(std::size_t{6} * bytes, '?'), type));
  }
  return seeds;
}

Seeds make_npy_seeds() {
  Seeds seeds{test::make_npy_file("|S2", {2}, "abcd"),
              test::make_npy_file("<U1", {2, 1}, std::string{"a\0\0\0\xe9\0\0\0", 8}),
              test::make_npy_file("|b1", {2, 2}, std::string{"\0\1\1\0", 4}, true)};
  for (const std::string type : {"|u1", ">i2", "<f2", "<f4", ">f8", "<u8"}) {
    const std::string payload(std::size_t{12} * (type.back() - '0'), '?');
    seeds.push_back(test::make_npy_file(type, {2, 6}, payload));
    seeds.push_back(test::make_npy_file(type, {1, 3, 2, 2}, payload, true));
  }
  return seeds;
}

void read_cifar(std::string_view bytes) {
  // Any bytes after the last complete record are used as the class names file.
  const std::size_t record_bytes = bytes.size() / 3073 * 3073;
  succeeds([&] { data::read_cifar_batches({make_entry(bytes)}); });
  const auto names = record_bytes < bytes.size() ? std::optional{make_entry(bytes.substr(record_bytes))} : std::nullopt;
  const data::Samples samples = data::read_cifar_batches({make_entry(bytes.substr(0, record_bytes))}, names);
  check_labels(samples.labels, record_bytes / 3073);
  check_images(samples);
}

Seeds make_cifar_seeds() {
  return {'\3' + std::string(3072, 'p') + '\11' + std::string(3072, 'q'), '\1' + std::string(3072, 'p') + "cat\ndog\n"};
}

/// A form feed separates the training table from a second table, which is read with the training schema.
void read_tables(std::string_view bytes) {
  const std::string_view first = bytes.substr(0, bytes.find('\f'));
  const auto check_features = [](const Tensor& features, const data::InputSchema& schema) {
    const auto is_finite = [](float value) { return std::isfinite(value); };
    check_invariant(features.shape().count() == features.size(0) * schema.shape.count(), "shape matches the schema");
    check_invariant(features.dtype() == DType::uint8 || std::ranges::all_of(features.view(), is_finite),
                    "finite values");
  };
  const data::Dataset all = data::load(write_memory_file(first), {.test_fraction = 0});
  check_labels({all.train.labels.to_vector<std::int32_t>(), all.classes}, all.train.size());
  const data::Dataset subset = select(all, {.per_class = 2});
  check_features(subset.train.images, subset.schema);
  const std::string other = write_memory_file(bytes.substr(first.size() < bytes.size() ? first.size() + 1 : 0));
  check_features(data::load_unlabelled(other, subset.schema).images, subset.schema);
  succeeds([&] { check_features(data::load_for_scoring(other, subset.schema).test.images, subset.schema); });
}

Seeds make_table_seeds() {
  std::string pixels;
  for (int i = 0; i < 64; ++i) pixels += ',' + std::to_string(i * 37 % 256);
  std::string mixed = "Nr,name,day,age,port,label\n";
  for (int i = 0; i < 30; ++i)
    mixed += std::format("{0},n {0},2024-1-{0},{1},{2},{3}\n", i, i % 4 == 1 ? "NA" : "2.5", "SCQ?"[i % 4],
                         i == 7       ? ""
                         : i % 2 == 0 ? "TRUE"
                                      : "False");
  return {mixed + "\fport,Nr,age\nX,7,\n",
          mixed + "\f7,1.5,S\n",
          "cap,class\nx,p\nb,e\nx,e\n\fb\n",
          std::string{"\xff\xfe"
                      "1\0,\0a\0\n\0"
                      "9\0"
                      "9\0,\0b\0",
                      18},
          "id,a,b,label\n1,0.5,-2e3,cat\n2,1.5,True,\"d\"\"og\"\n\fb,a\n1,2\n",
          "\xEF\xBB\xBFsep=;\r\nTitle;;\r\n\r\nx;y;class\r\n1,5;2;3\r\n2,5;4;7\r\n",
          "# a b c\n1.5 2.25\t0\n3.5  4.5 1\n\f1.5 2\n",
          ",0,1,2,target\n0,1.5,7,3,1\n1,4.5,5,6,0\n",
          "\"a\",\"b\"\n\"1\",0.5,\"x\ny\"\n\"2\",0.7,\"z\"\n",
          '1' + pixels + "\n2" + pixels + "\n\f" + pixels.substr(1)};
}

recipe::Study parse_study(std::string_view text) { return recipe::read_study({std::string{text}, "/a.toml"}); }

recipe::Task make_small_task() { return {"digits", {2, 1, 16, 16}, 2}; }

void read_recipe(std::string_view bytes) {
  const recipe::Recipe first = parse_study(bytes).trials.front().recipe;
  const std::string written = write_recipe(first);
  std::string rewritten;
  succeeds([&] { rewritten = write_recipe(parse_study(written).trials.front().recipe); });
  check_invariant(rewritten == written, "write_recipe round-trips");
  build_model(first, make_small_task(), {1 << 23, "the test"});
}

constexpr const char* small_recipe = R"(data = "mnist"
image_size = [16, 16]
channels = 1
label_column = -1
ignore_columns = ["id", 2]
normalize = { mean = [0.5], std = 0.25 }
schedule = { type = "one_cycle", max_lr = 0.1 }
layers = [
  { type = "conv2d", out = "$width", kernel = [3, 3], stride = 4, name = "c" }, { type = "batch_norm2d" },
  { type = "residual", layers = [{ type = "leaky_relu", slope = 0.1 }] }, { type = "max_pool2d", kernel = 2 },
  { type = "flatten" }, { type = "dropout" }, { type = "linear", out = "$classes" },
]
[grid]
width = [2, 3]
[[trial]]
optimizer = "sgd"
)";

Seeds make_recipe_seeds() { return {small_recipe, std::string{recipe::get_built_in("binary").text}}; }

void read_tensors(std::string_view bytes) {
  const std::filesystem::path file = write_memory_file(bytes);
  const bool saved_by_wick = read_safetensors(file).metadata.contains("wick_format_version");
  if (saved_by_wick) load_model(file);
}

Seeds make_tensor_seeds() {
  const test::TemporaryDirectory directory;
  const recipe::Recipe small = parse_study(small_recipe).trials.front().recipe;
  save_model(directory / "model", build_model(small, make_small_task()),
             {.classes = {"3", "5"}, .input = {1, 16, 16}, .layers = small.layers});
  write_safetensors(
      directory / "plain",
      {{{"bytes", Tensor::from<std::uint8_t>({1, 2}, {2})}, {"count", Tensor::from<std::int32_t>({7}, {})}}},
      {.long_integers = true});
  return {data::read_file(directory / "model"), data::read_file(directory / "plain")};
}

}  // namespace

bool Target::accepts(std::string_view bytes) const {
  return succeeds([&] { read(bytes); });
}

std::span<const Target> get_targets() {
  static constexpr std::array all{
      Target{"idx", make_idx_seeds, read_array},        Target{"npy", make_npy_seeds, read_array},
      Target{"cifar", make_cifar_seeds, read_cifar},    Target{"table", make_table_seeds, read_tables},
      Target{"recipe", make_recipe_seeds, read_recipe}, Target{"safetensors", make_tensor_seeds, read_tensors}};
  return all;
}

}  // namespace wick::fuzz
