#include "wick/data/array/array_header.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "wick/data/strings.h"

namespace wick::data {
namespace {

struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    if (exponent == 31 && fraction != 0) return NAN;
    const double finite = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    return (bits >> 15 != 0 ? -1 : 1) * (exponent == 31 ? HUGE_VAL : finite);
  }
};

template <class T>
void decode_as(const ArrayHeader& header, const char* bytes, std::span<double> numbers) {
  for (double& number : numbers) {
    std::array<char, sizeof(T)> element{};
    std::memcpy(element.data(), bytes, sizeof(T));
    if (header.byte_order != std::endian::native) std::ranges::reverse(element);
    number = static_cast<double>(std::bit_cast<T>(element));
    bytes += sizeof(T);
  }
}

template <class... Types>
void decode_as_one_of(const ArrayHeader& header, const char* bytes, std::span<double> numbers) {
  ((sizeof(Types) == header.element_bytes ? decode_as<Types>(header, bytes, numbers) : void()), ...);
}

}  // namespace

void decode_numbers(const ArrayHeader& header, const char* bytes, std::span<double> numbers) {
  if (header.kind == ArrayHeader::Kind::real) {
    decode_as_one_of<Half, float, double>(header, bytes, numbers);
  } else if (header.kind == ArrayHeader::Kind::signed_integer) {
    decode_as_one_of<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(header, bytes, numbers);
  } else {
    decode_as_one_of<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(header, bytes, numbers);
  }
}

std::string decode_text(const ArrayHeader& header, std::string_view bytes) {
  std::string text{bytes};
  if (header.kind == ArrayHeader::Kind::unicode_text) {
    text = to_utf8(bytes, header.byte_order == std::endian::big ? "UCS-4BE" : "UCS-4LE").value_or("\xff");
  }
  return text.erase(text.find_last_not_of('\0') + 1);
}

}  // namespace wick::data
