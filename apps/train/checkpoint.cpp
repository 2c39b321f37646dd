#include "wick/apps/train/checkpoint.h"

#include <array>
#include <charconv>
#include <cstring>
#include <format>

#include "wick/apps/train/output_directory.h"
#include "wick/core/require.h"
#include "wick/data/file.h"
#include "wick/layers/io/model_metadata.h"
#include "wick/layers/safetensors.h"

namespace wick::train {
namespace {

// Name prefixes. Weights have none, so that --init accepts a checkpoint. No layer name begins with a dot.
constexpr std::array<std::pair<std::string_view, nn::NamedTensors Checkpoint::*>, 4> tensor_groups{
    {{".first.", &Checkpoint::exp_avg},
     {".second.", &Checkpoint::exp_avg_sq},
     {".best.", &Checkpoint::best_weights},
     {"", &Checkpoint::weights}}};

// Stored as a uint8 tensor: a million epochs would not fit the header, and tensors have no float64.
constexpr const char* epochs_name = ".epochs";
static_assert(sizeof(Epoch) == 6 * sizeof(double), "a change to Epoch is a change to the format");

void for_each_field(auto& checkpoint, const auto& visit) {
  visit("recipe", checkpoint.recipe);
  visit("data_fingerprint", checkpoint.fingerprints.data);
  visit("init_fingerprint", checkpoint.fingerprints.init);
  visit("best_epoch", checkpoint.best_epoch);
  visit("seconds", checkpoint.seconds);
  visit("batches_done", checkpoint.position.batches_done);
  visit("loss_sum", checkpoint.position.loss_sum);
  visit("epoch_seconds", checkpoint.epoch_seconds);
}

bool parse_field(const std::string& text, std::string& field) {
  field = text;
  return true;
}

bool parse_field(std::string_view text, auto& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() && number >= 0;
}

Tensor pack_epochs(const std::vector<Epoch>& epochs) {
  const auto fill = [&](std::span<std::uint8_t> bytes) { std::memcpy(bytes.data(), epochs.data(), bytes.size()); };
  return Tensor::generate<std::uint8_t>({static_cast<int>(epochs.size()), sizeof(Epoch)}, fill);
}

std::vector<Epoch> unpack_epochs(const Tensor& tensor) {
  const auto bytes = tensor.view<std::uint8_t>();
  std::vector<Epoch> epochs(bytes.size() / sizeof(Epoch));
  std::copy_n(bytes.begin(), epochs.size() * sizeof(Epoch), reinterpret_cast<std::uint8_t*>(epochs.data()));
  return epochs;
}

}  // namespace

void write_checkpoint(const std::filesystem::path& directory, const Checkpoint& checkpoint) {
  TensorFile file{.metadata = {make_version_entry()}};
  // "{}" is the shortest text that parses back to the same number.
  for_each_field(checkpoint,
                 [&](const char* key, const auto& field) { file.metadata[key] = std::format("{}", field); });
  for (const auto& [prefix, group] : tensor_groups) {
    for (const auto& [name, tensor] : checkpoint.*group) file.tensors.emplace_back(std::string{prefix} + name, tensor);
  }
  if (!checkpoint.epochs.empty()) file.tensors.emplace_back(epochs_name, pack_epochs(checkpoint.epochs));
  write_safetensors(directory / files::checkpoint, file, {.with_checksum = true});
  data::sync_directory(directory);
}

Checkpoint read_checkpoint(const std::filesystem::path& directory) {
  const std::string path = directory / files::checkpoint;
  const TensorFile file = read_safetensors(path, Device::cpu().backend().capacity());
  require(check_version(path, file.metadata) && file.metadata.contains(checksum_key) &&
              file.metadata.contains("batches_done"),
          "{} is damaged, or is not a checkpoint: it lacks a format version, a checksum or a position.", path);
  verify_checksum(path, file);

  Checkpoint checkpoint;
  for_each_field(checkpoint, [&](const char* key, auto& field) {
    require(file.metadata.contains(key) && parse_field(file.metadata.at(key), field),
            "{} is damaged: its {} is missing or wrong.", path, key);
  });
  for (const auto& [name, tensor] : file.tensors) {
    if (name == epochs_name) {
      checkpoint.epochs = unpack_epochs(tensor);
      continue;
    }
    const auto* group = tensor_groups.begin();
    while (!name.starts_with(group->first)) ++group;
    (checkpoint.*group->second).emplace_back(name.substr(group->first.size()), tensor);
  }
  require(checkpoint.best_epoch <= std::ssize(checkpoint.epochs), "{} is damaged: it lacks its best epoch.", path);
  return checkpoint;
}

}  // namespace wick::train
