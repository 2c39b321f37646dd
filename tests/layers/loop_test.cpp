// Hand-written training loops, and the layers whose state moves with them.
#include <algorithm>
#include <thread>

#include "wick/core/settings.h"
#include "wick/core/value.h"
#include "wick/layers/train/epoch.h"
#include "wick/tests/core/checks.h"
#include "wick/tests/layers/nets.h"

namespace wick::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

WICK_ON_EACH_DEVICE(Loops);

TEST_P(Loops, replay_batch_norm_dropout_augmentation_clipping_and_schedules_exactly) {
  const data::Split split = make_bar_images(13).to(device);
  const auto train = [&](bool replayed) {
    manual_seed(2);
    nn::Sequential model{nn::Conv2d{1, 3, 5, {.stride = 4}},
                         nn::BatchNorm2d{3},
                         nn::ReLU{},
                         nn::MaxPool2d{2},
                         nn::Dropout{0.2},
                         nn::Flatten{},
                         nn::BatchNorm1d{27},
                         nn::Dropout{0.3},
                         nn::Linear{27, 10}};
    model.to(device);
    optim::AdamW optimizer{model.parameters()};
    optimizer.schedule = optim::one_cycle_schedule({.max_lr = 0.1, .total_steps = 8});
    for (int epoch = 0; epoch < 2; ++epoch) {
      const data::BatchOptions options{.size = 4, .shuffle = true, .seed = 1, .epoch = epoch, .augment = {2, true}};
      if (replayed) {
        train_epoch(model, optimizer, split, {.batches = options, .clip_norm = 0.5});
        continue;
      }
      for (const auto& [images, labels] : split.batches(options)) {
        optimizer.zero_grad();
        cross_entropy(model(images), labels).backward();
        optim::clip_grad_norm(model.parameters(), 0.5);
        optimizer.step();
      }
    }
    // The last batch has one sample: many pixels, but a single value of each feature.
    const auto batches = [&](int layer) {
      return model.children()[layer].module->state_dict().back().second.to_vector<int>();
    };
    EXPECT_THAT(batches(1), ElementsAre(8));
    EXPECT_THAT(batches(6), ElementsAre(6));
    return std::pair{flatten_weights(model), evaluate(model, split).loss};
  };
  EXPECT_TRUE(train(true) == train(false));
}

TEST_P(Loops, move_running_statistics_in_the_order_of_the_calls) {
  nn::BatchNorm1d norm{1, {.eps = 0, .momentum = 0.5}};
  norm.to(device);
  const auto column = [&](float a, float b) { return Tensor::from<float>({a, b}, {2, 1}).to(device); };
  const Tensor start = norm.running.mean.detach();
  norm(column(0, 4));
  norm.eval();
  const Tensor between = norm(column(1, 1));
  norm.train();
  const Tensor last = norm(column(8, 10));
  EXPECT_EQ(norm.running.mean.item(), 5);
  EXPECT_EQ(norm.running.variance.item(), 3.25);
  EXPECT_THAT(last.to_vector(), ElementsAre(-1, 1));
  EXPECT_THAT(between.to_vector(), ElementsAre(0, 0));
  EXPECT_EQ(start.item(), 0);
}

TEST_P(Loops, drop_the_same_share_of_values_and_gradients_on_every_device) {
  const auto drop = [](const Tensor& x) {
    manual_seed(3);
    return nn::Dropout{0.25}(x);
  };
  const Tensor x = ones({4000}, device).set_requires_grad();
  const Tensor y = drop(x);
  sum(y).backward();
  const auto kept = y.to_vector();
  EXPECT_NEAR(std::count(kept.begin(), kept.end(), 0), 1000, 80);
  EXPECT_FLOAT_EQ(max(y).item(), 4 / 3.0F);
  EXPECT_EQ(x.grad().to_vector(), kept);
  EXPECT_EQ(drop(ones({4000})).to_vector(), kept);

  nn::Dropout layer;
  EXPECT_NE(layer(x).to_vector(), layer(x).to_vector());
  layer.eval();
  EXPECT_EQ(sum(layer(x)).item(), 4000);
}

