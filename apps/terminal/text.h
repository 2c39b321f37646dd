#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wick::terminal {

/// Escapes control characters, line breaks, bidirectional controls and invalid UTF-8, as in \n, \x1b and \u202e.
/// Idempotent. The width, truncation and splitting functions below require such printable text.
std::string make_printable(std::string_view text);

/// The same, but preserves newlines.
std::string make_printable_lines(std::string_view text);

/// The width in terminal columns: 2 for a CJK character, 0 for a combining mark.
int get_display_width(std::string_view text);

/// Truncates to at most `width` columns by replacing the middle with "…", since names often differ at the end.
std::string truncate_middle(std::string_view text, int width);

/// The same, where `measure` returns a grapheme's width in the unit of `width`.
std::string truncate_middle(std::string_view text, int width, const std::function<double(std::string_view)>& measure);

/// Applies `truncate_one` to each text. Where results collide, it elides the texts' common prefix first.
std::vector<std::string> truncate_distinct(std::span<const std::string> texts,
                                           const std::function<std::string(std::string_view)>& truncate_one);

/// Appends or prepends spaces up to `width` columns.
std::string pad_right(std::string_view text, int width);
std::string pad_left(std::string_view text, int width);

/// Splits into Unicode grapheme clusters.
std::vector<std::string_view> split_graphemes(std::string_view text);

std::u32string decode_utf8(std::string_view text);

/// Whether `character` belongs to a right-to-left or complex script, which needs text shaping.
bool needs_shaping(char32_t character);

}  // namespace wick::terminal
