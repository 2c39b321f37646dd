#include <wick/wick.h>

#include <iostream>

namespace nn = wick::nn;

int main() {
  const auto mnist = wick::data::load("mnist");
  nn::Sequential model{nn::Flatten{}, nn::Linear{784, 128}, nn::ReLU{}, nn::Linear{128, 10}};
  wick::optim::Adam optimizer{model.parameters(), {.lr = 1e-3}};

  for (const auto& [images, labels] : mnist.train.batches({.size = 64, .shuffle = true})) {
    optimizer.zero_grad();
    wick::cross_entropy(model(images), labels).backward();
    optimizer.step();
  }
  std::cout << "accuracy " << wick::evaluate(model, mnist.test).accuracy << '\n';
}
