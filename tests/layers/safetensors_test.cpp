#include "wick/layers/safetensors.h"

#include <cmath>
#include <random>

#include "wick/data/file.h"
#include "wick/tests/data/samples.h"
#include "wick/tests/data/throws.h"

namespace wick::test {
namespace {

const std::size_t max_header_bytes = 100'000'000;

template <class T>
std::string to_bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string make_file(const std::string& header, const std::string& elements) {
  return to_bytes<std::uint64_t>({header.size()}) + header + elements;
}

std::string make_record(const std::string& dtype, const std::string& shape, const std::string& offsets) {
  return R"({"dtype":")" + dtype + R"(","shape":[)" + shape + R"(],"data_offsets":[)" + offsets + "]}";
}

struct Safetensors : testing::Test {
  static TensorFile read(const std::string& bytes) {
    const TemporaryDirectory fresh;  // Overwriting a file makes some file systems wait for the disk.
    return read_safetensors(fresh.write("w.safetensors", bytes));
  }

  template <class T>
  static Tensor read_as(const std::string& dtype, const std::vector<T>& values) {
    const std::string entry =
        make_record(dtype, std::to_string(values.size()), "0," + std::to_string(to_bytes(values).size()));
    return read(make_file(R"({"w":)" + entry + "}", to_bytes(values))).tensors.at(0).second;
  }

  std::string write_to_string(const TensorFile& file) const {
    write_safetensors(directory / "out", file);
    return data::read_file(directory / "out");
  }

