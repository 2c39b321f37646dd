// LeNet as a module of our own, trained on MNIST by a plain loop. An argument names a file for its weights.
#include <wick/wick.h>

#include <iostream>

namespace nn = wick::nn;
using wick::Tensor;

// forward() keeps no state, so evaluate() may record it once and replay it for every batch.
struct LeNet : nn::Replayable<LeNet> {
  nn::Conv2d& conv1 = register_module("conv1", nn::Conv2d{1, 20, 5});
  nn::Conv2d& conv2 = register_module("conv2", nn::Conv2d{20, 50, 5});
  nn::Linear& fc1 = register_module("fc1", nn::Linear{800, 500});
  nn::Linear& fc2 = register_module("fc2", nn::Linear{500, 10});

  Tensor forward(const Tensor& images) override {
    Tensor x = max_pool2d(relu(conv1(images)), 2);
    x = max_pool2d(relu(conv2(x)), 2);
    return fc2(relu(fc1(flatten(x))));
  }
};

int main(int argc, char** argv) {
  const auto mnist = wick::data::select(wick::data::load("mnist"), {.auto_normalize = true});
  LeNet model;
  wick::optim::Sgd optimizer{model.parameters(), {.lr = 0.01, .momentum = 0.9}};

  for (int epoch = 1; epoch <= 2; ++epoch) {
    for (const auto& [images, labels] : mnist.train.batches({.size = 64, .shuffle = true})) {
      optimizer.zero_grad();
      cross_entropy(model(images), labels).backward();
      optimizer.step();
    }
    std::cout << "epoch " << epoch << " accuracy " << wick::evaluate(model, mnist.test).accuracy << '\n';
  }
  if (argc > 1) wick::save_model(argv[1], model);
}
