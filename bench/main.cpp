// wick-bench. Each benchmark is registered with one iteration, because it interleaves its implementations itself.
#include <benchmark/benchmark.h>
#include <dlfcn.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>
#include <format>
#include <fstream>
#include <map>
#include <print>
#include <sstream>

#include "wick/bench/report.h"
#include "wick/bench/tuner/table.h"
#include "wick/bench/tuner/tuner.h"
#include "wick/core/require.h"
#include "wick/kernels/cpu/backend.h"

namespace wick::bench {
namespace {

namespace fs = std::filesystem;

void print_help() {
  std::print(
      "Times wick's kernels against oneDNN and OpenBLAS, or cuDNN and cuBLAS.\n\n"
      "  --device cpu|cuda         default: cpu\n"
      "  --threads N               default: all cores\n"
      "  --rounds N                timing rounds per implementation; default: 4\n"
      "  --out DIRECTORY           for bench.json and bench.png; default: runs/bench\n"
      "  --tune                    writes the GPU's table for kernels/cuda/tuning/ instead, and tune.txt\n"
      "  --benchmark_filter=REGEX  runs the names that match; after a leading -, all others\n"
      "  --benchmark_list_tests    prints the names\n");
}

int read_count(std::string_view option, std::string_view text) {
  int count = 0;
  require(std::from_chars(text.begin(), text.end(), count).ptr == text.end() && count >= 1 && count <= 1024,
          "{} must be a number from 1 to 1024, not \"{}\".", option, text);
  return count;
}

struct Arguments {
  BenchmarkContext context;
  fs::path out;
  bool tune;
};

/// Parses the arguments that Google Benchmark did not consume.
Arguments read_arguments(std::span<char*> arguments) {
  std::map<std::string, std::string> values{{"--device", ""},
                                            {"--threads", std::to_string(kernels::cpu::get_available_threads())},
                                            {"--rounds", "4"},
                                            {"--out", "runs/bench"}};
  bool tune = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string argument = arguments[i];
    if (argument == "--tune") {
      tune = true;
      continue;
    }
    const std::string option = argument.substr(0, argument.find('='));
    require(values.contains(option), "there is no option {}. See --help.", option);
    require(option != argument || i + 1 < arguments.size(), "{} needs a value.", option);
    values[option] = option == argument ? arguments[++i] : argument.substr(option.size() + 1);
  }
  const std::string device = !values["--device"].empty() ? values["--device"] : (tune ? "cuda" : "cpu");
  require(!tune || device == "cuda", "--tune measures a GPU, so --device must be cuda.");
  require(device == "cpu" || device == "cuda", "--device must be cpu or cuda, not \"{}\".", device);
  return {{.device = device == "cpu" ? Device::cpu() : Device::cuda(),
           .options = {.threads = read_count("--threads", values["--threads"]), .kernels = kernels::KernelChoice::own},
           .rounds = read_count("--rounds", values["--rounds"])},
          values["--out"],
          tune};
}

void log_context(const std::string& key, const std::string& value) {
  std::print("{}: {}\n", key, value);
  benchmark::AddCustomContext(key, value);
}

const BaselineLibraries* load_libraries(int threads) {
  const fs::path path = fs::read_symlink("/proc/self/exe").replace_filename("wick-bench-yardsticks.so");
  void* module = dlopen(path.c_str(), RTLD_NOW);
  const auto* libraries =
      module == nullptr ? nullptr : static_cast<const BaselineLibraries*>(dlsym(module, "wick_baselines"));
  log_context("Yardsticks", libraries == nullptr ? std::format("none ({})", dlerror()) : libraries->start(threads));
  return libraries;
}

class Suite {
 public:
  void add_kernel(const BenchmarkContext& context, const Workload& workload, double peak_flops, double peak_bytes) {
    add(workload.family, workload.name, [=]() -> std::optional<Result> {
      const std::optional<Comparison> comparison = benchmark_kernel(context, workload);
      if (!comparison) return std::nullopt;
      const double flops = workload.flops / comparison->wick.seconds;
      const double bytes = workload.bytes / comparison->wick.seconds;
      return Result{workload.family, workload.name, *comparison,
                    flops / 1e9,     bytes / 1e9,   flops > 0 ? flops / peak_flops : bytes / peak_bytes};
    });
  }

  void add_loop(const BenchmarkContext& context, const std::string& model) {
    const std::string name = model + "/epoch";
    add("loop", name, [=] { return Result{"loop", name, benchmark_loop(context, model)}; });
  }

  std::vector<Result> results;
  int failures = 0;

 private:
  using Benchmark = std::function<std::optional<Result>()>;

  void add(const std::string& family, const std::string& shape, const Benchmark& measure) {
    const std::string name = family + '/' + shape;
    benchmark::RegisterBenchmark(name.c_str(), [=, this](benchmark::State& state) { run(name, measure, state); })
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
  }

