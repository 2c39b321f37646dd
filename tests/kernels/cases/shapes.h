// The sizes at which kernels tend to break, and those of the built-in recipes. All are small enough to emulate.
#pragma once

#include <vector>

#include "wick/kernels/shapes.h"

namespace wick::cases {

std::vector<kernels::ConvShape> list_conv_shapes();
std::vector<kernels::LinearShape> list_linear_shapes();
std::vector<kernels::PoolShape> list_pool_shapes();
std::vector<kernels::AverageShape> list_average_shapes();
std::vector<kernels::NormShape> list_norm_shapes();
std::vector<int> list_element_counts();

}  // namespace wick::cases
