// Builders for batches, losses and optimizers.

#include <format>

#include "wick/tests/kernels/cases/builder_helpers.h"

namespace wick::cases {
namespace {

kernels::CrossEntropy make_loss(Operands& operands, int batch, int classes, const LossOptions& loss,
                                const float* logits) {
  const int invalid_count = loss.invalid_labels ? 1 + classes / 4 : 0;
  kernels::CrossEntropy op{.batch = batch,
                           .classes = classes,
                           .label_smoothing = loss.label_smoothing,
                           .logits = logits,
                           .labels = operands.add_integers("labels", batch, -invalid_count, classes + invalid_count)};
  if (loss.class_weights) op.class_weights = operands.input("class weights", classes, *loss.class_weights);
  if (loss.losses) op.losses = operands.add_step_output<float>("losses", batch);
  if (loss.predictions) op.predictions = operands.add_step_output<std::int32_t>("predictions", batch);
  if (loss.gradient) op.gradient = operands.output("gradient", batch * classes);
  return op;
}

kernels::StepStridedPtr<const kernels::AugmentParams> make_augment_params(Operands& operands, int batch,
                                                                          int max_shift) {
  const auto shift = [&] { return operands.random_below(2 * max_shift + 1) - max_shift; };
  std::vector<kernels::AugmentParams> augment_params(static_cast<std::size_t>(operands.steps()) * batch);
  for (kernels::AugmentParams& each : augment_params) each = {shift(), shift(), operands.random_below(2)};
  return {operands.input("augment_params", augment_params), batch};
}

std::string describe_loss(const LossOptions& loss) {
  return format_if(loss.losses, "losses") + format_if(loss.predictions, "predictions") +
         format_if(loss.gradient, "gradient") +
         format_if(loss.label_smoothing != 0, std::format("smoothing={}", loss.label_smoothing)) +
         format_if(loss.invalid_labels, "invalid_labels") +
         (loss.class_weights ? " weighted" + describe("weights", *loss.class_weights) : "") +
         describe_steps(loss.steps);
}

}  // namespace

Case cross_entropy(int batch, int classes, const LossOptions& loss, const Values& logits) {
  const auto build = [=](Operands& operands) {
    return make_loss(operands, batch, classes, loss, operands.input("logits", batch * classes, logits));
  };
  return {std::format("cross_entropy batch={} classes={}{}{}", batch, classes, describe_loss(loss),
                      describe("logits", logits)),
          build, loss.steps};
}

Case fused_linear_cross_entropy(const kernels::LinearShape& shape, bool back, const Fusion& fusion,
                                const LossOptions& loss) {
  const auto build = [=](Operands& operands) {
    kernels::FusedLinearCrossEntropy op{.logits =
                                            make_linear_forward(operands, shape, {.bias = fusion.bias, .x = fusion.x})};
    op.loss = make_loss(operands, shape.batch, shape.out, loss, op.logits.y);
    if (back) {
      op.back = {.shape = shape,
                 .dy = op.loss.gradient,
                 .weight = op.logits.weight,
                 .dx = operands.output("dx", shape.batch * shape.in)};
      if (fusion.activation != kernels::Activation{}) op.back->activation_backward = {fusion.activation, op.logits.x};
    }
    return op;
  };
  return {"fused_linear_cross_entropy" + describe(shape) + format_if(fusion.bias, "bias") + describe("x", fusion.x) +
              describe_loss(loss) + format_if(back, "back" + describe(fusion.activation)),
          build, loss.steps};
}

Case load_batch(const BatchOptions& batch) {
  const auto build = [=](Operands& operands) {
    const int samples = 2 * batch.size + 3;
    const int features = batch.channels * batch.pixels;
    kernels::LoadBatch op{.batch = batch.size,
                          .channels = batch.channels,
                          .pixels = batch.pixels,
                          .labels = operands.add_integers("labels", samples, 0, 1000),
                          .affine = operands.input("affine", 2 * batch.channels),
                          .rows = {operands.add_integers("rows", batch.steps * batch.size, 0, samples), batch.size},
                          .width = batch.width};
    if (batch.augment_params) op.augment_params = make_augment_params(operands, batch.size, *batch.augment_params);
    if (batch.floats) {
      op.floats = operands.input("images", samples * features);
    } else {
      std::vector<std::uint8_t> bytes(static_cast<std::size_t>(samples) * features);
      for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(operands.random_below(256));
      op.bytes = operands.input("images", bytes);
    }
    if (batch.x) op.x = operands.output("x", batch.size * features);
    if (batch.y) op.y = operands.output<std::int32_t>("y", batch.size);
    return op;
  };
  return {std::format("load_batch batch={} channels={} pixels={}", batch.size, batch.channels, batch.pixels) +
              format_if(batch.floats, "floats") + format_if(batch.x, "x") + format_if(batch.y, "y") +
              (batch.augment_params ? std::format(" width={} max_shift={}", batch.width, *batch.augment_params) : "") +
              describe_steps(batch.steps),
          build, batch.steps};
}

Case updates(const std::vector<Parameter>& parameters, int steps) {
  const auto build = [=](Operands& operands) {
    kernels::Updates group;
    for (const Parameter& parameter : parameters) {
      const std::string name = std::format("each[{}].weight", group.each.size());
      group.each.push_back({parameter.count, operands.input("gradient", parameter.count, parameter.gradient),
                            make_update(operands, name, parameter.count, parameter.optimizer)});
    }
    return group;
  };
  const Parameter& first = parameters.front();
  return {std::format("updates {}{}{}", first.count, describe(first.optimizer), describe("gradient", first.gradient)) +
              format_if(parameters.size() > 1, std::format("and {} more", parameters.size() - 1)) +
              describe_steps(steps),
          build, steps};
}

}  // namespace wick::cases
