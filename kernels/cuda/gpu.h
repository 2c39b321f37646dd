#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <unordered_set>
#include <vector>

#include "wick/kernels/cuda/launcher.h"
#include "wick/kernels/cuda/queue.h"
#include "wick/kernels/cuda/runtime.h"
#include "wick/kernels/cuda/target.h"
#include "wick/kernels/cuda/vendor/dispatcher.h"

namespace wick::kernels::cuda {

/// The Backend of one CUDA device.
class Gpu final : public Backend {
 public:
  /// Throws DeviceError, with a hint, if the device cannot be used.
  explicit Gpu(int index);

  /// The process-wide instance for device `index`.
  static Gpu& get_instance(int index);

  std::string name() const override { return properties_.name; }
  std::size_t capacity() const override { return properties_.memory_bytes; }

  void upload(void* device, const void* host, std::size_t bytes) override;
  void download(void* host, const void* device, std::size_t bytes) override;
  void copy(void* to, const void* from, std::size_t bytes) override;

  std::unique_ptr<Program> compile(std::vector<Launch> launches, const Options& options) override;

  Target& get_target() { return target_; }

  /// Also selects the device for the calling thread.
  Queue& get_queue();

  /// Calls `action` with the stream of `context` or, if that is null, with an idle stream from the pool.
  void borrow_stream(const vendor::StreamContext* context, const std::function<void(const runtime::Stream&)>& action);
  /// The same, ordered after all work in the Queue. Synchronizes the stream, even if `enqueue` throws.
  void with_stream(const vendor::StreamContext* context, const std::function<void(const runtime::Stream&)>& enqueue);

  /// A multi-run Launcher, reused with its captured graphs if one with the same launches is cached.
  std::unique_ptr<Launcher> acquire_launcher(const LaunchList& launches, int run_count);
  void release_launcher(std::unique_ptr<Launcher> launcher);

  /// Prepares cuDNN and cuBLAS calls on `context`, which the first call creates.
  vendor::Provider make_provider(const Options& options, std::shared_ptr<vendor::StreamContext>& context);

  /// Loads eagerly, because lazy loading at the first launch could happen during a graph capture.
  void load_kernel(runtime::Kernel kernel);

 private:
  std::byte* reserve(std::size_t bytes) override;
  void release(std::byte* data) noexcept override;
  std::size_t get_cache_limit() const override { return capacity() / 16; }

  int index_;
  DeviceProperties properties_;
  Target target_;

  std::optional<Queue> queue_;  ///< created after the device checks

  std::mutex idle_mutex_;
  std::vector<runtime::Stream> idle_streams_;
  std::list<std::unique_ptr<Launcher>> idle_launchers_;  ///< most recently used first
  std::mutex kernels_mutex_;
  std::unordered_set<runtime::Kernel> loaded_;
  vendor::VendorDispatcher vendor_dispatcher_{*this};
};

}  // namespace wick::kernels::cuda
