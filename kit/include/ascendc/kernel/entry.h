#pragma once

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <type_traits>

#include "ascendc/kernel/chip.h"
#include "ascendc/kernel/core.h"

// What a kernel's entry uses: its markings, its tiling data and its core's number.

// NOLINTBEGIN(*-reserved-identifier, *-macro-to-enum, *-macro-parentheses): the names are Ascend
// C's.
#define __global__
#define __aicore__
#define __gm__
#define __ubuf__
#define GM_ADDR __gm__ uint8_t*
#define PRINTF(...) ::std::printf(__VA_ARGS__)
#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)

#define REGISTER_TILING_DEFAULT(Struct) using FoothillTilingData [[maybe_unused]] = Struct
// NOLINTBEGIN(misc-const-correctness): kernels may change their copy.
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, tiling) \
  auto name = ::foothill::kit::read_tiling<Struct>(tiling)
// NOLINTEND(misc-const-correctness)
#ifndef FOOTHILL_TILING_TYPE
#define FOOTHILL_TILING_TYPE FoothillTilingData
#endif
#define GET_TILING_DATA(name, tiling) \
  GET_TILING_DATA_WITH_STRUCT(FOOTHILL_TILING_TYPE, name, tiling)
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, tiling) \
  GET_TILING_DATA_WITH_STRUCT(Struct, name##_copy, tiling);   \
  Struct* name = &name##_copy
#define TILING_KEY_IS(key) (::foothill::kit::tiling_key() == static_cast<std::uint64_t>(key))
#define KERNEL_TASK_TYPE_DEFAULT(type) static_assert(true)
#define ASSERT(...)                                                                  \
  ((__VA_ARGS__) ? void()                                                            \
                 : ::foothill::kit::fail({"ASSERT", ::foothill::kit::Where::here()}, \
                                         #__VA_ARGS__ " is false"))

// Kernels compare these in #if.
#define DT_FLOAT 0
#define DT_FLOAT16 1
#define DT_INT8 2
#define DT_INT32 3
#define DT_UINT8 4
#define DT_INT16 6
#define DT_UINT16 7
#define DT_UINT32 8
#define DT_INT64 9
#define DT_UINT64 10
#define DT_DOUBLE 11
#define DT_BOOL 12
#define DT_COMPLEX64 16
#define DT_COMPLEX128 17
#define DT_BF16 27
#define DT_UNDEFINED 28
#define DT_INT4 29
#define DT_COMPLEX32 33
#define FORMAT_NCHW 0
#define FORMAT_NHWC 1
#define FORMAT_ND 2
#define FORMAT_NC1HWC0 3
#define FORMAT_FRACTAL_Z 4
#define FORMAT_FRACTAL_NZ 29
// NOLINTEND(*-reserved-identifier, *-macro-to-enum, *-macro-parentheses)

namespace foothill::kit {

FOOTHILL_API std::int64_t core_number(const Call& call);
FOOTHILL_API std::int64_t core_count(const Call& call);
FOOTHILL_API std::uint64_t tiling_key(FOOTHILL_WHERE);

/// Refuses a read that passes the end of the allocation, if the address is in one.
FOOTHILL_API void copy_tiling(const Call& call, void* to, const void* from, std::int64_t bytes);

template <class Struct>
Struct read_tiling(const void* tiling, FOOTHILL_WHERE) {
  Struct data;
  copy_tiling({"GET_TILING_DATA", where}, &data, tiling, sizeof data);
  return data;
}

}  // namespace foothill::kit

namespace AscendC {

using std::printf;

inline constexpr std::uint16_t ONE_BLK_SIZE = 32;
inline constexpr std::uint16_t ONE_REPEAT_BYTE_SIZE = 256;
inline constexpr std::uint8_t DEFAULT_REPEAT_STRIDE = 8;

inline std::int64_t GetBlockIdx(FOOTHILL_WHERE) {
  return foothill::kit::core_number({"GetBlockIdx", where});
}
inline std::int64_t GetBlockNum(FOOTHILL_WHERE) {
  return foothill::kit::core_count({"GetBlockNum", where});
}

/// The kit's own calls need no workspace, so all of it is the user's.
inline std::uint8_t* GetUserWorkspace(std::uint8_t* workspace) { return workspace; }
inline void SetSysWorkspace(std::uint8_t* /*workspace*/) {}

constexpr std::uint32_t DivCeil(std::uint32_t a, std::uint32_t b, FOOTHILL_WHERE) {
  if (b == 0) foothill::kit::fail({"DivCeil", where}, "the divisor is 0, but must not be");
  return a / b + (a % b == 0 ? 0 : 1);
}
constexpr std::uint32_t AlignUp(std::uint32_t a, std::uint32_t b, FOOTHILL_WHERE) {
  return DivCeil(a, b, where) * b;
}
constexpr float ToFloat(bfloat16_t value) { return value; }
constexpr bfloat16_t ToBfloat16(float value) { return value; }

template <class A, class B>
using IsSameType = std::is_same<A, B>;

namespace Std {

using std::is_same;
using std::is_same_v;

template <class A, class B>
constexpr auto min(A a, B b) {
  using Both = std::conditional_t<std::is_same_v<A, B>, A, decltype(a + b)>;
  return static_cast<Both>(a) < static_cast<Both>(b) ? static_cast<Both>(a) : static_cast<Both>(b);
}

template <class A, class B>
constexpr auto max(A a, B b) {
  using Both = decltype(min(a, b));
  return static_cast<Both>(a) > static_cast<Both>(b) ? static_cast<Both>(a) : static_cast<Both>(b);
}

}  // namespace Std
}  // namespace AscendC
