#pragma once

#include <stdexcept>

#include "wick/kernels/backend.h"

namespace wick {

/// An argument or a file is invalid. The message gives the cause, the location and a hint.
class InputError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

using kernels::DeviceError;

}  // namespace wick
