// Loads a model that `wick train` saved, and names the first five of MNIST's test digits.
#include <wick/wick.h>

#include <iostream>

int main(int argc, char** argv) try {
  wick::Classifier classifier = wick::load_model(argc > 1 ? argv[1] : "runs/lenet");

  // Raw bytes: the classifier knows how its training data was preprocessed.
  const auto pixels = wick::data::load("mnist").test.images.to_vector<std::uint8_t>();
  const auto images = wick::Tensor::from<std::uint8_t>({pixels.begin(), pixels.begin() + 5 * 28 * 28}, {5, 28, 28});

  std::cout << "classes";
  for (const std::string& label : classifier.predict(images)) std::cout << ' ' << label;
  std::cout << "\nconfidence " << max(classifier.probabilities(images), {1}) << '\n';
} catch (const wick::InputError& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}
