#include "wick/kernels/cpu/system_info.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "wick/kernels/cpu/backend.h"
#include "wick/kernels/cpu/cgroup.h"

namespace wick::kernels::cpu {
namespace {

double get_resident_limit() {
  static const double bytes = [] {
    const double physical = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    return std::min(physical / static_cast<double>(1 + get_peer_processes().size()), read_cgroup_limits().memory_bytes);
  }();
  return bytes;
}

/// What `ulimit -v` sets.
double get_address_space_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) == 0 ? static_cast<double>(limit.rlim_cur) : HUGE_VAL;
}

}  // namespace

double get_cpu_quota(const std::filesystem::path& root) { return std::ceil(read_cgroup_limits(root).cores); }

int get_available_threads() {
  static const int threads = [] {
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
    const auto sharing_count = 1 + std::ranges::count_if(get_peer_processes(), &PeerProcess::shares_cores);
    const int core_share = cores / static_cast<int>(sharing_count);
    return static_cast<int>(std::clamp<double>(core_share, 1, get_cpu_quota("/")));
  }();
  return threads;
}

std::size_t get_memory_limit() {
  return static_cast<std::size_t>(std::min(get_resident_limit(), get_address_space_limit()));
}

std::size_t get_available_memory() {
  double mapped = 0;
  double resident = 0;
  std::ifstream{"/proc/self/statm"} >> mapped >> resident;
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  return static_cast<std::size_t>(
      std::max(0.0, std::min(get_resident_limit() - resident * page, get_address_space_limit() - mapped * page)));
}

int get_cache_bytes(int level) {
  static const int l1_bytes = std::max(static_cast<int>(sysconf(_SC_LEVEL1_DCACHE_SIZE)), 32 << 10);
  static const int l2_bytes = std::max(static_cast<int>(sysconf(_SC_LEVEL2_CACHE_SIZE)), 256 << 10);
  return level == 1 ? l1_bytes : l2_bytes;
}

std::string get_processor_name() {
  std::ifstream file{"/proc/cpuinfo"};
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name")) return line.substr(std::min(line.find(':') + 2, line.size()));
  }
  return "CPU";
}

}  // namespace wick::kernels::cpu
