#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "ascendc/host/contexts.h"

using errno_t = int;
#ifndef EOK
#define EOK 0  // NOLINT(modernize-macro-to-enum)
#endif

/// Each gives EOK, or writes nothing: if an address is null, or `count` is over `capacity`.
FOOTHILL_API errno_t memset_s(void* to, std::size_t capacity, int byte, std::size_t count);
FOOTHILL_API errno_t memcpy_s(void* to, std::size_t capacity, const void* from, std::size_t count);

namespace foothill::kit {
template <class Given, class A, class B>
using GivenOrCommon = std::conditional_t<std::is_void_v<Given>, std::common_type_t<A, B>, Given>;
}

namespace Ops::Base {

// With a divisor of 0, the divisions give `a` and the alignments 0.

template <class Given = void, class A, class B, class T = foothill::kit::GivenOrCommon<Given, A, B>>
constexpr T FloorDiv(A a, B b) {
  return b == 0 ? static_cast<T>(a) : static_cast<T>(static_cast<T>(a) / static_cast<T>(b));
}

template <class Given = void, class A, class B, class T = foothill::kit::GivenOrCommon<Given, A, B>>
constexpr T FloorAlign(A a, B b) {
  return static_cast<T>(FloorDiv<T>(a, b) * static_cast<T>(b));
}

template <class Given = void, class A, class B, class T = foothill::kit::GivenOrCommon<Given, A, B>>
constexpr T CeilDiv(A a, B b) {
  const bool was_rounded_down =
      b != 0 && FloorAlign<T>(a, b) != static_cast<T>(a) && (a > 0) == (b > 0);
  return static_cast<T>(FloorDiv<T>(a, b) + (was_rounded_down ? 1 : 0));
}

template <class Given = void, class A, class B, class T = foothill::kit::GivenOrCommon<Given, A, B>>
constexpr T CeilAlign(A a, B b) {
  return static_cast<T>(CeilDiv<T>(a, b) * static_cast<T>(b));
}

template <class Context>
std::uint32_t GetUbBlockSize(Context* /*context*/) {
  return 32;
}

template <class Context>
std::uint32_t GetUbSize(Context* context) {
  return static_cast<std::uint32_t>(context->GetPlatformInfo()->ub_bytes);
}

template <class Context>
std::uint32_t GetAivCoreNum(Context* context) {
  return context->GetPlatformInfo()->vector_cores;
}

inline bool IsRegbaseSocVersion(const gert::ExtendedKernelContext* /*context*/) { return false; }

/// A shape of rank 0 becomes {1}.
FOOTHILL_API const gert::Shape& EnsureNotScalar(const gert::Shape& shape);

inline bool IsUnknownRank(const gert::Shape& shape) {
  return shape == gert::Shape{ge::UNKNOWN_DIM_NUM};
}
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }

FOOTHILL_API std::string ToString(const gert::Shape& shape);
inline std::string ToString(ge::DataType dtype) {
  return ge::TypeUtils::DataTypeToSerialString(dtype);
}
inline std::string ToString(ge::Format format) {
  return ge::TypeUtils::FormatToSerialString(format);
}

/// Every output takes the first input's shape.
FOOTHILL_API ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context);

/// Every output takes the shape to which the inputs broadcast.
FOOTHILL_API ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context);

}  // namespace Ops::Base

namespace Ops::NN::OpTiling {
using Base::EnsureNotScalar;
using Base::IsRegbaseSocVersion;
}  // namespace Ops::NN::OpTiling

namespace Ops::Math::OpTiling {
using Base::EnsureNotScalar;
using Base::IsRegbaseSocVersion;
}  // namespace Ops::Math::OpTiling