TEST_P(Loops, may_branch_on_data_and_define_their_own_gradient) {
  const Tensor x = Tensor::full({}, 3, device).set_requires_grad();
  Tensor y = x;
  while (y.item() < 20) y = y * 2;
  const Tensor rounded = Tensor::full({}, std::round(y.item() / 10), device);
  differentiable(rounded, {y}, [](const Tensor& dy) { return Gradients{dy / 10}; }).backward();
  EXPECT_FLOAT_EQ(x.grad().item(), 0.8F);

  const auto with_gradients = [&](const Gradients& gradients) {
    return get_error_message(
        [&] { differentiable(rounded, {x}, [&](const Tensor&) { return gradients; }).backward(); });
  };
  EXPECT_THAT(with_gradients({}), HasSubstr("1 inputs gave 0 gradients"));
  EXPECT_THAT(with_gradients({ones({2}, device)}), HasSubstr("float32 [2] for an input of shape []"));
}

TEST_P(Loops, resume_from_moments_that_are_pending_or_share_a_value) {
  for (const bool pending : {false, true}) {
    const Tensor a = ones({}, device).set_requires_grad();
    const Tensor b = ones({}, device).set_requires_grad();
    optim::Sgd optimizer{{a, b}, {.lr = 1, .momentum = 0.5}};
    optimizer.resume(1, std::vector(2, Moments{pending ? ones({}, device) * 2 : Tensor::full({}, 2, device)}));
    (a + 3 * b).backward();
    optimizer.step();
    EXPECT_EQ(a.item(), -1);
    EXPECT_EQ(b.item(), -3);
    EXPECT_EQ(get_error_message([&] { optimizer.resume(-1, optimizer.moments()); }),
              "resume: steps must be 0 or more, not -1");
  }
}

TEST(Loop, takes_a_part_of_some_labels_whose_others_are_no_classes_of_the_model) {
  const Tensor labels = Tensor::from<std::int32_t>({0, 1, 0, 1, 2, -1}, {6});
  nn::Sequential model{nn::Linear{3, 2}};
  optim::Sgd optimizer{model.parameters()};
  const auto train = [&](const Tensor& some) {
    return train_epoch(model, optimizer, {random({4, 3, 1, 1}), some, 2}, {.batches = {.size = 2}});
  };
  EXPECT_GT(train(slice(labels, 0, 0, 4)), 0);
  EXPECT_THAT(get_error_message([&] { train(slice(labels, 0, 1, 5)); }), HasSubstr("label 2 is not one of"));
  EXPECT_THAT(get_error_message([&] {
                data::Split{zeros({6, 1, 1, 1}), labels, 3}.class_counts();
              }),
              HasSubstr("-1 is negative"));
  EXPECT_THAT(get_error_message([&] { evaluate(model, {zeros({6, 3, 1, 1}), labels}); }), HasSubstr("`classes` is 0"));
}

TEST(Loop, evaluates_without_a_change_of_mode_that_another_thread_would_see) {
  struct Watched : nn::Module {
    Tensor forward(const Tensor& x) override {
      here = is_training();
      train();
      switched = is_training();
      eval();
      std::thread{[&] { elsewhere = is_training(); }}.join();
      return x;
    }
    bool here = true;
    bool switched = false;
    bool elsewhere = false;
  } model;
  evaluate(model, {zeros({1, 2, 1, 1}), Tensor::from<std::int32_t>({0}, {1}), 2});
  EXPECT_FALSE(model.here);
  EXPECT_TRUE(model.switched);
  EXPECT_TRUE(model.elsewhere);
  EXPECT_TRUE(model.is_training());
}

TEST(Loop, lists_a_shared_layer_once_among_its_named_parameters) {
  const nn::Linear layer{2, 2};
  const nn::Sequential model{layer, layer};
  EXPECT_EQ(model.named_parameters().size(), 2);
  EXPECT_EQ(model.state_dict().size(), 4);
}

