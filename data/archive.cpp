#include "wick/data/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <array>
#include <clocale>
#include <exception>
#include <filesystem>
#include <map>
#include <new>
#include <optional>

#include "wick/core/require.h"
#include "wick/data/limits.h"

namespace wick::data {
namespace {

using namespace std::string_view_literals;

bool is_xz_bzip2_or_zstd(Stream& stream) {
  const std::string_view prefix = stream.peek();
  return prefix.starts_with("\xfd\x37zXZ\0"sv) || prefix.starts_with("BZh") || prefix.starts_with("\x28\xb5\x2f\xfd");
}

/// Sets a UTF-8 thread locale: libarchive drops member names that the current locale cannot encode, such as "数据".
class Utf8Locale {
 public:
  Utf8Locale() = default;
  ~Utf8Locale() { uselocale(previous_); }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;

 private:
  static locale_t get_utf8_locale() {
    static auto* const locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }

  locale_t previous_ = uselocale(get_utf8_locale());
};

/// Reads one member of an archive at a time. To libarchive, a compressed file is an archive with one member.
class ArchiveStream : public Stream {
 public:
  ArchiveStream(std::unique_ptr<Stream> source, bool has_members)
      : Stream{source->name(), source->stored_bytes(), true}, source_{std::move(source)} {
    if (!archive_) throw std::bad_alloc{};
    if (has_members) {
      archive_read_support_format_zip_streamable(archive_.get());
      archive_read_support_format_tar(archive_.get());
    } else {
      archive_read_support_filter_xz(archive_.get());
      archive_read_support_filter_bzip2(archive_.get());
      archive_read_support_filter_zstd(archive_.get());
      archive_read_support_format_raw(archive_.get());
    }
    if (archive_read_open(archive_.get(), this, nullptr, &read_callback, nullptr) != ARCHIVE_OK) throw_read_error();
  }

  std::optional<ArchiveMember> next_member() {
    const Utf8Locale locale;
    for (archive_entry* entry = nullptr;;) {
      const int status = archive_read_next_header(archive_.get(), &entry);
      if (status == ARCHIVE_EOF) return std::nullopt;
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN) throw_read_error();
      require(++entry_count_ <= limits::files, "{} holds more than the limit of {} files.", name(), limits::files);
      const char* path = archive_entry_pathname(entry);
      if (path == nullptr) continue;
      if (const char* target = archive_entry_hardlink(entry)) return ArchiveMember{path, 0, 0, target};
      if (const char* target = archive_entry_symlink(entry))
        return ArchiveMember{path, 0, 0, std::filesystem::path{path}.parent_path() / target};
      if (archive_entry_filetype(entry) != AE_IFREG) continue;
      require(archive_entry_is_encrypted(entry) == 0, "{} is protected by a password.\nUnpack it first.", name());
      return ArchiveMember{path, static_cast<std::uint64_t>(archive_read_header_position(archive_.get())),
                           static_cast<std::uint64_t>(archive_entry_size(entry))};
    }
  }

  using Stream::rename;

 private:
  static la_ssize_t read_callback(archive* /*archive*/, void* context, const void** bytes) {
    auto& self = *static_cast<ArchiveStream*>(context);
    try {
      const std::string_view chunk = self.source_->next_chunk();
      *bytes = chunk.data();
      return static_cast<la_ssize_t>(chunk.size());
    } catch (...) {  // Exceptions must not unwind through C code.
      self.source_error_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  std::size_t read_some(std::span<char> buffer) override {
    const la_ssize_t count = archive_read_data(archive_.get(), buffer.data(), buffer.size());
    if (count < 0) throw_read_error();
    return count;
  }

  [[noreturn]] void throw_read_error() const {
    if (source_error_) std::rethrow_exception(source_error_);
    const char* cause = archive_error_string(archive_.get());
    reject("{} is truncated or damaged ({}).\nDownload or copy it again.", name(),
           cause != nullptr ? cause : "unreadable");
  }

  std::unique_ptr<Stream> source_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), &archive_read_free};
  std::exception_ptr source_error_;
  std::size_t entry_count_ = 0;
};

using ArchiveOpener = std::function<std::unique_ptr<Stream>()>;

/// libarchive's callbacks for random access. A Stream only moves forward, so a seek opens it again.
struct SeekableSource {
  const ArchiveOpener& open;
  std::int64_t size = static_cast<std::int64_t>(open()->measure_size());
  std::int64_t position = 0;
  std::array<char, 4096> buffer{};

