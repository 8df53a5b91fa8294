#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "ascendc/kernel/scalars.h"
#include "ascendc/where.h"
#include "foothill/dtype.h"

// What the kernel library's templates hand to the core that is running. Kernels do not name it.

namespace foothill::kit {

struct Call {
  const char* name;
  Where where;
};

template <class T>
constexpr DType dtype_of() {
  using U = std::remove_cv_t<T>;
  if (std::is_same_v<U, half>) return DType::f16;
  if (std::is_same_v<U, bfloat16_t>) return DType::bf16;
  if (std::is_same_v<U, int4b_t>) return DType::i4;
  if (std::is_same_v<U, bool>) return DType::boolean;
  if (std::is_floating_point_v<U>) return sizeof(U) == 4 ? DType::f32 : DType::f64;
  // Any other type is only ever copied.
  constexpr bool kSigned = std::is_signed_v<U>;
  switch (sizeof(U)) {
    case 1: return kSigned ? DType::i8 : DType::u8;
    case 2: return kSigned ? DType::i16 : DType::u16;
    case 4: return kSigned ? DType::i32 : DType::u32;
    case 8: return kSigned ? DType::i64 : DType::u64;
    default: return DType::c128;
  }
}

/// A count that no memory holds stays one, and does not wrap.
template <class T>
constexpr std::int64_t bytes_of_elements(std::int64_t count) {
  constexpr std::int64_t kMost = std::int64_t{1} << 44;
  const std::int64_t bounded = count > kMost ? kMost : (count < -kMost ? -kMost : count);
  return std::is_same_v<T, int4b_t> ? bounded / 2 : bounded * std::int64_t{sizeof(T)};
}

/// Keeps a parameter from taking part in deduction.
template <class T>
using Same = typename std::enable_if<true, T>::type;  // NOLINT(modernize-type-traits)

/// A place in one of the core's buffers.
struct Local {
  std::int32_t buffer = -1;
  std::uint32_t lease = 0;  ///< Which turn of the buffer it belongs to.
  std::int64_t offset = 0;  ///< In bytes.
};

struct Operand {
  Local place;
  DType dtype = DType::none;  ///< None if there is no such operand.
  // Of the mask and repeat form, in blocks.
  std::int64_t block_stride = 1;
  std::int64_t repeat_stride = 8;

  Operand strided(std::int64_t blocks, std::int64_t repeats) const {
    return {place, dtype, blocks, repeats};
  }
};

/// A place in global memory. Its allocation is that of `base`.
struct Global {
  const void* base = nullptr;
  std::int64_t offset = 0;
};

/// The bits of one element.
struct Scalar {
  Scalar() = default;
  template <class T>
  explicit Scalar(const T& value) {
    std::memcpy(&bits, &value, sizeof value < sizeof bits ? sizeof value : sizeof bits);
  }

  std::uint64_t bits = 0;
};

/// A number of lanes, or a bit for each.
struct Mask {
  // NOLINTBEGIN(modernize-use-constraints): kernels may be C++17.
  template <class Integer,
            std::enable_if_t<std::is_integral_v<Integer> || std::is_enum_v<Integer>, int> = 0>
  Mask(Integer lanes) : count(static_cast<std::int64_t>(lanes)) {}
  template <class Word, std::enable_if_t<sizeof(Word) == sizeof(std::uint64_t), int> = 0>
  Mask(const Word* lanes) : words(reinterpret_cast<const std::uint64_t*>(lanes)) {}
  // NOLINTEND(modernize-use-constraints)

  std::int64_t count = 0;
  const std::uint64_t* words = nullptr;
};

/// Which elements a vector call covers.
struct Span {
  enum class Form : std::uint8_t { count, mask, kept_mask };

  static Span of(std::int64_t count) { return {Form::count, count, 1}; }
  static Span of(bool sets_mask, const Mask& mask, std::int64_t repeats) {
    return {sets_mask ? Form::mask : Form::kept_mask, mask, repeats};
  }

  Form form;
  Mask mask;
  std::int64_t repeats;
};

[[noreturn]] FOOTHILL_API void fail(const Call& call, const char* message);

}  // namespace foothill::kit
