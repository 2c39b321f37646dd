#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "wick/core/error.h"

namespace wick::test {

/// Checks that `function` throws an `Error` whose message contains all `substrings`.
template <class Error = InputError>
testing::AssertionResult throws(const auto& function, const std::vector<std::string>& substrings) try {
  function();
  return testing::AssertionFailure() << "nothing was thrown";
} catch (const Error& error) {
  const std::string message = error.what();
  for (const std::string& substring : substrings) {
    if (!message.contains(substring)) {
      return testing::AssertionFailure() << '"' << substring << "\" is not in: " << message;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace wick::test
