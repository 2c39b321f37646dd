#include "wick/kernels/cuda/dependencies.h"

#include <algorithm>

namespace wick::kernels::cuda {

bool have_hazard(const Accesses& first, const Accesses& second) {
  const auto intersect = [](const auto& a, const auto& b) { return std::ranges::find_first_of(a, b) != a.end(); };
  return first.writes.empty() || second.writes.empty() || intersect(first.writes, second.reads) ||
         intersect(first.writes, second.writes) || intersect(first.reads, second.writes);
}

// Each launch has a hazard with itself in the previous step, so no direct predecessor is more than one step back.
std::vector<std::vector<int>> find_dependencies(std::span<const Accesses> step) {
  const int count = static_cast<int>(step.size());
  std::vector<std::vector<int>> distances(2 * step.size());
  std::vector<bool> implied;
  for (int index = 0; index < 2 * count; ++index) {
    implied.assign(index, false);
    for (int earlier = index - 1; earlier >= std::max(index - count, 0); --earlier) {
      if (!implied[earlier]) {
        if (!have_hazard(step[earlier % count], step[index % count])) continue;
        distances[index].push_back(index - earlier);
      }
      for (const int distance : distances[earlier]) implied[earlier - distance] = true;
    }
  }
  distances.erase(distances.begin(), distances.begin() + count);
  return distances;
}

}  // namespace wick::kernels::cuda
