// Generated images and their files.
#pragma once

#include <functional>
#include <string>

#include "wick/data/image/image.h"

namespace wick::test {

inline constexpr int glyph_kinds = 4;

/// A ring, a cross, a 7 or an E.
struct Glyph {
  int kind = 0;
  data::ImageSize page{28, 28};
  double top = 5;
  double left = 7;
  double height = 18;
  double stroke_width = 0.13;  ///< as a fraction of the height
};

/// White on black.
data::Image draw(const Glyph& glyph);

/// `value` gets a pixel of `grey`, its row and its column, each from 0 to 1, and the output channel.
data::Image map_pixels(const data::Image& grey, int channels,
                       const std::function<double(double foreground, double y, double x, int channel)>& value);

std::string make_png(const data::Image& image);
std::string make_bmp(const data::Image& image);
/// `orientation` is EXIF's, or 0 for none.
std::string make_jpeg(const data::Image& image, int quality = 90, int orientation = 0);

/// The body of a PNG's eXIf chunk.
std::string make_exif(int orientation);
std::string make_png_chunk(const std::string& type, const std::string& data);
/// A PNG of any depth and colour type. `rows` each start with their filter's byte, and `chunks` go before them.
std::string make_raw_png(data::ImageSize size, char depth, char type, const std::string& rows,
                         const std::string& chunks = "");

}  // namespace wick::test
