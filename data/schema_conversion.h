// Schema inference and conversion. Readers do neither, so the resulting tensors do not depend on the file format.
#pragma once

#include "wick/data/dataset.h"
#include "wick/data/samples.h"

namespace wick::data {

/// Infers every field except `magnitude`. May append to `samples.notes`.
InputSchema infer_schema(Samples& samples, const LoadOptions& options);

/// For Scale::raw. Returns nullopt if there are too few samples or neither magnitude applies.
std::optional<Magnitude> infer_magnitude(const Tensor& images);

/// Returns uint8 or float32 [samples, channels, height, width]. Throws InputError if `samples` do not match `schema`.
Tensor convert_to_schema(const Samples& samples, const InputSchema& schema);

}  // namespace wick::data
