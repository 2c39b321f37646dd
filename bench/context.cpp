#include "wick/bench/context.h"

#include <array>
#include <cstring>
#include <utility>

#include "wick/kernels/cpu/thread_pool.h"
#include "wick/kernels/cuda/backend.h"
#include "wick/tests/kernels/cases/builders.h"

namespace wick::bench {
namespace {

using kernels::cpu::ThreadPool;

/// Makes every step use the operands of step 0, the only ones that a case allocates.
struct ZeroStepStrides {
  void operator()(kernels::LoadBatch& op) const { op.rows.stride = 0; }
  void operator()(kernels::Dropout& op) const { op.key.stride = 0; }
  void operator()(kernels::CrossEntropy& op) const { op.losses.stride = op.predictions.stride = 0; }
  void operator()(kernels::FusedLinearCrossEntropy& op) const { (*this)(op.loss); }
  void operator()(kernels::Updates& group) const {
    for (kernels::ApplyUpdate& op : group.each) op.update.rates.stride = 0;
  }
  void operator()(auto& /*other*/) const {}
};

Implementation compile(const std::string& name, Device device, kernels::Launch launch,
                       const kernels::Options& options) {
  std::visit(ZeroStepStrides{}, launch.descriptor);
  const std::shared_ptr program = device.backend().compile({std::move(launch)}, options);
  if (device != Device::cpu()) return {name, [=](int steps) { return kernels::cuda::measure_run(*program, steps); }};
  // A sample lasts milliseconds, so the wall clock's inclusion of the program's startup is negligible.
  return {name, [=](int steps) { return measure_wall_seconds(1, [&] { program->run(steps, {}); }); }};
}

/// Two buffers whose pages are already faulted in.
std::shared_ptr<std::array<kernels::Buffer, 2>> make_buffers(kernels::Backend& backend, std::size_t bytes) {
  auto buffers = std::make_shared<std::array<kernels::Buffer, 2>>();
  const std::vector<char> fill_bytes(bytes, 1);
  for (kernels::Buffer& buffer : *buffers) {
    buffer = backend.allocate(bytes);
    backend.upload(buffer.get(), fill_bytes.data(), bytes);
  }
  return buffers;
}

using Floats4 [[gnu::vector_size(16)]] = float;
using Floats8 [[gnu::vector_size(32)]] = float;
using Floats16 [[gnu::vector_size(64)]] = float;

/// Runs as many independent FMA chains as fit in sixteen registers. Returns the FLOP count.
template <class Vector>
[[gnu::always_inline]] inline double multiply_add() {
  constexpr int chains = 14;
  constexpr int length = 20'000;
  volatile float opaque = 0.5F;
  const Vector factor = Vector{} + opaque;
  Vector sums[chains];
#pragma GCC unroll 14
  for (Vector& sum : sums) sum = factor + opaque;
  for (int i = 0; i < length; ++i) {
#pragma GCC unroll 14
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
#pragma GCC unroll 14
  for (const Vector& sum : sums) opaque = sum[0];
  return 2.0 * chains * length * sizeof(Vector) / sizeof(float);
}

#ifdef __x86_64__
[[gnu::target("avx512f")]] double multiply_add_avx512() { return multiply_add<Floats16>(); }
[[gnu::target("avx2,fma")]] double multiply_add_avx2() { return multiply_add<Floats8>(); }
#endif

double multiply_add_widest() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return multiply_add_avx512();
  if (__builtin_cpu_supports("avx2")) return multiply_add_avx2();
#endif
  return multiply_add<Floats4>();
}

/// A step is one call of `task` for each thread.
Implementation make_parallel_implementation(const std::string& name, int threads,
                                            const std::function<void(int)>& task) {
  return {name, [=](int steps) {
            double seconds = 0;
            ThreadPool::run(threads, [&](ThreadPool& thread_pool) {
              seconds = measure_wall_seconds(steps, [&] { thread_pool.run_parallel(threads, task); });
            });
            return seconds;
          }};
}

Timing time_multiply_adds(int threads) {
  const auto task = [](int /*thread*/) { multiply_add_widest(); };
  return time_interleaved({make_parallel_implementation("fma", threads, task)}, 8).front();
}

}  // namespace

Implementation BenchmarkContext::compile_own(const kernels::Launch& launch) const {
  return compile("wick", device, launch, options);
}

std::vector<Implementation> BenchmarkContext::make_baselines(const kernels::Launch& launch) const {
  std::vector<Implementation> all;
  if (is_gpu()) {
    kernels::Options vendor = options;
    vendor.kernels = kernels::KernelChoice::vendor;
    // Library calls have grid == 0. A launch without one has no baseline.
    for (const kernels::cuda::LaunchInfo& info : kernels::cuda::describe_launches({launch}, vendor, device.index)) {
      if (info.grid == 0) return {compile(info.kernel, device, launch, vendor)};
    }
  } else if (libraries != nullptr) {
    for (const Baseline& baseline : libraries->make_baselines(launch.descriptor)) {
      all.push_back({baseline.name, [baseline, copied = false](int steps) mutable {
                       const double seconds = measure_wall_seconds(steps, baseline.run);
                       if (!std::exchange(copied, true)) baseline.copy_results();
                       return seconds;
                     }});
    }
  }
  return all;
}

Implementation BenchmarkContext::make_copy(double bytes) const {
  const int count = static_cast<int>(bytes / 2 / sizeof(float));
  const auto buffers = make_buffers(device.backend(), count * sizeof(float));
  const auto* from = reinterpret_cast<const float*>(buffers->front().get());
  auto* to = reinterpret_cast<float*>(buffers->back().get());
  if (is_gpu()) {  // A kernel in a CUDA graph, like the one that it is compared with.
    const Implementation kernel = compile("copy", device, {kernels::Activate{count, {}, from, to}, "copy"}, options);
    return {kernel.name, [buffers, kernel](int steps) { return kernel.time(steps); }};
  }
  constexpr int min_count_per_thread = 1 << 13;  // Below this, dispatch costs more than the copy.
  const int threads = count / options.threads < min_count_per_thread ? 1 : options.threads;
  return make_parallel_implementation("copy", threads, [buffers, count, threads, from, to](int thread) {
    const kernels::cpu::IndexRange range{count, threads, thread, 16};
    std::memcpy(to + range.begin, from + range.begin, range.size() * sizeof(float));
  });
}

double BenchmarkContext::measure_peak_flops() const {
  if (!is_gpu()) return options.threads * multiply_add_widest() / time_multiply_adds(options.threads).seconds;
  constexpr int size = 4096;
  const cases::Instance gemm{device.backend(), cases::linear_forward({size, size, size})};
  std::vector<Implementation> implementations = make_baselines(gemm.launch());
  implementations.push_back(compile_own(gemm.launch()));
  return 2.0 * size * size * size / find_fastest(time_interleaved(implementations, rounds)).seconds;
}

bool BenchmarkContext::is_contended() const {
  return !is_gpu() && time_multiply_adds(options.threads).cores < 0.85 * options.threads;
}

double BenchmarkContext::measure_peak_bytes() const {
  constexpr std::size_t bytes = 256 << 20;  // Far more than any cache.
  return 2 * bytes / time_interleaved({make_copy(2 * bytes)}, rounds).front().seconds;
}

}  // namespace wick::bench
