#include "wick/layers/saved_model.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "wick/core/require.h"
#include "wick/core/settings.h"
#include "wick/layers/io/model_metadata.h"
#include "wick/layers/safetensors.h"

namespace wick {
namespace {

bool belongs_to(const std::string& tensor, const std::string& layer) { return tensor.starts_with(layer + '.'); }

void drop_skipped(nn::NamedTensors& parameters, nn::NamedTensors& stored, const std::vector<std::string>& skip) {
  for (const std::string& layer : skip) {
    const auto in_layer = [&](const auto& named) { return belongs_to(named.first, layer); };
    if (std::ranges::any_of(parameters, in_layer) || std::ranges::any_of(stored, in_layer)) continue;
    reject("cannot skip \"{}\": no layer of that name has weights.\nThe model's weights are {}.", layer,
           join(parameters | std::views::keys, ", "));
  }
  const auto skipped = [&](const auto& named) {
    return std::ranges::any_of(skip, [&](const std::string& layer) { return belongs_to(named.first, layer); });
  };
  std::erase_if(parameters, skipped);
  std::erase_if(stored, skipped);
}

/// Why `stored` cannot be assigned to `parameter`, or "" if it can.
std::string describe_mismatch(const Tensor& stored, const Tensor& parameter) {
  if (stored.shape() != parameter.shape()) {
    return std::format("is {} in the file, but {} in the model", stored.shape(), parameter.shape());
  }
  if (stored.dtype() != parameter.dtype()) return std::format("holds {}, not {}", stored.dtype(), parameter.dtype());
  if (stored.dtype() != DType::float32) return "";
  const bool finite = std::ranges::all_of(stored.view(), [](float weight) { return std::isfinite(weight); });
  return finite ? "" : "holds NaN or infinity";
}

void assign_weights(const std::filesystem::path& path, TensorFile file, const nn::Module& model,
                    const LoadWeightsOptions& options) {
  nn::NamedTensors parameters = model.state_dict();
  drop_skipped(parameters, file.tensors, options.skip);

  const std::map<std::string, Tensor> stored{file.tensors.begin(), file.tensors.end()};
  const std::map<std::string, Tensor> expected{parameters.begin(), parameters.end()};
  std::string mismatches;
  for (const auto& [name, parameter] : parameters) {
    const std::string mismatch = stored.contains(name) ? describe_mismatch(stored.at(name), parameter)
                                                       : std::format("{} is missing from the file", parameter.shape());
    if (!mismatch.empty()) mismatches += std::format("\n  {} {}", name, mismatch);
  }
  for (const auto& [name, tensor] : stored) {
    if (!expected.contains(name)) mismatches += std::format("\n  {} {} is not in the model", name, tensor.shape());
  }
  require(mismatches.empty(), "the weights in {} cannot be used for this model:{}", path.string(), mismatches);

  for (auto& [name, parameter] : parameters) parameter.assign(stored.at(name).to(parameter.device()));
}

/// The element count of the file's tensors bounds the memory that its layer metadata can request.
nn::Sequential build_saved_model(const std::filesystem::path& path, const TensorFile& file, const ModelInfo& info) {
  double stored = 0;
  for (const auto& [name, tensor] : file.tensors) stored += static_cast<double>(tensor.shape().count());
  const auto check_size = [&](const nn::ModelSize& size) {
    require(size.parameters <= stored, "it takes more weights than the file holds, so the file is damaged.");
  };
  const auto classes = static_cast<int>(info.classes.size());
  const Shape input = data::get_input_shape({1, info.input[0], info.input[1], info.input[2]});
  const Scoped skip_initialization{settings().initialize, false};
  const nn::BuiltModel built = nn::build(info.layers, {input, classes, check_size});
  require(built.output.rank() == 2 && built.output[1] >= classes,
          "{} is damaged: its layers give {} for one sample, but it has {} classes.", path.string(), built.output,
          classes);
  return built.model;
}

void verify_model(const std::filesystem::path& path, const TensorFile& file) try {
  verify_checksum(path, file);
} catch (const InputError& error) {
  reject("{}\nCopy it again. If you changed it on purpose, save it without the metadata key {}.", error.what(),
         checksum_key);
}

ModelInfo read_verified_info(const std::filesystem::path& path, const TensorFile& file) {
  if (check_version(path.string(), file.metadata)) verify_model(path, file);
  return read_metadata(path.string(), file.metadata);
}

}  // namespace

std::filesystem::path resolve_model_file(const std::filesystem::path& path) {
  std::error_code ignored_error;
  return is_directory(path, ignored_error) ? path / model_file_name : path;
}

Classifier load_model(const std::filesystem::path& path, Device device) {
  const std::filesystem::path source = resolve_model_file(path);
  const TensorFile file = read_safetensors(source);
  const ModelInfo info = read_verified_info(source, file);
  require(!info.layers.empty(),
          "{} does not describe its layers, since `wick train` did not save it.\n"
          "Make the module in your program, and call load_weights().",
          source.string());
  Classifier classifier{info, build_saved_model(source, file, info), device};
  assign_weights(source, file, classifier.model, {});
  classifier.model.eval();
  classifier.model.to(device);
  return classifier;
}

void save_model(const std::filesystem::path& path, const nn::Module& model, const ModelInfo& info) {
  write_safetensors(path, {model.state_dict(), write_metadata(info)}, {.long_integers = true, .with_checksum = true});
}

ModelInfo read_model_info(const std::filesystem::path& path) {
  const std::filesystem::path source = resolve_model_file(path);
  return read_verified_info(source, read_safetensors(source));
}

void load_weights(const std::filesystem::path& path, nn::Module& model, const LoadWeightsOptions& options) {
  const std::filesystem::path source = resolve_model_file(path);
  TensorFile file = read_safetensors(source);
  if (check_version(source.string(), file.metadata)) {
    verify_model(source, file);
    // A checkpoint's other tensors have names that begin with a dot.
    std::erase_if(file.tensors, [](const auto& named) { return named.first.starts_with('.'); });
  }
  assign_weights(source, file, model, options);
}

}  // namespace wick
