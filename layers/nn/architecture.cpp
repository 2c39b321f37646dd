#include "wick/layers/nn/architecture.h"

#include <algorithm>
#include <format>

#include "wick/core/require.h"
#include "wick/layers/nn/layers.h"
#include "wick/layers/nn/summary.h"

namespace wick::nn {
namespace {

void require_images(const Shape& input) {
  require(input.rank() == 4, "it needs images, but its input is flat.\nPut it before flatten.");
}

void require_window(const Shape& input, Size2d kernel, Size2d padding, Size2d dilation = 1) {
  require_images(input);
  const Size2d span{(kernel.h - 1) * dilation.h + 1, (kernel.w - 1) * dilation.w + 1};
  require(span.h - 2 * padding.h <= input[2] && span.w - 2 * padding.w <= input[3],
          "its output would be empty, because the kernel spans {}x{} and the input is {}x{}.\n"
          "Use a smaller kernel or more padding, or shrink the image less before this layer.",
          span.h, span.w, input[2], input[3]);
}

template <class Layer, class... Arguments>
LayerFactory make_factory(double parameters, Arguments... arguments) {
  return {parameters, [=] { return std::make_shared<Layer>(arguments...); }};
}

LayerFactory plan_conv(const LayerSpec& layer, const Shape& input) {
  const Size2d kernel = layer.get<Size2d>("kernel");
  const Conv2dOptions options{layer.get<Size2d>("stride"), layer.get<Size2d>("padding"), layer.get<Size2d>("dilation"),
                              layer.get<int>("groups"), layer.get<bool>("bias")};
  require_window(input, kernel, options.padding, options.dilation);
  const int in = input[1];
  const int out = layer.get<int>("out");
  require(in % options.groups == 0 && out % options.groups == 0,
          "groups = {} must divide both its {} input and its {} output channels.", options.groups, in, out);
  const double fan_in = static_cast<double>(in) / options.groups * kernel.h * kernel.w;
  return make_factory<Conv2d>(out * (fan_in + (options.bias ? 1 : 0)), in, out, kernel, options);
}

LayerFactory plan_linear(const LayerSpec& layer, const Shape& input) {
  const int out = layer.get<int>("out");
  const bool bias = layer.get<bool>("bias");
  return make_factory<Linear>(out * (input[-1] + (bias ? 1.0 : 0.0)), input[-1], out, LinearOptions{bias});
}

template <class Pool>
LayerFactory plan_pool(const LayerSpec& layer, const Shape& input) {
  const Size2d kernel = layer.get<Size2d>("kernel");
  const Size2d padding = layer.get<Size2d>("padding");
  require_window(input, kernel, padding);
  return make_factory<Pool>(0, kernel, Pool2dOptions{layer.get<Size2d>("stride"), padding});
}

LayerFactory plan_adaptive_pool(const LayerSpec& layer, const Shape& input) {
  require_images(input);
  return make_factory<AdaptiveAvgPool2d>(0, layer.get<Size2d>("size"));
}

template <int Dimensions>
LayerFactory plan_batch_norm(const LayerSpec& /*layer*/, const Shape& input) {
  const bool images = input.rank() == 4;
  require(images == (Dimensions == 2), "its input is {}.\nUse batch_norm{}d.", images ? "images" : "flat",
          images ? 2 : 1);
  return make_factory<BatchNorm<Dimensions>>(2.0 * input[1], input[1]);
}

LayerFactory plan_layer_norm(const LayerSpec& layer, const Shape& input) {
  const Shape shape = input.rank() == 4 ? Shape{input[1], input[2], input[3]} : Shape{input[-1]};
  return make_factory<LayerNorm>(2.0 * static_cast<double>(shape.count()), shape,
                                 LayerNormOptions{layer.get<double>("eps")});
}

/// A layer that accepts any input. The value of its only key, if it has one, is the constructor's `Argument`.
template <class Layer, class... Argument>
LayerFactory plan_parameterless([[maybe_unused]] const LayerSpec& layer, const Shape& /*input*/) {
  return make_factory<Layer>(0, std::get<Argument>(layer.values.front())...);
}

/// Prefixes any InputError from `work` with the layer's location and name.
auto run_with_layer_context(const LayerSpec& layer, const std::string& scope, const auto& work) try {
  return work();
} catch (const InputError& error) {
  reject("{}: {}: {}", layer.location, describe(layer, scope), error.what());
}

/// The broadcast shape of the sum of the two branches.
Shape get_sum_shape(const Shape& change, const Shape& shortcut) {
  const auto fit = [](int a, int b) { return a == b || a == 1 || b == 1; };
  const auto sample = [](const Shape& shape) { return Shape{std::span{shape.begin() + 1, shape.end()}}; };
  require(std::ranges::equal(change, shortcut, fit),
          "its layers give {} and its shortcut gives {}, which cannot be added.\n"
          "Keep the size with padding, or give it a shortcut that matches, such as a conv2d with kernel = 1.",
          sample(change), sample(shortcut));
  Shape total = change;
  for (int i = 0; i < total.rank(); ++i) total = total.with(i, std::max(change[i], shortcut[i]));
  return total;
}

class Builder {
 public:
  explicit Builder(const BuildOptions& options) : options_{options} {}

  BuiltModel build_sequence(const Architecture& layers, const Shape& input, const std::string& scope) {
    BuiltModel built{.output = input, .head = layers.empty() ? nullptr : &layers.back()};
    for (const LayerSpec& layer : layers) {
      const Shape before = built.output;
      const BuiltLayer built_layer =
          layer.type->plan != nullptr ? build_layer(layer, before, scope) : build_residual(layer, before, scope);
      run_with_layer_context(layer, scope, [&] {
        built.model.add(built_layer.module, layer.name);
        size_.activations += static_cast<double>(built_layer.output.count());
        options_.check_size(size_);
      });
      built.output = built_layer.output;
      if (built_layer.output != before || layer.type->has_key("out")) built.head = &layer;
    }
    return built;
  }

