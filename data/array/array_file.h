// One array in the IDX or npy format, detected by magic bytes.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "wick/core/tensor.h"
#include "wick/data/array/array_header.h"
#include "wick/data/labels.h"
#include "wick/data/listing.h"

namespace wick::data {

/// Call only one of check_payload(), read_images() and read_labels(), once. All throw InputError.
class ArrayFile {
 public:
  /// Reads and validates the header. Allocates no payload memory.
  explicit ArrayFile(const FileEntry& entry);

  const std::string& name() const { return stream_->name(); }
  std::size_t sample_count() const { return header_.sizes.front(); }

  /// Treats an array of exactly `values` elements, such as 28 x 28, as a single sample.
  void reshape_if_single_sample(std::int64_t values);

  void check_payload();
  /// As [samples, values] or [samples, channels, height, width]: uint8 if the file holds that, and otherwise float32.
  Tensor read_images();
  /// From a list, from one-hot rows, or else from the first column of rows.
  Labels read_labels();

 private:
  bool is_text() const { return header_.kind >= ArrayHeader::Kind::byte_text; }
  bool is_bytes() const { return header_.kind == ArrayHeader::Kind::unsigned_integer && header_.element_bytes == 1; }
  double element_count() const { return payload_bytes_ / static_cast<double>(header_.element_bytes); }

  void read_header();
  void check_limits();
  /// Passes the payload to `callback` in element-aligned chunks.
  void read_payload(const std::function<void(std::string_view)>& callback);
  /// Calls `callback(index, value)` for each element.
  template <class Use>
  void read_numbers(const Use& callback);
  Labels read_text_labels();
  /// Throws unless `consumed` plus the unread bytes equals the size that the header declares.
  void check_payload_size(std::uint64_t consumed);
  [[noreturn]] void reject_size(const std::string& actual_bytes, bool too_short) const;

  std::unique_ptr<Stream> stream_;
  ArrayHeader header_;
  double payload_bytes_ = 0;  ///< as declared by the header
};

}  // namespace wick::data
