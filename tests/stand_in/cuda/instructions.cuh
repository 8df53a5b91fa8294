#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

// What src/cuda/instructions.cuh asks of the GPU, as the PTX manual describes it.

#define FOOTHILL_UNROLL
#define FOOTHILL_NO_UNROLL

namespace foothill::cuda {

template <class T>
T* shared_memory() {
  return reinterpret_cast<T*>(stand_in::running.shared);
}

inline int afresh(int value) { return value; }

inline float widen_f16(std::uint16_t code) {
  const unsigned magnitude = code & 0x7FFFU;
  const float value = magnitude >= 0x7C00 ? __uint_as_float(magnitude << 13 | 0x7F800000)
                                          : __uint_as_float(magnitude << 13) * 0x1p112F;
  return code == magnitude ? value : -value;
}

inline std::uint32_t narrow_to_f16(float low, float high) {
  const auto code = [](float x) -> std::uint32_t {
    if (std::isnan(x)) return 0x7FFF;
    const float magnitude = std::fmin(std::fabs(x), 65536.0F);
    const int exponent = std::ilogb(std::fmax(magnitude, 0x1p-14F));
    return (std::signbit(x) ? 0x8000 : 0) + ((exponent + 14) << 10) +
           static_cast<int>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
  };
  return code(low) | code(high) << 16;
}

inline std::uint32_t narrow_to_bf16(float low, float high) {
  const auto code = [](float x) {
    return std::isnan(x) ? 0x7FFF
                         : (__float_as_uint(x) + 0x7FFF + (__float_as_uint(x) >> 16 & 1)) >> 16;
  };
  return code(low) | code(high) << 16;
}

/// Odd threads act as an older GPU does, so that the tests cover both ways.
template <int MantissaBits>
bool narrow_to_f8(float low, float high, std::uint16_t& pair) {
  if (threadIdx.x % 2 != 0) return false;
  const auto code = [](float x) {
    constexpr int kLeastExponent = MantissaBits == 3 ? -6 : -14;
    if (std::isnan(x)) return 0x7F;
    const float magnitude = std::fmin(std::fabs(x), MantissaBits == 3 ? 448.0F : 57344.0F);
    const int exponent = std::ilogb(std::fmax(magnitude, std::ldexp(1.0F, kLeastExponent)));
    return (std::signbit(x) ? 0x80 : 0) + ((exponent - kLeastExponent) << MantissaBits) +
           static_cast<int>(std::nearbyint(std::ldexp(magnitude, MantissaBits - exponent)));
  };
  pair = static_cast<std::uint16_t>(code(low) | code(high) << 8);
  return true;
}

inline float flushed(float x) {
  return std::fabs(x) < std::numeric_limits<float>::min() ? std::copysign(0.0F, x) : x;
}
inline float quick_exp2(float x) { return flushed(std::exp2(x)); }
inline float quick_reciprocal(float x) { return flushed(1 / flushed(x)); }

/// +0 counts as greater than -0.
inline float maximum(float x, float y) {
  if (std::isunordered(x, y)) return __uint_as_float(0x7FFFFFFF);
  return x > y || (x == y && !std::signbit(x)) ? x : y;
}

inline float minimum(float x, float y) { return -maximum(-x, -y); }

/// Its sums are truncated, as those of the tensor cores are.
__attribute__((no_sanitize("address", "undefined"))) inline void multiply_tf32(
    std::array<float, 4>& c, const std::array<float, 4>& a, const std::array<float, 2>& b) {
  const auto pair = [](float low, float high) {
    return (std::uint64_t{__float_as_uint(high)} << 32 | __float_as_uint(low)) & 0xFFFFE000FFFFE000;
  };
  const stand_in::Offer* const lanes =
      stand_in::meet_warp({pair(a[0], a[2]), pair(a[1], a[3]), pair(b[0], b[1])}).data();
  const unsigned lane = threadIdx.x % stand_in::kLanes;
  for (unsigned i = 0; i < 4; ++i) {
    double sum = c[i];
    for (unsigned t = 0; t < 4; ++t) {
      const auto row = std::bit_cast<std::array<float, 2>>(lanes[lane / 4 * 4 + t][i / 2]);
      const auto column =
          std::bit_cast<std::array<float, 2>>(lanes[(lane % 4 * 2 + i % 2) * 4 + t][2]);
      sum += double{row[0]} * column[0] + double{row[1]} * column[1];
    }
    c[i] = static_cast<float>(std::bit_cast<double>(std::bit_cast<std::uint64_t>(sum) >> 29 << 29));
  }
}

inline void start_copy(float* to, const float* from) {
  *to = *from;  // The sanitizers see only this.
  stand_in::defer_copy(to, from);
}

inline void commit_copies() { stand_in::close_copies(); }

template <int Pending>
void await_copies() {
  stand_in::make_copies(Pending);
}

inline uint4 poll(const uint4* address) {
  stand_in::give_way();
  return *address;
}

inline void post(std::uint32_t* address, std::uint32_t word) { *address = word; }

}  // namespace foothill::cuda
