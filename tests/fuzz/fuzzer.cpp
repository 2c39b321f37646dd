// libFuzzer's entry points. $WICK_FUZZ_TARGET names the target, and its seeds are written into $WICK_FUZZ_CORPUS.
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "wick/data/file.h"
#include "wick/tests/fuzz/targets.h"

namespace {

const wick::fuzz::Target& find_selected_target() {
  const char* name = std::getenv("WICK_FUZZ_TARGET");
  for (const wick::fuzz::Target& target : wick::fuzz::get_targets()) {
    if (name != nullptr && std::string_view{name} == target.name) return target;
  }
  throw std::invalid_argument{"WICK_FUZZ_TARGET names no target."};
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* corpus = std::getenv("WICK_FUZZ_CORPUS");
  const std::vector<std::string> seeds = find_selected_target().seeds();
  for (std::size_t i = 0; corpus != nullptr && i < seeds.size(); ++i) {
    wick::data::write_file(std::filesystem::path{corpus} / ("seed-" + std::to_string(i)), seeds[i]);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  static const wick::fuzz::Target& target = find_selected_target();
  target.accepts({reinterpret_cast<const char*>(bytes), count});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
