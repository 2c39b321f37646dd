// Small models and data for the tests of training.
#pragma once

#include "wick/core/random.h"
#include "wick/data/split.h"
#include "wick/layers/nn/layers.h"

namespace wick::test {

inline nn::Sequential lenet() {
  return nn::Sequential{nn::Conv2d{1, 20, 5}, nn::ReLU{},         nn::MaxPool2d{2}, nn::Conv2d{20, 50, 5},
                        nn::ReLU{},           nn::MaxPool2d{2},   nn::Flatten{},    nn::Linear{800, 500},
                        nn::ReLU{},           nn::Linear{500, 10}};
}

inline nn::Sequential perceptron(int hidden = 24) {
  return nn::Sequential{nn::Flatten{},   nn::Linear{784, hidden}, nn::ReLU{}, nn::Linear{hidden, hidden},
                        nn::LeakyReLU{}, nn::Linear{hidden, 10}};
}

/// The built-in resnet's pattern, with a stem that leaves little to compute.
inline nn::Sequential make_resnet() {
  const auto make_block = [](int in, int out, int stride) {
    return nn::Sequential{nn::Conv2d{in, out, 3, {.stride = stride, .padding = 1, .bias = false}}, nn::BatchNorm2d{out},
                          nn::ReLU{}, nn::Conv2d{out, out, 3, {.padding = 1, .bias = false}}, nn::BatchNorm2d{out}};
  };
  return nn::Sequential{
      nn::Conv2d{1, 4, 3, {.stride = 3, .bias = false}},
      nn::BatchNorm2d{4},
      nn::ReLU{},
      nn::MaxPool2d{2},
      nn::Residual{make_block(4, 4, 1)},
      nn::ReLU{},
      nn::Residual{make_block(4, 6, 2),
                   nn::Sequential{nn::Conv2d{4, 6, 1, {.stride = 2, .bias = false}}, nn::BatchNorm2d{6}}},
      nn::ReLU{},
      nn::AdaptiveAvgPool2d{1},
      nn::Flatten{},
      nn::Linear{6, 10}};
}

/// 28x28 images of ten classes, each a noisy bar at its own height on a black background.
inline data::Split make_bar_images(int samples) {
  const auto noise = uniform({samples, 28, 28}, 64, 255).to_vector();
  std::vector<std::uint8_t> pixels(noise.size());
  std::vector<std::int32_t> labels(samples);
  for (int i = 0; i < std::ssize(pixels); ++i) {
    const int label = labels[i / 784] = i / 784 % 10;
    if (std::abs(i / 28 % 28 - 4 - 2 * label) <= 2) pixels[i] = static_cast<std::uint8_t>(noise[i]);
  }
  return {Tensor::from(pixels, {samples, 1, 28, 28}), Tensor::from(labels, {samples}), 10, {{0.13}, {0.31}}};
}

/// All of a model's parameters, end to end.
inline std::vector<float> flatten_weights(const nn::Module& model) {
  std::vector<float> all;
  for (const Tensor& tensor : model.parameters()) {
    const auto elements = tensor.to_vector();
    all.insert(all.end(), elements.begin(), elements.end());
  }
  return all;
}

}  // namespace wick::test