  TemporaryDirectory directory;
  TensorFile sample{{{"bytes", Tensor::from<std::uint8_t>({7}, {1})},
                     {"权重", Tensor::from<float>({1, 2, 3, 4, 5, 6}, {2, 3})},
                     {"steps", Tensor::from<std::int32_t>({-9}, {})}},
                    {{"note", "a\n\"b\""}}};
};

TEST_F(Safetensors, WritesAnAlignedHeaderAndRowMajorElements) {
  const std::string header = R"({"__metadata__":{"k":"v"},"b":{"data_offsets":[8,9],"dtype":"U8","shape":[]},)"
                             R"("w":{"data_offsets":[0,8],"dtype":"F32","shape":[1,2]}})";
  const TensorFile file{{{"b", Tensor::from<std::uint8_t>({7}, {})}, {"w", Tensor::from<float>({1, 2}, {1, 2})}},
                        {{"k", "v"}}};
  EXPECT_EQ(write_to_string(file), make_file(header + "    ", to_bytes<float>({1, 2}) + '\7'));
  EXPECT_EQ((header.size() + 4) % 8, 0);
}

TEST_F(Safetensors, ReadsWhatItWrote) {
  const TensorFile file = read(write_to_string(sample));
  ASSERT_EQ(file.tensors.size(), 3);
  EXPECT_EQ(file.metadata, sample.metadata);
  EXPECT_EQ(file.tensors[0].first, "权重");
  EXPECT_EQ(file.tensors[0].second.shape(), (Shape{2, 3}));
  EXPECT_EQ(file.tensors[0].second.to_vector(), (std::vector<float>{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(file.tensors[1].second.shape(), Shape{});
  EXPECT_EQ(file.tensors[1].second.view<std::int32_t>()[0], -9);
  EXPECT_EQ(file.tensors[2].second.view<std::uint8_t>()[0], 7);
  EXPECT_TRUE(read(write_to_string({})).tensors.empty());
}

TEST_F(Safetensors, ConvertsOtherWidths) {
  EXPECT_EQ(read_as<std::uint16_t>("F16", {0x3c00, 0xc100, 0x7bff, 0x0001, 0x0400, 0xfc00}).to_vector(),
            (std::vector<float>{1, -2.5F, 65504, 0x1p-24F, 0x1p-14F, -INFINITY}));
  EXPECT_TRUE(std::isnan(read_as<std::uint16_t>("F16", {0x7e00}).item()));
  EXPECT_EQ(read_as<std::uint16_t>("BF16", {0x3f80, 0xc049}).to_vector(), (std::vector<float>{1, -3.140625F}));
  EXPECT_EQ(read_as<double>("F64", {0.1, -2}).to_vector(), (std::vector<float>{0.1F, -2}));
  EXPECT_EQ(read_as<std::int64_t>("I64", {-5}).view<std::int32_t>()[0], -5);
  EXPECT_TRUE(throws([&] { read_as<std::int64_t>("I64", {1L << 31}); }, {"\"w\"", "2147483648"}));
}

TEST_F(Safetensors, NamesTheDamage) {
  const auto one = [](const std::string& entry, std::size_t bytes) {
    return make_file(R"({"w":)" + entry + "}", std::string(bytes, '\0'));
  };
  const std::string pair = make_record("F32", "2", "0,8");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "is empty"},
      {"<html></html>", "web page"},
      {"version https://git-lfs.github.com/spec/v1", "Git LFS"},
      {"some other file", "not a safetensors file"},
      {one(pair, 8).substr(0, 5), "truncated"},
      {one(pair, 8).substr(0, 20), "but only 12 follow"},
      {to_bytes<std::uint64_t>({~0UL}) + "{}", "18446744073709551615"},
      {make_file('{' + std::string(max_header_bytes, ' ') + '}', ""), "limit is 100000000"},
      {make_file("{nope", ""), "not valid JSON"},
      {make_file(R"({"__metadata__":{"a":1}})", ""), "table of strings"},
      {one(std::string(20'000, '[') + std::string(20'000, ']'), 0), "no dtype"},
      {one(pair, 7), "truncated: its header declares 8 bytes of tensors, but 7"},
      {one(pair, 9), "too long"},
      {one(pair + R"(,"x":)" + pair, 8), "starts at byte 0, where 8"},
      {one(make_record("F32", "2", "4,12"), 12), "starts at byte 4"},
      {one(make_record("F32", "3", "0,8"), 8), "needs 12 bytes, but it has 8"},
      {one(make_record("F32", "2", "8,0"), 8), "a start and an end"},
      {one(make_record("F32", "-2", "0,8"), 8), "integers"},
      {one(make_record("F32", "0", "0,0"), 0), "size 0"},
      {one(make_record("U8", "65536,65536,65536,65536", "0,0"), 0), "needs 18446744073709551616 bytes"},
      {one(make_record("U8", "1,1,1,1,1,1,1,1,1", "0,1"), 1), "at most 8 dimensions"},
      {one(make_record("C64", "1", "0,8"), 8), "C64"}};
  for (const auto& damage : cases) EXPECT_TRUE(throws([&] { read(damage.first); }, {"w.safetensors", damage.second}));
}

TEST_F(Safetensors, GivesThePythonLineForAPyTorchFile) {
  const std::string line = R"(st.save_file(torch.load(")" + (directory / "net.pth").string();
  EXPECT_TRUE(throws([&] { read_safetensors(directory.write("net.pth", "anything")); }, {line, "net.safetensors\")"}));
  EXPECT_TRUE(throws([&] { read("PK\3\4 a zip under another name"); }, {"torch.load"}));
}

TEST_F(Safetensors, AHeaderLengthThatSpellsAPickleIsStillALength) {
  EXPECT_TRUE(read(make_file('{' + std::string(0x0280 - 2, ' ') + '}', "")).tensors.empty());
}

TEST_F(Safetensors, RandomDamageGivesAnInputErrorOrAllOfTheElements) {
  const std::string intact = write_to_string(sample);
  std::mt19937 random{1};
  for (int round = 0; round < 300; ++round) {
    std::string bytes = intact;
    bytes[random() % bytes.size()] = "0189-,[]{}\"e"[random() % 12];
    if (throws([&] { read(bytes); }, {"w.safetensors"})) continue;
    std::int64_t elements = 0;
    for (const auto& [name, tensor] : read(bytes).tensors) elements += tensor.shape().count();
    EXPECT_EQ(elements, 8) << "round " << round;
  }
}

TEST_F(Safetensors, WritesNothingThatCouldNotBeRead) {
  const Tensor one = Tensor::full({1}, 1);
  EXPECT_TRUE(throws([&] { write_to_string({{{"w", one}, {"w", one}}}); }, {"\"w\" is taken"}));
  EXPECT_TRUE(throws([&] { write_to_string({{{"\xff", one}}}); }, {"UTF-8"}));
  EXPECT_TRUE(throws([&] { write_to_string({{}, {{"k", std::string(max_header_bytes, 'x')}}}); }, {"limit"}));
  EXPECT_TRUE(std::filesystem::is_empty(directory.path()));
}

}  // namespace
}  // namespace wick::test
