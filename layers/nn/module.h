#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <string_view>
#include <typeinfo>
#include <unordered_map>
#include <utility>
#include <vector>

#include "wick/core/settings.h"
#include "wick/core/tensor.h"

namespace wick::nn {

/// Tensors under PyTorch's names, such as "fc1.weight", in the order of their registration.
using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

/// The full name of a child whose parent's is `prefix`, with its final dot. A dotted `name` is already a full name.
std::string qualify_name(std::string_view prefix, const std::string& name);

/// A function of a tensor that may own parameters and other modules. A copy shares both.
class Module {
 public:
  struct Child {
    std::string name;
    std::shared_ptr<Module> module;
  };

  virtual ~Module() = default;

  virtual Tensor forward(const Tensor& x) = 0;
  Tensor operator()(const Tensor& x) { return forward(x); }

  /// A tensor that layers share is listed once.
  NamedTensors named_parameters() const;
  std::vector<Tensor> parameters() const;
  /// The parameters and the buffers, such as a batch norm's running statistics: all that is saved.
  NamedTensors state_dict() const;
  const std::vector<Child>& children() const { return children_; }

  void train(bool training = true);
  void eval() { train(false); }
  bool is_training() const;
  /// Whether this module and all that it holds are Replayable.
  bool is_replayable() const;

  /// Moves the parameters and buffers. Handles to them, an optimizer's included, stay valid.
  void to(Device device);

 protected:
  Tensor register_parameter(std::string name, const Tensor& value);
  Tensor register_buffer(std::string name, const Tensor& value);
  /// For a member such as `nn::Linear& head = register_module("head", nn::Linear{64, 10});`
  template <std::derived_from<Module> Layer>
  Layer& register_module(std::string name, Layer layer) {
    const auto owned = std::make_shared<Layer>(std::move(layer));
    register_module(std::move(name), owned);
    return *owned;
  }
  /// Names are unique within a module, and not empty. For a dotted one, see qualify_name().
  void register_module(std::string name, std::shared_ptr<Module> module);

 private:
  virtual bool is_forward_replayable() const { return false; }
  NamedTensors named_tensors(bool with_buffers, const std::string& prefix = {}) const;
  void check_name(const std::string& name) const;

  NamedTensors parameters_;
  NamedTensors buffers_;
  std::vector<Child> children_;
  bool training_ = true;
};

/// The base of a module whose forward() keeps no state outside its parameters and buffers, and has no other effect on
/// the host: `struct Net : nn::Replayable<Net>`. train_epoch() and evaluate() may then record it once for many batches.
/// A class derived from `Self` does not inherit the promise.
template <class Self>
class Replayable : public Module {  // NOLINT(bugprone-crtp-constructor-accessibility): it never casts to Self.
  bool is_forward_replayable() const final { return typeid(*this) == typeid(Self); }
};

/// Until the end of the scope, modules have a separate mode on the calling thread, which starts as eval. So other
/// threads can share a model that is being evaluated.
class EvalScope {
 public:
  EvalScope();

 private:
  friend Module;

  Scoped<EvalScope*> open_;
  std::unordered_map<const Module*, bool> training_;
};

/// Applies its layers in order. A layer without a name is named by its index.
class Sequential : public Replayable<Sequential> {
 public:
  Sequential() = default;
  template <std::derived_from<Module>... Layers>
  explicit Sequential(Layers... layers) {
    (add(std::make_shared<Layers>(std::move(layers))), ...);
  }

  void add(std::shared_ptr<Module> layer, std::string name = {});
  Tensor forward(const Tensor& x) override;
};

/// layers(x) + shortcut(x), where an empty shortcut is the identity.
class Residual : public Replayable<Residual> {
 public:
  explicit Residual(Sequential layers, Sequential shortcut = {});

  Tensor forward(const Tensor& x) override;
};

}  // namespace wick::nn
