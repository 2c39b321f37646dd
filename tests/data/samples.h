// Generated datasets and scratch directories, for any test that reads or writes files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wick::test {

/// A new empty directory, removed with its content at the end of the scope.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  ~TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }
  /// Writes a file, and any directory above it, and returns its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

/// Sets an environment variable, or with std::nullopt removes it, until the end of the scope.
class ScopedEnvironmentVariable {
 public:
  ScopedEnvironmentVariable(const char* name, const std::optional<std::string>& value);
  ~ScopedEnvironmentVariable();
  ScopedEnvironmentVariable(const ScopedEnvironmentVariable&) = delete;
  ScopedEnvironmentVariable& operator=(const ScopedEnvironmentVariable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// The bytes of an IDX file. `type` is the format's code for the elements, and `payload` is taken as it is.
std::string make_idx_file(const std::vector<std::uint32_t>& sizes, std::string_view payload, std::uint8_t type = 0x08);

/// The same for NumPy's format, with a `type` such as "<f4".
std::string make_npy_file(std::string_view type, const std::vector<std::uint32_t>& sizes, std::string_view payload,
                          bool fortran_order = false);

/// Encodes row-major RGB `pixels` as a BMP file.
std::string make_bmp_file(int height, int width, std::string_view pixels);

struct IdxSetOptions {
  int train = 200;
  int test = 50;                                             ///< 0 writes no test files
  std::vector<int> labels = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};  ///< assigned round-robin
  int height = 28;
  int width = 28;
  unsigned seed = 0;
};

struct NamedFile {
  std::string name;
  std::string bytes;
};

/// Returns files with MNIST's names: training images and labels, then test images and labels. Each class is a fixed
/// pattern plus noise, which any model learns in a few steps.
std::vector<NamedFile> make_idx_set(const IdxSetOptions& options = {});

/// Writes make_idx_set() into `directory`, creating it if needed, and returns `directory`.
std::filesystem::path write_idx_set(const std::filesystem::path& directory, const IdxSetOptions& options = {});

}  // namespace wick::test
