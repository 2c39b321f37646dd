#include "wick/data/text_file.h"

#include <algorithm>
#include <filesystem>
#include <format>
#include <ranges>

#include "wick/core/require.h"
#include "wick/data/memory.h"
#include "wick/data/placeholder_file.h"
#include "wick/data/strings.h"

namespace wick::data {
namespace {

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

bool is_arff(std::string_view text) {
  for (const auto line : text | std::views::split('\n')) {
    const std::string_view content{std::ranges::find_if(line, [](char c) { return c != ' ' && c != '\r'; }),
                                   line.end()};
    if (!content.empty() && !content.starts_with('%')) return to_lower(content.substr(0, 9)) == "@relation";
  }
  return false;
}

}  // namespace

TextFile::TextFile(Stream& stream, const std::string& encoding) : name_{stream.name()} {
  const std::string_view prefix = stream.peek();
  reject_placeholder_file(name_, prefix);
  if (prefix.starts_with("PAR1\x15")) reject_unsupported_table(name_, ".parquet");
  if (prefix.starts_with("\xD0\xCF\x11\xE0")) reject_unsupported_table(name_, ".xls");
  const bool is_utf16 = prefix.starts_with("\xff\xfe") || prefix.starts_with("\xfe\xff");
  const std::string source_encoding = is_utf16 ? "UTF-16" : prefix.starts_with(utf8_mark) ? "" : encoding;
  if (source_encoding.empty()) {
    require(!prefix.starts_with('\x80'), "{} is a pickle, which wick never loads.\nSave its arrays with numpy.savez.",
            name_);
    require(!prefix.contains('\0'),
            "{} is not text in UTF-8, nor any other format that wick reads.\nSave it as CSV UTF-8 or as npz, or set "
            "encoding, such as \"utf-16le\".",
            name_);
  }
  bytes_ = stream.read_rest();
  if (!source_encoding.empty()) {
    require_memory(3.0 * static_cast<double>(bytes_.size), name_);
    auto text = to_utf8(bytes_.view(), source_encoding.c_str());
    if (!text) {
      reject("{} is not {} text in line {}.\nSet encoding to the file's own, or save it as CSV UTF-8.", name_,
             source_encoding, 1 + std::ranges::count(bytes_.view().substr(0, text.error()), '\n'));
    }
    decoded_ = *std::move(text);
    bytes_ = {};
  }
  if (is_arff(view())) reject_unsupported_table(name_, ".arff");
}

std::string_view TextFile::view() const {
  const std::string_view text = bytes_.size > 0 ? bytes_.view() : decoded_;
  return text.substr(text.starts_with(utf8_mark) ? utf8_mark.size() : 0);
}

void reject_unsupported_table(const std::string& path, std::string_view extension) {
  const auto reject_format = [&](std::string_view format, std::string_view imports, const std::string& frame) {
    reject(
        "{} is {} file, which wick does not read.\nConvert it to CSV: python -c \"import {}; {}.to_csv('{}', "
        "index=False)\"",
        path, format, imports, frame, std::filesystem::path{path}.replace_extension(".csv").string());
  };
  if (extension == ".parquet") reject_format("a Parquet", "pandas", std::format("pandas.read_parquet('{}')", path));
  if (extension == ".xlsx" || extension == ".xls")
    reject_format("an Excel", "pandas", std::format("pandas.read_excel('{}')", path));
  if (extension == ".arff") {
    reject_format(
        "an ARFF", "pandas, scipy.io.arff as a",
        std::format("pandas.DataFrame(a.loadarff('{}')[0]).map(lambda v: v.decode() if isinstance(v, bytes) else v)",
                    path));
  }
}

}  // namespace wick::data
