#include <algorithm>
#include <array>
#include <sstream>
#include <thread>

#include "wick/core/ops.h"
#include "wick/kernels/math/philox.h"
#include "wick/tests/core/checks.h"

namespace wick::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

WICK_ON_EACH_DEVICE(Tensors);

TEST_P(Tensors, give_back_the_elements_they_were_made_from) {
  const Tensor x = Tensor::from<float>({1, 2, 3, 4, 5, 6}, {2, 3}).to(device);
  EXPECT_EQ(x.device(), device);
  EXPECT_EQ(x.size(-1), 3);
  EXPECT_THAT(x.to_vector(), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(Tensor::from<std::uint8_t>({7, 9}, {2}).to(device).to_vector<std::uint8_t>(), ElementsAre(7, 9));
  EXPECT_EQ(Tensor::full({}, 2.5, device).item(), 2.5);
}

TEST_P(Tensors, are_read_in_logical_order_whatever_layout_the_kernels_chose) {
  const Tensor x = Tensor::from<float>({1, 2, 3, 4}, {1, 1, 2, 2}).to(device);
  const Tensor y = conv2d(x, Tensor::from<float>({1, 10}, {2, 1, 1, 1}).to(device));
  EXPECT_THAT(y.to_vector(), ElementsAre(1, 2, 3, 4, 10, 20, 30, 40));
  const Tensor pick = Tensor::from<float>({0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0}, {2, 8}).to(device);
  EXPECT_THAT(linear(flatten(y), pick).to_vector(), ElementsAre(2, 30));
  EXPECT_THAT(linear(y, Tensor::from<float>({1, 1}, {1, 2}).to(device)).to_vector(), ElementsAre(3, 7, 30, 70));
}

TEST_P(Tensors, keep_their_value_when_a_parameter_moves_to_a_kernels_layout) {
  const Tensor weight = parameter({3, 2, 2, 2}, device);
  const auto before = weight.to_vector();
  conv2d(random({1, 2, 3, 3}, device), weight).to_vector();
  EXPECT_EQ(weight.to_vector(), before);
}

TEST_P(Tensors, that_are_pending_use_the_value_that_a_parameter_had_then) {
  Tensor weight = Tensor::full({1, 1}, 2, device).set_requires_grad();
  const Tensor copy = weight;  // NOLINT(performance-unnecessary-copy-initialization): under test
  const Tensor y = linear(Tensor::full({1, 1}, 3, device), weight);
  weight.assign(Tensor::full({1, 1}, 5, device));
  EXPECT_EQ(y.item(), 6);
  EXPECT_EQ(copy.item(), 5);
}

TEST_P(Tensors, of_int32_can_be_found_sliced_and_joined) {
  const Tensor best = argmax(Tensor::from<float>({1, 5, 5, 7, 0, 2, 0, 0, 9}, {3, 3}).to(device), 1);
  EXPECT_THAT(cat({slice(best, 0, -2, 3), best}).to_vector<std::int32_t>(), ElementsAre(0, 2, 1, 0, 2));
  // The labels that are left are all classes, though those that they came from were not.
  EXPECT_NEAR(cross_entropy(zeros({2, 2}, device), slice(best, 0, 0, 2)).item(), std::log(2), 1e-6);
}

TEST(Printing, lines_up_columns_and_shows_only_the_corners_of_a_large_tensor) {
  const auto text = [](const Tensor& tensor) { return (std::ostringstream{} << tensor).str(); };
  EXPECT_EQ(text(Tensor::from<float>({1, -2.5, 30, 4}, {2, 2})), "[[ 1.0000, -2.5000],\n [30.0000,  4.0000]]");
  EXPECT_EQ(text(arange(2000)), "[   0,    1,    2, ..., 1997, 1998, 1999]");
  EXPECT_EQ(text(Tensor::full({}, 2e-5)), "2.0000e-05");
}

TEST(Misuse, names_the_op_and_the_values) {
  const Tensor images = random({2, 3, 4, 4});
  const auto labels = Tensor::from<std::int32_t>({0, 3}, {2});
  EXPECT_EQ(get_error_message([] {
              linear(random({4, 5}), random({2, 6}));
            }),
            "linear: input [4, 5] does not fit weight [2, 6]");
  EXPECT_THAT(get_error_message([] { linear(random({4, 5}), random({2, 5}), random({3})); }), HasSubstr("bias [3]"));
  EXPECT_THAT(get_error_message([&] {
                conv2d(images, random({1, 2, 3, 3}));
              }),
              HasSubstr("conv2d: input [2, 3, 4, 4] does not fit"));
  EXPECT_THAT(get_error_message([&] { conv2d(images, random({1, 3, 5, 5})); }), HasSubstr("would be empty"));
  EXPECT_THAT(get_error_message([&] {
                conv2d(images, random({1, 3, 1, 1}), {}, {.stride = 0});
              }),
              HasSubstr("stride 0x0"));
  EXPECT_THAT(get_error_message([&] { max_pool2d(images, 2, {.padding = 2}); }), HasSubstr("more than half"));
  EXPECT_THAT(get_error_message([&] { relu(labels); }), HasSubstr("relu: tensor [2] holds int32"));
  EXPECT_THAT(get_error_message([&] { reshape(images, {5}); }), HasSubstr("reshape: [2, 3, 4, 4]"));
  EXPECT_THAT(get_error_message([&] {
                cross_entropy(random({2, 3}), labels);
              }),
              HasSubstr("label 3 is not one of the logits' 3"));
  EXPECT_THAT(get_error_message([&] {
                cross_entropy(random({3, 4}), labels);
              }),
              HasSubstr("logits [3, 4] and labels [2]"));
  EXPECT_EQ(get_error_message([&] { images + random({3}); }), "add: shapes [2, 3, 4, 4] and [3] do not broadcast");
  EXPECT_EQ(get_error_message([&] { matmul(images, random({3, 2})); }), "matmul: [2, 3, 4, 4] does not fit [3, 2]");
  EXPECT_EQ(get_error_message([&] { sum(images, {4}); }), "sum: [2, 3, 4, 4] has no dimension 4");
  EXPECT_THAT(get_error_message([&] { slice(images, 1, 2, 1); }), HasSubstr("slice: 2:1:1 takes nothing"));
  EXPECT_THAT(get_error_message([&] { cat({images, random({2, 3, 4})}); }), HasSubstr("cannot be joined"));
  EXPECT_THAT(get_error_message([&] { images.item(); }), HasSubstr("item: tensor [2, 3, 4, 4]"));
  EXPECT_THAT(get_error_message([] { Tensor::from<float>({1}, {2}); }), HasSubstr("1 elements do not fill shape [2]"));
  EXPECT_THAT(get_error_message([] { Shape({2, 0}); }), HasSubstr("[2, 0]"));
  EXPECT_THAT(get_error_message([] { Shape({1 << 30, 1 << 30, 1 << 30}); }), HasSubstr("too large"));
  EXPECT_THAT(get_error_message([] { Tensor{}.shape(); }), HasSubstr("undefined"));
}

TEST(Misuse, of_an_undefined_tensor_names_the_op) {
  const Tensor none;
  const Tensor x = ones({2, 2});
  const std::pair<std::string, std::function<Tensor()>> uses[] = {
      {"reshape", [&] { return reshape(none, {-1}); }}, {"flatten", [&] { return flatten(none); }},
      {"transpose", [&] { return transpose(none); }},   {"select", [&] { return select(none, 0, 0); }},
      {"cat", [&] { return cat({x, none}); }},          {"add", [&] { return x + none; }},
      {"multiply", [&] { return 2 * none; }},           {"softmax", [&] { return softmax(none); }},
      {"linear", [&] { return linear(x, none); }},      {"cross_entropy", [&] { return cross_entropy(x, none); }}};
  for (const auto& [op, use] : uses) EXPECT_EQ(get_error_message(use), op + ": a tensor is undefined");
}

TEST(Scalar, answers_to_dimensions_0_and_minus_1_as_in_pytorch) {
  for (const int dimension : {0, -1}) {
    const Tensor x = Tensor::full({}, 3).set_requires_grad();
    for (const Tensor& same : {sum(x, {dimension}), mean(x, {dimension}, true), max(x, {dimension}),
                               squeeze(x, dimension), transpose(x, 0, dimension)}) {
      EXPECT_EQ(same.shape(), Shape{});
      EXPECT_EQ(same.item(), 3);
    }
    EXPECT_EQ(argmax(x, dimension).to_vector<std::int32_t>(), std::vector{0});
    EXPECT_EQ(log_softmax(x, dimension).item(), 0);
    const Tensor y = softmax(x, dimension);
    EXPECT_EQ(y.item(), 1);
    y.backward();
    EXPECT_EQ(x.grad().item(), 0);
  }
  EXPECT_EQ(get_error_message([] { sum(ones({}), {1}); }), "sum: [] has no dimension 1");
  EXPECT_EQ(get_error_message([] { select(ones({}), 0, 0); }), "select: a scalar has no dimension 0");
}

TEST(Misuse, is_told_in_the_callers_own_op_and_shapes) {
  const auto product = [](const Shape& a, const Shape& b) {
    return get_error_message([&] { matmul(ones(a), ones(b)); });
  };
  EXPECT_EQ(product({2, 3, 4}, {3, 4, 5}), "matmul: shapes [2, 3, 4] and [3, 4, 5] do not broadcast");
  EXPECT_THAT(product({60000, 1, 1, 1}, {60000, 1, 1}), HasSubstr("matmul: tensor [60000, 60000, 1, 1] has more"));
  EXPECT_THAT(product({2, 50000, 1}, {2, 1, 50000}), HasSubstr("matmul: tensor [2, 50000, 50000] has more"));
  EXPECT_EQ(get_error_message([] {
              reshape(ones({5}), {2, -1});
            }),
            "reshape: [5] does not have the elements of [2, -1]");
}

TEST(Misuse, of_cuda_and_cpu_tensors_in_one_op_names_both_devices) {
  if (kernels::cuda::probe_devices().devices == 0) GTEST_SKIP() << kernels::cuda::probe_devices().reason;
  EXPECT_EQ(get_error_message([] {
              linear(random({1, 2}), random({3, 2}, Device::cuda()));
            }),
            "linear: tensor [1, 2] is on cpu, but tensor [3, 2] is on cuda:0");
}

TEST(Random, philox_gives_its_authors_known_answers) {
  EXPECT_THAT(kernels::philox({}, 0).word, ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(kernels::philox({0x299f31d0a4093822, 0x0370734413198a2e}, 0x85a308d3243f6a88).word,
              ElementsAre(0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1));
}

TEST(Random, a_seed_gives_the_same_numbers_on_any_thread) {
  const auto draw = [](std::uint64_t seed) { return manual_seed(seed), uniform({100}, 0, 1).to_vector(); };
  std::vector<float> elsewhere;
  std::jthread{[&] { elsewhere = draw(7); }}.join();
  EXPECT_EQ(draw(7), elsewhere);
  EXPECT_NE(uniform({100}, 0, 1).to_vector(), elsewhere);
  EXPECT_NE(draw(8), elsewhere);
}

TEST(Random, normal_has_the_moments_of_its_distribution) {
  manual_seed(1);
  const Tensor z = (normal({20000}, 3, 2) - 3) / 2;
  EXPECT_NEAR(mean(z).item(), 0, 0.03);
  EXPECT_NEAR(mean(pow(z, 2)).item(), 1, 0.04);
  EXPECT_NEAR(mean(pow(z, 4)).item(), 3, 0.25);
}

TEST(Random, a_permutation_puts_each_number_everywhere_equally_often) {
  constexpr int rounds = 5000;
  int seen[5][5] = {};
  for (int round = 0; round < rounds; ++round) {
    auto order = permutation(5, 3, round);
    for (int index = 0; index < 5; ++index) ++seen[index][order[index]];
    std::ranges::sort(order);
    ASSERT_THAT(order, ElementsAre(0, 1, 2, 3, 4));
  }
  for (const auto& index : seen) {
    for (const int count : index) EXPECT_NEAR(count, rounds / 5.0, 120);
  }
}

TEST_P(Tensors, multiply_stacks_of_matrices) {
  for (const auto& [rows, depth, columns] : {std::array{1, 1, 3}, {5, 7, 1}, {9, 13, 6}, {33, 65, 31}}) {
    const Tensor a = random({3, rows, depth}, device);
    const Tensor b = random({3, depth, columns}, device);
    EXPECT_TRUE(close(matmul(a, b), sum(unsqueeze(a, 3) * unsqueeze(b, 1), {2})));
  }
}

}  // namespace
}  // namespace wick::test
