#include "wick/core/free_list.h"

#include <gtest/gtest.h>

#include <thread>

#include "wick/core/address_map.h"

namespace wick::test {
namespace {

TEST(FreeListAllocator, BlocksOfEverySizeStayApartAndOutliveTheirThread) {
  std::vector<PooledVector<int>> all;
  const auto make = [&] {
    for (int size = 1; size < 20'000; size += 1 + size / 3) all.emplace_back(size, static_cast<int>(all.size()));
  };
  std::thread{make}.join();
  all.resize(all.size() / 2);
  make();
  std::thread{[&] { all.resize(all.size() - 3), make(); }}.join();
  for (int i = 0; i < std::ssize(all); ++i) EXPECT_EQ(all[i], PooledVector<int>(all[i].size(), i));
}

TEST(AddressMap, KeepsEveryNumberAsItGrows) {
  const std::vector<char> things(5000);
  AddressMap map;
  for (int i = 0; i < std::ssize(things); ++i) EXPECT_EQ(std::exchange(map[&things[i]], i), AddressMap::absent);
  for (int i = 0; i < std::ssize(things); ++i) EXPECT_EQ(map[&things[i]], i);
}

}  // namespace
}  // namespace wick::test
