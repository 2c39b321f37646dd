#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "wick/apps/plot/geometry.h"

namespace wick::plot {

/// 8-bit RGB, row-major from the top.
struct Image {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> rgb;
};

/// The tEXt chunk after IHDR that identifies a PNG file as written by wick, and its byte offset.
inline constexpr std::string_view png_software_chunk{"\0\0\0\rtEXtSoftware\0wick\x1f\xf1\x4f\xb5", 25};
inline constexpr std::size_t png_software_chunk_offset = 33;

std::string encode_png(const Image& image);

/// The label prefix of aliases for text outside any list, such as a heading. These are numbered per chart.
inline constexpr std::string_view generic_alias_prefix = "name #";

/// An undrawable name, and the numbered label that replaces it in a chart.
struct Alias {
  std::string label;  ///< "trial #2" or "class #7": the 1-based list index, so it is the same in all charts.
  std::string name;

  // NOLINTNEXTLINE(modernize-use-nullptr, readability-implicit-bool-conversion): raised by the generated code
  auto operator<=>(const Alias&) const = default;
};

struct Caption {
  std::string text;
  Rect box;
};

struct Chart {
  Image image;
  std::vector<Caption> captions;  ///< All text in the image.
  std::vector<Alias> aliases;     ///< For the caller to print, since the names are undrawable.
};

/// Accepts any Unicode. Text wider than the chart is truncated.
struct Heading {
  std::string title;
  std::string subtitle;  ///< Such as the run's name. May be empty.
};

}  // namespace wick::plot
