#include "wick/apps/terminal/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdint>
#include <format>
#include <map>
#include <ranges>
#include <set>
#include <vector>

namespace wick::terminal {
namespace {

constexpr std::int32_t invalid_utf8 = -1;

struct Character {
  std::int32_t code;
  std::string_view bytes;
};

/// Removes the first code point from `text`, or one byte if it is invalid UTF-8.
Character pop_character(std::string_view& text) {
  std::int32_t code = invalid_utf8;
  const auto length = utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()), std::ssize(text), &code);
  const Character character{.code = length > 0 ? code : invalid_utf8, .bytes = text.substr(0, length > 0 ? length : 1)};
  text.remove_prefix(character.bytes.size());
  return character;
}

/// Whether `code` is a line or paragraph separator, or a bidirectional control.
bool is_layout_control(std::int32_t code) {
  return code == 0x61c || code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string escape_character(const Character& character) {
  const std::int32_t code = character.code;
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  if (code < ' ' || code == 0x7f) return std::format("\\x{:02x}", static_cast<std::uint8_t>(character.bytes[0]));
  if (utf8proc_category(code) == UTF8PROC_CATEGORY_CC || is_layout_control(code)) return std::format("\\u{:04x}", code);
  return std::string{character.bytes};
}

std::string make_padding(std::string_view text, int width) {
  std::string spaces(std::max(0, width - get_display_width(text)), ' ');
  return spaces;
}

std::string elide_prefix(std::string_view text, std::size_t bytes) {
  return std::string{bytes > 0 ? "…" : ""}.append(text.substr(bytes));
}

/// Returns how many bytes of their common prefix to elide so that `a` and `b` differ after truncation.
std::size_t get_elided_prefix_size(std::string_view a, std::string_view b,
                                   const std::function<std::string(std::string_view)>& truncate_one) {
  constexpr std::ptrdiff_t max_context_length = 12;  // Graphemes kept before the first difference.
  const auto parts = split_graphemes(a);
  const auto difference = std::ranges::mismatch(parts, split_graphemes(b)).in1;
  for (auto from = difference - std::min(max_context_length, difference - parts.begin()); from < difference; ++from) {
    const std::size_t start = from->data() - a.data();
    if (truncate_one(elide_prefix(a, start)) != truncate_one(elide_prefix(b, start))) return start;
  }
  return 0;
}

}  // namespace

std::string make_printable(std::string_view text) {
  std::string result;
  while (!text.empty()) result += escape_character(pop_character(text));
  return result;
}

std::string make_printable_lines(std::string_view text) {
  const auto escape_line = [](const auto& line) { return make_printable(std::string_view{line}); };
  return {std::from_range,
          text | std::views::split('\n') | std::views::transform(escape_line) | std::views::join_with('\n')};
}

std::u32string decode_utf8(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) codes += static_cast<char32_t>(pop_character(text).code);
  return codes;
}

bool needs_shaping(char32_t character) {
  // The Unicode blocks of South and Southeast Asian scripts, Tibetan, Mongolian and Hangul Jamo.
  constexpr std::pair<char32_t, char32_t> blocks[] = {{0x900, 0x109f},   {0x1100, 0x11ff}, {0x1700, 0x18af},
                                                      {0x1900, 0x1c4f},  {0xa800, 0xaaff}, {0xabc0, 0xabff},
                                                      {0x11000, 0x11fff}};
  const auto direction = utf8proc_get_property(static_cast<std::int32_t>(character))->bidi_class;
  return direction == UTF8PROC_BIDI_CLASS_R || direction == UTF8PROC_BIDI_CLASS_AL ||
         std::ranges::any_of(blocks,
                             [&](const auto& block) { return block.first <= character && character <= block.second; });
}

std::vector<std::string_view> split_graphemes(std::string_view text) {
  std::vector<std::string_view> parts;
  std::int32_t previous = 0;
  std::int32_t state = 0;
  while (!text.empty()) {
    const Character next = pop_character(text);
    if (parts.empty() || utf8proc_grapheme_break_stateful(previous, next.code, &state)) {
      parts.push_back(next.bytes);
    } else {
      parts.back() = {parts.back().data(), parts.back().size() + next.bytes.size()};
    }
    previous = next.code;
  }
  return parts;
}

int get_display_width(std::string_view text) {
  int width = 0;
  while (!text.empty()) width += utf8proc_charwidth(pop_character(text).code);
  return width;
}

std::string truncate_middle(std::string_view text, int width, const std::function<double(std::string_view)>& measure) {
  constexpr std::string_view ellipsis = "…";
  const auto parts = split_graphemes(text);
  double total_width = 0;
  for (auto part = parts.begin(); part != parts.end() && total_width <= width; ++part) total_width += measure(*part);
  if (total_width <= width) return std::string{text};

  double available_width = width - measure(ellipsis);
  if (available_width < 0) return {};
  const auto count_fitting_bytes = [&](auto part, const auto& end, double reserved_width) {
    std::size_t bytes = 0;
    for (; part != end && available_width - measure(*part) >= reserved_width; ++part) {
      available_width -= measure(*part);
      bytes += part->size();
    }
    return bytes;
  };
  const std::size_t tail = count_fitting_bytes(parts.rbegin(), parts.rend(), available_width * 0.55);
  const std::size_t head = count_fitting_bytes(parts.begin(), parts.end(), 0);
  return std::format("{}{}{}", text.substr(0, head), ellipsis, text.substr(text.size() - tail));
}

std::string truncate_middle(std::string_view text, int width) {
  return truncate_middle(text, width, get_display_width);
}

std::vector<std::string> truncate_distinct(std::span<const std::string> texts,
                                           const std::function<std::string(std::string_view)>& truncate_one) {
  std::vector<std::string> results;
  std::map<std::string, std::set<std::string_view>> originals;
  for (const std::string& text : texts) originals[results.emplace_back(truncate_one(text))].insert(text);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const std::set<std::string_view>& collisions = originals[results[i]];
    if (collisions.size() == 1) continue;
    // The common prefix of a sorted set is that of its first and last elements.
    results[i] = truncate_one(
        elide_prefix(texts[i], get_elided_prefix_size(*collisions.begin(), *collisions.rbegin(), truncate_one)));
  }
  return results;
}

std::string pad_right(std::string_view text, int width) { return std::string{text} + make_padding(text, width); }

std::string pad_left(std::string_view text, int width) { return make_padding(text, width).append(text); }

}  // namespace wick::terminal
