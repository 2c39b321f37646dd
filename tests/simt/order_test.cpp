// A race-free kernel gives bitwise equal results for any execution order of threads and blocks. The tests that compare
// with the reference use the shuffled order.
#include "wick/kernels/cuda/backend.h"
#include "wick/tests/simt/emulated_test.h"
#include "wick/tests/simt/sample.h"

namespace wick::simt {
namespace {

class ThreadOrder : public EmulatedTest, public testing::WithParamInterface<std::string> {};

TEST_P(ThreadOrder, leaves_results_bitwise_equal) {
  // Races are in code that both precisions share, so the cases alternate between them.
  bool tf32 = false;
  for (const cases::Case& test_case : sample_for_sanitizers(GetParam())) {
    tf32 = !tf32;
    const auto run_in_order = [&](Order order) {
      get_machine().order = order;
      cases::Instance instance{kernels::cuda::get_backend(0), test_case};
      instance.run({.precision = tf32 ? kernels::Precision::tf32 : kernels::Precision::fp32,
                    .kernels = kernels::KernelChoice::own});
      return instance.read_outputs();
    };
    const std::vector<std::byte> shuffled = run_in_order(Order::shuffled);
    EXPECT_TRUE(run_in_order(Order::forward) == shuffled) << test_case.name;
    EXPECT_TRUE(run_in_order(Order::reversed) == shuffled) << test_case.name;
  }
}

INSTANTIATE_TEST_SUITE_P(, ThreadOrder, testing::ValuesIn(cases::list_families()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace wick::simt
