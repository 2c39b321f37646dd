#include <gtest/gtest.h>

#include <array>
#include <random>

#include "wick/tests/fuzz/targets.h"

namespace wick::fuzz {
namespace {

std::string mutate(std::string bytes, std::mt19937& random) {
  static constexpr std::array tokens{"\xff\xff\xff\xff", "99999999999", "-1", "1e99", "nan", "\"", ",", "\n", "[", "0"};
  for (auto changes = 1 + random() % 3; changes > 0 && !bytes.empty(); --changes) {
    const std::size_t offset = random() % bytes.size();
    const std::string_view token = tokens[random() % tokens.size()];
    switch (random() % 5) {
      case 0:
        bytes[offset] = static_cast<char>(bytes[offset] ^ 1 << random() % 8);
        break;
      case 1:
        bytes.replace(offset, token.size(), token);
        break;
      case 2:
        bytes.insert(offset, token);
        break;
      case 3:
        bytes.insert(offset, bytes.substr(random() % bytes.size(), random() % 16));
        break;
      default:
        bytes.erase(offset, random() % 2 == 0 ? random() % 8 : bytes.size());
    }
  }
  return bytes;
}

struct Parser : testing::TestWithParam<Target> {};

TEST_P(Parser, MutatedInputIsAcceptedOrThrowsInputError) {
  const Target& target = GetParam();
  const std::vector<std::string> seeds = target.seeds();
  for (const std::string& seed : seeds) EXPECT_NO_THROW(target.read(seed)) << testing::PrintToString(seed);

  constexpr int iterations = 400;
  std::mt19937 random{7};
  int accepted = 0;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const std::string input = mutate(seeds[iteration % seeds.size()], random);
    ASSERT_NO_THROW(accepted += target.accepts(input) ? 1 : 0) << testing::PrintToString(input);
  }
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, iterations);
}

INSTANTIATE_TEST_SUITE_P(Each, Parser, testing::ValuesIn(get_targets().begin(), get_targets().end()),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace wick::fuzz
