// SHEAF_SIMD compiles a function once for each width of vector, and the loader picks the widest that the processor has.
// Its loops vectorise only in a file that is built with -O3.
#pragma once

#include <span>

#if defined(__x86_64__) && defined(__linux__) && !defined(SHEAF_SANITIZED) && !defined(__clang__)
#define SHEAF_SIMD [[gnu::target_clones("avx512f", "avx2", "default"), gnu::flatten]]
#else
#define SHEAF_SIMD
#endif

namespace sheaf {

bool all_finite(std::span<const double> numbers);

}  // namespace sheaf
