// Compressed files and archives, made in memory.
#pragma once

#include <string>
#include <vector>

#include "wick/tests/data/samples.h"

namespace wick::test {

/// `method` is gzip, xz, bzip2 or zstd.
std::string compress(const std::string& bytes, const char* method = "gzip");

/// `format` is zip, pax or gnutar. Content such as "-> b" makes a symbolic link, and "=> b" a hard one.
std::string pack(const std::vector<NamedFile>& files, const char* format);

}  // namespace wick::test
