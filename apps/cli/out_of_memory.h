#pragma once

namespace wick::cli {

inline constexpr const char* out_of_memory_message = "this machine ran out of memory.";

/// For main(). Where a failed allocation cannot be thrown to run_commands(), the process prints an error and exits with
/// 1: in a noexcept function, in stack growth, and in a C library that aborts or crashes after malloc() returns null.
void install_out_of_memory_handlers();

}  // namespace wick::cli
