#include "wick/tests/data/packing.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>
#include <stdexcept>

namespace wick::test {
namespace {

la_ssize_t append(archive* /*writer*/, void* out, const void* bytes, std::size_t count) {
  static_cast<std::string*>(out)->append(static_cast<const char*>(bytes), count);
  return static_cast<la_ssize_t>(count);
}

std::string write(const std::vector<NamedFile>& files, const char* format, const char* method) {
  std::string out;
  const std::unique_ptr<archive, int (*)(archive*)> writer{archive_write_new(), &archive_write_free};
  const auto check = [&](la_ssize_t status) {
    if (status < 0) throw std::runtime_error{archive_error_string(writer.get())};
  };
  check(archive_write_set_format_by_name(writer.get(), format));
  if (method != nullptr) check(archive_write_add_filter_by_name(writer.get(), method));
  check(archive_write_set_bytes_in_last_block(writer.get(), 1));
  check(archive_write_open(writer.get(), &out, nullptr, &append, nullptr));
  for (const NamedFile& file : files) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry{archive_entry_new(), &archive_entry_free};
    archive_entry_set_pathname(entry.get(), file.name.c_str());
    archive_entry_set_filetype(entry.get(), file.bytes.starts_with("-> ") ? AE_IFLNK : AE_IFREG);
    if (file.bytes.starts_with("-> ") || file.bytes.starts_with("=> ")) {
      (file.bytes[0] == '-' ? archive_entry_set_symlink : archive_entry_set_hardlink)(entry.get(), &file.bytes[3]);
      check(archive_write_header(writer.get(), entry.get()));
      continue;
    }
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(file.bytes.size()));
    check(archive_write_header(writer.get(), entry.get()));
    check(archive_write_data(writer.get(), file.bytes.data(), file.bytes.size()));
  }
  check(archive_write_close(writer.get()));
  return out;
}

}  // namespace

std::string compress(const std::string& bytes, const char* method) { return write({{"data", bytes}}, "raw", method); }

std::string pack(const std::vector<NamedFile>& files, const char* format) { return write(files, format, nullptr); }

}  // namespace wick::test
