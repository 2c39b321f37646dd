#include "wick/tests/kernels/cases/case.h"

#include "wick/tests/reference/reference.h"

namespace wick::cases {

Instance::Instance(kernels::Backend& backend, const Case& source)
    : backend_{backend}, operands_{backend, source.steps}, launch_{source.build(operands_), source.name} {}

void Instance::run(const kernels::Options& options) {
  backend_.compile({launch_}, options)->run(operands_.steps(), {});
}

std::string Instance::check(kernels::Precision precision) {
  for (; reference_steps_ < operands_.steps(); ++reference_steps_) {
    kernels::for_each_op(launch_.descriptor, reference::Reference{operands_.get_memory(), precision, reference_steps_});
  }
  return operands_.find_mismatches();
}

}  // namespace wick::cases
