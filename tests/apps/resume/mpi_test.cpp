// wick-mpi on three ranks of this machine, which talk over loopback.
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>
#include <format>
#include <regex>

#include "wick/tests/apps/cli_fixture.h"

namespace wick::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Ranks : public CliFixture {
 protected:
  Ranks() {
    write_sweep("[[trial]]\n[[trial]]\noptimizer = 'sgd'\nlr = 1e30\nweight_decay = 1\n[[trial]]\nhidden = 5\n");
  }

  /// `programs` is what follows mpirun's own options, in a shell, and `suffix` ends the line.
  static Result mpirun(const std::string& programs, const std::string& suffix = "") {
    const std::string line =
        WICK_MPIEXEC
        " --allow-run-as-root --oversubscribe --timeout 300 --mca odls_base_sigkill_timeout 0"
        " --mca plm_rsh_agent false --mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo " +
        programs + " >out.txt 2>err.txt </dev/null" + suffix;
    const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
    return {WEXITSTATUS(status), read("out.txt"), read("err.txt")};
  }

  static int count(const std::string& text, const std::string& part) {
    int found = 0;
    for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++found;
    return found;
  }

  static void expect_same_sweep(const Result& result, const Result& alone) {
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(result.out, read("ranks/sweep.json"));
    EXPECT_EQ(strip_volatile_fields(result.out), strip_volatile_fields(alone.out));
    ASSERT_EQ(list_names("ranks"), list_names("alone"));
    for (const std::string& name : list_names("alone")) {
      if (fs::exists("alone/" + name + "/model.safetensors")) expect_same_run("ranks/" + name, "alone/" + name);
    }
    for (const char* chart : {"/accuracy.png", "/comparison.png"}) {
      EXPECT_TRUE(read(std::string{"ranks"} + chart) == read(std::string{"alone"} + chart)) << chart;
    }
  }

  const std::string sweep = " sweep sweep.toml --device cpu --repeats 2 --json ";
  const std::string program = " '" WICK_MPI "'" + sweep;
};

TEST_F(Ranks, GiveTheSweepOfOneProcess) {
  const Result result = mpirun("-n 3" + program + "--out ranks");
  expect_same_sweep(result, wick(sweep + "--out alone"));
  EXPECT_EQ(count(result.err, "Data: digits"), 1);
  EXPECT_EQ(count(result.err, "epoch 3/3"), 4);
  EXPECT_THAT(result.err, HasSubstr("rank 2 on "));
}

TEST_F(Ranks, ResumeWhatAKilledJobLeft) {
  // Runs stopped before their last epoch, after their last checkpoint, before their report, and before starting.
  const Result alone = wick(sweep + "--out alone");
  ASSERT_EQ(wick(sweep + "--out short --set epochs=2").status, 0);
  fs::copy("alone", "ranks", fs::copy_options::recursive);
  for (const char* name : {"sweep.json", "1-sweep-seed0", "1-sweep-seed1/metrics.json",
                           "1-sweep-seed1/model.safetensors", "3-hidden=5-seed0/report.html", "3-hidden=5-seed1"}) {
    ASSERT_GT(fs::remove_all(fs::path{"ranks"} / name), 0U) << name;
  }
  directory.write("ranks/1-sweep-seed0/checkpoint.safetensors", read("short/1-sweep-seed0/checkpoint.safetensors"));
  for (const char* name : {".wick-lock", "1-sweep-seed0/.wick-1-1.tmp"}) directory.write(fs::path{"ranks"} / name, "");

  const Result result = mpirun("-n 3" + program + "--out ranks --resume");
  expect_same_sweep(result, alone);
  EXPECT_EQ(count(result.err, "train loss"), 1 + 3);
  EXPECT_EQ(mpirun("-n 3" + program + "--out ranks --resume").out, result.out);
}

TEST_F(Ranks, SaveCheckpointsWhenMpirunGetsSigusr1) {
  // The shell signals mpirun once both runs have begun.
  const Result result =
      mpirun("-n 2 '" WICK_MPI "' sweep net.toml --device cpu --repeats 2 --set epochs=1000000 --json --out ranks",
             " & until grep -q 'seed 0 .*epoch' err.txt && grep -q 'seed 1 .*epoch' err.txt; do"
             " kill -0 $! || exit; sleep 0.05; done; kill -USR1 $!; wait $!");
  EXPECT_EQ(result.status, 143);
  for (const std::string run : {"ranks/1-net-seed0", "ranks/1-net-seed1"}) {
    EXPECT_EQ(Json{read(run + "/metrics.json")}.text("/status"), "interrupted");
    EXPECT_TRUE(fs::exists(run + "/checkpoint.safetensors"));
  }
}

