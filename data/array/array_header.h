// The array header shared by the IDX and npy formats, and the decoding of the elements that it describes.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wick/data/stream.h"

namespace wick::data {

struct ArrayHeader {
  enum class Kind : std::uint8_t { unsigned_integer, signed_integer, real, boolean, byte_text, unicode_text };
  static constexpr std::size_t max_rank = 4;

  Kind kind = Kind::unsigned_integer;
  std::size_t element_bytes = 1;
  std::endian byte_order = std::endian::big;
  bool column_major = false;
  std::vector<std::uint64_t> sizes = {};  ///< 1 to `max_rank`; their product can overflow in a corrupt header
};

/// Two zero bytes, a type code, a rank and that many sizes, all big-endian. Throws InputError.
ArrayHeader read_idx_header(Stream& stream);

bool is_npy(Stream& stream);
/// Reads npy versions 1 to 3. Throws InputError, also for pickled arrays.
ArrayHeader read_npy_header(Stream& stream);

/// Decodes `numbers.size()` numeric elements from `bytes`.
void decode_numbers(const ArrayHeader& header, const char* bytes, std::span<double> numbers);

/// Decodes one text element to UTF-8. Invalid input gives invalid UTF-8.
std::string decode_text(const ArrayHeader& header, std::string_view bytes);

}  // namespace wick::data
