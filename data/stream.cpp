#include "wick/data/stream.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <new>
#include <system_error>

#include "wick/core/require.h"
#include "wick/data/memory.h"
#include "wick/data/parallel.h"

namespace wick::data {
namespace {

constexpr std::size_t chunk_bytes = 1 << 16;
constexpr std::size_t block_bytes = 4 << 20;

std::uint64_t get_size_or_zero(const std::filesystem::path& path) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  return error ? 0 : size;
}

class FileStream : public Stream {
 public:
  explicit FileStream(const std::filesystem::path& path)
      : Stream{path.string(), get_size_or_zero(path), false}, file_{std::fopen(path.c_str(), "rbe"), &std::fclose} {
    if (!file_) throw_read_error();
  }

  std::uint64_t measure_size() override { return stored_bytes() > 0 ? stored_bytes() : Stream::measure_size(); }

  void seek_forward(std::uint64_t count) override {
    if (fseeko(file_.get(), static_cast<off_t>(count), SEEK_CUR) != 0) throw_read_error();
  }

 private:
  std::size_t read_some(std::span<char> buffer) override {
    if (std::min(buffer.size(), stored_bytes()) >= 4 * block_bytes) {
      if (const std::size_t count = read_blocks(buffer); count > 0) return count;
    }
    const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file_.get());
    if (std::ferror(file_.get()) != 0) throw_read_error();
    return count;
  }

  /// Fills `buffer` with complete blocks in parallel: on one core, page faults and copying are the bottleneck.
  std::size_t read_blocks(std::span<char> buffer) {
    const auto start = std::min<std::uint64_t>(ftello(file_.get()), stored_bytes());
    const std::size_t block_count = std::min(buffer.size(), stored_bytes() - start) / block_bytes;
    for_each_index(block_count, [&](std::size_t block) {
      for (std::size_t offset = block * block_bytes, end = offset + block_bytes; offset < end;) {
        const ssize_t count =
            pread(fileno(file_.get()), &buffer[offset], end - offset, static_cast<off_t>(start + offset));
        if (count < 0) throw_read_error();
        require(count > 0, "{} changed while it was being read.", name());
        offset += count;
      }
    });
    seek_forward(block_count * block_bytes);
    return block_count * block_bytes;
  }

  [[noreturn]] void throw_read_error() const {
    reject("{} cannot be read: {}.", name(), std::generic_category().message(errno));
  }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

class MemoryStream : public Stream {
 public:
  MemoryStream(std::string name, std::string_view bytes, std::uint64_t stored, std::shared_ptr<const void> owner)
      : Stream{std::move(name), stored, false}, rest_{bytes}, owner_{std::move(owner)} {}

  void seek_forward(std::uint64_t count) override { rest_.remove_prefix(std::min<std::size_t>(count, rest_.size())); }

 private:
  std::size_t read_some(std::span<char> buffer) override {
    const std::size_t count = rest_.copy(buffer.data(), buffer.size());
    rest_.remove_prefix(count);
    return count;
  }

  std::string_view rest_;
  std::shared_ptr<const void> owner_;
};

}  // namespace

void Stream::check_expansion(std::uint64_t bytes) const {
  const std::uint64_t max_bytes = std::max(limits::min_expansion_bytes, limits::expansion * stored_bytes_);
  require(!compressed_ || bytes <= max_bytes,
          "{} unpacks to more than {} bytes, which is the limit for a file of {} bytes.\n"
          "If it is not a decompression bomb, unpack it first.",
          name_, max_bytes, stored_bytes_);
}

std::size_t Stream::read(std::span<char> buffer) {
  std::size_t filled = peeked_.copy(buffer.data(), buffer.size());
  peeked_.erase(0, filled);
  while (filled < buffer.size()) {
    const std::size_t count = read_some(buffer.subspan(filled));
    if (count == 0) break;
    filled += count;
    check_expansion(total_read_ += count);
  }
  return filled;
}

std::string_view Stream::next_chunk() {
  chunk_.resize(chunk_bytes);
  return {chunk_.data(), read(chunk_)};
}

std::string_view Stream::peek(std::size_t count) {
  std::string prefix(count, '\0');
  prefix.resize(read(prefix));
  peeked_.insert(0, prefix);
  return {peeked_.data(), prefix.size()};
}

std::uint64_t Stream::skip(std::uint64_t count) {
  chunk_.resize(chunk_bytes);
  std::uint64_t skipped = 0;
  while (const std::size_t bytes_read = read({chunk_.data(), std::min<std::uint64_t>(chunk_bytes, count - skipped)})) {
    skipped += bytes_read;
  }
  return skipped;
}

std::string Stream::read_header(std::size_t count) {
  std::string bytes(count, '\0');
  require(read(bytes) == count, "{} has a truncated header.\nDownload or copy it again.", name_);
  return bytes;
}

ByteBuffer Stream::read_rest(std::uint64_t max_bytes) {
  ByteBuffer bytes;
  for (std::uint64_t expected = compressed_ ? 0 : stored_bytes_;; expected = bytes.size) {
    require(expected <= max_bytes, "{} is larger than the limit of {} bytes.", name_, max_bytes);
    // One extra byte detects the end of the stream.
    const std::uint64_t capacity = std::min(std::max({expected, 2 * bytes.size, chunk_bytes}), max_bytes) + 1;
    require_memory(static_cast<double>(capacity - bytes.size), name_);
    char* const old_data = bytes.data.release();
    auto* const new_data = static_cast<char*>(std::realloc(old_data, capacity));
    bytes.data.reset(new_data != nullptr ? new_data : old_data);
    if (new_data == nullptr) throw std::bad_alloc{};
    prefer_huge_pages(new_data, capacity);
    bytes.size += read({new_data + bytes.size, capacity - bytes.size});
    if (bytes.size < capacity) return bytes;
  }
}

std::unique_ptr<Stream> open_file(const std::filesystem::path& path) { return std::make_unique<FileStream>(path); }

std::unique_ptr<Stream> open_bytes(std::string name, std::string_view bytes) {
  return std::make_unique<MemoryStream>(std::move(name), bytes, bytes.size(), nullptr);
}

std::unique_ptr<Stream> open_shared(std::string name, std::shared_ptr<const ByteBuffer> bytes,
                                    std::uint64_t stored_bytes) {
  const std::string_view view = bytes->view();
  return std::make_unique<MemoryStream>(std::move(name), view, stored_bytes, std::move(bytes));
}

bool has_same_content(Stream& a, Stream& b) {
  while (true) {
    const std::string_view chunk = a.next_chunk();
    if (chunk != b.next_chunk()) return false;
    if (chunk.empty()) return true;
  }
}

}  // namespace wick::data
