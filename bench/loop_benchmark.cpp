// Measures the overhead of a hand-written training loop over train_epoch(), which `wick train` calls.

#include <cmath>
#include <format>
#include <random>
#include <stdexcept>

#include "wick/bench/benchmarks.h"
#include "wick/wick.h"

namespace wick::bench {
namespace {

constexpr data::BatchOptions batches{.size = 64, .shuffle = true, .seed = 1};

/// Synthetic data with MNIST's shape and density: a band of noise whose column offset encodes the label.
data::Split make_digits(int samples, Device device) {
  constexpr int side = 28;
  std::minstd_rand random;
  std::vector<std::int32_t> labels(samples);
  std::vector<std::uint8_t> pixels(labels.size() * side * side);
  for (int i = 0; i < samples; ++i) {
    labels[i] = static_cast<int>(random() % 10);
    for (int row = 4; row < 24; ++row) {
      const int left = 4 + labels[i] + static_cast<int>(random() % 4);
      for (int column = left; column < left + 8; ++column) pixels[(i * side + row) * side + column] = random() % 256;
    }
  }
  return data::Split{Tensor::from(pixels, {samples, 1, side, side}), Tensor::from(labels, {samples}), 10}.to(device);
}

nn::Sequential make_lenet() {
  return nn::Sequential{nn::Conv2d{1, 20, 5}, nn::ReLU{},         nn::MaxPool2d{2}, nn::Conv2d{20, 50, 5},
                        nn::ReLU{},           nn::MaxPool2d{2},   nn::Flatten{},    nn::Linear{800, 500},
                        nn::ReLU{},           nn::Linear{500, 10}};
}

nn::Sequential make_mlp() {
  return nn::Sequential{nn::Flatten{},        nn::Linear{784, 128}, nn::ReLU{},
                        nn::Linear{128, 128}, nn::ReLU{},           nn::Linear{128, 10}};
}

/// Always starts from the same weights, since the time of a step depends on how many activations are zero.
class Trainer {
 public:
  Trainer(bool lenet, Device device) : model_{(manual_seed(1), lenet ? make_lenet() : make_mlp())} {
    model_.to(device);
    if (lenet) {
      optimizer_ = std::make_unique<optim::Sgd>(model_.parameters(), optim::SgdOptions{.lr = 0.01, .momentum = 0.9});
    } else {
      optimizer_ = std::make_unique<optim::Adam>(model_.parameters());
    }
  }

  void run_manual_loop(const data::Split& split) {
    for (const auto& [images, labels] : split.batches(batches)) {
      optimizer_->zero_grad();
      cross_entropy(model_(images), labels).backward();
      optimizer_->step();
    }
    sum(model_.parameters().back().detach()).item();  // A GPU has only queued the steps so far.
  }
  void run_train_epoch(const data::Split& split) { train_epoch(model_, *optimizer_, split, {.batches = batches}); }
  double evaluate_loss(const data::Split& split) { return evaluate(model_, split).loss; }

 private:
  nn::Sequential model_;
  std::unique_ptr<optim::Optimizer> optimizer_;
};

using Epoch = void (Trainer::*)(const data::Split&);

}  // namespace

std::vector<std::string> list_loop_models() { return {"lenet", "mlp"}; }

Comparison benchmark_loop(const BenchmarkContext& context, const std::string& model) {
  const Scoped threads{settings().backend.threads, context.options.threads};
  const bool lenet = model == "lenet";

  // Only a few steps, since rounding makes longer runs diverge.
  const data::Split small_split = make_digits(4 * batches.size, context.device);
  const auto measure_loss_drop = [&](Epoch epoch) {
    Trainer trainer{lenet, context.device};
    const double before = trainer.evaluate_loss(small_split);
    (trainer.*epoch)(small_split);
    return before - trainer.evaluate_loss(small_split);
  };
  const double manual_drop = measure_loss_drop(&Trainer::run_manual_loop);
  const double library_drop = measure_loss_drop(&Trainer::run_train_epoch);
  if (!(std::abs(manual_drop - library_drop) < 0.01 * library_drop))
    throw std::runtime_error{
        std::format("the loss fell by {} in the loop, and by {} in train_epoch", manual_drop, library_drop)};

  const data::Split split = make_digits((lenet ? 64 : 512) * batches.size, context.device);
  const auto make_implementation = [&](const char* name, Epoch epoch) {
    return Implementation{name, [&, epoch](int steps) {
                            double seconds = 0;
                            for (int i = 0; i < steps; ++i) {
                              Trainer trainer{lenet, context.device};
                              seconds += measure_wall_seconds(1, [&] { (trainer.*epoch)(split); });
                            }
                            return seconds;
                          }};
  };
  const std::vector<Timing> timings = time_interleaved({make_implementation("loop", &Trainer::run_manual_loop),
                                                        make_implementation("train_epoch", &Trainer::run_train_epoch)},
                                                       context.rounds);
  return {timings[0], timings[1]};
}

}  // namespace wick::bench
