#include "wick/apps/train/fingerprint.h"

#include <map>

#include "wick/layers/io/model_metadata.h"
#include "wick/layers/safetensors.h"

namespace wick::train {
namespace {

using ChecksumCache = std::map<const Value*, std::string>;

std::string compute_cached_fingerprint(const data::Dataset& data, ChecksumCache& known) {
  Metadata parts;
  const auto add = [&](const std::string& part) { parts.emplace(std::to_string(parts.size()), part); };
  for (const data::Split* split : {&data.train, &data.validation, &data.test}) {
    for (const Tensor& tensor : {split->images, split->labels}) {
      std::string& sum = known[tensor.defined() ? tensor.value().get() : nullptr];
      if (sum.empty() && tensor.defined()) sum = compute_checksum({{{"", tensor}}});
      add(sum);
    }
  }
  for (const std::string& name : data.classes) add(name);
  return compute_checksum({{}, parts});
}

}  // namespace

std::string compute_fingerprint(const data::Dataset& data) {
  ChecksumCache known;
  return compute_cached_fingerprint(data, known);
}

void set_data_fingerprints(std::span<Run> runs) {
  ChecksumCache known;
  for (Run& run : runs) run.fingerprints.data = compute_cached_fingerprint(run.job->data, known);
}

}  // namespace wick::train
