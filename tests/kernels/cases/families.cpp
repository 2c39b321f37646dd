#include "wick/tests/kernels/cases/families.h"

#include <map>

namespace wick::cases {
namespace {

auto& get_registry() {
  static std::map<std::string, Cases (*)()> by_family;
  return by_family;
}

}  // namespace

bool register_family(const char* name, Cases (*list_family_cases)()) {
  return get_registry().emplace(name, list_family_cases).second;
}

std::vector<std::string> list_families() {
  std::vector<std::string> names;
  for (const auto& [name, list] : get_registry()) names.push_back(name);
  return names;
}

std::vector<Case> list_cases(const std::string& family) { return get_registry().at(family)(); }

}  // namespace wick::cases
