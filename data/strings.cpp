#include "wick/data/strings.h"

#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <format>
#include <memory>

#include "wick/core/format.h"
#include "wick/core/require.h"

namespace wick::data {
namespace {

/// "MNISTTrainSet" becomes "MNIST Train Set".
std::string split_camel_case(std::string_view name) {
  std::string spaced;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool precedes_lowercase = i + 1 < name.size() && name[i + 1] >= 'a' && name[i + 1] <= 'z';
    if (name[i] >= 'A' && name[i] <= 'Z' && precedes_lowercase) spaced += ' ';
    spaced += name[i];
  }
  return spaced;
}

/// "trainset2" becomes "train".
std::string_view strip_split_suffix(std::string_view word) {
  word = word.substr(0, word.find_last_not_of("0123456789") + 1);
  for (const std::string_view suffix : {"dataset", "set", "data", "images"}) {
    if (word.ends_with(suffix)) return word.substr(0, word.size() - suffix.size());
  }
  return word;
}

}  // namespace

bool is_boolean(std::string_view text) { return text.size() <= 5 && is_one_of(to_lower(text), {"true", "false"}); }

std::string to_lower(std::string_view text) {
  std::string lower{text};
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::vector<std::string> split_words(std::string_view name) {
  std::vector<std::string> words;
  while (!name.empty()) {
    const std::string_view word = name.substr(0, name.find_first_of("-_. ()"));
    if (!word.empty()) words.push_back(to_lower(word));
    name.remove_prefix(std::min(name.size(), word.size() + 1));
  }
  return words;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

SplitKind parse_split_word(std::string_view word) {
  if (is_one_of(word, {"train", "training", "trainval"})) return SplitKind::train;
  if (is_one_of(word, {"val", "valid", "validation", "dev"})) return SplitKind::validation;
  if (is_one_of(word, {"eval", "evaluation"})) return SplitKind::evaluation;
  return is_one_of(word, {"t10k", "test", "testing"}) ? SplitKind::test : SplitKind::unsplit;
}

SplitKind parse_split_name(std::string_view name) {
  SplitKind split_kind = SplitKind::unsplit;
  for (const std::string& word : split_words(split_camel_case(name))) {
    const SplitKind parsed = parse_split_word(strip_split_suffix(word));
    if (parsed != SplitKind::unsplit && (split_kind != SplitKind::train || parsed != SplitKind::validation))
      split_kind = parsed;
  }
  return split_kind;
}

bool is_compression_suffix(std::string_view word) { return is_one_of(word, {"gz", "gzip", "xz", "bz2", "zst", "zip"}); }

bool has_image_extension(std::string_view name) {
  return is_one_of(to_lower(name.substr(std::min(name.size(), name.rfind('.')))),
                   {".png", ".jpg",  ".jpeg", ".jfif", ".bmp", ".avif", ".gif", ".jxl", ".heic", ".heif",
                    ".tif", ".tiff", ".webp", ".jp2",  ".jpe", ".pbm",  ".pgm", ".pnm", ".ppm",  ".tga"});
}

std::expected<std::string, std::size_t> to_utf8(std::string_view bytes, const char* encoding) {
  iconv_t handle = iconv_open("UTF-8", encoding);
  require(reinterpret_cast<std::intptr_t>(handle) != -1,
          "encoding \"{}\" is unknown.\n`iconv --list` prints the names.", encoding);
  const std::unique_ptr<void, int (*)(iconv_t)> converter{handle, &iconv_close};
  std::size_t input_left = bytes.size();
  std::string output;
  output.resize_and_overwrite(4 * bytes.size(), [&](char* to, std::size_t capacity) {
    char* from = const_cast<char*>(bytes.data());  // iconv() does not write to its input.
    std::size_t output_left = capacity;
    iconv(handle, &from, &input_left, &to, &output_left);
    return capacity - output_left;
  });
  if (input_left > 0) return std::unexpected{bytes.size() - input_left};
  return output;
}

bool is_utf8(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; }) || to_utf8(text, "UTF-8").has_value();
}

std::string normalize_nfc(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return std::string{text};
  utf8proc_uint8_t* result = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &result,
                                 static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner{result, &std::free};
  if (size < 0) return std::string{text};
  return {result, result + size};
}

std::string_view truncate_utf8(std::string_view text, std::size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (text[bytes] & 0xC0) == 0x80) --bytes;
  return text.substr(0, bytes);
}

std::string format_excerpt(std::string_view text) {
  const std::string_view start = truncate_utf8(text, 40);
  return std::format("\"{}{}\"", start, start.size() < text.size() ? "..." : "");
}

std::string format_truncated_list(std::span<const std::string> items, std::string_view separator) {
  constexpr std::size_t max_items = 30;
  const std::string list = join(items.first(std::min(items.size(), max_items)), separator);
  return items.size() > max_items ? std::format("{} and {} more", list, items.size() - max_items) : list;
}

}  // namespace wick::data
