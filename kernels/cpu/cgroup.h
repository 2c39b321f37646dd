// Control group limits, of version 1 and 2, and the other processes that share them.
#pragma once

#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

namespace wick::kernels::cpu {

/// Another process of the same job on this machine, such as an MPI rank.
struct PeerProcess {
  std::string cgroup_membership;  ///< its read_cgroup_membership()
  bool shares_cores = false;      ///< whether its CPU affinity overlaps this process's
};

/// Each memory and thread limit is divided among the processes that it covers. Set this before the first query of one.
std::vector<PeerProcess>& get_peer_processes();

/// The text of /proc/self/cgroup under `root`.
std::string read_cgroup_membership(const std::filesystem::path& root = "/");

/// Infinity stands for no limit.
struct CgroupLimits {
  double memory_bytes = HUGE_VAL;
  double cores = HUGE_VAL;
};

/// This process's minimum share over its cgroups and all their ancestors, from the files under `root`.
CgroupLimits read_cgroup_limits(const std::filesystem::path& root = "/");

}  // namespace wick::kernels::cpu
