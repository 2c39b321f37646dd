#include "wick/kernels/cuda/gpu.h"

#include <algorithm>
#include <deque>
#include <map>

#include "wick/kernels/cuda/device_module.h"
#include "wick/kernels/cuda/diagnosis.h"
#include "wick/kernels/cuda/launch_list.h"

namespace wick::kernels::cuda {

Gpu::Gpu(int index) : index_{index}, properties_{require_device(index)} {
  runtime::select_device(index_);
  const std::optional<int> architecture = runtime::load_kernel(get_inline_upload_kernel(), properties_.shared_bytes);
  if (!architecture) throw DeviceError{explain_missing_code(properties_)};
  // Features follow the compiled architecture, not the device: sm_75 code has no TF32 on any GPU.
  target_ = {.multiprocessors = properties_.multiprocessors,
             .tuning = &find_tuning(properties_.name),
             .tensor_cores = *architecture >= 80,
             .early_launch = *architecture >= 90,
             .shared_bytes = properties_.shared_bytes - static_cast<int>(runtime::max_parameter_bytes)};
  runtime::configure_pool(index_, get_cache_limit());
  queue_.emplace(index_);
}

Gpu& Gpu::get_instance(int index) {
  // Never destroyed: static objects may hold buffers, and the runtime shuts down before they do.
  static auto& instances = *new std::map<int, Gpu>;
  static std::mutex mutex;
  const std::scoped_lock lock{mutex};
  return instances.try_emplace(index, index).first->second;
}

Queue& Gpu::get_queue() {
  runtime::select_device(index_);
  return *queue_;
}

void Gpu::upload(void* device, const void* host, std::size_t bytes) { get_queue().upload(device, host, bytes); }
void Gpu::download(void* host, const void* device, std::size_t bytes) { get_queue().download(host, device, bytes); }
void Gpu::copy(void* to, const void* from, std::size_t bytes) { get_queue().copy(to, from, bytes); }

void Gpu::borrow_stream(const vendor::StreamContext* context,
                        const std::function<void(const runtime::Stream&)>& action) {
  runtime::select_device(index_);
  if (context != nullptr) return action(context->stream);
  runtime::Stream stream;
  if (const std::scoped_lock lock{idle_mutex_}; !idle_streams_.empty()) {
    stream = std::move(idle_streams_.back());
    idle_streams_.pop_back();
  }
  if (!stream) stream = runtime::make_stream();
  action(stream);
  const std::scoped_lock lock{idle_mutex_};
  idle_streams_.push_back(std::move(stream));
}

void Gpu::with_stream(const vendor::StreamContext* context,
                      const std::function<void(const runtime::Stream&)>& enqueue) {
  borrow_stream(context, [&](const runtime::Stream& stream) {
    queue_->order_before(stream);
    runtime::run_with_cleanup([&] { enqueue(stream); }, [&] { runtime::wait(stream); });
  });
}

std::unique_ptr<Launcher> Gpu::acquire_launcher(const LaunchList& launches, int run_count) {
  std::unique_lock lock{idle_mutex_};
  const auto idle = std::ranges::find_if(idle_launchers_, [&](const std::unique_ptr<Launcher>& launcher) {
    return launcher->get_run_count() == run_count &&
           std::ranges::equal(*launcher->get_launches(), launches, &LaunchInfo::can_share_launch);
  });
  if (idle == idle_launchers_.end()) {
    lock.unlock();
    return std::make_unique<Launcher>(*this, launches, run_count);
  }
  std::unique_ptr<Launcher> launcher = std::move(*idle);
  idle_launchers_.erase(idle);
  return launcher;
}

void Gpu::release_launcher(std::unique_ptr<Launcher> launcher) {
  constexpr std::size_t max_idle_launchers = 128;
  const std::scoped_lock lock{idle_mutex_};
  idle_launchers_.push_front(std::move(launcher));
  if (idle_launchers_.size() > max_idle_launchers) idle_launchers_.pop_back();
}

vendor::Provider Gpu::make_provider(const Options& options, std::shared_ptr<vendor::StreamContext>& context) {
  return [this, forced = options.kernels == KernelChoice::vendor, &context](const vendor::Call& call) {
    runtime::select_device(index_);
    return vendor_dispatcher_.prepare_call(call, forced, context);
  };
}

void Gpu::load_kernel(runtime::Kernel kernel) {
  const std::scoped_lock lock{kernels_mutex_};
  if (loaded_.contains(kernel)) return;
  runtime::select_device(index_);
  if (!runtime::load_kernel(kernel, properties_.shared_bytes)) throw DeviceError{explain_missing_code(properties_)};
  loaded_.insert(kernel);
}

std::byte* Gpu::reserve(std::size_t bytes) { return get_queue().allocate(bytes); }
void Gpu::release(std::byte* data) noexcept { queue_->deallocate(data); }

Backend& get_backend(int index) { return Gpu::get_instance(index); }

Target& get_target(int index) { return Gpu::get_instance(index).get_target(); }

std::vector<LaunchInfo> describe_launches(const std::vector<Launch>& launches, const Options& options,
                                          std::optional<int> device) {
  std::deque<std::byte> scratch;  // Only the addresses matter, for dependency analysis.
  const Target target = device ? Gpu::get_instance(*device).get_target() : Target{};
  const auto accept_all_calls = [](const vendor::Call&) { return [](const vendor::Operands&) {}; };
  std::shared_ptr<vendor::StreamContext> context;
  const vendor::Provider provider =
      device ? Gpu::get_instance(*device).make_provider(options, context) : accept_all_calls;
  const auto allocate = [&](std::size_t, bool) { return &scratch.emplace_back(); };
  const LaunchList prepared = LaunchListBuilder::build(launches, options, target, allocate, provider);
  return {prepared.begin(), prepared.end()};
}

}  // namespace wick::kernels::cuda
