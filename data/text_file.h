#pragma once

#include <string>
#include <string_view>

#include "wick/data/stream.h"

namespace wick::data {

/// The content of a text file in UTF-8, without a byte order mark.
class TextFile {
 public:
  /// A byte order mark overrides `encoding`, which is an iconv name, or empty for UTF-8. Throws InputError if the file
  /// has another format or cannot be decoded.
  TextFile(Stream& stream, const std::string& encoding);

  const std::string& name() const { return name_; }
  std::string_view view() const;

 private:
  std::string name_;
  ByteBuffer bytes_;
  std::string decoded_;  ///< replaces `bytes_` unless those are UTF-8
};

/// Throws InputError that names the format and its conversion if `extension` is Parquet's, Excel's or ARFF's.
void reject_unsupported_table(const std::string& path, std::string_view extension);

}  // namespace wick::data
