#include "wick/core/random.h"

#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "wick/core/run.h"
#include "wick/core/step_capture.h"

namespace wick {
namespace {

/// Random tensors use a seed's Philox streams from 0, and permutations those from this one.
constexpr std::uint64_t first_shuffle_stream = std::uint64_t{1} << 32;

/// Iterates over the words of one Philox stream.
class Stream {
 public:
  explicit Stream(kernels::RandomKey key) : key_{key} {}

  std::uint32_t next() {
    if (drawn_ % 4 == 0) words_ = kernels::philox(key_, drawn_ / 4);
    return words_.word[drawn_++ % 4];
  }
  /// In [0, 1).
  float next_fraction() { return static_cast<float>(next() >> 8) * 0x1p-24F; }
  std::uint64_t next_seed() {
    const std::uint64_t high = next();
    return high << 32 | next();
  }

 private:
  kernels::RandomKey key_;
  std::uint64_t drawn_ = 0;
  kernels::RandomWords words_{};
};

thread_local std::uint64_t thread_seed = 0;
thread_local std::int64_t stream_count = 0;

Stream open_next_stream(const char* op) {
  require_single_step(op);
  return Stream{{thread_seed, static_cast<std::uint64_t>(stream_count++)}};
}

}  // namespace

void manual_seed(std::uint64_t seed) {
  require_single_step("manual_seed");
  thread_seed = seed;
  stream_count = 0;
}

Tensor uniform(const Shape& shape, float low, float high, Device device) {
  Stream stream = open_next_stream("uniform");
  const auto fill = [&](std::span<float> elements) {
    for (float& element : elements) element = low + (high - low) * stream.next_fraction();
  };
  return Tensor::generate<float>(shape, fill).to(device);
}

Tensor normal(const Shape& shape, float mean, float deviation, Device device) {
  Stream stream = open_next_stream("normal");
  const auto fill = [&](std::span<float> elements) {
    for (float& element : elements) {  // The Box-Muller transform
      const float radius = std::sqrt(-2 * std::log(1 - stream.next_fraction()));
      element = mean + deviation * radius * std::cos(2 * std::numbers::pi_v<float> * stream.next_fraction());
    }
  };
  return Tensor::generate<float>(shape, fill).to(device);
}

std::uint64_t draw_seed() { return open_next_stream("draw_seed").next_seed(); }

std::shared_ptr<Value> draw_random_key(Device device) {
  return StepCapture::draw_random_key(device, stream_count, [](std::uint64_t stream) {
    return kernels::RandomKey{Stream{{thread_seed, stream}}.next_seed()};
  });
}

std::vector<std::int32_t> permutation(int count, std::uint64_t seed, std::uint32_t round) {
  std::vector<std::int32_t> order(count);
  std::ranges::iota(order, 0);
  Stream stream{{seed, first_shuffle_stream + round}};
  for (std::uint64_t left = order.size(); left > 1; --left)
    std::swap(order[left - 1], order[stream.next() * left >> 32]);
  return order;
}

}  // namespace wick
