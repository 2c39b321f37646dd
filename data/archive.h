// Compressed files and archives, detected by magic bytes and never by file name.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "wick/data/stream.h"

namespace wick::data {

/// Removes every layer of gzip, xz, bzip2 or zstd.
std::unique_ptr<Stream> decompress(std::unique_ptr<Stream> stream);

bool is_archive(Stream& stream);

struct ArchiveMember {
  std::string path;
  std::uint64_t offset;  ///< of its header in the archive
  std::uint64_t bytes;
  std::string link = {};  ///< links only: the target path, relative to the archive root
};

/// The files and links in an archive, in order.
std::vector<ArchiveMember> list_members(const std::function<std::unique_ptr<Stream>()>& open_archive);

std::unique_ptr<Stream> open_member(std::unique_ptr<Stream> archive, std::uint64_t offset);

bool is_gzip(Stream& stream);

/// The content of a gzip stream. Reading to its end verifies the checksum.
std::unique_ptr<Stream> gunzip(std::unique_ptr<Stream> source);

}  // namespace wick::data
