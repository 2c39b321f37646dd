#include "wick/apps/recipe/model.h"

#include <algorithm>
#include <format>

#include "wick/apps/terminal/numbers.h"
#include "wick/core/random.h"
#include "wick/core/require.h"

namespace wick::recipe {
namespace {

void check_memory(double bytes, const MemoryLimit& limit, std::string_view hint) {
  if (bytes <= limit.bytes) return;
  const auto format = [](double size) {
    return terminal::format_bytes(static_cast<std::int64_t>(std::min(size, 9e18)));
  };
  reject("the model is too large for memory: training needs {} by this layer, and {} has {}.\n{}", format(bytes),
         limit.owner, format(limit.bytes), hint);
}

// `last` is the layer that gave the output its shape.
void check_output(const nn::LayerSpec& last, const Shape& output, const Task& task) {
  require(output.rank() == 2,
          "{}: the model ends with {}, whose output is {} for one sample, but it must give one number for each class.\n"
          "End it with {{ type = \"flatten\" }} and {{ type = \"linear\", out = \"$classes\" }}.",
          last.location, describe(last), Shape{std::span{output.begin() + 1, output.end()}});
  if (output[1] >= task.classes) return;
  const std::string subset_hint = output[1] == 2   ? ", or choose two with keep_classes = [3, 5]"
                                  : output[1] == 1 ? "; two classes take two outputs"
                                                   : std::format(", or choose {} with keep_classes", output[1]);
  reject("{}: {} has {} output{}, but {} has {} classes.\n{} out = \"$classes\"{}.", last.location, describe(last),
         output[1], output[1] == 1 ? "" : "s", task.data, task.classes,
         last.type->has_key("out") ? "Use" : "Add a linear layer with", subset_hint);
}

}  // namespace

nn::Sequential build_model(const Recipe& recipe, const Task& task, const MemoryLimit& limit) {
  manual_seed(recipe.seed);
  const auto check_size = [&](const nn::ModelSize& size) {
    check_memory(estimate_training_bytes(recipe, size.parameters, 0), limit,
                 "Give this layer fewer inputs or outputs.");
    const double activations = static_cast<double>(task.batch.count()) + size.activations * task.batch[0];
    check_memory(estimate_training_bytes(recipe, size.parameters, activations), limit,
                 "Use a smaller batch_size or layer.");
  };
  const nn::BuiltModel built =
      nn::build(recipe.layers, {data::get_input_shape(task.batch.with(0, 1)), task.classes, check_size});
  check_output(*built.head, built.output, task);
  require(!built.model.named_parameters().empty(),
          "{}: the model has no weights to train.\nAdd {{ type = \"linear\", out = \"$classes\" }}.",
          built.head->location);
  return built.model;
}

double estimate_training_bytes(const Recipe& recipe, double parameters, double activations) {
  const int states = recipe.optimizer != OptimizerKind::sgd ? 2 : (recipe.momentum > 0 ? 1 : 0);
  // Each parameter and each activation has a gradient.
  return sizeof(float) * ((2 + states) * parameters + 2 * activations);
}

std::unique_ptr<optim::Optimizer> build_optimizer(const Recipe& recipe, const nn::Module& model) {
  if (recipe.optimizer == OptimizerKind::sgd) {
    const optim::SgdOptions options{
        .lr = recipe.lr, .momentum = recipe.momentum, .nesterov = recipe.nesterov, .weight_decay = recipe.weight_decay};
    return std::make_unique<optim::Sgd>(model.parameters(), options);
  }
  const optim::AdamOptions options{.lr = recipe.lr,
                                   .weight_decay = recipe.weight_decay,
                                   .decoupled_weight_decay = recipe.optimizer == OptimizerKind::adamw};
  return std::make_unique<optim::Adam>(model.parameters(), options);
}

}  // namespace wick::recipe