TEST_F(Ranks, RedoTheRunsOfARankThatCannotWrite) {
  const std::string healthy = " -n 1" + program + "--out ranks --jobs 1 ";
  // Every checkpoint exceeds this file size limit of 2 blocks.
  const std::string failing = R"( -n 1 sh -c 'ulimit -f 2; exec "$0" "$@"')" + program + "--out ranks --jobs 1 ";
  const Result result = mpirun(healthy + ":" + failing + ":" + healthy);
  expect_same_sweep(result, wick(sweep + "--out alone"));
  EXPECT_THAT(result.err, testing::ContainsRegex("other ranks redid [12] runs? that failed on rank 1"));
}

TEST_F(Ranks, DivideTheMemoryOfTheirMachine) {
  const auto get_limit_gibibytes = [&](int rank_count) {
    const std::string error = mpirun(std::format("-n {}{}--set hidden=2000000000", rank_count, program)).err;
    std::smatch match;
    EXPECT_TRUE(std::regex_search(error, match, std::regex{"has ([0-9.]+) GiB"})) << error;
    return std::stod(match[1]);
  };
  EXPECT_NEAR(get_limit_gibibytes(2), get_limit_gibibytes(1) / 2, 0.1);
}

class GpuRanks : public Ranks {
 protected:
  /// The arguments of one rank, whose emulated GPU has a sticky fault after `fault_kernel_count` kernels.
  static std::string make_rank(const std::string& output_directory, int fault_kernel_count = 1'000'000) {
    return std::format(
        " -n 1 env WICK_TEST_FAULT_KERNEL_COUNT={} '{}' sweep net.toml --device cuda --set epochs=1"
        " --repeats 6 --jobs 1 --json --out {} ",
        fault_kernel_count, WICK_MPI_EMULATED, output_directory);
  }
};

TEST_F(GpuRanks, RedoTheRunOfARankWithAStickyFault) {
  const Result expected = mpirun(make_rank("expected"));
  for (const int failing_rank : {0, 1}) {
    const std::string name = std::format("actual-{}", failing_rank);
    const std::string healthy = make_rank(name);
    const std::string failing = make_rank(name, 20);
    const Result result =
        mpirun(failing_rank == 0 ? std::format("{}:{}", failing, healthy) : std::format("{}:{}", healthy, failing));
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(strip_volatile_fields(result.out), strip_volatile_fields(expected.out));
    EXPECT_THAT(result.err, HasSubstr(std::format("other ranks redid 1 run that failed on rank {}", failing_rank)));
    for (const std::string run : {"/1-net-seed0", "/1-net-seed1"}) expect_same_run(name + run, "expected" + run);
  }
}

TEST_F(GpuRanks, ExitWith1WhenEveryDeviceHasFailed) {
  const Result result = mpirun(make_rank("ranks", 20) + ":" + make_rank("ranks", 20));
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("error: 2 of 6 runs failed, and 4 did not start."));
}

TEST_F(Ranks, GiveOneMessageForBadInputWhereverItIsFound) {
  const auto expect_one = [](const std::string& programs, const std::string& message) {
    const Result result = mpirun(programs);
    EXPECT_EQ(result.status, 2) << result.err;
    EXPECT_EQ(count(result.err, "error: "), 1) << result.err;
    EXPECT_THAT(result.err, testing::ContainsRegex(message));
    EXPECT_EQ(result.out, "");
  };
  expect_one("-n 3" + program + "--set epoch=1", "error: --set epoch");
  directory.write("taken/sweep.json", "");
  expect_one("-n 3" + program + "--out taken", "error: taken already holds");
  write_idx_set("other", {.train = 90, .test = 30, .labels = {3, 5, 7}, .height = 8, .width = 8, .seed = 1});
  expect_one("-n 2" + program + ": -n 1" + program + "--set data=other", "error: rank 2 on .*differs from rank 0's");
  EXPECT_FALSE(fs::exists("runs"));
}

}  // namespace
}  // namespace wick::test
