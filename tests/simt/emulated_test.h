#pragma once

#include <gmock/gmock.h>

#include <string>

#include "wick/kernels/backend.h"
#include "wick/tests/simt/faults.h"
#include "wick/tests/simt/machine.h"

namespace wick::simt {

/// A test that may change the emulated machine.
class EmulatedTest : public testing::Test {
 protected:
  void TearDown() override {
    get_machine() = {};
    get_faults() = {};
  }
};

/// Matches a function that throws a DeviceError whose message contains `substring`.
inline auto fails_with(const std::string& substring) {
  return testing::ThrowsMessage<kernels::DeviceError>(testing::HasSubstr(substring));
}

}  // namespace wick::simt
