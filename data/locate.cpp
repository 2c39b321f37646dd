#include "wick/data/locate.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <format>
#include <vector>

#include "wick/core/require.h"

namespace wick::data {
namespace {

namespace fs = std::filesystem;

struct KnownName {
  std::string_view name;
  std::string_view alias;  ///< the directory that torchvision or the archive gives it
};

constexpr std::array<KnownName, 4> known_names{
    {{"mnist", "MNIST"}, {"fashion-mnist", "FashionMNIST"}, {"kmnist", "KMNIST"}, {"cifar10", "cifar-10-batches-bin"}}};

const KnownName* find_known_name(std::string_view source) {
  const auto* known = std::ranges::find(known_names, source, &KnownName::name);
  return known == known_names.end() ? nullptr : known;
}

fs::path get_environment_path(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

fs::path locate_known_name(const KnownName& known) {
  std::vector<std::string> searched;
  for (const fs::path& root : std::vector<fs::path>{get_environment_path("WICK_DATA"), "./data", get_cache_directory(),
                                                    "/usr/share/datasets"}) {
    if (root.empty()) continue;
    for (const std::string_view name : {known.name, known.alias}) {
      std::error_code error;
      if (fs::is_directory(root / name, error) && !fs::is_empty(root / name, error)) return root / name;
    }
    searched.push_back(root);
  }
  reject(
      "{0} is not on this machine: there is no directory of that name in {1}.\n"
      "Run `wick data fetch {0}`, or give the path of a copy, such as ./{0}.",
      known.name, join(searched, ", "));
}

}  // namespace

bool is_known_name(std::string_view source) { return find_known_name(source) != nullptr; }

fs::path locate(const std::string& source) {
  if (const KnownName* known = find_known_name(source)) return locate_known_name(*known);
  std::error_code error;
  if (fs::exists(fs::status(source, error))) return source;
  std::string names;
  for (const KnownName& known : known_names) names += std::format(" {},", known.name);
  reject("the data \"{}\" cannot be opened: {}.\nGive{} or the path of a file or a directory.", source, error.message(),
         names);
}

std::map<std::string, std::string> get_known_class_names(std::string_view source) {
  std::vector<std::string> names;
  if (source == "fashion-mnist")
    names = {"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"};
  if (source == "kmnist") names = {"o", "ki", "su", "tsu", "na", "ha", "ma", "ya", "re", "wo"};
  std::map<std::string, std::string> name_by_label;
  for (const std::string& name : names) name_by_label.emplace(std::to_string(name_by_label.size()), name);
  return name_by_label;
}

fs::path get_cache_directory() {
  if (const fs::path cache = get_environment_path("XDG_CACHE_HOME"); cache.is_absolute()) return cache / "wick";
  const fs::path home = get_environment_path("HOME");
  return home.empty() ? home : home / ".cache" / "wick";
}

}  // namespace wick::data
