// Uses ISA-L because libarchive does not verify the gzip checksum, and zlib is about half as fast.
#include "wick/data/archive.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cstdint>

#include "wick/core/require.h"

namespace wick::data {
namespace {

constexpr unsigned char gzip_first_byte = 0x1f;

class GzipStream : public Stream {
 public:
  explicit GzipStream(std::unique_ptr<Stream> source)
      : Stream{source->name(), source->stored_bytes(), true}, source_{std::move(source)} {
    isal_inflate_init(&state_);
    start_member();
  }

 private:
  std::size_t read_some(std::span<char> buffer) override {
    const auto capacity = static_cast<std::uint32_t>(std::min<std::size_t>(buffer.size(), UINT32_MAX));
    while (true) {
      if (state_.block_state == ISAL_BLOCK_FINISH) {
        // bgzip and cat produce concatenated members. Any other trailing bytes are treated as padding.
        if (!refill_input() || *state_.next_in != gzip_first_byte) return 0;
        start_member();
      }
      const bool has_input = refill_input();
      state_.next_out = reinterpret_cast<std::uint8_t*>(buffer.data());
      state_.avail_out = capacity;
      check_status(isal_inflate(&state_));
      if (state_.avail_out < capacity) return capacity - state_.avail_out;
      if (!has_input && state_.block_state != ISAL_BLOCK_FINISH) reject_truncated();
    }
  }

  /// Parses the header separately: isal_inflate() fails on a header that spans two chunks.
  void start_member() {
    isal_inflate_reset(&state_);
    isal_gzip_header header{};
    for (int status = ISAL_END_INPUT; status == ISAL_END_INPUT;) {
      if (!refill_input()) reject_truncated();
      check_status(status = isal_read_gzip_header(&state_, &header));
    }
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
  }

  bool refill_input() {
    if (state_.avail_in > 0) return true;
    const std::string_view chunk = source_->next_chunk();
    state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(chunk.data()));
    state_.avail_in = static_cast<std::uint32_t>(chunk.size());
    return !chunk.empty();
  }

  void check_status(int status) const {
    require(status >= 0, "{} is damaged (gzip: {}).\nDownload or copy it again.", name(),
            status == ISAL_INCORRECT_CHECKSUM ? "incorrect data check" : "invalid data");
  }

  [[noreturn]] void reject_truncated() const {
    reject("{} is truncated: its gzip stream ends early.\nDownload or copy it again.", name());
  }

  std::unique_ptr<Stream> source_;
  inflate_state state_;
};

}  // namespace

bool is_gzip(Stream& stream) { return stream.peek().starts_with("\x1f\x8b"); }

std::unique_ptr<Stream> gunzip(std::unique_ptr<Stream> source) {
  return std::make_unique<GzipStream>(std::move(source));
}

}  // namespace wick::data