TEST_P(Loops, do_not_count_a_step_that_was_rejected) {
  const Tensor first = parameter({4});
  const Tensor second = parameter({4}, device);
  const std::vector<float> before = first.to_vector();
  optim::Adam optimizer{{first, second}, {.lr = 0.5}};
  first.set_grad(ones({4}));
  if (device != Device::cpu()) {
    second.set_grad(ones({4}, device));
    EXPECT_THAT(get_error_message([&] { optimizer.step(); }), HasSubstr("parameters are on both"));
    second.zero_grad();
  }
  optimizer.step();
  EXPECT_TRUE(close(first + 0.5, Tensor::from(before, {4})));  // Only Adam's first step is exactly lr long.
}

TEST(Loop, keeps_a_custom_gradient_between_an_activation_and_a_pool) {
  const Tensor x = ones({1, 1, 2, 2}).set_requires_grad();
  sum(max_pool2d(differentiable(relu(x), {x}, [](const Tensor& dy) { return Gradients{-dy}; }), 2)).backward();
  EXPECT_THAT(x.grad().to_vector(), ElementsAre(-1, 0, 0, 0));
}

TEST(Loop, draws_another_mask_for_each_copy_of_a_dropout) {
  manual_seed(1);
  const nn::Dropout half;
  EXPECT_NEAR(mean(nn::Sequential{half, half, half}(ones({4000}))).item(), 1, 0.15);
}

TEST(Loop, measures_gradients_with_an_infinite_clip_and_takes_parameters_as_gradients) {
  const Tensor a = Tensor::full({}, 3).set_requires_grad();
  const Tensor b = Tensor::full({}, 4).set_requires_grad();
  a.set_grad(b);
  b.set_grad(a);
  EXPECT_EQ(optim::clip_grad_norm({a, b}, HUGE_VAL).item(), 5);
  optim::Sgd{{a, b}, {.lr = 1}}.step();
  EXPECT_EQ(a.item(), -1);
  EXPECT_EQ(b.item(), 1);
}

TEST(Loop, that_accumulates_gradients_releases_earlier_batches) {
  const Tensor weight = ones({4}).set_requires_grad();
  std::vector<std::weak_ptr<Value>> inputs;
  for (int i = 0; i < 5; ++i) {
    const Tensor input = ones({4});
    inputs.push_back(input.value());
    sum(input * weight).backward();
  }
  EXPECT_TRUE(inputs[3].expired());
  EXPECT_THAT(weight.grad().to_vector(), ElementsAre(5, 5, 5, 5));
}

TEST(Loop, that_never_reads_a_value_releases_old_ones) {
  Tensor total = zeros({});
  std::vector<std::weak_ptr<Value>> inputs;
  for (int i = 0; i < 3000; ++i) {
    const Tensor input = ones({4});
    inputs.push_back(input.value());
    total = total + sum(input);
  }
  EXPECT_LE(std::count_if(inputs.begin(), inputs.end(), [](const auto& input) { return !input.expired(); }), 600);
  EXPECT_EQ(total.item(), 12000);
}

TEST(Loop, whose_shapes_keep_changing_keeps_only_its_latest_plans) {
  const auto plan_count = [](int first, int end) {
    const Trace trace;
    for (int size = first; size < end; ++size) EXPECT_EQ(sum(ones({size})).item(), size);
    return trace.plan_count;
  };
  EXPECT_EQ(plan_count(1001, 1101), 100);
  EXPECT_EQ(plan_count(1091, 1101), 0);
  EXPECT_EQ(plan_count(1001, 1011), 10);
}

TEST(Augmentation, shifts_and_flips_each_image_in_every_allowed_way) {
  std::vector<float> pixels(400 * 25);
  for (std::size_t i = 0; i < pixels.size(); i += 25) pixels[i + 11] = 1;  // row 2, column 1
  const data::Split split{Tensor::from(pixels, {400, 1, 5, 5}), Tensor::from(std::vector<int>(400), {400}), 1};
  const Tensor images = split.batches({.size = 400, .augment = {.shift = 1, .flip = true}})[0].images;
  EXPECT_EQ(sum(images).item(), 400);
  EXPECT_THAT(max(images, {0}).to_vector(),
              testing::ElementsAreArray({0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0}));
}

}  // namespace
}  // namespace wick::test
