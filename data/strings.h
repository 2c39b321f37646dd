#pragma once

#include <cstdint>
#include <expected>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wick::data {

/// `unsplit` is a source without splits. `evaluation` serves as the test split, or as validation if `test` exists.
enum class SplitKind : std::uint8_t { unsplit, train, validation, evaluation, test };

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Whether `text` is true or false, in any case.
bool is_boolean(std::string_view text);

std::string to_lower(std::string_view text);

/// Splits `name` into lowercase words: "MNIST_train (1).csv" gives mnist, train, 1 and csv.
std::vector<std::string> split_words(std::string_view name);

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices);

/// Returns the split named by a lowercase `word` such as "t10k", or else `unsplit`.
SplitKind parse_split_word(std::string_view word);

/// Returns the last split named in `name`, as in "trainingSet", "test1" or "MNISTTrain". "train_val" gives `train`.
SplitKind parse_split_name(std::string_view name);

bool is_compression_suffix(std::string_view word);

/// Case-insensitive, and includes image formats that wick cannot decode.
bool has_image_extension(std::string_view name);

/// The error is the offset of the first byte that is invalid in `encoding`. Throws InputError if iconv lacks
/// `encoding`.
std::expected<std::string, std::size_t> to_utf8(std::string_view bytes, const char* encoding);
bool is_utf8(std::string_view text);

/// Normalizes to Unicode NFC, so that accented names from macOS match those from other systems.
std::string normalize_nfc(std::string_view text);

/// Returns a prefix of at most `bytes` bytes that ends on a code point boundary.
std::string_view truncate_utf8(std::string_view text, std::size_t bytes);

std::string format_excerpt(std::string_view text);

/// Joins up to 30 items, as in "a, b, c and 7 more".
std::string format_truncated_list(std::span<const std::string> items, std::string_view separator = ", ");

}  // namespace wick::data
