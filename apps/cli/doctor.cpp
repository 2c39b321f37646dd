
#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <nlohmann/json.hpp>

#include "wick/apps/cli/device.h"
#include "wick/apps/cli/gpu_self_test.h"
#include "wick/apps/terminal/numbers.h"
#include "wick/apps/terminal/table.h"
#include "wick/apps/train/json.h"
#include "wick/core/format.h"
#include "wick/kernels/cpu/backend.h"

namespace wick::cli {
namespace {

namespace cuda = kernels::cuda;
using train::Json;

struct DoctorReport {
  std::string cpu = kernels::cpu::backend().name();
  std::string instruction_set = kernels::cpu::list_instruction_sets().front();
  int threads = kernels::cpu::get_available_threads();
  cuda::SystemInfo facts = cuda::get_system_info();
  std::vector<cuda::LibraryInfo> libraries = cuda::list_libraries();
  std::string tested;         ///< the name of the tested GPU
  std::string error_message;  ///< why no GPU was tested
  std::vector<Check> checks;

  int count(Check::Outcome outcome) const {
    return static_cast<int>(std::ranges::count(checks, outcome, &Check::outcome));
  }
};

const char* get_kernels_name(const Check& check) { return check.vendor ? "vendor" : "own"; }
const char* get_precision_name(const Check& check) { return check.tf32 ? "tf32" : "fp32"; }
const char* get_outcome_name(const Check& check) {
  return std::array{"ok", "failed", "skipped"}.at(static_cast<std::size_t>(check.outcome));
}

Json to_nullable(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json make_doctor_json(const DoctorReport& report) {
  Json gpus = Json::array();
  for (const cuda::DeviceProperties& gpu : report.facts.devices) {
    gpus.push_back({{"name", gpu.name},
                    {"architecture", gpu.capability},
                    {"multiprocessors", gpu.multiprocessors},
                    {"memory_bytes", gpu.memory_bytes}});
  }
  Json libraries = Json::array();
  for (const auto& [name, version, load_error] : report.libraries) {
    libraries.emplace_back(
        Json{{"name", name}, {"version", to_nullable(version)}, {"problem", to_nullable(load_error)}});
  }
  Json checks = Json::array();
  for (const Check& check : report.checks) {
    checks.push_back({{"family", check.family},
                      {"kernels", get_kernels_name(check)},
                      {"precision", get_precision_name(check)},
                      {"status", get_outcome_name(check)},
                      {"error", check.error},
                      {"note", to_nullable(check.note)}});
  }
  const Json cpu{{"name", report.cpu}, {"instruction_set", report.instruction_set}, {"threads", report.threads}};
  return {{"ok", report.count(Check::Outcome::failed) == 0},
          {"cpu", cpu},
          {"gpus", std::move(gpus)},
          {"driver", to_nullable(report.facts.driver)},
          {"runtime", to_nullable(report.facts.runtime)},
          {"architectures", report.facts.architectures},
          {"libraries", std::move(libraries)},
          {"device", to_nullable(report.tested)},
          {"problem", to_nullable(report.error_message)},
          {"checks", std::move(checks)}};
}

std::string format_machine(const DoctorReport& report) {
  std::string text;
  const auto line = [&](const std::string& topic, std::string value) {
    std::ranges::replace(value, '\n', ' ');
    text += std::format("{:<11}{}\n", topic, value);
  };
  const cuda::SystemInfo& facts = report.facts;
  line("CPU", std::format("{}, {} thread{}", report.cpu, report.threads, report.threads == 1 ? "" : "s"));
  for (std::size_t index = 0; index < facts.devices.size(); ++index) {
    const cuda::DeviceProperties& gpu = facts.devices[index];
    line(std::format("cuda:{}", index),
         std::format("{}, sm_{}, {} multiprocessors, {}", gpu.name, gpu.capability, gpu.multiprocessors,
                     terminal::format_bytes(static_cast<std::int64_t>(gpu.memory_bytes))));
  }
  if (facts.runtime.empty()) return text;
  line("Driver", facts.driver.empty() ? "none" : "for CUDA " + facts.driver);
  line("Runtime", "CUDA " + facts.runtime);
  line("Built for", facts.architectures.empty() ? "" : "sm_" + join(facts.architectures, ", sm_"));
  for (const auto& [name, version, load_error] : report.libraries) line(name, version.empty() ? load_error : version);
  return text;
}

std::string format_checks(const DoctorReport& report) {
  if (report.tested.empty()) return std::format("No GPU was tested: {}\n", report.error_message);
  terminal::Table table{{{"family"},
                         {"kernels"},
                         {"precision"},
                         {"error", terminal::Align::right},
                         {.title = "result", .max_width = 200}}};
  for (const Check& check : report.checks) {
    table.add_row({check.family, get_kernels_name(check), get_precision_name(check),
                   std::isnan(check.error) ? "-" : std::format("{:.1e}", check.error),
                   get_outcome_name(check) + (check.note.empty() ? "" : ": " + check.note)});
  }
  const int failed = report.count(Check::Outcome::failed);
  return std::format(
      "{}{} against the CPU: {} ok, {} failed, {} skipped\n{}", table.render(), report.tested,
      report.count(Check::Outcome::ok), failed, report.count(Check::Outcome::skipped),
      failed == 0 ? "" : "Train with --kernels own if only vendor kernels fail, and else with --device cpu.\n");
}

int run_doctor(const Arguments& arguments, const Output& output) {
  const std::optional<Device> requested = read_hardware(arguments).device;
  DoctorReport report;
  if (!requested) report.error_message = cuda::probe_devices().reason;
  if (requested == Device::cpu()) report.error_message = "--device is cpu.";
  if (report.error_message.empty()) {
    const Device gpu = requested.value_or(Device::cuda());
    output.console.print(std::format("Testing {}", gpu.backend().name()));
    report.tested = to_string(gpu);
    report.checks = check_kernels(gpu, report.libraries);
  }
  output.write(arguments.json ? train::format_json(make_doctor_json(report))
                              : format_machine(report) + '\n' + format_checks(report));
  return report.count(Check::Outcome::failed) == 0 ? exit_success : exit_run_failed;
}

}  // namespace

Command make_doctor_command() {
  return {"doctor",
          "Show the CPU, GPU and libraries, and test the GPU's kernels against the CPU",
          "wick doctor",
          {{"--device", "DEVICE", "The GPU to test: cuda or cuda:N (the first, if there is one)", &Arguments::device},
           option::json,
           option::quiet},
          run_doctor};
}

}  // namespace wick::cli
