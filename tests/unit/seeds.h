// How many seeds a costly property test tries.
#pragma once

namespace sheaf {

// The sanitizers make each seed ten times as slow, and the release build tries all of them.
constexpr unsigned seeds(unsigned all) {
#ifdef SHEAF_SANITIZED
  return all / 3;
#else
  return all;
#endif
}

}  // namespace sheaf
