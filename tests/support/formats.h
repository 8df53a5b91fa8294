#pragma once

#include <cstdint>

#include "foothill/dtype.h"

// Number formats, worked out in double precision from their definitions. No code is shared with
// the library.

namespace foothill::testing {

/// Whether a dtype is a real floating-point format.
bool is_float(DType dtype);

double decode(DType dtype, std::uint64_t code);

/// The nearest code. Ties go to even, or for HiFloat8 away from zero. Integers must be in range.
std::uint64_t encode(DType dtype, double value);

inline double rounded(DType dtype, double value) { return decode(dtype, encode(dtype, value)); }

/// The distance between neighbouring values of an IEEE-like format, around `value`.
double ulp(DType dtype, double value);

double largest_finite(DType dtype);

}  // namespace foothill::testing
