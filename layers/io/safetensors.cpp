#include "wick/layers/safetensors.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <format>
#include <limits>
#include <list>
#include <nlohmann/json.hpp>

#include "wick/core/ops/layout.h"
#include "wick/core/require.h"
#include "wick/core/run.h"
#include "wick/data/file.h"
#include "wick/data/placeholder_file.h"
#include "wick/data/stream.h"

namespace wick {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

constexpr std::size_t length_bytes = sizeof(std::uint64_t);
constexpr std::size_t max_header_bytes = 100'000'000;  // The reference implementation's limit.
constexpr const char* metadata_key = "__metadata__";

template <class T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

float from_half(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 0x1f;
  const auto fraction = static_cast<float>(bits & 0x3ff);
  float magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 0x1f) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

float from_bfloat(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

float from_double(double value) { return static_cast<float>(value); }

std::int32_t from_long(std::int64_t value) {
  require(value == static_cast<std::int32_t>(value), "the value {} does not fit 32 bits", value);
  return static_cast<std::int32_t>(value);
}

template <class Stored, auto convert = std::identity{}>
Tensor decode(const Shape& shape, const char* bytes) {
  using T = std::remove_cvref_t<decltype(convert(Stored{}))>;
  return Tensor::generate<T>(shape, [&](std::span<T> elements) {
    for (std::size_t i = 0; i < elements.size(); ++i) elements[i] = convert(load<Stored>(bytes + i * sizeof(Stored)));
  });
}

struct StoredType {
  std::string_view name;
  std::size_t bytes;
  Tensor (*decode)(const Shape&, const char*);
};

constexpr std::array<StoredType, 7> stored_types{{{"F32", 4, decode<float>},
                                                  {"F16", 2, decode<std::uint16_t, from_half>},
                                                  {"BF16", 2, decode<std::uint16_t, from_bfloat>},
                                                  {"F64", 8, decode<double, from_double>},
                                                  {"I32", 4, decode<std::int32_t>},
                                                  {"I64", 8, decode<std::int64_t, from_long>},
                                                  {"U8", 1, decode<std::uint8_t>}}};

struct Record {
  std::string name;
  const StoredType* type;
  Shape shape;
  std::uint64_t begin;
  std::uint64_t end;
};

std::vector<std::uint64_t> read_unsigned_list(const Json& entry, const char* key) {
  const auto list = entry.find(key);
  const auto is_unsigned = [](const Json& item) { return item.is_number_unsigned(); };
  require(list != entry.end() && list->is_array() && std::all_of(list->begin(), list->end(), is_unsigned),
          "its {} must be a list of non-negative integers", key);
  return list->get<std::vector<std::uint64_t>>();
}

Record parse_record(const std::string& name, const Json& entry) {
  const auto dtype = entry.find("dtype");
  require(dtype != entry.end() && dtype->is_string(), "it has no dtype");
  const auto& type_name = dtype->get_ref<const std::string&>();
  const auto* type = std::ranges::find(stored_types, type_name, &StoredType::name);
  require(type != stored_types.end(), "its dtype is {}, and wick reads F16, BF16, F32, F64, I32, I64 and U8",
          type_name);

  const auto offsets = read_unsigned_list(entry, "data_offsets");
  require(offsets.size() == 2 && offsets[0] <= offsets[1], "its data_offsets must be a start and an end");
  std::vector<int> sizes;
  auto bytes = static_cast<double>(type->bytes);  // A damaged shape may overflow any integer.
  for (const std::uint64_t size : read_unsigned_list(entry, "shape")) {
    require(size >= 1 && size <= std::numeric_limits<int>::max(), "it has a dimension of size {}", size);
    sizes.push_back(static_cast<int>(size));
    bytes *= sizes.back();
  }
  require(bytes == static_cast<double>(offsets[1] - offsets[0]), "its shape needs {:.0f} bytes, but it has {}", bytes,
          offsets[1] - offsets[0]);
  return {name, type, Shape{sizes}, offsets[0], offsets[1]};
}

/// Prefixes any InputError from `work` with `file` and `tensor`.
auto run_with_tensor_context(const std::string& file, const std::string& tensor, const auto& work) try {
  return work();
} catch (const InputError& error) {
  reject("{}: the tensor \"{}\" cannot be read: {}.", file, tensor, error.what());
}

std::string quote_python_string(const std::filesystem::path& path) {
  return Json(path.string()).dump(-1, ' ', false, Json::error_handler_t::replace);
}

[[noreturn]] void reject_other_format(const std::filesystem::path& path, std::string_view bytes) {
  data::reject_placeholder_file(path.string(), bytes);
  const bool zip_or_pickle = bytes.starts_with("PK\3\4") || bytes.starts_with("\x80\x02");
  require(!zip_or_pickle && path.extension() != ".pt" && path.extension() != ".pth",
          "{} is in PyTorch's own format, which only Python can read. Convert its state_dict with:\n"
          "import torch, safetensors.torch as st; st.save_file(torch.load({}, map_location=\"cpu\"), {})",
          path.string(), quote_python_string(path),
          quote_python_string(std::filesystem::path{path}.replace_extension(".safetensors")));
  require(bytes.size() > length_bytes, "{} is truncated after {} bytes.\nCopy it again.", path.string(), bytes.size());
  reject("{} is not a safetensors file: no header follows its first 8 bytes.", path.string());
}

/// Parses the header and leaves `bytes` at the elements.
Json consume_header(const std::filesystem::path& path, std::string_view& bytes) {
  if (bytes.size() <= length_bytes || bytes[length_bytes] != '{') reject_other_format(path, bytes);
  const auto length = load<std::uint64_t>(bytes.data());
  bytes.remove_prefix(length_bytes);
  require(length <= bytes.size(), "{} is truncated or damaged: its header should have {} bytes, but only {} follow.",
          path.string(), length, bytes.size());
  require(length <= max_header_bytes, "{} has a header of {} bytes, and the limit is {}.", path.string(), length,
          max_header_bytes);
  Json header = Json::parse(bytes.substr(0, length), nullptr, false);
  require(header.is_object(), "{} is damaged: its header is not valid JSON.", path.string());
  bytes.remove_prefix(length);
  return header;
}

/// The records must cover the data exactly, which also bounds the memory that a header can request.
void check_coverage(const std::string& file, const std::vector<Record>& records, std::size_t data_bytes) {
  std::uint64_t end = 0;
  for (const Record& record : records) {
    require(record.begin == end, "{} is damaged: the tensor \"{}\" starts at byte {}, where {} was expected.", file,
            record.name, record.begin, end);
    end = record.end;
  }
  require(end == data_bytes, "{} is {}: its header declares {} bytes of tensors, but {} follow.\nCopy it again.", file,
          end > data_bytes ? "truncated" : "too long", end, data_bytes);
}

/// Does not copy a tensor that is already row-major and on the CPU.
Tensor to_row_major_cpu(const Tensor& tensor) {
  run({tensor});
  const Tensor plain = relayout(tensor, {});
  run({plain});
  return plain.to(Device::cpu());
}

std::string_view get_bytes(const Tensor& stored) {
  return {reinterpret_cast<const char*>(stored.value()->storage.get()), stored.value()->bytes()};
}

const StoredType& get_stored_type(const Tensor& tensor, const WriteTensorsOptions& options) {
  std::string_view name = tensor.dtype() == DType::float32 ? "F32" : "U8";
  if (tensor.dtype() == DType::int32) name = options.long_integers ? "I64" : "I32";
  return *std::ranges::find(stored_types, name, &StoredType::name);
}

}  // namespace

TensorFile read_safetensors(const std::filesystem::path& path, std::size_t max_bytes) {
  const std::string name = path.string();
  const data::ByteBuffer content = data::open_file(path)->read_rest(max_bytes);
  std::string_view bytes = content.view();
  const Json header = consume_header(path, bytes);

  TensorFile file;
  std::vector<Record> records;
  for (const auto& item : header.items()) {
    const Json& value = item.value();
    if (item.key() != metadata_key) {
      records.push_back(run_with_tensor_context(name, item.key(), [&] { return parse_record(item.key(), value); }));
    } else if (!value.is_null()) {
      const auto is_text = [](const Json& entry) { return entry.is_string(); };
      require(value.is_object() && std::ranges::all_of(value, is_text),
              "{} is damaged: its metadata is not a table of strings.", name);
      value.get_to(file.metadata);
    }
  }
  std::ranges::sort(records, {}, &Record::begin);
  check_coverage(name, records, bytes.size());
  for (const Record& record : records) {
    const auto decoded = [&] { return record.type->decode(record.shape, &bytes[record.begin]); };
    file.tensors.emplace_back(record.name, run_with_tensor_context(name, record.name, decoded));
  }
  return file;
}

void write_safetensors(const std::filesystem::path& path, const TensorFile& file,
                       const WriteTensorsOptions& options) try {
  TensorFile stored = file;
  for (auto& [name, tensor] : stored.tensors) tensor = to_row_major_cpu(tensor);
  if (options.with_checksum) stored.metadata[checksum_key] = compute_checksum(stored);
  // Readers that map the file need each tensor aligned: the header is padded, and wider types go first.
  std::ranges::stable_sort(stored.tensors, [&](const auto& a, const auto& b) {
    return get_stored_type(a.second, options).bytes > get_stored_type(b.second, options).bytes;
  });

  Json header = Json::object();
  std::vector<std::string_view> pieces;
  std::list<std::vector<std::int64_t>> widened;
  std::size_t end = 0;
  for (const auto& [name, tensor] : stored.tensors) {
    require(name != metadata_key && !header.contains(name), "cannot write {}: the name \"{}\" is taken.", path.string(),
            name);
    const StoredType& type = get_stored_type(tensor, options);
    std::string_view bytes = get_bytes(tensor);
    if (type.bytes == sizeof(std::int64_t)) {
      const auto narrow = tensor.view<std::int32_t>();
      const auto& wide = widened.emplace_back(narrow.begin(), narrow.end());
      bytes = {reinterpret_cast<const char*>(wide.data()), wide.size() * type.bytes};
    }
    pieces.push_back(bytes);
    Json& entry = header[name];
    entry["dtype"] = type.name;
    entry["shape"] = std::vector<int>{tensor.shape().begin(), tensor.shape().end()};
    entry["data_offsets"] = std::array{end, end + bytes.size()};
    end += bytes.size();
  }
  if (!stored.metadata.empty()) header[metadata_key] = stored.metadata;

  std::string text = header.dump();
  text.append(-text.size() % length_bytes, ' ');
  require(text.size() <= max_header_bytes, "cannot write {}: its header would have {} bytes, and the limit is {}.",
          path.string(), text.size(), max_header_bytes);
  const auto length = std::bit_cast<std::array<char, length_bytes>>(std::uint64_t{text.size()});
  text.insert(0, length.data(), length.size());
  pieces.insert(pieces.begin(), text);
  data::write_file(path, pieces);
} catch (const Json::type_error&) {
  reject("cannot write {}: names and metadata must be UTF-8.", path.string());
}

std::string compute_checksum(const TensorFile& file) {
  std::uint32_t crc = 0;
  const auto add = [&](std::string_view bytes) {
    crc = crc32_gzip_refl(crc, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  };
  for (const auto& [key, text] : file.metadata) {
    if (key != checksum_key) add(std::format("{}={};", key, text));
  }
  for (const auto& [name, tensor] : std::map<std::string, Tensor>{file.tensors.begin(), file.tensors.end()}) {
    add(std::format("{}={}", name, get_stored_type(tensor, {}).name));
    for (const int size : tensor.shape()) add(std::format(",{}", size));
    add(get_bytes(to_row_major_cpu(tensor)));
  }
  return std::format("{:08x}", crc);
}

void verify_checksum(const std::filesystem::path& path, const TensorFile& file) {
  require(!file.metadata.contains(checksum_key) || file.metadata.at(checksum_key) == compute_checksum(file),
          "{} is damaged: its content does not match its checksum.", path.string());
}

}  // namespace wick
