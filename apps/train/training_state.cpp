#include "wick/apps/train/training_state.h"

#include <map>

#include "wick/core/require.h"
#include "wick/layers/nn/layers.h"

namespace wick::train {
namespace {

// A name that is absent gives an undefined tensor.
std::map<std::string, Tensor> index_by_name(const nn::NamedTensors& tensors) {
  return {tensors.begin(), tensors.end()};
}

void seek_dropout_masks(nn::Module& module, std::int64_t steps) {
  if (auto* dropout = dynamic_cast<nn::Dropout*>(&module)) dropout->seek(steps);
  for (const nn::Module::Child& child : module.children()) seek_dropout_masks(*child.module, steps);
}

}  // namespace

nn::NamedTensors snapshot_state(const nn::Module& model) {
  nn::NamedTensors values = model.state_dict();
  for (auto& [name, tensor] : values) tensor = tensor.detach();
  return values;
}

void assign_state(const nn::Module& model, const nn::NamedTensors& values) {
  auto known = index_by_name(values);
  for (const auto& [name, tensor] : model.state_dict()) {
    require(known[name].defined(), "the checkpoint lacks {}.", name);
    tensor.assign(known[name].to(tensor.device()));
  }
}

Checkpoint make_checkpoint(const Run& run, const nn::Module& model) {
  return {.recipe = write_recipe(run.make_recipe()),
          .fingerprints = run.fingerprints,
          .weights = snapshot_state(model),
          .epochs = run.epochs,
          .best_epoch = run.best_epoch,
          .seconds = run.seconds};
}

// A recipe's layers share no parameter, so the optimizer's order is that of named_parameters().
void add_moments(Checkpoint& checkpoint, const nn::Module& model, const optim::Optimizer& optimizer) {
  const nn::NamedTensors parameters = model.named_parameters();
  const std::vector<Moments> moments = optimizer.moments();
  for (std::size_t i = 0; i < moments.size(); ++i) {
    const std::string& name = parameters[i].first;
    if (moments[i].exp_avg.defined()) checkpoint.exp_avg.emplace_back(name, moments[i].exp_avg);
    if (moments[i].exp_avg_sq.defined()) checkpoint.exp_avg_sq.emplace_back(name, moments[i].exp_avg_sq);
  }
}

void restore_training(nn::Module& model, optim::Optimizer& optimizer, const Checkpoint& checkpoint,
                      std::int64_t steps) {
  assign_state(model, checkpoint.weights);
  seek_dropout_masks(model, steps);
  auto first = index_by_name(checkpoint.exp_avg);
  auto second = index_by_name(checkpoint.exp_avg_sq);
  std::vector<Moments> moments;
  for (const auto& [name, parameter] : model.named_parameters()) moments.push_back({first[name], second[name]});
  optimizer.resume(steps, moments);
}

}  // namespace wick::train
