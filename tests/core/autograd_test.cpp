#include "wick/core/node.h"
#include "wick/core/ops.h"
#include "wick/core/settings.h"
#include "wick/tests/core/checks.h"

namespace wick::test {
namespace {

using testing::HasSubstr;

Tensor labels(Device device = {}) { return Tensor::from<std::int32_t>({2, 0}, {2}).to(device); }

WICK_ON_EACH_DEVICE(Derivatives);

TEST_P(Derivatives, accumulate_until_they_are_cleared) {
  Tensor weight = parameter({3, 4}, device);
  const Tensor x = random({2, 4}, device);
  const auto backward = [&] { cross_entropy(linear(x, weight), labels(device)).backward(); };
  EXPECT_FALSE(weight.grad().defined());
  backward();
  const Tensor once = weight.grad();
  backward();
  EXPECT_TRUE(close(weight.grad(), once + once));
  weight.zero_grad();
  backward();
  EXPECT_TRUE(close(weight.grad(), once));
}

TEST_P(Derivatives, add_up_over_the_uses_of_a_shared_weight) {
  const Tensor weight = Tensor::full({1, 1}, 3, device).set_requires_grad();
  sum(linear(linear(Tensor::full({1, 1}, 2, device), weight), weight) + weight).backward();
  EXPECT_EQ(weight.grad().item(), 13);  // of 2 w^2 + w
}

TEST_P(Derivatives, flow_back_through_a_move_between_devices) {
  const Tensor x = Tensor::full({}, 3).set_requires_grad();
  (pow(x.to(device), 2).to(Device::cpu()) * 2).backward();
  EXPECT_EQ(x.grad().device(), Device::cpu());
  EXPECT_EQ(x.grad().item(), 12);
}

TEST_P(Derivatives, stop_at_frozen_and_detached_tensors) {
  const Tensor first = parameter({4, 4}, device);
  const Tensor frozen = parameter({4, 4}, device).set_requires_grad(false);
  const Tensor last = parameter({3, 4}, device);
  const Tensor x = random({2, 4}, device);
  cross_entropy(linear(linear(linear(x, first).detach(), frozen), last), labels(device)).backward();
  EXPECT_FALSE(first.grad().defined());
  EXPECT_FALSE(frozen.grad().defined());
  EXPECT_TRUE(last.grad().defined());
  const NoGrad no_grad;
  EXPECT_FALSE(flatten(linear(x, last)).requires_grad());
}

TEST(Autograd, rejects_what_has_no_gradient) {
  const Tensor weight = parameter({3, 4});
  const Tensor logits = linear(random({2, 4}), weight);
  EXPECT_EQ(get_error_message([&] { logits.backward(); }), "backward: the tensor must be a scalar, not [2, 3]");
  EXPECT_THAT(get_error_message([&] { cross_entropy(logits.detach(), labels()).backward(); }),
              HasSubstr("no parameter"));
  const Tensor loss = cross_entropy(logits, labels());
  loss.backward();
  EXPECT_THAT(get_error_message([&] { loss.backward(); }), HasSubstr("released"));
}

TEST(Autograd, drops_a_long_chain_of_custom_ops_that_hold_their_inputs) {
  const Tensor x = Tensor::full({}, 1).set_requires_grad();
  Tensor y = x;
  for (int i = 0; i < 100'000; ++i) y = differentiable(x, {y}, [y](const Tensor& dy) { return Gradients{dy * y}; });
  y = {};
  EXPECT_EQ(x.autograd_node().use_count(), 1);
}

TEST(Autograd, drops_a_long_pending_chain_whose_links_are_used_twice) {
  const Tensor x = Tensor::full({}, 1);
  Tensor y = x;
  for (int i = 0; i < 100'000; ++i) {
    y = y * y;
    y.value()->producer->depth = 0;  // Then nothing is computed on the way.
  }
  y = {};
  EXPECT_EQ(x.value().use_count(), 1);
}

TEST(Autograd, takes_a_chain_of_100000_ops_and_drops_one_unused) {
  const Tensor x = Tensor::full({}, 1).set_requires_grad();
  const auto chain = [&] {
    Tensor sum = x;
    for (int i = 1; i < 100'000; ++i) sum = sum + x;
    return sum;
  };
  chain();
  const Tensor sum = chain();
  sum.backward();
  EXPECT_EQ(sum.item(), 100'000);
  EXPECT_EQ(x.grad().item(), 100'000);
}

}  // namespace
}  // namespace wick::test
