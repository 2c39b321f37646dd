// An autoencoder that squeezes each digit into 32 bits. A threshold has no useful gradient, so we give it one.
#include <wick/wick.h>

#include <iostream>

namespace nn = wick::nn;
using wick::Tensor;

/// -1 or 1 by the sign of x, with the gradient of tanh(x): a straight-through estimator.
Tensor binarize(const Tensor& x) {
  const Tensor soft = tanh(x.detach());
  const Tensor sign = soft / maximum(maximum(soft, -soft), 1e-30);
  return differentiable(sign, {x}, [soft](const Tensor& dy) { return wick::Gradients{dy * (1 - soft * soft)}; });
}

struct Autoencoder : nn::Module {
  nn::Sequential& encoder =
      register_module("encoder", nn::Sequential{nn::Linear{784, 128}, nn::ReLU{}, nn::Linear{128, 32}});
  // Centered codes keep every bit in use.
  nn::BatchNorm1d& center = register_module("center", nn::BatchNorm1d{32});
  nn::Sequential& decoder =
      register_module("decoder", nn::Sequential{nn::Linear{32, 128}, nn::ReLU{}, nn::Linear{128, 784}, nn::Sigmoid{}});

  Tensor forward(const Tensor& x) override { return decoder(binarize(center(encoder(x)))); }
};

int main() {
  const auto mnist = wick::data::load("mnist");
  const Tensor test_images = flatten(mnist.test.batches({.size = 1000})[0].images);
  Autoencoder model;
  wick::optim::Adam optimizer{model.parameters(), {.lr = 3e-3}};

  for (int epoch = 1; epoch <= 3; ++epoch) {
    model.train();
    for (const auto& batch : mnist.train.batches({.size = 64, .shuffle = true})) {
      const Tensor x = flatten(batch.images);
      optimizer.zero_grad();
      mse_loss(model(x), x).backward();
      optimizer.step();
    }
    model.eval();
    std::cout << "epoch " << epoch << " error " << mse_loss(model(test_images), test_images).item() << '\n';
  }
}
