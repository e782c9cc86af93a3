// SHEAF_ASSERT states an invariant where the code relies on it. It is checked in builds without NDEBUG, such as the
// sanitizer's, and costs nothing in the others.
#pragma once

#include <cassert>

#ifdef NDEBUG
#define SHEAF_ASSERT(...) static_cast<void>(false && (__VA_ARGS__))
#else
#define SHEAF_ASSERT(...) assert((__VA_ARGS__))
#endif
