// A ModelInfo as the strings in a safetensors file's header. docs/formats.md lists them.
#pragma once

#include <map>
#include <string>

#include "wick/layers/io/classifier.h"

namespace wick {

using Metadata = std::map<std::string, std::string>;

Metadata write_metadata(const ModelInfo& info);

Metadata::value_type make_version_entry();

/// Whether wick saved the file. Throws InputError if a later release did.
bool check_version(const std::string& file, const Metadata& metadata);

/// Throws InputError unless every field is within its limits, and all that docs/formats.md requires are there.
ModelInfo read_metadata(const std::string& file, const Metadata& metadata);

}  // namespace wick
