#include "wick/apps/cli/device.h"

#include <algorithm>
#include <charconv>
#include <format>

#include "wick/apps/recipe/spelling.h"
#include "wick/core/require.h"
#include "wick/kernels/cpu/backend.h"
#include "wick/kernels/cuda/backend.h"

namespace wick::cli {
namespace {

std::optional<Device> read_device(std::string_view text, int gpu) {
  if (recipe::is_same_name(text, "auto")) return std::nullopt;
  if (recipe::is_same_name(text, "cpu")) return Device::cpu();
  if (recipe::is_same_name(text, "cuda")) return Device::cuda(gpu);
  constexpr std::string_view prefix = "cuda:";
  int index = -1;
  const char* end = text.data() + text.size();
  require(text.starts_with(prefix) && std::from_chars(text.data() + prefix.size(), end, index).ptr == end && index >= 0,
          "--device must be auto, cpu, cuda or cuda:N, not \"{}\".", text);
  return Device::cuda(index);
}

kernels::KernelChoice read_kernels(const std::string& text) {
  const recipe::Names names{"auto", "own", "vendor"};
  const auto found = std::ranges::find_if(names, [&](auto name) { return recipe::is_same_name(text, name); });
  require(found != names.end(), "--kernels: unknown choice \"{:.60}\".\n{}", text, recipe::suggest_name(text, names));
  return static_cast<kernels::KernelChoice>(found - names.begin());
}

StartedDevice initialize_device(Device device, int threads, std::string_view reason = {}) {
  std::string text = std::format("Device: {}, {}", device, device.backend().name());
  if (device == Device::cpu()) text += std::format(", {} thread{}", threads, threads == 1 ? "" : "s");
  return {device, text += reason};
}

StartedDevice choose_device(const Hardware& hardware) {
  if (hardware.device) return initialize_device(*hardware.device, hardware.threads);
  kernels::cuda::Availability gpus = kernels::cuda::probe_devices();
  try {
    if (gpus.devices > 0)
      return initialize_device(Device::cuda(hardware.gpu), hardware.threads,
                               hardware.gpu == 0 ? ", the first GPU found" : "");
  } catch (const DeviceError& error) {
    gpus.reason = error.what();
  }
  return initialize_device(Device::cpu(), hardware.threads, "\nNo GPU is used: " + gpus.reason);
}

}  // namespace

Hardware read_hardware(const Arguments& arguments, int local_rank) {
  const int gpu = local_rank == 0 ? 0 : local_rank % std::max(kernels::cuda::probe_devices().devices, 1);
  return {read_device(arguments.device, gpu),
          arguments.threads > 0 ? arguments.threads : kernels::cpu::get_available_threads(),
          read_kernels(arguments.kernels), gpu};
}

StartedDevice start_device(const Hardware& hardware) {
  StartedDevice started = choose_device(hardware);
  if (started.device == Device::cpu() || hardware.kernels != kernels::KernelChoice::vendor) return started;
  for (const kernels::cuda::LibraryInfo& library : kernels::cuda::list_libraries()) {
    if (library.version.empty()) throw DeviceError{library.error_message};
  }
  return started;
}

}  // namespace wick::cli
