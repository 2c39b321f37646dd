// train_epoch() gives the result of a plain loop, whatever a module does.
#include <random>

#include "wick/core/step_capture.h"
#include "wick/layers/train/epoch.h"
#include "wick/tests/core/checks.h"
#include "wick/tests/layers/nets.h"

namespace wick::test {
namespace {

using testing::HasSubstr;

/// The parts of a model whose forward() applies any function to its hidden features.
struct Parts {
  nn::Linear body{784, 6};
  nn::BatchNorm1d norm{6};
  nn::Dropout dropout{0.3};
  nn::Linear head{6, 10};
  nn::BatchNorm1d unregistered{6};
  Tensor buffer = zeros({});

  Tensor plain_member;
  std::minstd_rand host_generator{1};
  int call_count = 0;
};

using HiddenFunction = std::function<Tensor(Parts&, const Tensor&)>;

template <bool IsReplayable>
struct Configurable : std::conditional_t<IsReplayable, nn::Replayable<Configurable<IsReplayable>>, nn::Module> {
  explicit Configurable(HiddenFunction function) : apply{std::move(function)} {}
  Tensor forward(const Tensor& images) override {
    ++parts.call_count;
    return parts.head(apply(parts, parts.body(flatten(images))));
  }

  HiddenFunction apply;
  Parts parts;

