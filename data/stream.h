// Sequential byte streams over files, memory and decompressors, used by the readers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "wick/data/limits.h"

namespace wick::data {

/// A malloc buffer: unlike std::string it is not zero-initialized, and grows by realloc.
struct ByteBuffer {
  std::unique_ptr<char, void (*)(void*)> data{nullptr, &std::free};
  std::size_t size = 0;

  std::string_view view() const { return {data.get(), size}; }
};

/// Every failure is an InputError that starts with name().
class Stream {
 public:
  virtual ~Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  const std::string& name() const { return name_; }
  /// The size on disk of the file that it comes from.
  std::uint64_t stored_bytes() const { return stored_bytes_; }
  bool is_compressed() const { return compressed_; }
  /// Images rarely compress beyond 16:1. Verify a header that declares more than this before allocating for it.
  std::uint64_t estimate_max_bytes() const { return stored_bytes_ * (compressed_ ? 16 : 1); }
  /// Throws if `bytes` exceeds the decompression bomb limit. read() checks this too.
  void check_expansion(std::uint64_t bytes) const;

  /// Fills `buffer`, unless the stream ends first, and returns the number of bytes read.
  std::size_t read(std::span<char> buffer);
  /// Returns the next chunk, valid until the next call; empty at the end.
  std::string_view next_chunk();
  /// The next `count` bytes, or all that are left, without consuming them.
  std::string_view peek(std::size_t count = 512);
  /// Discards up to `count` bytes and returns the number discarded.
  std::uint64_t skip(std::uint64_t count);
  /// Reads exactly `count` bytes, or throws for a truncated header.
  std::string read_header(std::size_t count);
  /// Reads to the end. Throws if that exceeds `max_bytes` or the available memory.
  ByteBuffer read_rest(std::uint64_t max_bytes = limits::file_bytes);
  /// Returns the length; O(1) for a plain file. Requires an unread stream, which is unusable afterwards.
  virtual std::uint64_t measure_size() { return skip(UINT64_MAX); }
  /// Like skip(), but O(1) for an uncompressed stream. Requires that nothing has been read or peeked.
  virtual void seek_forward(std::uint64_t count) { skip(count); }

 protected:
  Stream(std::string name, std::uint64_t stored_bytes, bool compressed)
      : name_{std::move(name)}, stored_bytes_{stored_bytes}, compressed_{compressed} {}
  void rename(std::string name) { name_ = std::move(name); }

 private:
  /// Reads at least one byte, or none at the end.
  virtual std::size_t read_some(std::span<char> buffer) = 0;

  std::string name_;
  std::uint64_t stored_bytes_;
  bool compressed_;
  std::uint64_t total_read_ = 0;
  std::string peeked_;
  std::string chunk_;
};

std::unique_ptr<Stream> open_file(const std::filesystem::path& path);
/// `bytes` must outlive the stream.
std::unique_ptr<Stream> open_bytes(std::string name, std::string_view bytes);
/// For bytes that were unpacked from a file of `stored_bytes`.
std::unique_ptr<Stream> open_shared(std::string name, std::shared_ptr<const ByteBuffer> bytes,
                                    std::uint64_t stored_bytes);

bool has_same_content(Stream& a, Stream& b);

}  // namespace wick::data
