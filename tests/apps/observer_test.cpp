// Training and sweeping through the library, without a console.
#include "wick/apps/train/observer.h"

#include <gmock/gmock.h>

#include <format>
#include <map>
#include <mutex>

#include "wick/apps/train/fingerprint.h"
#include "wick/apps/train/resume.h"
#include "wick/apps/train/run_files.h"
#include "wick/apps/train/sweep.h"
#include "wick/tests/apps/cli_fixture.h"

namespace wick::test {
namespace {

using testing::ElementsAre;

struct RecordingObserver : train::Observer {
  bool is_stop_requested() const override { return stops_after_epoch && !events.empty(); }
  bool is_progress_enabled() const override { return true; }
  void on_epoch_end(const train::Run& run) override { record(run, std::format("epoch {}", run.epochs.size())); }
  void on_run_end(const train::Run& run) override { record(run, to_string(run.status)); }

  void on_resume(const train::Run& run, const EpochPosition& position) override {
    record(run, std::format("resume {}+{}", run.epochs.size(), position.batches_done));
  }

  void on_progress(const train::Run& /*run*/, const EpochProgress& progress) override {
    const std::scoped_lock lock{mutex};
    batch_count = progress.batches;
  }

  void record(const train::Run& run, const std::string& event) {
    const std::scoped_lock lock{mutex};
    events[run.job->recipe.name].push_back(event);
  }

  bool stops_after_epoch = false;
  std::mutex mutex;
  std::map<std::string, std::vector<std::string>> events;  ///< by the run's name
  int batch_count = 0;
};

class TrainingLibrary : public CliFixture {
 protected:
  void SetUp() override { testing::internal::CaptureStderr(); }
  void TearDown() override { EXPECT_EQ(testing::internal::GetCapturedStderr(), ""); }

  static std::vector<train::Job> load_checked_jobs(const std::string& file) {
    std::vector<train::Job> jobs = train::load_jobs(read_study(recipe::find_source(file)).trials);
    check_models(jobs, Device::cpu());
    return jobs;
  }

  static void train_or_resume(const train::Job& job, train::Observer& observer) {
    const train::OutputDirectory output_directory{"library", "", {}, true};
    train::Run run{.job = &job, .directory = output_directory.path()};
    train::set_data_fingerprints({&run, 1});
    validate_resume(run);
    nn::Sequential model = build_model(job.recipe, job.task);
    train_single_run(run, model, {[] { return 1; }}, observer);
  }
};

TEST_F(TrainingLibrary, StopsOnRequestAndResumesToTheCommandsModel) {
  const std::vector<train::Job> jobs = load_checked_jobs("net.toml");
  RecordingObserver first;
  first.stops_after_epoch = true;
  train_or_resume(jobs.front(), first);
  EXPECT_THAT(first.events["net"], ElementsAre("epoch 1", "interrupted"));
  EXPECT_EQ(first.batch_count, 6);

  RecordingObserver second;
  train_or_resume(jobs.front(), second);
  EXPECT_THAT(second.events["net"], ElementsAre("resume 1+0", "epoch 2", "epoch 3", "finished"));
  ASSERT_EQ(wick("train net.toml --device cpu --out command").status, 0);
  EXPECT_TRUE(read("library/model.safetensors") == read("command/model.safetensors"));
}

TEST_F(TrainingLibrary, ReportsTheEventsOfEachRunOfASweep) {
  write_sweep(
      "[[trial]]\nname = 'a'\nepochs = 2\n[[trial]]\nname = 'b'\noptimizer = 'sgd'\nlr = 1e30\nweight_decay = 1\n");
  const std::vector<train::Job> jobs = load_checked_jobs("sweep.toml");
  train::Sweep sweep{.runs = list_runs(jobs, 1, Device::cpu())};
  const auto output_directory = open_sweep(sweep, "s", false, 1);
  RecordingObserver observer;
  run_sweep(sweep, {.threads = 2}, observer);
  EXPECT_THAT(observer.events["a"], ElementsAre("epoch 1", "epoch 2", "finished"));
  EXPECT_THAT(observer.events["b"], ElementsAre("diverged"));
  EXPECT_EQ(Json{read("s/1-a/metrics.json")}.size("/epochs"), 2U);
}

}  // namespace
}  // namespace wick::test