 private:
  struct BuiltLayer {
    std::shared_ptr<Module> module;
    Shape output;
  };

  BuiltLayer build_layer(LayerSpec layer, const Shape& input, const std::string& scope) {
    for (LayerValue& value : layer.values) {
      if (int* count = std::get_if<int>(&value); count != nullptr && *count == LayerSpec::one_per_class)
        *count = options_.classes;
    }
    return run_with_layer_context(layer, scope, [&] {
      const LayerFactory factory = layer.type->plan(layer, input);
      size_.parameters += factory.parameters;
      options_.check_size(size_);
      const std::shared_ptr<Module> module = factory.make();
      return BuiltLayer{module, infer_output_shape(*module, input)};
    });
  }

  BuiltLayer build_residual(const LayerSpec& layer, const Shape& input, const std::string& scope) {
    const BuiltModel change =
        build_sequence(layer.get<Architecture>("layers"), input, qualify_name(scope, layer.name) + ".layers.");
    const BuiltModel shortcut =
        build_sequence(layer.get<Architecture>("shortcut"), input, qualify_name(scope, layer.name) + ".shortcut.");
    return {std::make_shared<Residual>(change.model, shortcut.model),
            run_with_layer_context(layer, scope, [&] { return get_sum_shape(change.output, shortcut.output); })};
  }

  const BuildOptions& options_;
  ModelSize size_;
};

std::vector<LayerType> make_layer_types() {
  constexpr double max_side = 1 << 15;
  constexpr double max_count = std::numeric_limits<int>::max();
  const LayerKey out{.name = "out", .default_value = 1, .min = 1, .max = max_count, .is_required = true};
  const LayerKey kernel{.name = "kernel", .default_value = Size2d{1}, .min = 1, .max = max_side, .is_required = true};
  const LayerKey size{.name = "size", .default_value = Size2d{1}, .min = 1, .max = max_side, .is_required = true};
  const LayerKey pool_stride{
      .name = "stride", .default_value = Size2d{1}, .min = 1, .max = max_side, .default_key = "kernel"};
  const LayerKey stride{"stride", Size2d{1}, 1, max_side};
  const LayerKey padding{"padding", Size2d{0}, 0, max_side};
  const LayerKey dilation{"dilation", Size2d{1}, 1, max_side};
  const LayerKey layers{.name = "layers", .default_value = Architecture{}, .is_required = true};
  return {
      {"conv2d", {out, kernel, stride, padding, dilation, {"groups", 1, 1, max_count}, {"bias", true}}, plan_conv},
      {"linear", {out, {"bias", true}}, plan_linear, InputHint::features},
      {"max_pool2d", {kernel, pool_stride, padding}, plan_pool<MaxPool2d>},
      {"avg_pool2d", {kernel, pool_stride, padding}, plan_pool<AvgPool2d>},
      {"adaptive_avg_pool2d", {size}, plan_adaptive_pool},
      {"relu", {}, plan_parameterless<ReLU>},
      {"leaky_relu", {{"slope", 0.01}}, plan_parameterless<LeakyReLU, double>},
      {"gelu", {}, plan_parameterless<GELU>},
      {"silu", {}, plan_parameterless<SiLU>},
      {"tanh", {}, plan_parameterless<Tanh>},
      {"sigmoid", {}, plan_parameterless<Sigmoid>},
      {"flatten", {}, plan_parameterless<Flatten>},
      {"batch_norm1d", {}, plan_batch_norm<1>, InputHint::features},
      {"batch_norm2d", {}, plan_batch_norm<2>},
      {"layer_norm", {{"eps", 1e-5, 0}}, plan_layer_norm, InputHint::from_next_layer},
      {"dropout", {{"p", 0.5, 0, 1}}, plan_parameterless<Dropout, double>, InputHint::from_next_layer},
      {"residual", {layers, {"shortcut", Architecture{}}}, nullptr},
  };
}

}  // namespace

const LayerValue& LayerSpec::get_value(std::string_view key) const {
  return values.at(std::ranges::find(type->keys, key, &LayerKey::name) - type->keys.begin());
}

bool LayerType::has_key(std::string_view key) const { return std::ranges::contains(keys, key, &LayerKey::name); }

const std::vector<LayerType>& get_layer_types() {
  static const std::vector<LayerType> types = make_layer_types();
  return types;
}

std::vector<const LayerSpec*> list_all_layers(const Architecture& layers) {
  std::vector<const LayerSpec*> all;
  for (const LayerSpec& layer : layers) {
    all.push_back(&layer);
    for (const LayerValue& value : layer.values) {
      if (const auto* nested = std::get_if<Architecture>(&value)) all.append_range(list_all_layers(*nested));
    }
  }
  return all;
}

bool takes_features(const Architecture& layers) {
  const auto first = std::ranges::find_if(
      layers, [](const LayerSpec& layer) { return layer.type->input_hint != InputHint::from_next_layer; });
  return first != layers.end() && first->type->input_hint == InputHint::features;
}

std::string describe(const LayerSpec& layer, std::string_view scope) {
  return std::format("layer {} ({})", qualify_name(scope, layer.name), layer.type->name);
}

BuiltModel build(const Architecture& layers, const BuildOptions& options) {
  return Builder{options}.build_sequence(layers, options.input, "");
}

}  // namespace wick::nn
