#include <algorithm>
#include <optional>

#include "wick/kernels/cuda/gpu.h"

namespace wick::kernels::cuda {
namespace {

/// A single step of one run is asynchronous, on the device's Queue. Longer work gets its own stream, and blocks.
class GpuProgram final : public Program {
 public:
  GpuProgram(Gpu& gpu, const std::vector<Launch>& launches, const Options& options) : gpu_{gpu} {
    const auto allocate = [&](std::size_t bytes, bool zeroed) {
      std::byte* const data = workspace_.emplace_back(gpu.allocate(bytes)).get();
      if (zeroed) gpu.upload(data, std::vector<std::byte>(bytes).data(), bytes);
      return data;
    };
    launches_ =
        LaunchListBuilder::build(launches, options, gpu.get_target(), allocate, gpu.make_provider(options, context_));
  }

  void run(int steps, const Progress& progress) override {
    if (steps <= 0) return;
    Launcher& launcher = get_launcher();
    if (steps > 1) return run_and_wait(launcher, steps, progress);
    if (launcher.needs_preparation(1)) {
      gpu_.borrow_stream(context_.get(), [&](const runtime::Stream& stream) { launcher.prepare(stream, 1); });
    }
    gpu_.get_queue().submit(launcher.get_launches(), context_ ? &context_->stream : nullptr,
                            [&](const runtime::Stream& stream) { launcher.enqueue(stream, 1, {}); });
    if (progress) progress(1);
  }

  bool can_share_launches(const Program& other) const override {
    const auto* program = dynamic_cast<const GpuProgram*>(&other);
    return program != nullptr && &program->gpu_ == &gpu_ &&
           std::ranges::equal(launches_, program->launches_, &LaunchInfo::can_share_launch);
  }

  void run_shared(std::span<Program* const> programs, int steps, const Progress& progress) override {
    if (programs.size() == 1) return run(steps, progress);
    std::vector<const LaunchList*> runs;
    for (const Program* program : programs) runs.push_back(&dynamic_cast<const GpuProgram&>(*program).launches_);
    std::unique_ptr<Launcher> launcher = gpu_.acquire_launcher(launches_, static_cast<int>(runs.size()));
    launcher->set_arguments(runs);
    run_and_wait(*launcher, steps, progress);
    gpu_.release_launcher(std::move(launcher));
  }

  double measure_run(int steps) {
    Launcher& launcher = get_launcher();
    double seconds = 0;
    gpu_.with_stream(context_.get(), [&](const runtime::Stream& stream) {
      launcher.prepare(stream, steps);
      seconds = runtime::measure_seconds(stream, [&] { launcher.enqueue(stream, steps, {}); });
    });
    return seconds;
  }

 private:
  /// Created on first use, since a program that only runs in shared launches needs none.
  Launcher& get_launcher() { return launcher_ ? *launcher_ : launcher_.emplace(gpu_, launches_, 1); }

  void run_and_wait(Launcher& launcher, int steps, const Progress& progress) {
    try {
      gpu_.with_stream(context_.get(), [&](const runtime::Stream& stream) {
        launcher.prepare(stream, steps);
        launcher.enqueue(stream, steps, progress);
      });
    } catch (const DeviceError& error) {
      if (runtime::is_launch_blocking()) throw;
      throw_with_launch_names(error, format_launch_names(*launcher.get_launches()));
    }
    if (progress) progress(steps);
  }

  Gpu& gpu_;
  std::shared_ptr<vendor::StreamContext> context_;  ///< null unless it calls cuDNN or cuBLAS
  std::vector<Buffer> workspace_;
  LaunchList launches_;
  std::optional<Launcher> launcher_;
};

}  // namespace

std::unique_ptr<Program> Gpu::compile(std::vector<Launch> launches, const Options& options) {
  return std::make_unique<GpuProgram>(*this, launches, options);
}

double measure_run(Program& program, int steps) { return dynamic_cast<GpuProgram&>(program).measure_run(steps); }

}  // namespace wick::kernels::cuda
