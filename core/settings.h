#pragma once

#include <string>
#include <utility>

#include "wick/kernels/options.h"

namespace wick {

namespace kernels {
class LaunchGroup;
}

/// How the calling thread records and runs ops. Each thread has its own, and starts with these defaults.
struct Settings {
  kernels::Options backend;
  bool gradients = true;                         ///< whether ops prepare for backward()
  bool fusion = true;                            ///< if false, every op is a separate launch; for tests
  bool initialize = true;                        ///< if false, new layers leave their weights uninitialized
  std::string label;                             ///< of the ops being recorded, in plans and profiles
  kernels::LaunchGroup* launch_group = nullptr;  ///< that runs this thread's programs, while it is a member
};

Settings& settings();

/// Changes a setting until the end of the scope: `Scoped threads{settings().backend.threads, 1};`
template <class T>
class Scoped {
 public:
  Scoped(T& setting, std::type_identity_t<T> value)
      : setting_{setting}, before_{std::exchange(setting, std::move(value))} {}
  ~Scoped() { setting_ = std::move(before_); }
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;

 private:
  T& setting_;
  T before_;
};

/// Disables autograd until the end of the scope.
struct NoGrad {
  Scoped<bool> gradients{settings().gradients, false};
};

}  // namespace wick
