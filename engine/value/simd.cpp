#include "engine/value/simd.h"

#include <cfloat>
#include <cmath>
#include <cstdint>

namespace sheaf {
namespace {

SHEAF_SIMD int64_t count_not_finite(const double* numbers, size_t count) {
  int64_t others = 0;
  for (size_t i = 0; i < count; ++i) others += std::abs(numbers[i]) <= DBL_MAX ? 0 : 1;
  return others;
}

}  // namespace

bool all_finite(std::span<const double> numbers) { return count_not_finite(numbers.data(), numbers.size()) == 0; }

}  // namespace sheaf
