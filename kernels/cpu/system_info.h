// CPU and memory properties and limits, from the operating system.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace wick::kernels::cpu {

std::string get_processor_name();

/// The size of the L1 or L2 data cache, with a conservative default if sysconf() does not report it.
int get_cache_bytes(int level);

/// The cgroup CPU quota in cores, rounded up, read from the files under `root`. Infinity if there is no quota.
double get_cpu_quota(const std::filesystem::path& root);

/// The minimum of physical memory, the cgroup limit and RLIMIT_AS, in bytes.
std::size_t get_memory_limit();

/// The bytes of that limit that are not yet in use.
std::size_t get_available_memory();

}  // namespace wick::kernels::cpu
