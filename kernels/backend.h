// The interface between the planner and a device.
//
// Calls are stream-ordered across all threads, and may return before their work is done. Only a download must wait, and
// a device's error may not surface before one. So memory can pass between threads, or be freed, with no
// synchronization.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <queue>
#include <span>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

#include "wick/kernels/launch.h"
#include "wick/kernels/options.h"

namespace wick::kernels {

/// A device is missing, out of memory or has failed. The message gives a hint.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Called periodically with the number of completed steps. It may download what those steps wrote.
using Progress = std::function<void(int steps_done)>;

/// Launches whose addresses are fixed, ready to run many times. One thread uses it at a time.
class Program {
 public:
  virtual ~Program() = default;

  /// Runs the launches in order for each of `steps`, with StepStridedPtr operands at 0, 1, ... `progress` may be empty.
  virtual void run(int steps, const Progress& progress) = 0;

  /// Whether one launch can do the work of this program's and of `other`'s, throughout a step.
  virtual bool can_share_launches(const Program& /*other*/) const { return false; }
  /// Runs `programs`: this one and any that can share its launches. Each result is bitwise that of the program alone.
  virtual void run_shared(std::span<Program* const> /*programs*/, int steps, const Progress& progress) {
    run(steps, progress);
  }
};

class Backend;

struct BufferRelease {
  Backend* backend = nullptr;
  std::size_t bytes = 0;

  void operator()(std::byte* data) const noexcept;
};

/// Owns memory on a device.
using Buffer = std::unique_ptr<std::byte[], BufferRelease>;

/// One device. It lives as long as the process, and any thread may call it.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Such as "AMD EPYC 7763 (AVX2)" or "NVIDIA H100".
  virtual std::string name() const = 0;
  /// The size of the device's memory, in bytes.
  virtual std::size_t capacity() const = 0;

  /// Uninitialized memory, with the alignment and tail padding that descriptors.h requires. Freed blocks are cached, so
  /// a loop stops calling the device's allocator after its first iterations.
  Buffer allocate(std::size_t bytes);

  /// The host memory may be reused on return. These copies do not wait for a program that is reporting progress.
  virtual void upload(void* device, const void* host, std::size_t bytes) = 0;
  virtual void download(void* host, const void* device, std::size_t bytes) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;

  /// Cheap enough to call for every step of a loop whose addresses keep changing.
  virtual std::unique_ptr<Program> compile(std::vector<Launch> launches, const Options& options) = 0;

 protected:
  /// The device's own allocator. Returns null when memory is full.
  virtual std::byte* reserve(std::size_t bytes) = 0;
  virtual void release(std::byte* data) noexcept = 0;
  /// How many bytes of freed memory may be kept for reuse.
  virtual std::size_t get_cache_limit() const { return std::size_t{32} << 20; }

 private:
  friend BufferRelease;

  void cache_block(std::byte* data, std::size_t bytes) noexcept;
  void release_free_blocks() noexcept;

  std::mutex mutex_;
  /// By size, a heap of addresses, so that each iteration of a loop gets the same ones and reuses its program.
  std::unordered_map<std::size_t, std::priority_queue<std::byte*>> free_blocks_;
  std::size_t free_bytes_ = 0;
};

}  // namespace wick::kernels
