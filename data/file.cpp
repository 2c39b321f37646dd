#include "wick/data/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <format>
#include <system_error>

#include "wick/data/stream.h"

namespace wick::data {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view temporary_prefix = ".wick-";
constexpr std::string_view temporary_suffix = ".tmp";

template <class Result>
Result check_errno(Result result) {
  if (result < 0) throw std::system_error{errno, std::generic_category()};
  return result;
}

/// A hidden file that the destructor removes unless write_and_rename() succeeded.
class TemporaryFile {
 public:
  explicit TemporaryFile(const fs::path& directory) {
    // mkstemp() would force mode 0600 instead of applying the umask.
    static std::atomic<unsigned> counter;
    do {
      path_ = directory / std::format("{}{}-{}{}", temporary_prefix, getpid(), counter++, temporary_suffix);
      descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor_ < 0 && errno == EEXIST);
    check_errno(descriptor_);
  }
  ~TemporaryFile() {
    close(descriptor_);
    if (!path_.empty()) unlink(path_.c_str());
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;

  void write_and_rename(std::span<const std::string_view> chunks, const fs::path& path) {
    for (std::string_view bytes : chunks) {
      while (!bytes.empty()) {
        bytes.remove_prefix(check_errno(TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()))));
      }
    }
    check_errno(fsync(descriptor_));
    fs::rename(path_, path);
    path_.clear();
  }

 private:
  fs::path path_;
  int descriptor_ = -1;
};

}  // namespace

std::string read_file(const fs::path& path, std::size_t max_bytes) {
  return std::string{open_file(path)->read_rest(max_bytes).view()};
}

void write_file(const fs::path& path, std::string_view bytes) { write_file(path, std::span{&bytes, 1}); }

void write_file(const fs::path& path, std::span<const std::string_view> chunks) {
  try {
    const fs::path directory = fs::absolute(path).parent_path();
    fs::create_directories(directory);
    TemporaryFile{directory}.write_and_rename(chunks, path);
  } catch (const std::system_error& error) {
    throw std::system_error{error.code(), std::format("cannot write {}", path.string())};
  }
}

void sync_directory(const fs::path& directory) {
  // Errors are ignored: some file systems cannot fsync a directory.
  const int descriptor = open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  fsync(descriptor);
  close(descriptor);
}

void remove_temporary_files(const fs::path& directory) {
  for (const fs::directory_entry& entry : fs::directory_iterator{directory}) {
    const std::string name = entry.path().filename();
    if (name.starts_with(temporary_prefix) && name.ends_with(temporary_suffix)) fs::remove(entry);
  }
}

}  // namespace wick::data
