// Operand and case name helpers that several builders share.
#pragma once

#include <string>
#include <vector>

#include "wick/tests/kernels/cases/builders.h"

namespace wick::cases {

/// The identity activation gets no `saved` operand.
kernels::ActivationBackward make_activation_backward(Operands& operands, int count, kernels::Activation activation,
                                                     const Values& at);
kernels::ActivationBackward make_activation_backward(Operands& operands, int count, kernels::Activation activation);
float* make_bias(Operands& operands, int count, kernels::Activation activation);
/// `count` is that of the pooled output.
kernels::PooledGradient make_pooled_gradient(Operands& operands, int count, const Fusion& fusion);
kernels::IterationShape make_iteration_shape(const std::vector<int>& sizes);
kernels::Update make_update(Operands& operands, const std::string& name, int count, Optimizer optimizer);
kernels::LinearForward make_linear_forward(Operands& operands, const kernels::LinearShape& shape, const Fusion& fusion);

/// Returns " " + text if `applies`, or an empty string. describe() likewise omits default values.
std::string format_if(bool applies, const std::string& text);
std::string describe(const std::string& operand, const Values& values);
std::string describe(kernels::Activation activation);
std::string describe(Optimizer optimizer);
std::string describe_steps(int steps);
std::string describe_pool(const Fusion& fusion);
std::string describe(const std::vector<int>& sizes);
std::string describe(kernels::Extent extent);
std::string describe(const kernels::Window& window);
std::string describe(const kernels::LinearShape& shape);

}  // namespace wick::cases
