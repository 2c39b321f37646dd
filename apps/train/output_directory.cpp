#include "wick/apps/train/output_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <format>
#include <system_error>

#include "wick/apps/terminal/text.h"
#include "wick/core/require.h"
#include "wick/data/file.h"
#include "wick/data/strings.h"

namespace wick::train {
namespace {

[[noreturn]] void reject_directory(const std::filesystem::path& path, std::error_code error) {
  // A full disk is not an InputError.
  if (error.value() == ENOSPC || error.value() == EDQUOT)
    throw std::system_error{error, "cannot write to " + path.string()};
  reject("the directory {} cannot be used: {}.\nChoose another with --out.", path.string(), error.message());
}

// Returns false if `path` already exists.
bool make_directory(const std::filesystem::path& path) {
  std::error_code error;
  const bool created = std::filesystem::create_directories(path, error);
  if (error) reject_directory(path, error);
  return created;
}

std::filesystem::path make_numbered_directory(std::string_view name) {
  for (int number = 1;; ++number) {
    std::filesystem::path path = std::format("runs/{}-{}", make_directory_name(name), number);
    std::error_code ignored_error;
    if (!std::filesystem::exists(path, ignored_error) && make_directory(path)) return path;
  }
}

bool is_same_file(int descriptor, const std::filesystem::path& path) {
  struct stat opened {};
  struct stat named {};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

void check_unused(const std::filesystem::path& directory, std::vector<std::string> names) {
  names.insert(names.begin(), files::all.begin(), files::all.end());
  for (const std::string& name : names) {
    if (!exists(symlink_status(directory / name))) continue;
    const bool trained =
        contains_run(directory) || contains_run(directory / name) || exists(directory / files::sweep_json);
    reject("{} already holds {}, and wick never overwrites results.\nChoose another directory with --out.{}",
           directory.string(), name, trained ? " Training that was stopped continues with --resume." : "");
  }
}

// Each run's own files are compared with its recipe later.
void check_resumable(const std::filesystem::path& directory, const std::vector<std::string>& subdirectories) {
  if (contains_run(directory)) {
    require(subdirectories.empty(), "{} holds a run, not a sweep.\nResume it with `wick train`.", directory.string());
    return;
  }
  bool contains_sweep = !subdirectories.empty() && exists(directory / files::sweep_json);
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator{directory}) {
    const std::string name = entry.path().filename();
    if (std::isdigit(static_cast<unsigned char>(name.front())) == 0 || !contains_run(entry)) continue;
    require(!subdirectories.empty(), "{} holds a sweep, not a run.\nResume it with `wick sweep`.", directory.string());
    require(std::ranges::find(subdirectories, name) != subdirectories.end(),
            "cannot resume {}: it holds the run {}, which this sweep does not have.\n"
            "Give the trials, grid, seed and --repeats that it began with, or choose another directory with --out.",
            directory.string(), name);
    contains_sweep = true;
  }
  if (!contains_sweep) check_unused(directory, {});
}

}  // namespace

std::string make_directory_name(std::string_view text) {
  constexpr std::size_t max_bytes = 80;
  std::string name;
  for (const char character : terminal::make_printable(text)) {
    const auto code = static_cast<unsigned char>(character);
    const bool is_inner_punctuation =
        !name.empty() && (character == '.' || character == '=' || character == '_' || character == '+');
    if (code >= 0x80 || std::isalnum(code) != 0 || is_inner_punctuation) {
      name += character;
    } else if (!name.empty() && name.back() != '-') {
      name += '-';
    }
  }
  name.resize(data::truncate_utf8(name, max_bytes).size());
  while (name.ends_with('-') || name.ends_with('.')) name.pop_back();
  return name.empty() ? "run" : name;
}

// NFS and Lustre propagate flock() only for regular files, and NFS only if they are open for writing. The kernel
// releases the lock when the process exits, so a stale lock file is harmless.
DirectoryLock::DirectoryLock(const std::filesystem::path& directory) : file_{directory / files::lock} {
  make_directory(directory);
  while (true) {
    descriptor_ = open(file_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor_ < 0) reject_directory(directory, {errno, std::generic_category()});
    // A file system without locks is still usable.
    const bool is_locked = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    // The last holder may have removed the file since it was opened.
    if (!is_locked && is_same_file(descriptor_, file_)) return;
    close(descriptor_);
    require(!is_locked, "another wick is writing to {}.\nChoose another directory with --out.", directory.string());
  }
}

DirectoryLock::~DirectoryLock() {
  unlink(file_.c_str());
  close(descriptor_);
}

OutputDirectory::OutputDirectory(const std::filesystem::path& path, std::string_view name,
                                 const std::vector<std::string>& subdirectories, bool resume)
    : path_{path.empty() ? make_numbered_directory(name) : path}, lock_{path_} {
  resume ? check_resumable(path_, subdirectories) : check_unused(path_, subdirectories);
  data::remove_temporary_files(path_);
}

bool contains_run(const std::filesystem::path& directory) {
  std::error_code ignored_error;
  return std::ranges::any_of(std::array{files::recipe, files::checkpoint, files::model},
                             [&](const char* name) { return exists(directory / name, ignored_error); });
}

}  // namespace wick::train
