// wick beside PyTorch in float64. Each case quotes the Python that it must match, and fixtures/make.py stores what
// PyTorch makes of those quotations.
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "wick/tests/core/checks.h"
#include "wick/wick.h"

namespace wick::test {
namespace {

const TensorFile& fixtures() {
  const char* const moved = std::getenv("WICK_FIXTURES");  // scripts/gpu-check takes them to another machine.
  static const TensorFile file =
      read_safetensors(std::filesystem::path{moved != nullptr ? moved : WICK_FIXTURES} / "pytorch.safetensors");
  return file;
}

/// Undefined where PyTorch gave nothing.
Tensor fixture(const std::string& name, const std::string& part = {}) {
  static const std::map<std::string, Tensor> all{fixtures().tensors.begin(), fixtures().tensors.end()};
  const auto found = all.find(part.empty() ? name : name + ' ' + part);
  return found == all.end() ? Tensor{} : found->second;
}

std::vector<float> numbers(const Tensor& tensor) {
  if (tensor.dtype() == DType::float32) return tensor.to_vector();
  const auto complete = tensor.to_vector<std::int32_t>();
  return {complete.begin(), complete.end()};
}

/// Element by element, so that a huge one hides no error in the others. An infinity must be the same infinity.
testing::AssertionResult same(const Tensor& actual, const Tensor& expected, float tolerance = 1e-5,
                              float min_magnitude = 0.1) {
  if (!actual.defined() || !expected.defined()) return testing::AssertionResult{actual.defined() == expected.defined()};
  if (actual.shape() != expected.shape()) return testing::AssertionFailure() << "shape " << to_string(actual.shape());
  const auto near = [=](float x, float y) {
    return x == y || (std::isfinite(y) && std::abs(x - y) <= tolerance * (std::abs(y) + min_magnitude));
  };
  if (std::ranges::equal(numbers(actual), numbers(expected), near)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '\n' << actual << "\nbut PyTorch gives\n" << expected;
}

// Ops

class PyTorchOps : public OnDevice {
 protected:
  Tensor input(const std::string& name) {
    const auto [entry, is_new] = inputs_.try_emplace(name);
    if (is_new) entry->second = fixture("input", name).to(device).set_requires_grad();
    return entry->second;
  }

  /// Compares `y`, and the gradient that it gives to every input.
  void computes_as(const std::string& python, const Tensor& y) {
    SCOPED_TRACE(python);
    EXPECT_TRUE(same(y, fixture(python, "value")));
    std::vector<float> dy(y.shape().count());
    for (std::size_t i = 0; i < dy.size(); ++i) dy[i] = static_cast<float>(std::cos(i));
    if (y.requires_grad()) sum(y * Tensor::from(dy, y.shape()).to(device)).backward();
    for (auto& [name, x] : inputs_) {
      EXPECT_TRUE(same(x.grad(), fixture(python, name))) << "in the gradient of " << name;
      x.zero_grad();
    }
  }

 private:
  std::map<std::string, Tensor> inputs_;
};

INSTANTIATE_TEST_SUITE_P(, PyTorchOps, testing::Values("cpu", "cuda"), [](const auto& each) { return each.param; });

TEST_P(PyTorchOps, match_in_shape_ops) {
  const Tensor a = input("a");
  const Tensor column = input("column");
  computes_as("torch.arange(3) + torch.ones(2, 1)", arange(3, device) + ones({2, 1}, device));
  computes_as("a.reshape(4, -1)", reshape(a, {4, -1}));
  computes_as("a.flatten(1)", flatten(a));
  computes_as("column.squeeze(-1)", squeeze(column, -1));
  computes_as("column.squeeze(0)", squeeze(column, 0));
  computes_as("column.unsqueeze(-1)", unsqueeze(column, -1));
  computes_as("a.mT", transpose(a));
  computes_as("a.transpose(-1, 0)", transpose(a, -1, 0));
  computes_as("a.permute(1, -1, 0)", permute(a, {1, -1, 0}));
  computes_as("column.expand(2, 3, 2)", expand(column, {2, 3, 2}));
  computes_as("a[..., -3:99:2]", slice(a, -1, -3, 99, 2));
  computes_as("a[:, -99:-1]", slice(a, 1, -99, -1));
  computes_as("a[:, -1]", select(a, -2, -1));
  computes_as("torch.cat([column, column])", cat({column, column}));
  computes_as("torch.cat([column, ties], -1)", cat({column, input("ties")}, -1));
}

TEST_P(PyTorchOps, match_in_broadcasting) {
  const Tensor a = input("a");
  const Tensor column = input("column");
  const Tensor row = input("row");
  const Tensor positive = input("positive");
  const Tensor ties = input("ties");
  const Tensor edges = input("edges");
  computes_as("a + column", a + column);
  computes_as("column - row", column - row);
  computes_as("a * b * scalar", a * input("b") * input("scalar"));
  computes_as("column / positive", column / positive);
  computes_as("2 / positive - (1 - -row) / 3", 2 / positive - (1 - -row) / 3);
  computes_as("positive ** row", pow(positive, row));
  computes_as("ties ** 2 + ties ** 3", pow(ties, 2) + pow(ties, 3));
  computes_as("ties ** 0", pow(ties, 0));
  computes_as("positive ** -0.5", pow(positive, -0.5));
  computes_as("edges ** targets", pow(edges, input("targets")));
  computes_as("torch.maximum(column, row)", maximum(column, row));
  computes_as("torch.maximum(ties, ties[0])", maximum(ties, select(ties, 0, 0)));
  computes_as("torch.minimum(ties, torch.tensor(1))", minimum(ties, 1));
  computes_as("row.exp()", exp(row));
  computes_as("edges.log()", log(edges));
  computes_as("edges.sqrt()", sqrt(edges));
}

TEST_P(PyTorchOps, match_in_matmul) {
  const Tensor a = input("a");
  const Tensor row = input("row");
  const Tensor matrix = input("matrix");
  const Tensor ties = input("ties");
  computes_as("ties @ matrix", matmul(ties, matrix));
  computes_as("row @ row", matmul(row, row));
  computes_as("row @ matrix", matmul(row, matrix));
  computes_as("a @ row", matmul(a, row));
  computes_as("a @ matrix", matmul(a, matrix));
  computes_as("a @ a.mT", matmul(a, transpose(a)));
  computes_as("matrix @ a", matmul(matrix, a));
  computes_as("a @ stack", matmul(a, input("stack")));
  computes_as("row @ stack", matmul(row, input("stack")));
  computes_as("F.linear(a, ties, column[:, 0])", linear(a, ties, select(input("column"), 1, 0)));
  computes_as("F.linear(row, ties)", linear(row, ties));
}

TEST_P(PyTorchOps, match_in_reductions) {
  const Tensor a = input("a");
  const Tensor ties = input("ties");
  const Tensor extremes = input("extremes");
  computes_as("a.sum()", sum(a));
  computes_as("a.sum((-1, 0))", sum(a, {-1, 0}));
  computes_as("a.mean()", mean(a));
  computes_as("a.mean(-2, True)", mean(a, {-2}, true));
  computes_as("ties.amax()", max(ties));
  computes_as("ties.amax(-1)", max(ties, {-1}));
  computes_as("a.amax((0, 2), True)", max(a, {0, 2}, true));
  computes_as("ties.argmax()", argmax(ties));
  computes_as("ties.argmax(-1)", argmax(ties, -1));
  computes_as("ties.argmax(0, True)", argmax(ties, 0, true));
  computes_as("a.softmax(1)", softmax(a, 1));
  computes_as("extremes.softmax(-1)", softmax(extremes));
  computes_as("a.log_softmax(0)", log_softmax(a, 0));
  computes_as("extremes.log_softmax(-1)", log_softmax(extremes));
}

TEST_P(PyTorchOps, match_in_activations) {
  const Tensor extremes = input("extremes");
  computes_as("F.relu(extremes)", relu(extremes));
  computes_as("F.leaky_relu(extremes)", leaky_relu(extremes));
  computes_as("F.leaky_relu(extremes, -2)", leaky_relu(extremes, -2));
  computes_as("F.gelu(extremes)", gelu(extremes));
  computes_as("F.silu(extremes)", silu(extremes));
  computes_as("F.tanh(extremes)", tanh(extremes));
  computes_as("F.sigmoid(extremes)", sigmoid(extremes));
  computes_as("F.softplus(extremes)", softplus(extremes));
  computes_as("F.dropout(extremes, 0.5, False)", dropout(extremes, 0.5, {.training = false}));
  computes_as("F.dropout(extremes, 1)", dropout(extremes, 1));
}

TEST_P(PyTorchOps, match_in_convolution_and_pooling) {
  const Tensor image = input("image");
  const Tensor ties = input("ties");
  computes_as("F.conv2d(image, filters, row, (2, 1), (0, 2), (1, 2), 2)",
              conv2d(image, input("filters"), input("row"), {{2, 1}, {0, 2}, {1, 2}, 2}));
  computes_as("F.max_pool2d(ties[None, None], 2, 1, 1)", max_pool2d(reshape(ties, {1, 1, 3, 4}), 2, {1, 1}));
  computes_as("F.avg_pool2d(image, 3, 2, 1)", avg_pool2d(image, 3, {2, 1}));
  computes_as("F.adaptive_avg_pool2d(image, (3, 5))", adaptive_avg_pool2d(image, {3, 5}));
  nn::BatchNorm1d norm{3};
  norm.to(device);
  computes_as("F.batch_norm(a, None, None, training=True)", norm(input("a")));
}

// PyTorch's documented formula, from ops that the fixtures above check.
TEST_P(PyTorchOps, layer_norm_follows_its_formula_in_every_layout) {
  const Tensor images = parameter({3, 2, 4, 5}, device);
  const Tensor dy = random(images.shape(), device);
  for (const bool is_channels_last : {false, true}) {
    for (const auto& [shape, dimensions] : {std::pair{Shape{5}, std::vector{3}}, {Shape{2, 4, 5}, {1, 2, 3}}}) {
      nn::LayerNorm norm{shape, {.eps = 0.01}};
      norm.weight.assign(random(shape));
      norm.bias.assign(random(shape));
      norm.to(device);
      const auto differentiate = [&](const auto& function) {
        for (const Tensor& each : {images, norm.weight, norm.bias}) each.zero_grad();
        const Tensor y = function(is_channels_last ? avg_pool2d(images, 1) : images);
        sum(y * dy).backward();
        return std::array{y, images.grad(), norm.weight.grad(), norm.bias.grad()};
      };
      const auto actual = differentiate([&](const Tensor& x) { return norm(x); });
      const auto expected = differentiate([&](const Tensor& x) {
        const Tensor centered = x - mean(x, dimensions, true);
        return centered / sqrt(mean(centered * centered, dimensions, true) + 0.01) * norm.weight + norm.bias;
      });
      for (std::size_t i = 0; i < actual.size(); ++i) EXPECT_TRUE(close(actual[i], expected[i])) << i;
    }
  }
  EXPECT_TRUE(close(nn::LayerNorm{2, {.eps = 0, .elementwise_affine = false}}(arange(2, device)), 2 * arange(2) - 1));
  EXPECT_EQ(get_error_message([&] { layer_norm(images, {4}); }),
            "layer_norm: input [3, 2, 4, 5] does not end in normalized_shape [4]");
}

TEST_P(PyTorchOps, clamp_passes_the_gradient_at_its_bounds) {
  const Tensor x = Tensor::from<float>({-1, 0, 0.5, 1, 2}, {5}).to(device).set_requires_grad();
  const Tensor y = clamp(x, 0, 1) + 10 * clamp(x, 0) + 100 * clamp(x, {}, 1);
  sum(y).backward();
  EXPECT_THAT(y.to_vector(), testing::ElementsAre(-100, 0, 55.5, 111, 121));
  EXPECT_THAT(x.grad().to_vector(), testing::ElementsAre(100, 111, 111, 111, 10));
}

TEST_P(PyTorchOps, match_in_losses) {
  const Tensor matrix = input("matrix");
  const Tensor targets = input("targets");
  const Tensor labels = slice(fixture("labels"), 0, 0, 4).to(device);
  computes_as("F.cross_entropy(matrix * 50, labels)", cross_entropy(matrix * 50, labels));
  computes_as("F.cross_entropy(matrix, labels, positive[:, 0].detach(), label_smoothing=0.2)",
              cross_entropy(matrix, labels, {0.2, select(input("positive"), 1, 0).detach()}));
  computes_as("F.mse_loss(a, b)", mse_loss(input("a"), input("b")));
  computes_as("F.binary_cross_entropy(edges, targets.detach())",
              binary_cross_entropy(input("edges"), targets.detach()));
  computes_as("F.binary_cross_entropy(row.sigmoid(), targets[4:])",
              binary_cross_entropy(sigmoid(input("row")), slice(targets, 0, 4, 8)));
  computes_as("F.binary_cross_entropy_with_logits(extremes, targets)",
              binary_cross_entropy_with_logits(input("extremes"), targets));
}

// Training

nn::Sequential build(const std::string& net) {
  using namespace nn;
  if (net == "tiny") return Sequential{AdaptiveAvgPool2d{{2, 1}}, Flatten{}, Linear{4, 5}, Tanh{}, Linear{5, 3}};
  // clang-format off
  if (net == "lenet") {
    return Sequential{Conv2d{2, 3, 5, {.padding = 2}}, ReLU{}, MaxPool2d{2},
                      Conv2d{3, 5, {3, 2}}, ReLU{}, MaxPool2d{2},
                      Flatten{}, Linear{20, 7}, ReLU{}, Linear{7, 3}};
  }
  return Sequential{
      Conv2d{2, 4, 3, {.padding = {2, 1}, .dilation = {2, 1}, .groups = 2, .bias = false}}, BatchNorm2d{4}, GELU{},
      Residual{Sequential{Conv2d{4, 4, 3, {.padding = 1, .groups = 4}}, SiLU{}}},
      MaxPool2d{3, {.stride = Size2d{1, 2}, .padding = 1}},
      Residual{Sequential{Conv2d{4, 5, 3, {.stride = 2, .padding = 1, .bias = false}},
                          BatchNorm2d{5, {.eps = 1e-2, .momentum = 0.3}}},
               Sequential{Conv2d{4, 5, 1, {.stride = 2}}}},
      LeakyReLU{0.2}, AvgPool2d{{3, 2}, {.stride = 1, .padding = 1}}, Tanh{}, AdaptiveAvgPool2d{{2, 3}},
      Flatten{}, Linear{30, 6, {.bias = false}}, BatchNorm1d{6}, Sigmoid{}, Linear{6, 3}};
  // clang-format on
}

/// What train_epoch() does, as a user would write it.
double plain_epoch(nn::Module& model, optim::Optimizer& optimizer, const data::Split& split,
                   const EpochOptions& options) {
  double total = 0;
  for (const auto& [images, labels] : split.batches(options.batches)) {
    optimizer.zero_grad();
    const Tensor loss = cross_entropy(model(images), labels, options.loss);
    loss.backward();
    if (options.clip_norm) optim::clip_grad_norm(model.parameters(), *options.clip_norm);
    optimizer.step();
    total += loss.item() * labels.size(0);
  }
  return total / split.size();
}

/// Each parameter and buffer must have moved as far from its start as PyTorch's did.
void expect_changes(const nn::Module& model, const std::string& net, const Tensor& changes) {
  int at = 0;
  for (const auto& [name, tensor] : model.state_dict()) {
    auto change = numbers(tensor);
    std::ranges::transform(change, numbers(fixture(net, name)), change.begin(), std::minus{});
    const int end = at + static_cast<int>(change.size());
    EXPECT_TRUE(close(change, slice(changes, 0, at, end).to_vector(), 2e-4)) << name;
    at = end;
  }
  EXPECT_EQ(at, changes.size(0));
}

struct Extras {
  optim::Schedule schedule = {};
  std::optional<double> clip = std::nullopt;
  CrossEntropyOptions loss = {};
};

/// Three epochs of batches of 4, 4 and 3. `python` starts with the net's name.
template <class Optimizer, class Options>
void compare_training(Device device, const std::string& python, const Options& options, const Extras& extras) {
  const std::string net = python.substr(0, python.find(','));
  const auto split = data::Split{fixture("images"), fixture("labels"), 3, {{0.1}, {0.2}}}.to(device);
  for (const auto epoch : {plain_epoch, train_epoch}) {
    SCOPED_TRACE(python + (epoch == train_epoch ? ", by train_epoch" : ", by a plain loop"));
    auto model = build(net);
    for (auto& [name, tensor] : model.state_dict()) tensor.assign(fixture(net, name));
    model.to(device);
    Optimizer optimizer{model.parameters(), options};
    optimizer.schedule = extras.schedule;

    std::vector<double> losses(3);
    for (double& loss : losses) loss = epoch(model, optimizer, split, {{.size = 4}, extras.loss, extras.clip});
    EXPECT_TRUE(close(losses, fixture(python, "losses").to_vector()));
    model.eval();
    EXPECT_TRUE(close(model(split.batches({.size = 2})[0].images), fixture(python, "logits"), 1e-4));
    expect_changes(model, net, fixture(python, "changes"));
  }
}

class PyTorchTraining : public OnDevice {
 protected:
  using Sgd = optim::SgdOptions;
  using Adam = optim::AdamOptions;
  using AdamW = optim::AdamWOptions;

  void trains_as(const std::string& python, const Sgd& options, const Extras& extras = {}) {
    compare_training<optim::Sgd>(device, python, options, extras);
  }
  void trains_as(const std::string& python, const Adam& options, const Extras& extras = {}) {
    compare_training<optim::Adam>(device, python, options, extras);
  }
  void trains_as(const std::string& python, const AdamW& options, const Extras& extras = {}) {
    compare_training<optim::AdamW>(device, python, options, extras);
  }
};

INSTANTIATE_TEST_SUITE_P(, PyTorchTraining, testing::Values("cpu", "cuda"),
                         [](const auto& each) { return each.param; });

TEST_P(PyTorchTraining, takes_the_same_steps_through_every_layer) {
  trains_as("lenet, SGD, lr=0.1", Sgd{.lr = 0.1});
  trains_as("medley, SGD, lr=0.05, momentum=0.5", Sgd{.lr = 0.05, .momentum = 0.5});
}

TEST_P(PyTorchTraining, takes_the_same_steps_with_every_option) {
  trains_as("tiny, SGD, lr=0.1, weight_decay=0.1", Sgd{.lr = 0.1, .weight_decay = 0.1});
  trains_as("tiny, SGD, lr=0.1, momentum=0.9, weight_decay=0.1", Sgd{0.1, 0.9, false, 0.1});
  trains_as("tiny, SGD, lr=0.1, momentum=0.9, nesterov=True, weight_decay=0.1", Sgd{0.1, 0.9, true, 0.1});
  trains_as("tiny, Adam", Adam{});
  trains_as("tiny, Adam, lr=0.05, betas=(0.5, 0.8), eps=0.01, weight_decay=0.1", Adam{0.05, 0.5, 0.8, 0.01, 0.1});
  trains_as("tiny, AdamW, lr=0.05", AdamW{.lr = 0.05});
  trains_as("tiny, SGD, lr=0.3, clip=0.5", Sgd{.lr = 0.3}, {.clip = 0.5});
  trains_as("tiny, SGD, lr=0.1, smoothing=0.2", Sgd{.lr = 0.1}, {.loss = {.label_smoothing = 0.2}});
  const Tensor weights = Tensor::from<float>({0.5, 3, 1}, {3}).to(device);
  trains_as("tiny, SGD, lr=0.1, weights=[0.5, 3, 1]", Sgd{.lr = 0.1}, {.loss = {.class_weights = weights}});
  trains_as("tiny, AdamW, lr=0.05, clip=0.5, smoothing=0.2, weights=[0.5, 3, 1]", AdamW{.lr = 0.05},
            {.clip = 0.5, .loss = {0.2, weights}});
}

TEST_P(PyTorchTraining, takes_the_same_steps_on_every_schedule) {
  using optim::cosine_schedule, optim::one_cycle_schedule, optim::step_schedule;
  trains_as("tiny, SGD, partial(StepLR, step_size=4), lr=0.1, momentum=0.9", Sgd{0.1, 0.9}, {step_schedule({4})});
  trains_as("tiny, AdamW, partial(StepLR, step_size=3, gamma=0.5), lr=0.1", AdamW{0.1}, {step_schedule({3, 0.5})});
  trains_as("tiny, SGD, partial(CosineAnnealingLR, T_max=9), lr=0.1", Sgd{0.1}, {cosine_schedule({9})});
  trains_as("tiny, Adam, partial(CosineAnnealingLR, T_max=5, eta_min=0.01), lr=0.1", Adam{0.1},
            {cosine_schedule({5, 0.01})});
  const optim::Schedule cycle = one_cycle_schedule({0.1, 9});
  trains_as("tiny, SGD, partial(OneCycleLR, max_lr=0.1, total_steps=9)", Sgd{}, {cycle});
  trains_as("tiny, AdamW, partial(OneCycleLR, max_lr=0.1, total_steps=9)", AdamW{}, {cycle});
  trains_as("tiny, SGD, partial(OneCycleLR, max_lr=0.1, total_steps=9, anneal_strategy='linear', cycle_momentum=False)",
            Sgd{}, {one_cycle_schedule({.max_lr = 0.1, .total_steps = 9, .linear = true, .cycle_momentum = false})});
  trains_as("tiny, Adam, partial(OneCycleLR, max_lr=0.1, total_steps=9, pct_start=0.4, three_phase=True)", Adam{},
            {one_cycle_schedule({.max_lr = 0.1, .total_steps = 9, .pct_start = 0.4, .three_phase = true})});
  trains_as("tiny, SGD, lambda o: OneCycleLR(o, 0.1, 9, base_momentum=0.3, div_factor=4, final_div_factor=2)", Sgd{},
            {one_cycle_schedule(
                {.max_lr = 0.1, .total_steps = 9, .base_momentum = 0.3, .div_factor = 4, .final_div_factor = 2})});
}

// Fresh models

/// The random numbers differ, so this compares each tensor's least, greatest and mean absolute element.
void starts_as(const std::string& python, const nn::Module& layer) {
  for (const auto& [name, tensor] : layer.state_dict()) {
    const Tensor x = Tensor::from(numbers(tensor), tensor.shape());
    const std::vector spread{-max(-x).item(), max(x).item(), mean(maximum(x, -x)).item()};
    EXPECT_TRUE(close(spread, fixture(python, name).to_vector(), 0.02)) << python << ' ' << name;
  }
}

TEST(PyTorchModels, start_from_the_same_distributions) {
  manual_seed(1);
  starts_as("Linear(7, 4000)", nn::Linear{7, 4000});
  starts_as("Conv2d(8, 4000, (3, 2), groups=4)", nn::Conv2d{8, 4000, {3, 2}, {.groups = 4}});
  starts_as("BatchNorm2d(3)", nn::BatchNorm2d{3});
}

TEST(PyTorchModels, list_the_same_names_in_the_same_order) {
  std::string names;
  for (const auto& [name, tensor] : build("medley").state_dict()) names += (names.empty() ? "" : " ") + name;
  EXPECT_EQ(names, fixtures().metadata.at("medley"));
}

}  // namespace
}  // namespace wick::test
