#include "wick/core/settings.h"

namespace wick {

Settings& settings() {
  thread_local Settings current;
  return current;
}

}  // namespace wick
