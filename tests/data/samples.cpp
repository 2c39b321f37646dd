#include "wick/tests/data/samples.h"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <random>
#include <system_error>

namespace wick::test {
namespace {

namespace fs = std::filesystem;

void write_bytes(const fs::path& path, std::string_view bytes) {
  fs::create_directories(path.parent_path());
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  file << bytes;
  file.close();
}

void set_variable(const char* name, const std::optional<std::string>& value) {
  value ? setenv(name, value->c_str(), 1) : unsetenv(name);
}

// As in MNIST, most pixels are zero. Each class sets a fixed quarter of them, and 1 in 16 is flipped at random.
void append_image(std::string& pixels, int label, int count, std::mt19937& noise) {
  std::mt19937 pattern{static_cast<unsigned>(label) + 1000};
  for (int i = 0; i < count; ++i) {
    const bool lit = (pattern() % 4 == 0) != (noise() % 16 == 0);
    pixels += static_cast<char>(lit ? 128 + noise() % 128 : 0);
  }
}

}  // namespace

TemporaryDirectory::TemporaryDirectory() {
  std::string name = fs::temp_directory_path() / "wick-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error{errno, std::generic_category(), name};
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TemporaryDirectory::write(const fs::path& name, std::string_view bytes) const {
  write_bytes(path_ / name, bytes);
  return path_ / name;
}

ScopedEnvironmentVariable::ScopedEnvironmentVariable(const char* name, const std::optional<std::string>& value)
    : name_{name} {
  if (const char* before = std::getenv(name)) before_ = before;
  set_variable(name, value);
}

ScopedEnvironmentVariable::~ScopedEnvironmentVariable() { set_variable(name_, before_); }

std::string make_idx_file(const std::vector<std::uint32_t>& sizes, std::string_view payload, std::uint8_t type) {
  std::string bytes{0, 0, static_cast<char>(type), static_cast<char>(sizes.size())};
  for (const std::uint32_t size : sizes) {
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(size >> shift);
  }
  return bytes.append(payload);
}

std::string make_npy_file(std::string_view type, const std::vector<std::uint32_t>& sizes, std::string_view payload,
                          bool fortran_order) {
  std::string header =
      "{'descr': '" + std::string{type} + "', 'fortran_order': " + (fortran_order ? "True" : "False") + ", 'shape': (";
  for (const std::uint32_t size : sizes) header += std::to_string(size) + ", ";
  header += "), }\n";
  return "\x93NUMPY" + std::string{'\1', '\0', static_cast<char>(header.size()), '\0'} + header + std::string{payload};
}

std::string make_bmp_file(int height, int width, std::string_view pixels) {
  constexpr int header_bytes = 54;
  const int stride = (3 * width + 3) / 4 * 4;
  std::string bytes = "BM";
  for (const int word :
       {header_bytes + height * stride, 0, header_bytes, 40, width, height, 1 | 24 << 16, 0, 0, 0, 0, 0, 0}) {
    bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
  }
  for (int row = height - 1; row >= 0; --row) {
    for (int i = 0; i < stride; ++i) bytes += i < 3 * width ? pixels[3 * (row * width + i / 3) + 2 - i % 3] : '\0';
  }
  return bytes;
}

std::vector<NamedFile> make_idx_set(const IdxSetOptions& options) {
  std::mt19937 noise{options.seed};
  std::vector<NamedFile> files;
  const auto add_split = [&](const std::string& prefix, std::uint32_t count) {
    std::string pixels;
    std::string labels;
    for (std::uint32_t i = 0; i < count; ++i) {
      const int label = options.labels[i % options.labels.size()];
      labels += static_cast<char>(label);
      append_image(pixels, label, options.height * options.width, noise);
    }
    const auto height = static_cast<std::uint32_t>(options.height);
    const auto width = static_cast<std::uint32_t>(options.width);
    files.push_back({prefix + "-images-idx3-ubyte", make_idx_file({count, height, width}, pixels)});
    files.push_back({prefix + "-labels-idx1-ubyte", make_idx_file({count}, labels)});
  };
  add_split("train", options.train);
  if (options.test > 0) add_split("t10k", options.test);
  return files;
}

fs::path write_idx_set(const fs::path& directory, const IdxSetOptions& options) {
  for (const NamedFile& file : make_idx_set(options)) write_bytes(directory / file.name, file.bytes);
  return directory;
}

}  // namespace wick::test
