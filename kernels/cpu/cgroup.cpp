#include "wick/kernels/cpu/cgroup.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <optional>
#include <sstream>

namespace wick::kernels::cpu {
namespace {

namespace fs = std::filesystem;

/// Whether the comma-separated `list` has `item`. An empty list has the empty item.
bool has_list_item(const std::string& list, const std::string& item) {
  return (',' + list + ',').contains(',' + item + ',');
}

/// `membership` has lines such as "4:cpu,cpuacct:/slurm/job_7". The `controller` of version 2 is empty.
std::optional<fs::path> find_cgroup_path(const std::string& membership, const std::string& controller) {
  std::istringstream lines{membership};
  for (std::string id, controllers, path;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path);) {
    if (has_list_item(controllers, controller)) return path;
  }
  return std::nullopt;
}

struct CgroupMount {
  fs::path cgroup;  ///< the cgroup at `directory`; in a container it may not be "/"
  fs::path directory;
};

/// The fields of mountinfo are "id parent device root directory options [tags] - type source super_options".
CgroupMount find_cgroup_mount(const fs::path& root, const std::string& controller) {
  CgroupMount mount{"/", root / "sys/fs/cgroup" / controller};
  std::ifstream file{root / "proc/self/mountinfo"};
  for (std::string line; std::getline(file, line);) {
    if (!line.contains(controller.empty() ? " - cgroup2 " : " - cgroup ")) continue;
    std::istringstream stream{line};
    const std::vector<std::string> fields{std::istream_iterator<std::string>{stream}, {}};
    if (fields.size() > 4 && (controller.empty() || has_list_item(fields.back(), controller)))
      mount = {fields[3], root / fs::path{fields[4]}.relative_path()};
  }
  return mount;
}

bool is_within(const fs::path& path, const fs::path& ancestor) {
  return std::ranges::mismatch(ancestor, path).in1 == ancestor.end();
}

/// The minimum of read_limit(directory) / process count, over this process's cgroup and its visible ancestors.
double get_min_share(const fs::path& root, const std::string& controller, const auto& read_limit) {
  const std::optional<fs::path> own = find_cgroup_path(read_cgroup_membership(root), controller);
  if (!own) return HUGE_VAL;
  const CgroupMount mount = find_cgroup_mount(root, controller);
  double share = HUGE_VAL;
  for (fs::path cgroup = is_within(*own, mount.cgroup) ? *own : mount.cgroup;; cgroup = cgroup.parent_path()) {
    const auto peer_count = std::ranges::count_if(get_peer_processes(), [&](const PeerProcess& peer) {
      return is_within(find_cgroup_path(peer.cgroup_membership, controller).value_or(*own), cgroup);
    });
    share = std::min(share, read_limit(mount.directory / cgroup.lexically_relative(mount.cgroup)) /
                                static_cast<double>(1 + peer_count));
    if (cgroup == mount.cgroup || !cgroup.has_relative_path()) return share;
  }
}

/// Parses field `field_index` of a file. Returns infinity (no limit) for a missing file, "max" or -1.
double read_limit_field(const fs::path& path, int field_index = 0) {
  std::ifstream file{path};
  double limit = 0;
  for (int i = 0; i <= field_index; ++i) file >> limit;
  return file && limit > 0 ? limit : HUGE_VAL;
}

double get_core_count(double quota, double period) { return std::isfinite(period) ? quota / period : HUGE_VAL; }

}  // namespace

std::vector<PeerProcess>& get_peer_processes() {
  static std::vector<PeerProcess> peers;
  return peers;
}

std::string read_cgroup_membership(const fs::path& root) {
  std::ifstream file{root / "proc/self/cgroup"};
  std::string membership;
  std::getline(file, membership, '\0');
  return membership;
}

CgroupLimits read_cgroup_limits(const fs::path& root) {
  const auto read_v1_memory = [](const fs::path& cgroup) { return read_limit_field(cgroup / "memory.limit_in_bytes"); };
  const auto read_v2_memory = [](const fs::path& cgroup) { return read_limit_field(cgroup / "memory.max"); };
  const auto read_v1_cores = [](const fs::path& cgroup) {
    return get_core_count(read_limit_field(cgroup / "cpu.cfs_quota_us"),
                          read_limit_field(cgroup / "cpu.cfs_period_us"));
  };
  const auto read_v2_cores = [](const fs::path& cgroup) {
    return get_core_count(read_limit_field(cgroup / "cpu.max"), read_limit_field(cgroup / "cpu.max", 1));
  };
  return {std::min(get_min_share(root, "memory", read_v1_memory), get_min_share(root, "", read_v2_memory)),
          std::min(get_min_share(root, "cpu", read_v1_cores), get_min_share(root, "", read_v2_cores))};
}

}  // namespace wick::kernels::cpu
