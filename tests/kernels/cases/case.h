// The cases that every back end must pass. The tests and the micro-benchmark share them.
//
//   for (const Case& each : list_cases("conv_forward")) {
//     Instance instance{backend, each};
//     instance.run(options);
//     const std::string mismatches = instance.check(options.precision);  // empty on success
//   }
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "wick/kernels/backend.h"
#include "wick/tests/kernels/cases/operands.h"

namespace wick::cases {

/// A launch descriptor on seeded random data. See builders.h.
struct Case {
  std::string name;
  std::function<kernels::LaunchDescriptor(Operands&)> build;
  int steps = 1;
};

/// The names of the kernel families, such as "conv_forward". They cover every alternative of LaunchDescriptor.
std::vector<std::string> list_families();
std::vector<Case> list_cases(const std::string& family);

/// A case whose operands are on a device.
class Instance {
 public:
  Instance(kernels::Backend& backend, const Case& source);

  const kernels::Launch& launch() const { return launch_; }
  /// Compiles the launch and runs it for the case's steps.
  void run(const kernels::Options& options = {});
  /// Restores the operands' initial contents.
  void reset_operands() { operands_.reset_operands(); }
  /// Compares memory with the reference's after one run. Returns a line for each operand that is wrong.
  /// The reference runs only in the first call, so its precision holds for the later ones.
  std::string check(kernels::Precision precision = kernels::Precision::fp32);
  /// The bytes of all writable operands.
  std::vector<std::byte> read_outputs() const { return operands_.read_outputs(); }

 private:
  kernels::Backend& backend_;
  Operands operands_;
  kernels::Launch launch_;
  int reference_steps_ = 0;
};

}  // namespace wick::cases
