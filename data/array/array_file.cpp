#include "wick/data/array/array_file.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>

#include "wick/core/ops.h"
#include "wick/core/require.h"
#include "wick/data/array/array_header.h"
#include "wick/data/limits.h"
#include "wick/data/memory.h"
#include "wick/data/placeholder_file.h"
#include "wick/data/rearrange.h"

namespace wick::data {
namespace {

std::string format_sizes(const std::vector<std::uint64_t>& sizes) { return join(sizes, " x "); }

void check_finite(const Tensor& images, const std::string& name) {
  const auto values = images.view();
  const auto non_finite = std::ranges::find_if_not(values, [](float value) { return std::isfinite(value); });
  if (non_finite == values.end()) return;
  const auto [row, column] = std::div(non_finite - values.begin(), std::ssize(values) / images.size(0));
  reject("{} has {} in row {}, column {} (a row is a sample; both count from 1).\nValues must be finite in float32.",
         name, *non_finite, row + 1, column + 1);
}

}  // namespace

ArrayFile::ArrayFile(const FileEntry& entry) : stream_{entry.open()} {
  read_header();
  check_limits();
  // If the declared size is implausible for the file size, verify it before allocating. This reads the file twice.
  if (payload_bytes_ > static_cast<double>(stream_->estimate_max_bytes())) {
    check_payload();
    stream_ = entry.open();
    read_header();
    check_limits();
  }
}

void ArrayFile::read_header() {
  reject_placeholder_file(name(), stream_->peek());
  header_ = is_npy(*stream_) ? read_npy_header(*stream_) : read_idx_header(*stream_);
  payload_bytes_ = static_cast<double>(header_.element_bytes);
  for (const std::uint64_t size : header_.sizes) payload_bytes_ *= static_cast<double>(size);
}

void ArrayFile::check_limits() {
  if (payload_bytes_ == 0) {
    check_payload_size(0);
    reject("{} holds no samples: its sizes are {}.", name(), format_sizes(header_.sizes));
  }
  try {
    require(payload_bytes_ <= limits::file_bytes && sample_count() <= limits::samples &&
                element_count() / static_cast<double>(sample_count()) <= limits::sample_values,
            "{} is too large, with {} values in {:.0f} bytes.\n"
            "The limits are {} bytes, {} samples and {} values in each.",
            name(), format_sizes(header_.sizes), payload_bytes_, limits::file_bytes, limits::samples,
            limits::sample_values);
    stream_->check_expansion(static_cast<std::uint64_t>(payload_bytes_));
    require_memory(element_count() * (is_bytes() ? 1 : sizeof(float)), name());
  } catch (const InputError&) {
    // An oversized header is usually corrupt; report a truncated file if the payload ends early.
    const std::uint64_t actual_bytes = stream_->skip(limits::diagnostic_read_bytes);
    if (actual_bytes == limits::diagnostic_read_bytes || static_cast<double>(actual_bytes) >= payload_bytes_) throw;
    reject_size(std::to_string(actual_bytes), true);
  }
}

void ArrayFile::reshape_if_single_sample(std::int64_t values) {
  if (element_count() != static_cast<double>(values) || header_.sizes.size() == ArrayHeader::max_rank) return;
  if (sample_count() > 1 || header_.sizes.size() == 1) header_.sizes.insert(header_.sizes.begin(), 1);
}

void ArrayFile::check_payload() { check_payload_size(0); }

void ArrayFile::check_payload_size(std::uint64_t consumed) {
  const auto declared_bytes = static_cast<std::uint64_t>(payload_bytes_);
  const std::uint64_t max_bytes = declared_bytes + limits::diagnostic_read_bytes;
  const std::uint64_t actual_bytes = consumed + stream_->skip(max_bytes - consumed);
  if (actual_bytes != declared_bytes)
    reject_size(std::format("{}{}", actual_bytes == max_bytes ? "at least " : "", actual_bytes),
                actual_bytes < declared_bytes);
}

void ArrayFile::reject_size(const std::string& actual_bytes, bool too_short) const {
  reject("{} is {}: its header declares {} values in {:.0f} bytes, but {} bytes follow.\nDownload or save it again.",
         name(), too_short ? "truncated" : "too long", format_sizes(header_.sizes), payload_bytes_, actual_bytes);
}

void ArrayFile::read_payload(const std::function<void(std::string_view)>& callback) {
  const auto declared_bytes = static_cast<std::size_t>(payload_bytes_);
  std::string chunk(std::min(declared_bytes, header_.element_bytes << 13), '\0');
  std::size_t consumed = 0;
  while (consumed < declared_bytes) {
    chunk.resize(std::min(chunk.size(), declared_bytes - consumed));
    const std::size_t bytes_read = stream_->read(chunk);
    consumed += bytes_read;
    if (bytes_read < chunk.size()) break;
    callback(chunk);
  }
  check_payload_size(consumed);
}

template <class Use>
void ArrayFile::read_numbers(const Use& callback) {
  std::vector<double> numbers;
  std::size_t index = 0;
  read_payload([&](std::string_view chunk) {
    numbers.resize(chunk.size() / header_.element_bytes);
    decode_numbers(header_, chunk.data(), numbers);
    for (const double number : numbers) callback(index++, number);
  });
}

Tensor ArrayFile::read_images() {
  require(!is_text(), "{} holds text, where images or features must be numbers.\nSave it as floats.", name());
  require(header_.sizes.size() > 1,
          "{} holds a list of {} numbers, as a labels file does, not images.\nCheck its name.", name(), sample_count());
  const Shape shape{std::vector<int>{header_.sizes.begin(), header_.sizes.end()}};
  const auto read_bytes = [&](std::span<std::uint8_t> pixels) {
    check_payload_size(stream_->read({reinterpret_cast<char*>(pixels.data()), pixels.size()}));
  };
  const auto read_floats = [&](std::span<float> pixels) {
    read_numbers([&](std::size_t index, double value) { pixels[index] = static_cast<float>(value); });
  };
  Tensor images = is_bytes() ? generate_samples<std::uint8_t>(shape, name(), read_bytes)
                             : generate_samples<float>(shape, name(), read_floats);
  if (header_.column_major) images = from_column_major(images);
  if (!is_bytes()) check_finite(images, name());
  if (shape.rank() == 3) return reshape(images, {shape[0], 1, shape[1], shape[2]});
  // Neither format records the channel axis. Heuristic: there are few channels, and images tend to be square.
  const bool channels_last = shape.rank() == 4 && shape[3] < shape[1] && shape[3] != shape[2];
  return channels_last ? to_channels_first(images) : images;
}

Labels ArrayFile::read_labels() {
  require(header_.sizes.size() <= 2, "{} holds {} values, as an images file does, not labels.\nCheck its name.", name(),
          format_sizes(header_.sizes));
  require_memory(16.0 * static_cast<double>(sample_count()), name());
  if (is_text()) return read_text_labels();

  const std::size_t columns = header_.sizes.size() == 2 ? header_.sizes[1] : 1;
  constexpr int none = -1;
  constexpr int multiple = -2;
  std::vector<double> first_column(sample_count());
  std::vector<int> hot_index(sample_count(), none);
  bool is_one_hot = columns > 1;
  read_numbers([&](std::size_t index, double value) {
    const std::size_t row = header_.column_major ? index % sample_count() : index / columns;
    const std::size_t column = header_.column_major ? index / sample_count() : index % columns;
    if (column == 0) first_column[row] = value;
    if (value == 1) hot_index[row] = hot_index[row] == none ? static_cast<int>(column) : multiple;
    is_one_hot = is_one_hot && (value == 0 || std::abs(value) == 1);
  });

  LabelReader labels{name()};
  for (std::size_t row = 0; row < sample_count(); ++row) {
    require(!is_one_hot || hot_index[row] >= 0, "{} marks {} in row {}.\nEach sample needs exactly one class.", name(),
            hot_index[row] == none ? "no class" : "several classes", row + 1);
    labels.add(is_one_hot ? hot_index[row] : first_column[row]);
  }
  return labels.finish();
}

Labels ArrayFile::read_text_labels() {
  require(element_count() == static_cast<double>(sample_count()),
          "{} holds {} texts, where each sample needs one label.", name(), format_sizes(header_.sizes));
  LabelReader labels{name()};
  read_payload([&](std::string_view chunk) {
    for (; !chunk.empty(); chunk.remove_prefix(header_.element_bytes)) {
      labels.add(chunk.substr(0, header_.element_bytes), [&](auto bytes) { return decode_text(header_, bytes); });
    }
  });
  return labels.finish();
}

}  // namespace wick::data