  static la_ssize_t read_bytes(archive* /*archive*/, void* context, const void** bytes) try {
    auto& self = *static_cast<SeekableSource*>(context);
    const auto stream = self.open();
    stream->seek_forward(self.position);
    const auto count = static_cast<la_ssize_t>(stream->read(self.buffer));
    self.position += count;
    *bytes = self.buffer.data();
    return count;
  } catch (const std::exception&) {  // Exceptions must not unwind through C code.
    return ARCHIVE_FATAL;
  }

  static la_int64_t seek_offset(archive* /*archive*/, void* context, la_int64_t offset, int whence) {
    auto& self = *static_cast<SeekableSource*>(context);
    return self.position = offset + (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? self.position : self.size);
  }
};

/// Returns the target of each symbolic link in a zip archive. Only its central directory, at its end, marks them.
std::map<std::string, std::string> read_zip_links(const ArchiveOpener& open_archive) {
  const Utf8Locale locale;
  SeekableSource source{open_archive};
  const std::unique_ptr<archive, int (*)(archive*)> zip{archive_read_new(), &archive_read_free};
  archive_read_support_format_zip_seekable(zip.get());
  std::map<std::string, std::string> targets;
  archive_read_set_seek_callback(zip.get(), &SeekableSource::seek_offset);
  if (archive_read_open(zip.get(), &source, nullptr, &SeekableSource::read_bytes, nullptr) != ARCHIVE_OK)
    return targets;
  for (archive_entry* entry = nullptr; archive_read_next_header(zip.get(), &entry) == ARCHIVE_OK;) {
    const char* const path = archive_entry_pathname(entry);
    if (const char* target = archive_entry_symlink(entry); target != nullptr && path != nullptr)
      targets[path] = std::filesystem::path{path}.parent_path() / target;
  }
  return targets;
}

}  // namespace

std::unique_ptr<Stream> decompress(std::unique_ptr<Stream> stream) {
  for (int layer_count = 0; is_gzip(*stream) || is_xz_bzip2_or_zstd(*stream); ++layer_count) {
    require(layer_count < limits::compression_layers, "{} exceeds the limit of {} nested compression layers.",
            stream->name(), limits::compression_layers);
    if (is_gzip(*stream)) {
      stream = gunzip(std::move(stream));
    } else {
      auto content = std::make_unique<ArchiveStream>(std::move(stream), false);
      content->next_member();
      stream = std::move(content);
    }
  }
  return stream;
}

bool is_archive(Stream& stream) {
  constexpr std::size_t tar_magic_offset = 257;
  const std::string_view prefix = stream.peek();
  if (prefix.starts_with("PK\3\4")) return true;
  // A tar header starts with a file name, which distinguishes it from data that contains "ustar" by chance.
  return prefix.size() > tar_magic_offset && prefix[0] != '\0' && prefix.substr(tar_magic_offset).starts_with("ustar");
}

std::vector<ArchiveMember> list_members(const ArchiveOpener& open_archive) {
  std::unique_ptr<Stream> source = open_archive();
  const bool is_zip = source->peek().starts_with("PK");
  ArchiveStream stream{std::move(source), true};
  std::vector<ArchiveMember> members;
  std::uint64_t total_bytes = 0;
  bool may_have_links = false;
  while (auto member = stream.next_member()) {
    // A streamed zip stores a member's size after its content, so the member is inflated to measure it. A link's
    // content is its target.
    if (member->bytes == 0 || (is_zip && member->bytes < 256)) {
      std::array<char, 256> buffer{};
      const std::string_view prefix{buffer.data(), stream.read(buffer)};
      may_have_links = may_have_links || (is_zip && !prefix.empty() && prefix.size() < buffer.size() &&
                                          prefix.find_first_of("\0\n"sv) == std::string_view::npos);
      member->bytes = prefix.size() + stream.skip(UINT64_MAX);
    }
    stream.check_expansion(member->bytes);
    stream.check_expansion(total_bytes += member->bytes);
    members.push_back(std::move(*member));
  }
  if (!may_have_links) return members;
  const auto targets = read_zip_links(open_archive);
  for (ArchiveMember& member : members) {
    if (const auto target = targets.find(member.path); target != targets.end()) member.link = target->second;
  }
  return members;
}

std::unique_ptr<Stream> open_member(std::unique_ptr<Stream> archive, std::uint64_t offset) {
  archive->seek_forward(offset);
  auto stream = std::make_unique<ArchiveStream>(std::move(archive), true);
  const auto member = stream->next_member();
  if (!member) reject("{} changed while it was being read.", stream->name());
  stream->rename(stream->name() + '/' + member->path);
  return stream;
}

}  // namespace wick::data
