#include "wick/core/tensor.h"

#include <algorithm>

#include "wick/core/autograd.h"
#include "wick/core/ops/layout.h"
#include "wick/core/plan/execute.h"
#include "wick/core/require.h"
#include "wick/core/settings.h"
#include "wick/core/value.h"

namespace wick {

struct Tensor::Slot {
  Shape shape;
  std::shared_ptr<Value> value;
  std::shared_ptr<AutogradNode> autograd_node;
  bool parameter = false;  ///< also while frozen
  bool is_layout_settled = false;
};

Tensor::Tensor(const Shape& shape, std::shared_ptr<Value> value, std::shared_ptr<AutogradNode> autograd_node)
    : slot_{make_pooled<Slot>(shape, std::move(value), std::move(autograd_node))} {}

[[gnu::always_inline]] inline Tensor::Slot& Tensor::slot() const {
  require(defined(), "the tensor is undefined");
  return *slot_;
}

const Shape& Tensor::shape() const { return slot().shape; }
DType Tensor::dtype() const { return value()->dtype; }
Device Tensor::device() const { return value()->device; }
const std::shared_ptr<Value>& Tensor::value() const { return slot().value; }
const std::shared_ptr<AutogradNode>& Tensor::autograd_node() const { return slot().autograd_node; }

// Host data in and out

template <Element T>
Tensor Tensor::generate(const Shape& shape, const std::function<void(std::span<T>)>& fill) {
  auto value = make_pooled<Value>(Device::cpu(), dtype_of<T>, shape.count());
  value->storage = value->device.backend().allocate(value->bytes());
  const std::span elements{reinterpret_cast<T*>(value->storage.get()), static_cast<std::size_t>(value->count)};
  fill(elements);
  if constexpr (dtype_of<T> == DType::int32) {
    const auto [min_value, max_value] = std::minmax_element(elements.begin(), elements.end());
    value->min_value = *min_value;
    value->max_value = *max_value;
  }
  return {shape, std::move(value)};
}

template <Element T>
Tensor Tensor::from(const std::vector<T>& elements, const Shape& shape) {
  require(std::ssize(elements) == shape.count(), "from: {} elements do not fill shape {}", elements.size(), shape);
  return generate<T>(shape, [&](std::span<T> to) { std::copy(elements.begin(), elements.end(), to.begin()); });
}

Tensor Tensor::full(const Shape& shape, float element, Device device) {
  return generate<float>(shape, [=](std::span<float> to) { std::ranges::fill(to, element); }).to(device);
}

template <Element T>
std::vector<T> Tensor::to_vector() const {
  require(dtype() == dtype_of<T>, "to_vector: the tensor holds {}, not {}", dtype(), dtype_of<T>);
  require_single_step("to_vector");
  compute(*value());
  const Tensor plain = relayout(*this, {});
  compute(*plain.value());
  std::vector<T> elements(shape().count());
  device().backend().download(elements.data(), plain.value()->storage.get(), value()->bytes());
  return elements;
}

template <Element T>
std::span<const T> Tensor::view() const {
  require(dtype() == dtype_of<T>, "view: the tensor holds {}, not {}", dtype(), dtype_of<T>);
  require_single_step("view");
  require(device() == Device::cpu() && value()->storage && value()->layout == Layout{},
          "view: the elements are not in row-major order on the CPU. Use to_vector().");
  return {reinterpret_cast<const T*>(value()->storage.get()), static_cast<std::size_t>(shape().count())};
}

float Tensor::item() const {
  require(shape().count() == 1, "item: tensor {} has more than one element", shape());
  if (dtype() == DType::int32) return static_cast<float>(to_vector<std::int32_t>().front());
  return dtype() == DType::uint8 ? to_vector<std::uint8_t>().front() : to_vector().front();
}

#define WICK_INSTANTIATE(T)                                                                 \
  template Tensor Tensor::generate(const Shape&, const std::function<void(std::span<T>)>&); \
  template Tensor Tensor::from(const std::vector<T>&, const Shape&);                        \
  template std::vector<T> Tensor::to_vector() const;                                        \
  template std::span<const T> Tensor::view() const;
WICK_INSTANTIATE(float)
WICK_INSTANTIATE(std::int32_t)
WICK_INSTANTIATE(std::uint8_t)

Tensor Tensor::to(Device device) const {
  if (device == this->device()) return reshape(*this, shape());
  if (slot().parameter || value().use_count() > 1) require_single_step("to");
  return differentiable({shape(), copy_value(value(), device)}, {*this},
                        [home = this->device()](const Tensor& dy) { return Gradients{dy.to(home)}; });
}

Tensor Tensor::detach() const { return {shape(), value()}; }

// Parameters

const Tensor& Tensor::set_requires_grad(bool required) const {
  require(!required || dtype() == DType::float32, "set_requires_grad: the tensor holds {}, not float32", dtype());
  if (!slot().parameter) {
    require(!autograd_node(), "set_requires_grad: the tensor is the result of an op. Use detach() first.");
    if (value().use_count() > 1 || !value()->storage) replace(copy_value(value(), device()));
    slot().parameter = true;
  }
  if (!required) {
    slot().autograd_node = nullptr;
  } else if (!autograd_node()) {
    slot().autograd_node = make_pooled<AutogradNode>();
    autograd_node()->shape = shape();
    autograd_node()->parameter = true;
  }
  return *this;
}

bool Tensor::requires_grad() const { return autograd_node() != nullptr; }

void Tensor::backward() const { backpropagate(*this); }

Tensor Tensor::grad() const { return autograd_node() ? autograd_node()->gradient : Tensor{}; }

void Tensor::zero_grad() const {
  if (autograd_node()) autograd_node()->gradient = {};
}

void Tensor::set_grad(const Tensor& gradient) const {
  require(autograd_node() && autograd_node()->parameter, "set_grad: the tensor is not a parameter");
  require(gradient.shape() == shape() && gradient.dtype() == dtype(), "set_grad: {} {} does not fit the parameter, {}",
          gradient.dtype(), gradient.shape(), shape());
  autograd_node()->gradient = gradient.detach();
}

void Tensor::assign(const Tensor& value) const {
  require(slot().parameter, "assign: only a parameter can change. Call set_requires_grad() first.");
  require(value.shape() == shape() && value.dtype() == dtype(), "assign: {} {} does not fit the parameter, {} {}",
          value.dtype(), value.shape(), dtype(), shape());
  require_single_step("assign");
  replace(copy_value(value.value(), value.device()));
  slot().is_layout_settled = false;
}

Tensor Tensor::in_layout(const Layout& layout) const {
  Tensor laid_out = relayout(*this, layout);
  if (slot().parameter && !slot().is_layout_settled) {
    compute(*laid_out.value());
    replace(laid_out.value());
    slot().is_layout_settled = true;
  }
  return laid_out;
}

bool Tensor::is_layout_settled() const { return slot().is_layout_settled || shape().rank() < 2; }

Tensor Tensor::as(const Shape& shape, std::shared_ptr<AutogradNode> autograd_node) && {
  if (slot().parameter || slot_.use_count() > 1) return {shape, value(), std::move(autograd_node)};
  slot_->shape = shape;
  slot_->autograd_node = std::move(autograd_node);
  return std::move(*this);
}

void Tensor::replace(std::shared_ptr<Value> value) const { slot().value = std::move(value); }

}  // namespace wick
