#include "wick/apps/plot/typesetting.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "wick/apps/plot/fonts.h"
#include "wick/apps/terminal/text.h"

namespace wick::plot {
namespace {

/// Glyphs are positioned at quarter pixels; integer positions would space small text unevenly.
constexpr int subpixel_count = 4;

/// Padding on each side of a line, for glyphs that overhang their advance width.
constexpr int side_bearing = 1;

struct Bitmap {
  Mask mask;
  int left = 0;  // Offset from the pen position.
  int top = 0;   // Offset from the baseline.
};

struct Glyph {
  const stbtt_fontinfo* font = nullptr;
  int index = 0;
  float scale = 0;
  double advance = 0;
  std::array<Bitmap, subpixel_count> bitmaps;
};

Glyph rasterize(char32_t character, int size) {
  if (find_font(character) == nullptr) character = '?';
  Glyph glyph{.font = find_font(character)};
  glyph.index = stbtt_FindGlyphIndex(glyph.font, static_cast<int>(character));
  glyph.scale = stbtt_ScaleForMappingEmToPixels(glyph.font, static_cast<float>(size));
  int advance = 0;
  stbtt_GetGlyphHMetrics(glyph.font, glyph.index, &advance, nullptr);
  glyph.advance = static_cast<double>(glyph.scale) * advance;

  for (int subpixel = 0; subpixel < subpixel_count; ++subpixel) {
    auto& [mask, left, top] = glyph.bitmaps[subpixel];
    const float shift = static_cast<float>(subpixel) / subpixel_count;
    unsigned char* pixels = stbtt_GetGlyphBitmapSubpixel(glyph.font, glyph.scale, glyph.scale, shift, 0, glyph.index,
                                                         &mask.width, &mask.height, &left, &top);
    mask.coverage.assign(pixels, pixels + static_cast<std::ptrdiff_t>(mask.width) * mask.height);
    stbtt_FreeBitmap(pixels, nullptr);
  }
  return glyph;
}

/// Guards the fonts and the glyph cache. Cached glyphs are immutable, so reading one needs no lock.
std::mutex font_mutex;

const Glyph& get_glyph(char32_t character, int size) {
  static std::map<std::pair<char32_t, int>, Glyph> cache;
  const std::scoped_lock lock{font_mutex};
  const auto found = cache.find({character, size});
  return found != cache.end() ? found->second : cache[{character, size}] = rasterize(character, size);
}

struct Line {
  std::vector<std::pair<const Glyph*, double>> glyph_positions;
  double advance = 0;

  [[nodiscard]] int width() const { return static_cast<int>(std::ceil(advance)) + 2 * side_bearing; }
};

Line lay_out_line(std::string_view text, int size) {
  Line line;
  const Glyph* previous = nullptr;
  for (const char32_t character : terminal::decode_utf8(text)) {
    const Glyph& glyph = get_glyph(character, size);
    if (previous != nullptr && previous->font == glyph.font) {
      // Applies only negative kerning, so that a line's width never exceeds the sum of its advances.
      const int kerning = std::min(stbtt_GetGlyphKernAdvance(glyph.font, previous->index, glyph.index), 0);
      line.advance += static_cast<double>(glyph.scale) * kerning;
    }
    line.glyph_positions.emplace_back(&glyph, line.advance);
    line.advance += glyph.advance;
    previous = &glyph;
  }
  return line;
}

void blit_glyph(const Mask& glyph, int left, int top, Mask& line) {
  for (int y = std::max(top, 0); y < std::min(top + glyph.height, line.height); ++y) {
    for (int x = std::max(left, 0); x < std::min(left + glyph.width, line.width); ++x) {
      std::uint8_t& coverage = line.coverage[y * line.width + x];
      coverage =
          static_cast<std::uint8_t>(std::min(coverage + glyph.coverage[(y - top) * glyph.width + x - left], 255));
    }
  }
}

}  // namespace

bool is_drawable(std::string_view text) {
  const std::u32string characters = terminal::decode_utf8(text);
  const std::scoped_lock lock{font_mutex};
  return std::ranges::none_of(characters, terminal::needs_shaping) && std::ranges::all_of(characters, find_font);
}

int measure_text(std::string_view text, int size) { return lay_out_line(text, size).width(); }

std::string fit_text(std::string_view text, int size, int width) {
  return terminal::truncate_middle(text, width - 2 * side_bearing,
                                   [&](std::string_view character) { return lay_out_line(character, size).advance; });
}

Mask render_text(std::string_view text, int size) {
  const Line line = lay_out_line(text, size);
  Mask mask{.width = line.width(), .height = line_height(size)};
  mask.coverage.resize(static_cast<std::size_t>(mask.width) * mask.height);
  const int baseline = size - 1;
  for (const auto& [glyph, pen_x] : line.glyph_positions) {
    const int position = static_cast<int>(std::lround((side_bearing + pen_x) * subpixel_count));
    const Bitmap& bitmap = glyph->bitmaps[position % subpixel_count];
    blit_glyph(bitmap.mask, position / subpixel_count + bitmap.left, baseline + bitmap.top, mask);
  }
  return mask;
}

Mask rotate_mask(const Mask& line) {
  Mask result{.width = line.height, .height = line.width, .coverage = line.coverage};
  for (int y = 0; y < line.height; ++y) {
    for (int x = 0; x < line.width; ++x) {
      result.coverage[(line.width - 1 - x) * result.width + y] = line.coverage[y * line.width + x];
    }
  }
  return result;
}

}  // namespace wick::plot
