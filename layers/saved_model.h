// A model on disk: PyTorch's state_dict() as a safetensors file, with what is needed to use it in the metadata.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "wick/layers/io/classifier.h"
#include "wick/layers/nn/module.h"

namespace wick {

inline constexpr const char* model_file_name = "model.safetensors";

/// The file itself, or the model in a run's directory. Every function here that reads takes either.
std::filesystem::path resolve_model_file(const std::filesystem::path& path);

/// A model that `wick train` saved, with its layers, weights, classes and preprocessing. Throws InputError.
Classifier load_model(const std::filesystem::path& path, Device device = {});

void save_model(const std::filesystem::path& path, const nn::Module& model, const ModelInfo& info = {});

/// Throws InputError for a file that is damaged, that wick did not save, or that a newer wick saved.
ModelInfo read_model_info(const std::filesystem::path& path);

struct LoadWeightsOptions {
  /// Layers, such as "head" or "4.shortcut.0", that keep their current weights.
  std::vector<std::string> skip = {};
};

/// Loads the weights and buffers of a safetensors file from wick or PyTorch into `model`. Unless every name and shape
/// matches and every weight is finite, it changes nothing and throws an InputError that lists the mismatches.
void load_weights(const std::filesystem::path& path, nn::Module& model, const LoadWeightsOptions& options = {});

}  // namespace wick
