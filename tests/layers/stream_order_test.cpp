// What training asks of a GPU's runtime, which only the emulator can count or reorder.
#include "wick/core/settings.h"
#include "wick/kernels/cuda/backend.h"
#include "wick/kernels/cuda/target.h"
#include "wick/layers/train/epoch.h"
#include "wick/tests/layers/nets.h"
#include "wick/tests/simt/emulated_test.h"

namespace wick::test {
namespace {

using simt::get_counts;
using StreamOrder = simt::EmulatedTest;

TEST_F(StreamOrder, a_plain_loop_queues_100_steps_without_a_wait_an_allocation_or_a_pageable_copy) {
  manual_seed(1);
  nn::Sequential model{nn::Flatten{}, nn::Linear{784, 8}, nn::BatchNorm1d{8}, nn::ReLU{}, nn::Linear{8, 10}};
  model.to(Device::cuda());
  optim::Adam optimizer{model.parameters(), {.lr = 0.01}};
  const data::Batches batches = make_bar_images(40).to(Device::cuda()).batches({.size = 10});
  const auto take_steps = [&](int count) {
    Tensor loss;
    for (int step = 0; step < count; ++step) {
      const auto [images, labels] = batches[step % batches.size()];
      optimizer.zero_grad();
      loss = cross_entropy(model(images), labels);
      loss.backward();
      optimizer.step();
    }
    return loss;
  };
  const float first_loss = take_steps(4).item();

  const int waits = get_counts().host_waits;
  const int allocator_calls = get_counts().allocations + get_counts().deallocations;
  const int graphs = get_counts().graphs_queued;
  const Tensor last_loss = take_steps(100);
  EXPECT_EQ(get_counts().host_waits, waits);
#ifdef __SANITIZE_ADDRESS__  // It reuses no memory, so no two steps have the same addresses.
  std::ignore = allocator_calls + graphs;
#else
  EXPECT_EQ(get_counts().allocations + get_counts().deallocations, allocator_calls);
  EXPECT_GE(get_counts().graphs_queued, graphs + 80);
#endif
  EXPECT_LT(last_loss.item(), first_loss / 4);
  EXPECT_EQ(get_counts().host_waits, waits + 1);
  EXPECT_EQ(get_counts().pageable_copies, 0);
}

TEST_F(StreamOrder, a_graphs_branches_are_bitwise_reproducible_in_any_order) {
  // With so few multiprocessors, even these layers' weight gradients get a branch.
  const Scoped multiprocessors{kernels::cuda::get_target(0).multiprocessors, 2};
  const auto train = [](simt::Order order) {
    simt::get_machine().order = order;
    manual_seed(2);
    nn::Sequential model = make_resnet();
    model.to(Device::cuda());
    optim::Adam optimizer{model.parameters()};
    train_epoch(model, optimizer, make_bar_images(16).to(Device::cuda()), {.batches = {.size = 2}});
    return flatten_weights(model);
  };
  const std::vector<float> in_order = train(simt::Order::forward);
  for (const simt::Order order : {simt::Order::reversed, simt::Order::shuffled}) {
    const int reordered = get_counts().nodes_run_out_of_order;
    EXPECT_EQ(train(order), in_order);
    EXPECT_GT(get_counts().nodes_run_out_of_order, reordered);
  }
}

}  // namespace
}  // namespace wick::test
