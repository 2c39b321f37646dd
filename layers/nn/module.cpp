#include "wick/layers/nn/module.h"

#include <algorithm>
#include <unordered_set>

#include "wick/core/ops.h"
#include "wick/core/require.h"
#include "wick/core/settings.h"

namespace wick::nn {

namespace {

thread_local EvalScope* eval_scope = nullptr;

/// Runs a child with its name added to the label of the ops that it records.
Tensor call_named(const Module::Child& child, const Tensor& x) {
  const Scoped label{settings().label,
                     settings().label.empty() ? child.name : qualify_name(settings().label + '.', child.name)};
  return child.module->forward(x);
}

}  // namespace

std::string qualify_name(std::string_view prefix, const std::string& name) {
  return name.contains('.') ? name : std::string{prefix} + name;
}

NamedTensors Module::named_tensors(bool with_buffers, const std::string& prefix) const {
  NamedTensors all = parameters_;
  if (with_buffers) all.append_range(buffers_);
  for (auto& [name, tensor] : all) name.insert(0, prefix);
  for (const auto& [name, module] : children_)
    all.append_range(module->named_tensors(with_buffers, qualify_name(prefix, name) + '.'));
  return all;
}

NamedTensors Module::named_parameters() const {
  NamedTensors distinct;
  std::unordered_set<const Value*> seen;
  for (auto& named : named_tensors(false)) {
    if (seen.insert(named.second.value().get()).second) distinct.push_back(std::move(named));
  }
  return distinct;
}

NamedTensors Module::state_dict() const { return named_tensors(true); }

std::vector<Tensor> Module::parameters() const {
  std::vector<Tensor> tensors;
  for (auto& [name, tensor] : named_parameters()) tensors.push_back(std::move(tensor));
  return tensors;
}

void Module::train(bool training) {
  (eval_scope != nullptr ? eval_scope->training_[this] : training_) = training;
  for (const Child& child : children_) child.module->train(training);
}

bool Module::is_training() const { return eval_scope != nullptr ? eval_scope->training_[this] : training_; }

bool Module::is_replayable() const {
  return is_forward_replayable() &&
         std::ranges::all_of(children_, [](const Child& child) { return child.module->is_replayable(); });
}

void Module::to(Device device) {  // NOLINT(readability-make-member-function-const): it changes the tensors
  for (auto& [name, tensor] : state_dict()) {
    if (tensor.device() != device) tensor.assign(tensor.to(device));
  }
}

Tensor Module::register_parameter(std::string name, const Tensor& value) {
  check_name(name);
  parameters_.emplace_back(std::move(name), value.set_requires_grad());
  return value;
}

Tensor Module::register_buffer(std::string name, const Tensor& value) {
  check_name(name);
  buffers_.emplace_back(std::move(name), value.set_requires_grad(false));
  return value;
}

void Module::register_module(std::string name, std::shared_ptr<Module> module) {
  check_name(name);
  require(module != nullptr, "module \"{}\" is null", name);
  children_.push_back({std::move(name), std::move(module)});
}

void Module::check_name(const std::string& name) const {
  require(!('.' + name + '.').contains(".."), "the name \"{}\" is empty, or has an empty part between dots", name);
  const auto same = [&](const auto& named) { return named.first == name; };
  const bool taken = std::ranges::any_of(parameters_, same) || std::ranges::any_of(buffers_, same) ||
                     std::ranges::any_of(children_, [&](const Child& child) { return child.name == name; });
  require(!taken, "the name \"{}\" is used twice", name);
}

EvalScope::EvalScope() : open_{eval_scope, this} {}

void Sequential::add(std::shared_ptr<Module> layer, std::string name) {
  register_module(name.empty() ? std::to_string(children().size()) : std::move(name), std::move(layer));
}

Tensor Sequential::forward(const Tensor& x) {
  Tensor y = x;
  for (const Child& child : children()) y = call_named(child, y);
  return y;
}

Residual::Residual(Sequential layers, Sequential shortcut) {
  register_module("layers", std::move(layers));
  register_module("shortcut", std::move(shortcut));
}

Tensor Residual::forward(const Tensor& x) {
  const Tensor change = call_named(children()[0], x);
  return change + call_named(children()[1], x);
}

}  // namespace wick::nn
