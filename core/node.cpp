#include "wick/core/node.h"

#include <cstring>

#include "wick/core/require.h"

namespace wick {

void Field::bind(OpDescriptor& descriptor, std::byte* data, std::size_t step_bytes) const {
  std::byte* member = reinterpret_cast<std::byte*>(&descriptor) + offset;
  if (step_element_bytes == 0) {
    require(step_bytes == 0, "run: this tensor cannot be a step input or output");
    std::memcpy(member, &data, sizeof data);
  } else {
    const kernels::StepStridedPtr<std::byte> stepped{data, static_cast<int>(step_bytes / step_element_bytes)};
    std::memcpy(member, &stepped, sizeof stepped);
  }
}

}  // namespace wick
