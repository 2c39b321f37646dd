#include "wick/apps/plot/fonts.h"

#include <fontconfig/fontconfig.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

// The font is embedded, so that charts do not depend on installed fonts.
asm(".pushsection .rodata\n"
    ".balign 16\n"
    "wick_built_in_font: .incbin \"" WICK_FONT
    "\"\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const unsigned char wick_built_in_font[];

namespace wick::plot {
namespace {

/// Returns nullopt for a font without outlines, such as a color emoji font.
std::optional<stbtt_fontinfo> parse_font(const unsigned char* file, int index) {
  stbtt_fontinfo font{};
  const int offset = stbtt_GetFontOffsetForIndex(file, index);
  if (offset < 0 || stbtt_InitFont(&font, file, offset) == 0) return std::nullopt;
  return font;
}

bool has_glyph(const stbtt_fontinfo& font, char32_t character) {
  return stbtt_FindGlyphIndex(&font, static_cast<int>(character)) != 0;
}

template <class T>
using UniqueHandle = std::unique_ptr<T, void (*)(T*)>;

class SystemFonts {
 public:
  SystemFonts() {
    const UniqueHandle<FcPattern> query{FcNameParse(reinterpret_cast<const FcChar8*>("sans-serif")), FcPatternDestroy};
    if (!config_ || !query) return;
    FcConfigSubstitute(config_.get(), query.get(), FcMatchPattern);
    FcDefaultSubstitute(query.get());
    FcResult result{};
    sorted_fonts_.reset(FcFontSort(config_.get(), query.get(), FcFalse, nullptr, &result));
  }

  const stbtt_fontinfo* find(char32_t character) {
    if (!sorted_fonts_) return nullptr;
    for (const FcPattern* pattern : std::span(sorted_fonts_->fonts, sorted_fonts_->nfont)) {
      FcCharSet* characters = nullptr;
      if (FcPatternGetCharSet(pattern, FC_CHARSET, 0, &characters) != FcResultMatch) continue;
      if (FcCharSetHasChar(characters, character) == FcFalse) continue;
      const auto [entry, is_new] = files_.try_emplace(pattern);
      if (is_new) load_font(pattern, entry->second);
      const auto& font = entry->second.font;
      if (font && has_glyph(*font, character)) return &*font;
    }
    return nullptr;
  }

 private:
  struct File {
    std::vector<unsigned char> bytes;
    std::optional<stbtt_fontinfo> font;
  };

  /// Leaves `file.font` empty if the file is unreadable, so that find() skips it.
  static void load_font(const FcPattern* pattern, File& file) {
    FcChar8* name = nullptr;
    int index = 0;
    if (FcPatternGetString(pattern, FC_FILE, 0, &name) != FcResultMatch) return;
    FcPatternGetInteger(pattern, FC_INDEX, 0, &index);

    const std::filesystem::path path{reinterpret_cast<const char*>(name)};
    std::error_code error;
    const auto size = std::filesystem::file_size(path, error);
    if (error || size == 0) return;
    file.bytes.resize(size);
    if (std::ifstream{path, std::ios::binary}.read(reinterpret_cast<char*>(file.bytes.data()),
                                                   std::ssize(file.bytes))) {
      file.font = parse_font(file.bytes.data(), index);
    }
  }

  UniqueHandle<FcConfig> config_{FcInitLoadConfigAndFonts(), FcConfigDestroy};
  UniqueHandle<FcFontSet> sorted_fonts_{nullptr, FcFontSetDestroy};
  std::map<const FcPattern*, File> files_;
};

}  // namespace

const stbtt_fontinfo* find_font(char32_t character) {
  static const auto built_in = parse_font(wick_built_in_font, 0);
  if (built_in && has_glyph(*built_in, character)) return &*built_in;
  static SystemFonts system;
  return system.find(character);
}

}  // namespace wick::plot
