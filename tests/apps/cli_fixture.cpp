#include "wick/tests/apps/cli_fixture.h"

#include <algorithm>
#include <cstdio>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>

#include "wick/apps/cli/program.h"
#include "wick/data/file.h"
#include "wick/layers/safetensors.h"

namespace wick::test {
namespace {

nlohmann::json field(const std::string& text, const std::string& pointer) {
  return nlohmann::json::parse(text).at(nlohmann::json::json_pointer{pointer});
}

std::string read_and_close(std::FILE* file) {
  std::string text;
  EXPECT_EQ(std::fseek(file, 0, SEEK_SET), 0);
  for (int letter = std::fgetc(file); letter != EOF; letter = std::fgetc(file)) text += static_cast<char>(letter);
  std::fclose(file);
  return text;
}

}  // namespace

double Json::number(const std::string& pointer) const { return field(text_, pointer).get<double>(); }
std::string Json::text(const std::string& pointer) const { return field(text_, pointer).get<std::string>(); }
std::size_t Json::size(const std::string& pointer) const { return field(text_, pointer).size(); }
std::string Json::dump(const std::string& pointer) const { return field(text_, pointer).dump(); }

CliFixture::CliFixture() {
  write_idx_set(directory / "digits", {.train = 90, .test = 30, .labels = {3, 5, 7}, .height = 8, .width = 8});
  directory.write("net.toml", R"(data = "digits"
lr = 0.01
batch_size = 16
epochs = 3
layers = [
  { type = "flatten" },
  { type = "linear", out = "$hidden", name = "fc1" },
  { type = "relu" },
  { type = "linear", out = "$classes", name = "fc2" },
]
[vars]
hidden = 12
)");
  std::filesystem::current_path(directory.path());
}

CliFixture::~CliFixture() { std::filesystem::current_path(before_); }

Result CliFixture::wick(const std::string& line, const std::vector<std::string>& more) {
  std::istringstream stream{line};
  std::vector<std::string> words{std::istream_iterator<std::string>{stream}, {}};
  words.insert(words.end(), more.begin(), more.end());
  std::FILE* out = std::tmpfile();
  std::FILE* err = std::tmpfile();
  const int status = cli::run_program(words, out, err);
  return {status, read_and_close(out), read_and_close(err)};
}

void CliFixture::expect_rejected(const std::string& line, const std::string& message) {
  const Result result = wick(line);
  SCOPED_TRACE("wick " + line + "\n" + result.err);
  EXPECT_EQ(result.status, 2);
  EXPECT_NE(result.err.find(message, result.err.find("error: ")), std::string::npos) << "expected: " << message;
  EXPECT_EQ(result.out, "");
  EXPECT_FALSE(std::filesystem::exists("runs"));
}

std::string CliFixture::read(const std::filesystem::path& path) { return data::read_file(path); }

std::vector<std::string> CliFixture::list_names(const std::filesystem::path& path) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator{path}) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

std::vector<float> CliFixture::read_weights(const std::filesystem::path& run) {
  std::vector<float> all;
  for (const auto& [name, tensor] : read_safetensors(run / "model.safetensors").tensors) {
    if (tensor.dtype() != DType::float32) continue;
    const std::vector<float> elements = tensor.to_vector();
    all.insert(all.end(), elements.begin(), elements.end());
  }
  return all;
}

std::string CliFixture::strip_volatile_fields(const std::string& json) {
  std::istringstream lines{json};
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    if (!line.contains("\"seconds\"") && !line.contains("\"folder\"")) kept += line + '\n';
  }
  return kept;
}

void CliFixture::expect_same_run(const std::filesystem::path& run, const std::filesystem::path& expected) {
  ASSERT_EQ(list_names(run), list_names(expected));
  for (const char* name : {"model.safetensors", "recipe.toml", "loss.png", "weights.png"}) {
    EXPECT_TRUE(read(run / name) == read(expected / name)) << name;
  }
  EXPECT_EQ(strip_volatile_fields(read(run / "metrics.json")), strip_volatile_fields(read(expected / "metrics.json")));
}

void CliFixture::write_sweep(const std::string& trials) const {
  directory.write("sweep.toml", read("net.toml") + trials);
}

}  // namespace wick::test
