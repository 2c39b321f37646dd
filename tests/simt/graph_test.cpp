// Tests of a Program's runtime calls, which only the emulator can count.
#include "wick/kernels/cuda/backend.h"
#include "wick/tests/simt/emulated_test.h"
#include "wick/tests/simt/step_counter.h"

namespace wick::simt {
namespace {

TEST(Graphs, are_captured_for_a_single_step_only_after_repeated_runs) {
  const int captures = get_counts().captures;
  const int graphs = get_counts().graphs_run;
  StepCounter counter{kernels::cuda::get_backend(0), 1};
  for (int i = 0; i < 3; ++i) counter.run(1);
  EXPECT_EQ(counter.read_sum(), 3);
  EXPECT_EQ(get_counts().captures, captures);
  for (int i = 0; i < 97; ++i) counter.run(1);
  EXPECT_EQ(counter.read_sum(), 100);
  EXPECT_EQ(get_counts().captures, captures + 1);
  EXPECT_GE(get_counts().graphs_run, graphs + 80);
}

TEST(Graphs, are_cached_so_that_an_epoch_of_any_other_length_neither_captures_nor_allocates) {
  StepCounter counter{kernels::cuda::get_backend(0), 150};
  counter.run(150);
  const int captures = get_counts().captures;
  const int allocations = get_counts().allocations;
  const int graphs = get_counts().graphs_run;
  counter.run(139);
  EXPECT_EQ(get_counts().captures, captures);
  EXPECT_EQ(get_counts().allocations, allocations);
  EXPECT_EQ(get_counts().graphs_run, graphs + 4);
}

TEST(Graphs, are_queued_ahead_of_each_report_and_its_download_does_not_wait_for_them) {
  StepCounter counter{kernels::cuda::get_backend(0), 400};
  int reports = 0;
  counter.run(400, [&](int done) {
    ++reports;
    EXPECT_EQ(counter.read_sum(), StepCounter::get_expected_sum(done));
    EXPECT_EQ(get_counts().graphs_queued > get_counts().graphs_run, done < 400);
  });
  EXPECT_EQ(reports, 12);
}

TEST(Graphs, are_finished_before_an_exception_from_a_progress_callback_propagates) {
  StepCounter counter{kernels::cuda::get_backend(0), 400};
  EXPECT_THROW(counter.run(400, [](int) { throw std::runtime_error{"stop"}; }), std::runtime_error);
  EXPECT_EQ(get_counts().graphs_queued, get_counts().graphs_run);
  const int before = counter.read_sum();
  counter.run(70);
  EXPECT_EQ(counter.read_sum(), before + StepCounter::get_expected_sum(70));
}

}  // namespace
}  // namespace wick::simt
