#pragma once

#include <list>
#include <memory>
#include <vector>

#include "wick/core/plan/capture.h"
#include "wick/core/plan/plan.h"
#include "wick/kernels/backend.h"

namespace wick::plan {

/// An LRU cache of one thread's plans on one device.
class Cache {
 public:
  /// A plan, and its last compiled program, which stays valid while `bindings` and `options` do not change.
  struct Entry {
    Graph graph;
    bool fusion;
    Plan plan;
    std::vector<Binding> bindings;
    kernels::Options options = {};
    std::unique_ptr<kernels::Program> program = nullptr;
  };

  /// Plans the graph if it is new. The entry is valid until the next call.
  Entry& find(const Capture& capture, bool fusion) {
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
      if (entry->fusion == fusion && capture == entry->graph) {
        entries_.splice(entries_.begin(), entries_, entry);
        return entries_.front();
      }
    }
    if (entries_.size() == capacity) entries_.pop_back();
    const Graph graph = capture.graph();
    entries_.push_front({graph, fusion, Plan{graph, fusion}, std::vector<Binding>(graph.arrays.size())});
    return entries_.front();
  }

 private:
  static constexpr std::size_t capacity = 32;

  std::list<Entry> entries_;  // Most recent first, so a loop's plan is at the front and needs no hash.
};

}  // namespace wick::plan
