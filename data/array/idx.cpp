#include <algorithm>
#include <array>

#include "wick/core/require.h"
#include "wick/data/array/array_header.h"

namespace wick::data {
namespace {

struct IdxType {
  std::uint32_t code;
  ArrayHeader::Kind kind;
  std::size_t bytes;
};

const IdxType* find_idx_type(std::uint32_t code) {
  using Kind = ArrayHeader::Kind;
  static constexpr std::array<IdxType, 6> types{{{0x08, Kind::unsigned_integer, 1},
                                                 {0x09, Kind::signed_integer, 1},
                                                 {0x0B, Kind::signed_integer, 2},
                                                 {0x0C, Kind::signed_integer, 4},
                                                 {0x0D, Kind::real, 4},
                                                 {0x0E, Kind::real, 8}}};
  const auto* type = std::ranges::find(types, code, &IdxType::code);
  return type == types.end() ? nullptr : type;
}

std::uint32_t read_idx_word(Stream& stream) {
  std::uint32_t word = 0;
  for (const char byte : stream.read_header(4)) word = word << 8 | static_cast<unsigned char>(byte);
  return word;
}

}  // namespace

ArrayHeader read_idx_header(Stream& stream) {
  const std::string& name = stream.name();
  const std::uint32_t magic = read_idx_word(stream);
  require((magic & 0xffff) != 0 || find_idx_type(magic >> 16 & 0xff) == nullptr,
          "{} has a little-endian header, but IDX is big-endian.\nSave it again; in NumPy the sizes need dtype '>u4'.",
          name);
  const IdxType* type = find_idx_type(magic >> 8);
  if (type == nullptr) {
    reject("{} is not an IDX file: it begins with {:08x}, where images begin with 00000803 and labels with 00000801.",
           name, magic);
  }
  const std::uint32_t rank = magic & 0xff;
  require(rank >= 1 && rank <= ArrayHeader::max_rank, "{} has {} dimensions, where 1 to {} can be read.", name, rank,
          ArrayHeader::max_rank);
  ArrayHeader header{.kind = type->kind, .element_bytes = type->bytes};
  while (header.sizes.size() < rank) header.sizes.push_back(read_idx_word(stream));
  return header;
}

}  // namespace wick::data
