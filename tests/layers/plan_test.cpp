// The planner, as a training loop meets it.
#include "wick/core/ops/loss.h"
#include "wick/core/settings.h"
#include "wick/layers/train/epoch.h"
#include "wick/tests/core/checks.h"
#include "wick/tests/layers/nets.h"

namespace wick::test {
namespace {

using testing::ElementsAre;

std::vector<std::string> labels_of(const Trace& trace) {
  std::vector<std::string> labels;
  labels.reserve(trace.launches.size());
  for (const auto& launch : trace.launches) labels.push_back(launch.label);
  return labels;
}

void plain_step(nn::Module& model, optim::Optimizer& optimizer, const data::Batch& batch) {
  optimizer.zero_grad();
  cross_entropy(model(batch.images), batch.labels).backward();
  optimizer.step();
}

TEST(Plans, run_a_step_of_lenet_in_eight_launches) {
  auto model = lenet();
  optim::Sgd optimizer{model.parameters(), {.momentum = 0.9}};
  const Trace trace;
  train_epoch(model, optimizer, make_bar_images(4));
  EXPECT_THAT(labels_of(trace), ElementsAre("batch", "0", "3", "7", "9, loss", "7", "3", "0, 3, 7, 9"));
  const auto& last = std::get<kernels::WeightGradients>(trace.launches.back().descriptor);
  EXPECT_NE(last.convs.at(1).dy.argmax_indices, nullptr);
  EXPECT_NE(last.linears.at(0).weight.update.weight, nullptr);
  EXPECT_EQ(last.linears.at(0).weight.gradient, nullptr);
}

TEST(Plans, give_a_plain_loop_the_same_six_launches_and_are_made_once) {
  auto model = perceptron();
  optim::Adam optimizer{model.parameters()};
  const auto batches = make_bar_images(40).batches({.size = 8});
  plain_step(model, optimizer, batches[0]);
  const Trace trace;
  for (const auto& batch : batches) {
    optimizer.lr *= 0.5;
    plain_step(model, optimizer, batch);
  }
  EXPECT_EQ(trace.launches.size(), 6);
  EXPECT_EQ(trace.plan_count, 0);
}

TEST(Plans, reuse_the_arena_along_a_chain) {
  Tensor x = random({1024});
  for (int i = 0; i < 50; ++i) x = leaky_relu(x);
  const Trace trace;
  run({x});
  EXPECT_EQ(trace.launches.size(), 50);
  EXPECT_EQ(trace.arena_bytes, 2 * 1024 * sizeof(float));
}

WICK_ON_EACH_DEVICE(Fusion);

TEST_P(Fusion, changes_a_step_only_by_rounding) {
  const auto step = [&](bool fusion) {
    const Scoped scope{settings().fusion, fusion};
    manual_seed(3);
    nn::Sequential model{nn::Conv2d{1, 4, 5, {.stride = 2}},
                         nn::LeakyReLU{},
                         nn::MaxPool2d{2},
                         nn::Conv2d{4, 5, 2},
                         nn::MaxPool2d{2},
                         nn::ReLU{},
                         nn::Flatten{},
                         nn::Linear{20, 10}};
    model.to(device);
    optim::Sgd optimizer{model.parameters(), {.lr = 1}};
    const Trace trace;
    plain_step(model, optimizer, make_bar_images(3).to(device).batches()[0]);
    const auto launches = trace.launches.size();
    return std::pair{flatten_weights(model), launches};
  };
  const auto [fused, few] = step(true);
  const auto [unfused, many] = step(false);
  EXPECT_TRUE(close(fused, unfused));
  EXPECT_EQ(few, 6);
  EXPECT_EQ(many, 24);  // the batch, 8 forward, 6 back, 3 weight gradients and 6 updates
}

TEST_P(Fusion, folds_a_residual_nets_sums_and_activations_into_its_layers) {
  const auto step = [&](bool fusion) {
    const Scoped scope{settings().fusion, fusion};
    manual_seed(3);
    nn::Sequential model = make_resnet();
    model.to(device);
    optim::Sgd optimizer{model.parameters(), {.lr = 0.1}};
    const Trace trace;
    plain_step(model, optimizer, make_bar_images(6).to(device).batches()[0]);
    const auto launches = trace.launches;
    return std::pair{flatten_weights(model), launches};
  };
  const auto [fused, launches] = step(true);
  EXPECT_TRUE(close(fused, step(false).first));
  const auto count = [&launches = launches]<class LaunchDescriptor>(const LaunchDescriptor& /*kind*/) {
    return std::ranges::count_if(
        launches, [](const auto& launch) { return std::holds_alternative<LaunchDescriptor>(launch.descriptor); });
  };
  EXPECT_EQ(count(kernels::ConvBatchNorm{}), 6);
  EXPECT_EQ(count(kernels::ConvBatchNormGradient{}), 4);
  EXPECT_EQ(count(kernels::BinaryElementwise{}) + count(kernels::Activate{}) + count(kernels::ActivateGradient{}) +
                count(kernels::Updates{}),
            0);
}

TEST_P(Fusion, keeps_whatever_the_program_can_still_reach) {
  const Tensor x = random({2, 1, 4, 4}, device);
  const Tensor kernel = parameter({3, 1, 3, 3}, device);
  const Tensor before = kernel.detach();
  const auto elements = kernel.to_vector();
  optim::Sgd optimizer{{kernel}, {.lr = 0.5}};

  const Tensor z = conv2d(x, kernel);
  const Tensor later = relu(conv2d(x, kernel));
  cross_entropy(flatten(max_pool2d(relu(z), 2)), Tensor::from<std::int32_t>({0, 2}, {2}).to(device)).backward();
  optimizer.step();

  EXPECT_EQ(before.to_vector(), elements);
  EXPECT_TRUE(close(z, conv2d(x, before)));
  EXPECT_TRUE(close(later, relu(z)));
  auto expected = kernel.grad().to_vector();
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = elements[i] - 0.5F * expected[i];
  EXPECT_TRUE(close(kernel.to_vector(), expected));
  EXPECT_NE(kernel.to_vector(), elements);
}

TEST_P(Fusion, stores_no_large_linear_gradient_unless_it_is_read_after_the_step) {
  // The input changes in the same step, and the gradients must still be those of its old value.
  const Tensor x = parameter({2, 9}, device);
  const Tensor weight = parameter({7, 9}, device);
  const Tensor bias = parameter({7}, device);
  const auto elements = weight.to_vector();
  const Tensor dy = random({2, 7}, device);
  const Tensor expected = matmul(transpose(dy), x.detach());
  optim::Sgd optimizer{{x, weight, bias}, {.lr = 1}};
  sum(linear(x, weight, bias) * dy).backward();
  {
    const Trace trace;
    optimizer.step();
    const auto is_group = [](const auto& launch) {
      return std::holds_alternative<kernels::WeightGradients>(launch.descriptor);
    };
    ASSERT_EQ(std::count_if(trace.launches.begin(), trace.launches.end(), is_group), 1);
    const auto& group = std::get<kernels::WeightGradients>(std::ranges::find_if(trace.launches, is_group)->descriptor);
    ASSERT_EQ(group.linears.size(), 1);
    EXPECT_EQ(group.linears[0].weight.gradient, nullptr);
  }
  EXPECT_TRUE(close(weight.grad(), expected));
  EXPECT_TRUE(close(bias.grad(), sum(dy, {0})));
  EXPECT_TRUE(close((weight + expected).to_vector(), elements));
}

// AddressSanitizer sees a kernel or the planner that goes on using what the callback has freed.
TEST_P(Fusion, lets_a_progress_callback_drop_results) {
  const Tensor x = random({2, 9}, device);
  const Tensor weight = parameter({7, 9}, device);
  const Tensor bias = parameter({7}, device);
  const Tensor expected = linear(x, weight.detach(), bias.detach());
  const auto elements = expected.to_vector();
  optim::Sgd optimizer{{weight, bias}, {.lr = 1}};
  const Tensor logits = linear(x, weight, bias);
  CrossEntropyOutputs scores = compute_cross_entropy(logits, Tensor::from<std::int32_t>({2, 0}, {2}).to(device), {});
  scores.loss.backward();
  optimizer.step({.progress = [&](int) { scores = {}; }});
  EXPECT_FALSE(scores.loss.defined());
  EXPECT_TRUE(close(logits.to_vector(), elements));
}

TEST_P(Fusion, keeps_the_results_of_a_step_whose_progress_callback_throws) {
  const Tensor weight = Tensor::full({}, 3, device).set_requires_grad();
  optim::Sgd optimizer{{weight}, {.lr = 1}};
  const Tensor loss = weight * weight * 2;
  loss.backward();
  const Tensor gradient = weight.grad();
  EXPECT_EQ(get_error_message([&] { optimizer.step({.progress = [](int) { throw InputError{"stop"}; }}); }), "stop");
  EXPECT_EQ(weight.item(), -9);
  EXPECT_EQ(loss.item(), 18);
  EXPECT_EQ(gradient.item(), 12);
}

TEST_P(Fusion, updates_each_of_the_parameters_that_share_a_large_gradient) {
  const Tensor x = random({2, 9}, device);
  const Tensor dy = random({2, 7}, device);
  const std::vector<Tensor> terms{parameter({9, 7}, device), parameter({9, 7}, device), parameter({9, 7}, device)};
  const Tensor gradient = matmul(transpose(x), dy);
  const std::vector<Tensor> expected{terms[0].detach() - gradient, terms[1].detach() - gradient,
                                     terms[2].detach() + gradient};
  optim::Sgd optimizer{terms, {.lr = 1}};
  sum(matmul(x, terms[0] + terms[1] - terms[2]) * dy).backward();
  optimizer.step();
  for (std::size_t i = 0; i < terms.size(); ++i) EXPECT_TRUE(close(terms[i], expected[i])) << i;
}

TEST_P(Fusion, updates_no_weight_before_its_last_reader) {
  const auto step = [&](bool fusion) {
    const Scoped scope{settings().fusion, fusion};
    manual_seed(4);
    const Tensor a = parameter({2, 3}, device);
    const Tensor b = parameter({3, 3}, device);
    const Tensor c = parameter({3, 3}, device);
    optim::Sgd optimizer{{a, b, c}, {.lr = 1}};
    // `a` is both a weight and another layer's input, and `c` is shared.
    const Tensor left = linear(random({2, 3}, device), a);
    const Tensor right = linear(linear(linear(a.detach(), b), c), c);
    const Tensor labels = Tensor::from<std::int32_t>({0, 1}, {2}).to(device);
    (cross_entropy(left, labels) + cross_entropy(right, labels)).backward();
    optimizer.step();
    return std::array{a, b, c};
  };
  const auto fused = step(true);
  const auto unfused = step(false);
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(close(fused[i], unfused[i]));
}

}  // namespace
}  // namespace wick::test