  void register_parts(Device device) {
    this->register_module("body", make_alias(parts.body));
    this->register_module("norm", make_alias(parts.norm));
    this->register_module("dropout", make_alias(parts.dropout));
    this->register_module("head", make_alias(parts.head));
    this->register_buffer("buffer", parts.buffer);
    this->to(device);
    parts.unregistered.to(device);
  }
  static std::shared_ptr<nn::Module> make_alias(nn::Module& module) { return {std::shared_ptr<void>{}, &module}; }
};

struct TrainingResult {
  std::vector<std::vector<float>> state;
  int call_count = 0;
};

/// Two epochs of five full batches and a short one.
template <bool IsReplayable>
TrainingResult train_configurable(const HiddenFunction& function, Device device, bool use_train_epoch) {
  manual_seed(2);
  const data::Split split = make_bar_images(22).to(device);
  Configurable<IsReplayable> model{function};
  model.register_parts(device);
  optim::Adam optimizer{model.parameters(), {.lr = 0.05}};
  for (int epoch = 0; epoch < 2; ++epoch) {
    const data::BatchOptions options{.size = 4, .shuffle = true};
    if (use_train_epoch) {
      train_epoch(model, optimizer, split, {options});
      continue;
    }
    for (const auto& [images, labels] : split.batches(options)) {
      optimizer.zero_grad();
      cross_entropy(model(images), labels).backward();
      optimizer.step();
    }
  }
  const Parts& parts = model.parts;
  return {{flatten_weights(model), parts.norm.running.variance.to_vector(), parts.unregistered.running.mean.to_vector(),
           parts.buffer.to_vector(), uniform({1}).to_vector()},
          parts.call_count};
}

/// Returns how often train_epoch() called forward().
template <bool IsReplayable>
int expect_equal_to_plain_loop(const char* name, Device device, const HiddenFunction& function) {
  const TrainingResult actual = train_configurable<IsReplayable>(function, device, true);
  EXPECT_TRUE(actual.state == train_configurable<IsReplayable>(function, device, false).state) << name;
  return actual.call_count;
}

WICK_ON_EACH_DEVICE(Replay);

TEST_P(Replay, calls_a_module_with_host_state_once_for_each_batch) {
  const std::pair<const char*, HiddenFunction> cases[] = {
      {"a host counter", [](Parts& m, const Tensor& x) { return m.call_count < 9 ? x : x * 2; }},
      {"a host generator", [](Parts& m, const Tensor& x) { return m.host_generator() % 2 == 0 ? x : tanh(x); }},
      {"a temporary dropout", [](Parts&, const Tensor& x) { return nn::Dropout{0.2}(x); }},
      {"the previous batch in a member", [](Parts& m, const Tensor& x) {
         const Tensor previous = std::exchange(m.plain_member, mean(x.detach(), {0}));
         return previous.defined() ? x + previous : x;
       }}};
  for (const auto& [name, function] : cases) EXPECT_EQ(expect_equal_to_plain_loop<false>(name, device, function), 12);
}

TEST_P(Replay, draws_the_dropout_masks_of_a_plain_loop_from_one_recording) {
  const std::pair<const char*, HiddenFunction> cases[] = {
      {"a module called twice", [](Parts& m, const Tensor& x) { return m.dropout(m.norm(m.dropout(x))); }},
      {"the function called twice", [](Parts&, const Tensor& x) { return dropout(tanh(dropout(x, 0.2)), 0.4); }},
      {"an early read of a weight", [](Parts& m, const Tensor& x) { return x * sum(m.head.weight * m.head.weight); }},
      {"a layer that is not trained", [](Parts& m, const Tensor& x) { return m.unregistered(x); }}};
  // The step that settles the layouts, then the full batches and the short one of each epoch.
  for (const auto& [name, function] : cases) EXPECT_EQ(expect_equal_to_plain_loop<true>(name, device, function), 5);
}

TEST(StepByStep, is_the_fallback_of_a_replayable_module_that_needs_the_host) {
  const std::pair<const char*, HiddenFunction> cases[] = {
      {"a read", [](Parts& m, const Tensor& x) { return m.dropout(m.norm(x)) + mean(x).item(); }},
      {"a view", [](Parts& m, const Tensor& x) { return dropout(x, 0.1) * m.body.bias.view()[0]; }},
      {"a random tensor", [](Parts& m, const Tensor& x) { return dropout(m.unregistered(x), 0.1) + normal({6}); }},
      {"a temporary dropout", [](Parts&, const Tensor& x) { return nn::Dropout{0.2}(x); }},
      {"a shared batch norm", [](Parts& m, const Tensor& x) { return m.norm(tanh(m.norm(x))); }},
      {"an unused batch norm", [](Parts& m, const Tensor& x) { return m.norm(m.dropout(x)), x; }},
      {"an assignment", [](Parts& m, const Tensor& x) { return m.buffer.assign(m.buffer + 1), x * m.buffer; }},
      {"an explicit run",
       [](Parts& m, const Tensor& x) {
         const Tensor scale = m.body.bias * 2;
         run({scale});
         return x * scale;
       }},
      {"statistics before their update",
       [](Parts& m, const Tensor& x) {
         const Tensor centered = x - m.norm.running.mean;
         return m.norm(x) + centered;
       }},
      {"a chain longer than one plan",
       [](Parts& m, const Tensor& x) {
         Tensor y = m.norm(x);
         for (int i = 0; i < 300; ++i) y = leaky_relu(y * 1.001, 0.99);
         return y;
       }},
      {"a held weight", [](Parts& m, const Tensor& x) { return x * (m.plain_member = m.body.bias.detach()); }}};
  for (const auto& [name, function] : cases)
    EXPECT_GT(expect_equal_to_plain_loop<true>(name, {}, function), 12) << name;
}

TEST(StepByStep, is_the_mode_of_a_subclass_and_of_a_container_with_any_other_module) {
  struct Scaled : nn::Linear {
    using Linear::Linear;
  };
  EXPECT_TRUE(make_resnet().is_replayable());
  EXPECT_FALSE((nn::Sequential{nn::ReLU{}, nn::Residual{nn::Sequential{Scaled{2, 2}}}}.is_replayable()));
}

TEST(StepByStep, leaves_a_detached_weight_and_moment_unchanged) {
  nn::Sequential model{nn::Flatten{}, nn::Linear{784, 10}};
  optim::Adam optimizer{model.parameters()};
  const data::Split split = make_bar_images(16);
  train_epoch(model, optimizer, split, {{.size = 4}});
  const std::array held{model.parameters()[0].detach(), optimizer.moments()[0].exp_avg.detach()};
  const std::array expected{held[0].to_vector(), held[1].to_vector()};
  train_epoch(model, optimizer, split, {{.size = 4}});
  EXPECT_EQ(held[0].to_vector(), expected[0]);
  EXPECT_EQ(held[1].to_vector(), expected[1]);
  EXPECT_NE(optimizer.moments()[0].exp_avg.to_vector(), expected[1]);
}

TEST(StepByStep, converts_resumed_moments_to_layouts_that_an_evaluation_has_settled) {
  const auto train = [](bool evaluates_first) {
    manual_seed(1);
    nn::Sequential model{nn::Flatten{}, nn::Linear{784, 10, {.bias = false}}};
    optim::Adam optimizer{model.parameters()};
    optimizer.resume(3, {{random({10, 784}), ones({10, 784})}});
    const data::Split split = make_bar_images(16);
    if (evaluates_first) evaluate(model, split);
    train_epoch(model, optimizer, split, {{.size = 4}});
    return flatten_weights(model);
  };
  EXPECT_EQ(train(true), train(false));
}

TEST(StepByStep, rolls_back_a_rejected_step_and_keeps_a_frozen_batch_norm_frozen) {
  Configurable<true> model{[](Parts& m, const Tensor& x) { return m.norm(x); }};
  model.register_parts({});
  optim::Sgd optimizer{model.parts.body.parameters()};
  data::Split invalid = make_bar_images(8);
  invalid.labels = Tensor::from(std::vector(8, 10), {8});
  EXPECT_THAT(get_error_message([&] { train_epoch(model, optimizer, invalid, {{.size = 4}}); }), HasSubstr("label 10"));
  model.parts.norm.eval();
  evaluate(model, make_bar_images(8));
  train_epoch(model, optimizer, make_bar_images(10), {{.size = 4}});
  EXPECT_FALSE(model.parts.norm.is_training());
  EXPECT_EQ(model.parts.norm.running.batches.item(), 0);
}

TEST_P(Replay, rejects_a_read_from_a_progress_callback) {
  const Tensor weight = parameter({2}, device);
  optim::Sgd optimizer{{weight}};
  StepCapture capture{200};
  sum(weight * weight).backward();
  const auto progress = [&](int) { weight.to_vector(); };
  EXPECT_THAT(get_error_message([&] { optimizer.step({.capture = &capture, .progress = progress}); }),
              HasSubstr("to_vector: a progress callback cannot"));
}

}  // namespace
}  // namespace wick::test
