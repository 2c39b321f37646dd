// After a magic word, a version and a length, the header is a Python literal such as
// {'descr': '<f4', 'fortran_order': False, 'shape': (60000, 28, 28), }
#include <algorithm>
#include <charconv>

#include "wick/core/require.h"
#include "wick/data/array/array_header.h"
#include "wick/data/limits.h"
#include "wick/data/strings.h"

namespace wick::data {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyDictionary {
  const std::string& name;
  std::string text;

  [[noreturn]] void reject_key(std::string_view key) const {
    reject("{} is damaged: its header has no valid {}.\nSave it again with numpy.save or numpy.savez.", name, key);
  }

  std::string_view find_value(std::string_view key) const {
    const std::size_t start = text.find_first_not_of(": ", text.find(':', text.find(key)));
    if (start == std::string::npos) reject_key(key);
    return std::string_view{text}.substr(start);
  }
};

void read_npy_type(const NpyDictionary& dictionary, ArrayHeader& header) {
  using Kind = ArrayHeader::Kind;
  std::string_view type = dictionary.find_value("descr");
  require(!type.starts_with('['),
          "{} holds records with named fields.\nSave the features and the labels as two plain arrays.",
          dictionary.name);
  type = type.substr(1, type.find(type.front(), 1) - 1);
  if (type.size() < 2) dictionary.reject_key("descr");
  require(type[1] != 'O',
          "{} holds pickled Python objects, which wick never loads.\n"
          "Save it as numbers or text, with array.astype(\"float32\") or array.astype(str).",
          dictionary.name);

  std::uint16_t size = 0;
  std::from_chars(type.data() + 2, type.data() + type.size(), size);
  const std::size_t kind = std::string_view{"uifbSU"}.find(type[1]);
  header.kind = static_cast<Kind>(kind);
  const bool is_text = header.kind == Kind::byte_text || header.kind == Kind::unicode_text;
  const bool is_valid_size = is_text
                                 ? size > 0 && size <= limits::label_bytes
                                 : std::has_single_bit(size) && size <= 8 && (size > 1 || header.kind != Kind::real);
  require(kind != std::string_view::npos && is_valid_size,
          "{} has elements of the type {}, which wick cannot read.\nSave it as integers, floats or short text.",
          dictionary.name, format_excerpt(type));
  header.element_bytes = header.kind == Kind::unicode_text ? std::size_t{4} * size : size;
  header.byte_order = type[0] == '>' ? std::endian::big : std::endian::little;
}

std::vector<std::uint64_t> read_npy_sizes(const NpyDictionary& dictionary) {
  std::string_view rest = dictionary.find_value("shape");
  if (!rest.starts_with('(')) dictionary.reject_key("shape");
  rest.remove_prefix(1);
  std::vector<std::uint64_t> sizes;
  while (!rest.starts_with(')')) {
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), sizes.emplace_back());
    if (error != std::errc{}) dictionary.reject_key("shape");
    rest.remove_prefix(
        std::min(rest.size(), rest.find_first_not_of("L, ", end - rest.begin())));  // Python 2 wrote 28L.
  }
  require(!sizes.empty() && sizes.size() <= ArrayHeader::max_rank, "{} has {} dimensions, where 1 to {} can be read.",
          dictionary.name, sizes.size(), ArrayHeader::max_rank);
  return sizes;
}

}  // namespace

bool is_npy(Stream& stream) { return stream.peek().starts_with(npy_magic); }

ArrayHeader read_npy_header(Stream& stream) {
  constexpr std::size_t max_header_bytes = 1 << 16;
  const int version = static_cast<unsigned char>(stream.read_header(npy_magic.size() + 2)[npy_magic.size()]);
  require(version >= 1 && version <= 3, "{} has version {} of the npy format, where 1 to 3 can be read.", stream.name(),
          version);
  std::uint32_t length = 0;
  const std::string length_bytes = stream.read_header(version == 1 ? 2 : 4);
  length_bytes.copy(reinterpret_cast<char*>(&length), length_bytes.size());
  require(length <= max_header_bytes, "{} has a header of {} bytes, and the limit is {}.", stream.name(), length,
          max_header_bytes);

  const NpyDictionary dictionary{stream.name(), stream.read_header(length)};
  ArrayHeader header;
  read_npy_type(dictionary, header);
  header.sizes = read_npy_sizes(dictionary);
  const std::string_view order = dictionary.find_value("fortran_order");
  header.column_major = order.starts_with("True");
  if (!header.column_major && !order.starts_with("False")) dictionary.reject_key("fortran_order");
  return header;
}

}  // namespace wick::data
