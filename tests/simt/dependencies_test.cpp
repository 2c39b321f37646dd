#include "wick/kernels/cuda/dependencies.h"

#include <gmock/gmock.h>

#include <array>
#include <random>

namespace wick::kernels::cuda {
namespace {

using Distances = std::vector<std::vector<int>>;

const std::array<char, 8> arrays{};

TEST(Dependencies, allow_the_next_batch_load_to_overlap_the_update) {
  const void* const batch = arrays.data();
  const void* const weight = &arrays[1];
  const void* const hidden = &arrays[2];
  const void* const gradient = &arrays[3];
  const std::vector<Accesses> step{
      {{}, {batch}}, {{batch, weight}, {hidden}}, {{batch, hidden}, {gradient}}, {{gradient}, {weight}}};
  EXPECT_EQ(find_dependencies(step), (Distances{{2}, {1, 2}, {1}, {1}}));
}

TEST(Dependencies, serialize_launches_that_list_no_writes) {
  EXPECT_EQ(find_dependencies(std::vector<Accesses>(3)), (Distances{{1}, {1}, {1}}));
}

TEST(Dependencies, put_a_path_between_every_two_launches_with_a_hazard) {
  std::minstd_rand random{5};
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Accesses> step(1 + random() % 9);
    for (Accesses& launch : step)
      launch = {{&arrays.at(random() % 8), &arrays.at(random() % 8)}, {&arrays.at(random() % 8)}};
    const Distances distances = find_dependencies(step);
    const int count = static_cast<int>(step.size());
    std::vector<std::uint64_t> ancestors(4 * step.size());
    for (int node = 0; node < std::ssize(ancestors); ++node) {
      for (const int distance : distances[node % count]) {
        if (distance <= node) ancestors[node] |= ancestors[node - distance] | std::uint64_t{1} << (node - distance);
      }
      for (int earlier = 0; earlier < node; ++earlier) {
        ASSERT_TRUE((ancestors[node] >> earlier & 1) != 0 || !have_hazard(step[earlier % count], step[node % count]))
            << trial;
      }
    }
  }
}

}  // namespace
}  // namespace wick::kernels::cuda
