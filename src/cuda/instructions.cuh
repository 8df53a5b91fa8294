#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstdint>

// Every instruction that C++ cannot name. The tests' stand-in for a GPU replaces this file.

/// Precedes a loop whose arrays must stay in registers.
#define FOOTHILL_UNROLL _Pragma("unroll")
#define FOOTHILL_NO_UNROLL _Pragma("unroll 1")

namespace foothill::cuda {

/// All of the block's shared memory, aligned to 16 bytes.
template <class T>
__device__ __forceinline__ T* shared_memory() {
  extern __shared__ uint4 memory[];
  return reinterpret_cast<T*>(memory);
}

/// Hides a value's origin, so that what is made of it is not kept in registers from an earlier use.
__device__ __forceinline__ int afresh(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

__device__ __forceinline__ float widen_f16(std::uint16_t code) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(code));
  return value;
}

__device__ __forceinline__ std::uint32_t narrow_to_f16(float low, float high) {
  std::uint32_t pair;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

__device__ __forceinline__ std::uint32_t narrow_to_bf16(float low, float high) {
  std::uint32_t pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

/// Returns false if the GPU has no such instruction.
template <int MantissaBits>
__device__ __forceinline__ bool narrow_to_f8([[maybe_unused]] float low,
                                             [[maybe_unused]] float high,
                                             [[maybe_unused]] std::uint16_t& pair) {
#if __CUDA_ARCH__ >= 890
  if constexpr (MantissaBits == 3) {
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(high), "f"(low));
  }
  return true;
#else
  return false;
#endif
}

/// Within 2 ulp. A denormal result is zero.
__device__ __forceinline__ float quick_exp2(float x) {
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
}

/// Within 1 ulp. Denormals count as zero.
__device__ __forceinline__ float quick_reciprocal(float x) {
  float reciprocal;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(x));
  return reciprocal;
}

/// These two keep a NaN.
__device__ __forceinline__ float maximum(float x, float y) {
  float most;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(most) : "f"(x), "f"(y));
  return most;
}

__device__ __forceinline__ float minimum(float x, float y) {
  float least;
  asm("min.NaN.f32 %0, %1, %2;" : "=f"(least) : "f"(x), "f"(y));
  return least;
}

/// c[16, 8] += a[16, 8] * b[8, 8] across a warp, of the top 19 bits of each factor. Lane 4g + t
/// holds a at [g, t], [g + 8, t], [g, t + 4], [g + 8, t + 4]; b at [t, g], [t + 4, g]; and c at
/// [g, 2t], [g, 2t + 1], [g + 8, 2t], [g + 8, 2t + 1].
__device__ __forceinline__ void multiply_tf32(std::array<float, 4>& c,
                                              const std::array<float, 4>& a,
                                              const std::array<float, 2>& b) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, "
      "%9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(__float_as_uint(a[0])), "r"(__float_as_uint(a[1])), "r"(__float_as_uint(a[2])),
        "r"(__float_as_uint(a[3])), "r"(__float_as_uint(b[0])), "r"(__float_as_uint(b[1])));
}

/// From global to shared memory, in the background.
__device__ __forceinline__ void start_copy(float* to, const float* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(to))),
               "l"(from)
               : "memory");
}

/// Closes this thread's group of copies.
__device__ __forceinline__ void commit_copies() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

/// Waits for all but this thread's latest groups.
template <int Pending>
__device__ __forceinline__ void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

/// Reads what other blocks may be writing. Each word is atomic by itself.
__device__ __forceinline__ uint4 poll(const uint4* address) {
  uint4 words;
  asm volatile("ld.relaxed.gpu.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
               : "l"(address)
               : "memory");
  return words;
}

__device__ __forceinline__ void post(std::uint32_t* address, std::uint32_t word) {
  asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(address), "r"(word) : "memory");
}

}  // namespace foothill::cuda
