#include "wick/tests/core/random_graph.h"

#include "wick/core/settings.h"
#include "wick/layers/optim/optimizer.h"
#include "wick/tests/core/checks.h"

namespace wick::test {
namespace {

struct Outcome {
  double loss;
  std::vector<std::vector<float>> gradients;
  std::vector<std::vector<float>> updated;
};

Outcome take_step(const RandomGraph& graph, Device device, bool read_loss_first) {
  std::vector<Tensor> leaves;
  for (const auto& [shape, elements] : graph.leaves()) {
    leaves.push_back(Tensor::from<float>({elements.begin(), elements.end()}, shape).to(device).set_requires_grad());
  }
  optim::Sgd optimizer{leaves, {.lr = 1}};
  const Tensor loss = graph.record(leaves);
  if (read_loss_first) loss.item();
  loss.backward();
  optimizer.step();

  Outcome outcome{loss.item()};
  for (const Tensor& leaf : leaves) {
    outcome.gradients.push_back(leaf.grad().to_vector());
    outcome.updated.push_back(leaf.to_vector());
  }
  return outcome;
}

/// A random direction of +1 and -1 for each leaf, and the reference's slope along it by central differences.
struct Probe {
  std::vector<double> direction;
  double slope;
};

std::vector<Probe> probe_leaves(const RandomGraph& graph, unsigned seed) {
  constexpr double nudge = 1e-7;
  std::mt19937 random{seed};
  std::vector<Probe> probes;
  for (std::size_t leaf = 0; leaf < graph.leaves().size(); ++leaf) {
    Probe& probe = probes.emplace_back();
    auto up = graph.leaves();
    auto down = graph.leaves();
    for (std::size_t i = 0; i < up[leaf].elements.size(); ++i) {
      probe.direction.push_back(random() % 2 == 0 ? 1 : -1);
      up[leaf].elements[i] += nudge * probe.direction[i];
      down[leaf].elements[i] -= nudge * probe.direction[i];
    }
    probe.slope = (graph.reference(up) - graph.reference(down)) / (2 * nudge);
  }
  return probes;
}

WICK_ON_EACH_DEVICE(RandomGraphs);

TEST_P(RandomGraphs, agree_with_float64_and_finite_differences_whether_fused_or_not) {
  for (unsigned seed = 0; seed < (device == Device::cpu() ? 200 : 60); ++seed) {
    const RandomGraph graph{seed};
    const double loss = graph.reference(graph.leaves());
    const auto probes = probe_leaves(graph, seed);
    for (const bool fusion : {true, false}) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", fusion " << fusion << ": " << graph.description());
      const Scoped scope{settings().fusion, fusion};
      const Outcome outcome = take_step(graph, device, seed % 4 == 0);
      ASSERT_NEAR(outcome.loss, loss, 2e-5 * (1 + std::abs(loss)));
      for (std::size_t leaf = 0; leaf < probes.size(); ++leaf) {
        double slope = 0;
        double size = 1 + std::abs(loss);
        for (std::size_t i = 0; i < probes[leaf].direction.size(); ++i) {
          const float gradient = outcome.gradients[leaf][i];
          slope += gradient * probes[leaf].direction[i];
          size += std::abs(gradient);
          ASSERT_EQ(outcome.updated[leaf][i], static_cast<float>(graph.leaves()[leaf].elements[i]) - gradient);
        }
        ASSERT_NEAR(slope, probes[leaf].slope, 2e-5 * size) << "leaf " << leaf;
      }
    }
  }
}

}  // namespace
}  // namespace wick::test
