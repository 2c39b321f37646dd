#include "wick/layers/train/epoch.h"

#include <limits>
#include <map>
#include <thread>

#include "wick/core/settings.h"
#include "wick/tests/core/checks.h"
#include "wick/tests/layers/nets.h"

namespace wick::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The weights after one epoch, less those before it.
template <class Optimizer>
std::vector<float> epoch_update(nn::Sequential (*build)(), Device device, int samples, int batch_size) {
  manual_seed(5);
  auto model = build();
  auto update = flatten_weights(model);
  model.to(device);
  Optimizer optimizer{model.parameters(), {.lr = 0.01}};
  train_epoch(model, optimizer, make_bar_images(samples).to(device), {{.size = batch_size, .shuffle = true}});
  const auto after = flatten_weights(model);
  for (std::size_t i = 0; i < update.size(); ++i) update[i] = after[i] - update[i];
  return update;
}

nn::Sequential small_perceptron() { return perceptron(); }

TEST(Training, on_cuda_takes_the_steps_that_the_cpu_takes) {
  if (kernels::cuda::probe_devices().devices == 0) GTEST_SKIP() << kernels::cuda::probe_devices().reason;
  EXPECT_TRUE(
      close(epoch_update<optim::Sgd>(lenet, Device::cuda(), 7, 3), epoch_update<optim::Sgd>(lenet, {}, 7, 3), 1e-3));
  EXPECT_TRUE(close(epoch_update<optim::Adam>(small_perceptron, Device::cuda(), 35, 8),
                    epoch_update<optim::Adam>(small_perceptron, {}, 35, 8), 1e-3));
}

TEST(Training, is_bitwise_reproducible_on_any_number_of_threads_and_beside_other_runs) {
  const auto with_threads = [](int threads) {
    const Scoped scope{settings().backend.threads, threads};
    return epoch_update<optim::Adam>(lenet, {}, 37, 16);
  };
  std::vector<float> elsewhere;
  std::jthread other{[&] { elsewhere = with_threads(16); }};
  const auto alone = with_threads(1);
  EXPECT_TRUE(with_threads(3) == alone);
  other.join();
  EXPECT_TRUE(elsewhere == alone);
}

TEST(Training, leaves_the_callers_denormals_alone) {
  epoch_update<optim::Adam>(small_perceptron, {}, 4, 4);
  const volatile float smallest = std::numeric_limits<float>::min();
  EXPECT_GT(smallest / 2, 0);
}

TEST(Training, lets_no_thread_leave_a_denormal_in_adams_moments) {
  const Scoped threads{settings().backend.threads, 3};
  const Tensor weight = zeros({1 << 16}).set_requires_grad();
  optim::Adam optimizer{{weight}};
  // The first moment starts just above the denormals, and decays by a tenth in each step.
  for (int step = 0; step < 50; ++step) {
    weight.set_grad(Tensor::full(weight.shape(), step == 0 ? 2e-37F : 0));
    optimizer.step();
    if (step == 0) {
      EXPECT_GT(optimizer.moments()[0].exp_avg.to_vector()[0], 0);
    }
  }
  EXPECT_TRUE(optimizer.moments()[0].exp_avg.to_vector() == std::vector<float>(1 << 16));
}

WICK_ON_EACH_DEVICE(Epochs);

TEST_P(Epochs, are_bitwise_reproducible_for_any_chunk_size) {
  const data::Split split = make_bar_images(19).to(device);
  const auto train = [&](int allowed) {
    manual_seed(6);
    nn::Sequential model{nn::Flatten{}, nn::Linear{784, 10}, nn::BatchNorm1d{10}, nn::Dropout{0.2}};
    model.to(device);
    optim::Adam optimizer{model.parameters()};
    EpochPosition position;
    std::vector<int> stops;
    while (position.batches_done < 10) {
      int remaining_steps = allowed;
      continue_epoch(model, optimizer, split, {{.size = 2, .shuffle = true, .seed = 9}}, position,
                     [&] { return std::exchange(remaining_steps, 0); });
      stops.push_back(position.batches_done);
    }
    return std::pair{std::pair{flatten_weights(model), position.loss_sum}, stops};
  };
  const auto complete = train(100);
  const auto chunked = train(2);
  EXPECT_THAT(complete.second, ElementsAre(9, 10));
  EXPECT_THAT(chunked.second, ElementsAre(2, 4, 6, 9, 10));
  EXPECT_TRUE(chunked.first == complete.first);
}

