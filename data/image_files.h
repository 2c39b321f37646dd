#pragma once

#include <string>
#include <vector>

#include "wick/data/source.h"

namespace wick::data {

/// Reads the bytes for decode_image(). Throws InputError for a placeholder file left by a failed download.
std::string read_image_bytes(Stream& file);

/// Maps uint8 pixels to floats in [statistics.black, statistics.white]. Returns `bytes` unchanged if that is [0, 1].
Tensor scale_to_value_range(const ImageStatistics& statistics, const Tensor& bytes);

struct LabelledImage {
  FileEntry file;
  std::string label;
};

/// Returns a reader that decodes `images` in parallel, sorted by class, to match the training schema. Without one it
/// uses the size and channels in `options`, by default the common size (else 64 x 64) and one channel if all images are
/// grayscale. It skips a few unreadable files with a note, and rejects more. `options` must outlive it.
Source::Reader make_image_reader(std::vector<LabelledImage> images, const std::string& origin,
                                 const LoadOptions& options, std::vector<std::string> notes = {});

}  // namespace wick::data
