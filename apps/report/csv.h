#pragma once

#include <string>
#include <string_view>

namespace wick::report {

/// Quotes `text` as one single-line field, with control characters escaped. Text that a spreadsheet would evaluate as a
/// formula gets a leading apostrophe; a signed number does not.
std::string format_csv_field(std::string_view text);

}  // namespace wick::report
