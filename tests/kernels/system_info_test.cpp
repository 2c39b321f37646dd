#include "wick/kernels/cpu/system_info.h"

#include <gtest/gtest.h>

#include <cmath>

#include "wick/kernels/cpu/cgroup.h"
#include "wick/tests/data/samples.h"

namespace wick::kernels::cpu {
namespace {

TEST(SystemInfo, CpuQuotaIsTheMinimumOverAncestorCgroups) {
  const test::TemporaryDirectory root;
  const auto get_quota = [&] { return get_cpu_quota(root.path()); };
  root.write("proc/self/cgroup", "3:cpu,cpuacct:/\n0::/pod/app\n");
  root.write("sys/fs/cgroup/pod/app/cpu.max", "max 100000");
  EXPECT_EQ(get_quota(), HUGE_VAL);
  root.write("sys/fs/cgroup/pod/cpu.max", "250000 100000");
  EXPECT_EQ(get_quota(), 3);
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(get_quota(), 3);
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000");
  EXPECT_EQ(get_quota(), 1);
}

/// The version 1 hierarchy of a Slurm job with 8000 bytes and 6 cores, of which this process is task 0.
class SlurmCgroups : public testing::Test {
 protected:
  SlurmCgroups() {
    root.write("proc/self/cgroup", make_membership("task_0"));
    for (const std::string cgroup : {"", "slurm/job_7/step_0/task_0/"})
      root.write("sys/fs/cgroup/memory/" + cgroup + "memory.limit_in_bytes", "9223372036854771712");
    root.write("sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes", "8000");
    root.write("sys/fs/cgroup/cpu/slurm/job_7/cpu.cfs_quota_us", "600000");
    root.write("sys/fs/cgroup/cpu/slurm/job_7/cpu.cfs_period_us", "100000");
  }
  ~SlurmCgroups() override { get_peer_processes().clear(); }

  static std::string make_membership(const std::string& task) {
    const std::string path = "/slurm/job_7/step_0/" + task;
    return "9:cpuset:/other\n5:memory:" + path + "\n3:cpu,cpuacct:" + path + "\n0::/\n";
  }

  test::TemporaryDirectory root;
};

TEST_F(SlurmCgroups, LimitsOfAncestorsApply) {
  EXPECT_EQ(read_cgroup_limits(root.path()).memory_bytes, 8000);
  EXPECT_EQ(read_cgroup_limits(root.path()).cores, 6);
}

TEST_F(SlurmCgroups, EachLimitIsDividedAmongTheProcessesThatItCovers) {
  get_peer_processes() = {{make_membership("task_1")}, {"5:memory:/slurm/job_70\n3:cpu:/slurm/job_70\n"}};
  EXPECT_EQ(read_cgroup_limits(root.path()).memory_bytes, 4000);
  EXPECT_EQ(read_cgroup_limits(root.path()).cores, 3);
  root.write("sys/fs/cgroup/memory/slurm/job_7/step_0/task_0/memory.limit_in_bytes", "3000");
  EXPECT_EQ(read_cgroup_limits(root.path()).memory_bytes, 3000);
}

TEST_F(SlurmCgroups, AContainerMayMountASubtreeAnywhere) {
  root.write("proc/self/mountinfo", "35 25 0:30 /slurm/job_7 /cgroup/memory rw shared:9 - cgroup cgroup rw,memory\n");
  root.write("cgroup/memory/step_0/memory.limit_in_bytes", "500");
  EXPECT_EQ(read_cgroup_limits(root.path()).memory_bytes, 500);
}

}  // namespace
}  // namespace wick::kernels::cpu
