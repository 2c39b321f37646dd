#include "wick/data/placeholder_file.h"

#include <algorithm>

#include "wick/core/require.h"

namespace wick::data {

void reject_placeholder_file(const std::string& name, std::string_view prefix) {
  require(!prefix.empty(), "{} is empty.\nDownload or copy it again.", name);

  // The binary formats all have a zero among their first bytes, and text has none.
  if (prefix.substr(0, 16).contains('\0')) return;
  prefix.remove_prefix(std::min(prefix.size(), prefix.find_first_not_of("\xEF\xBB\xBF \t\r\n")));
  require(!prefix.starts_with("version https://git-lfs"),
          "{} is a Git LFS pointer, not the data file.\nRun `git lfs pull` in its repository.", name);
  // A table's header may begin with a name such as "<18 years".
  require(!prefix.starts_with('<') || prefix.find_first_of("0123456789= ") == 1,
          "{} is a web page, not the data file.\nDownload it again from a direct link to the file.", name);
}

}  // namespace wick::data
