#include "wick/kernels/cpu/scratch.h"

#include <vector>

#include "wick/kernels/cpu/backend.h"

namespace wick::kernels::cpu {
namespace {

struct Stack {
  struct Level {
    Buffer buffer;
    std::size_t bytes = 0;
  };
  std::vector<Level> levels;
  std::size_t depth = 0;
};

thread_local Stack stack;

}  // namespace

void* push_scratch(std::size_t bytes) {
  if (stack.depth == stack.levels.size()) stack.levels.emplace_back();
  Stack::Level& level = stack.levels[stack.depth];
  if (!level.buffer || bytes > level.bytes) level = {backend().allocate(bytes), bytes};
  ++stack.depth;
  return level.buffer.get();
}

void pop_scratch() noexcept { --stack.depth; }

}  // namespace wick::kernels::cpu