  void run(const std::string& name, const Benchmark& measure, benchmark::State& state) {
    const auto skip = [&](const char* reason) {
      std::print(stderr, "{}: {}\n", name, reason);
      state.SkipWithError(reason);
    };
    if (isatty(STDERR_FILENO) != 0) std::print(stderr, "{}\033[K\r", name);
    while (state.KeepRunning()) {
      try {
        const std::optional<Result> result = measure();
        result ? record(*result, state) : skip("not timed: too large to verify without a baseline");
      } catch (const std::exception& error) {
        ++failures;
        skip(std::format("FAILED: {}", error.what()).c_str());
      }
    }
    if (isatty(STDERR_FILENO) != 0) std::print(stderr, "\033[K");
  }

  void record(const Result& result, benchmark::State& state) {
    results.push_back(result);
    state.SetIterationTime(result.comparison.wick.seconds);
    state.counters = {{"gflops", result.gflops},
                      {"gigabytes_per_second", result.gigabytes},
                      {"share_of_peak", result.share_of_peak},
                      {"cores", result.comparison.wick.cores}};
    if (const std::optional<Timing>& baseline = result.comparison.baseline) {
      state.SetLabel(baseline->name);
      state.counters.insert({{"ratio", result.ratio()},
                             {"yardstick_time", 1e6 * baseline->seconds},
                             {"yardstick_cores", baseline->cores}});
    }
  }
};

void add_benchmarks(Suite& suite, BenchmarkContext context) {
  const double peak_bytes = context.measure_peak_bytes();
  log_context("Peak copy", std::format("{:.1f} GB/s", peak_bytes / 1e9));
  const double peak_flops = context.measure_peak_flops();
  log_context("Peak fp32", std::format("{:.1f} GFLOP/s", peak_flops / 1e9));
  for (const Workload& workload : list_workloads()) suite.add_kernel(context, workload, peak_flops, peak_bytes);
  for (const std::string& model : list_loop_models()) suite.add_loop(context, model);
  if (!context.is_gpu()) return;

  context.options.precision = kernels::Precision::tf32;
  const double peak_tf32 = context.measure_peak_flops();
  log_context("Peak tf32", std::format("{:.1f} GFLOP/s", peak_tf32 / 1e9));
  for (Workload workload : list_workloads()) {
    workload.family += "_tf32";
    if (workload.flops > 0) suite.add_kernel(context, workload, peak_tf32, peak_bytes);
  }
}

void write_file(const fs::path& path, const std::string& bytes) {
  std::ofstream file{path, std::ios::binary};
  require(static_cast<bool>(file << bytes << std::flush), "cannot write {}.", path.string());
}

int write_tuning_table(BenchmarkContext context, const fs::path& output_directory) {
  const auto time_launch = [&](const kernels::Launch& launch, const kernels::Options& options) {
    context.options = options;
    const Implementation kernel = context.compile_own(launch);
    kernel.time(2);  // Warm-up.
    const int steps = kernel.time(2) > 2e-4 ? 4 : 64;
    return std::min({kernel.time(steps), kernel.time(steps), kernel.time(steps)}) / steps;
  };
  std::string timings;
  const auto tune_precision = [&](kernels::Precision precision, const char* name) {
    return tune(precision, get_default_problems(), time_launch,
                [&](const std::string& line) { timings += std::format("{} {}\n", name, line); });
  };
  const std::string gpu_name = context.device.backend().name();
  const kernels::cuda::Tuning tuning{gpu_name, tune_precision(kernels::Precision::fp32, "fp32"),
                                     tune_precision(kernels::Precision::tf32, "tf32")};
  write_file(output_directory / "tune.txt", timings);
  const fs::path table = output_directory / get_table_file_name(tuning);
  write_file(table, format_table(tuning));
  std::print("Wrote {}. Copy it to kernels/cuda/tuning/, and build again.\n", table.string());
  return 0;
}

int run(int argc, char** argv) {
  benchmark::Initialize(&argc, argv, print_help);
  auto [context, out, tune] = read_arguments({argv + 1, argv + argc});
  fs::create_directories(out);
  std::string device = context.device.backend().name();
  if (!context.is_gpu()) device += std::format(", threads={}", context.options.threads);
  log_context("Device", device);
  if (tune) return write_tuning_table(context, out);
  if (!context.is_gpu()) context.libraries = load_libraries(context.options.threads);

  Suite suite;
  add_benchmarks(suite, context);
  const bool was_contended = context.is_contended();
  std::fflush(stdout);
  std::ostringstream json;
  benchmark::JSONReporter reporter;
  reporter.SetOutputStream(&json);
  if (benchmark::RunSpecifiedBenchmarks(&reporter) == 0) return 2;
  if (!json.str().starts_with('{')) {  // --benchmark_list_tests
    std::print("\n{}", json.str());
    return 0;
  }
  std::print("\n{}\n", format_tables(suite.results));
  if (was_contended || context.is_contended())
    std::print("warning: other programs are using the cores. That slows OpenMP most, so the ratios favor wick.\n");
  write_file(out / "bench.json", json.str());
  write_file(out / "bench.png", render_chart(suite.results, device));
  std::print("{} timed, {} failed. Wrote bench.json and bench.png in {}\n", suite.results.size(), suite.failures,
             out.string());
  return suite.failures > 0 ? 1 : 0;
}

}  // namespace
}  // namespace wick::bench

int main(int argc, char** argv) {
  try {
    return wick::bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::print(stderr, "error: {}\n", error.what());
    return 2;
  }
}