TEST_P(Epochs, that_are_replayed_equal_a_plain_loop_bit_for_bit) {
  const data::Split split = make_bar_images(29).to(device);
  const auto train = [&](bool replayed) {
    manual_seed(6);
    auto model = perceptron(8);
    model.to(device);
    optim::Adam optimizer{model.parameters()};
    double loss = 0;
    for (int epoch = 0; epoch < 2; ++epoch) {
      const data::BatchOptions options{.size = 8, .shuffle = true, .seed = 9, .epoch = epoch};
      if (replayed) {
        loss = train_epoch(model, optimizer, split, {options});
        continue;
      }
      loss = 0;
      for (const auto& [images, labels] : split.batches(options)) {
        optimizer.zero_grad();
        const Tensor batch_loss = cross_entropy(model(images), labels);
        batch_loss.backward();
        optimizer.step();
        loss += batch_loss.item() * labels.size(0) / split.size();
      }
    }
    return std::pair{flatten_weights(model), loss};
  };
  const auto replayed = train(true);
  const auto plain = train(false);
  EXPECT_TRUE(replayed.first == plain.first);
  EXPECT_NEAR(replayed.second, plain.second, 1e-6);
}

TEST_P(Epochs, learn_and_report_their_progress) {
  const data::Split split = make_bar_images(50).to(device);
  auto model = perceptron(16);
  model.to(device);
  optim::Adam optimizer{model.parameters(), {.lr = 0.01}};
  const Metrics before = evaluate(model, split);
  EpochProgress last;
  double loss = 0;
  for (int epoch = 0; epoch < 5; ++epoch) {
    loss = train_epoch(model, optimizer, split,
                       {.batches = {.size = 16}, .progress = [&](const EpochProgress& now) { last = now; }});
  }
  EXPECT_EQ(std::tuple(last.batches_done, last.batches, last.samples_done, last.loss), std::tuple(4, 4, 50, loss));
  EXPECT_NEAR(before.loss, std::log(10), 0.2);
  EXPECT_GT(evaluate(model, split).accuracy, 0.9);
}

TEST(Evaluation, counts_unseen_classes_and_spare_outputs_as_errors) {
  // Each image is its own logits. Training had two classes, the test split has a third, and output 3 is spare.
  const data::Split split{Tensor::from<float>({9, 0, 0, 0, 0, 0, 0, 9, 0, 9, 0, 0}, {3, 1, 1, 4}),
                          Tensor::from<std::int32_t>({0, 1, 2}, {3}), 2};
  nn::Flatten model;
  const Metrics metrics = evaluate(model, split);
  EXPECT_EQ(metrics.per_class.size(), 4);
  EXPECT_EQ(metrics.confusion, (std::vector<ConfusionEntry>{{0, 0, 1}, {1, 3, 1}, {2, 1, 1}}));
  EXPECT_NEAR(metrics.loss, 4.5 + std::log(1 + 3 * std::exp(-9)), 1e-5);
}

TEST(Evaluation, metrics_equal_scikit_learns_with_an_absent_and_a_never_predicted_class) {
  EXPECT_NEAR(compute_classification_metrics(std::array{2, 1, 0, 0}, std::array{2, 1, 0, 1}, 4).macro.f1, 0.777778,
              1e-6);

  const Metrics metrics =
      compute_classification_metrics(std::array{0, 0, 0, 1, 1, 3, 3, 3}, std::array{0, 0, 4, 0, 3, 3, 3, 0}, 5);
  EXPECT_EQ(metrics.accuracy, 0.5);
  EXPECT_EQ(metrics.per_class[1].rates.precision, 0);
  EXPECT_EQ(metrics.per_class[3].support, 3);
  const auto rates = [](const Rates& r) { return std::vector{r.precision, r.recall, r.f1}; };
  EXPECT_TRUE(close(rates(metrics.macro), std::vector{0.29166667, 0.33333333, 0.30952381}));
  EXPECT_TRUE(close(rates(metrics.weighted), std::vector{0.4375, 0.5, 0.46428571}));
}

}  // namespace
}  // namespace wick::test
