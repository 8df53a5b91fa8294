#pragma once

#include <cstdint>

#include "ascendc/kernel/vectors.h"

// Calls that make or use a string of bits. Element i is bit i % 8 of byte i / 8.

namespace AscendC {

enum class CMPMODE : std::uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : std::uint8_t {
  VSEL_CMPMASK_SPR,
  VSEL_TENSOR_SCALAR_MODE,
  VSEL_TENSOR_TENSOR_MODE
};

struct GatherMaskParams {
  GatherMaskParams() = default;
  template <class A, class B, class C, class D>
  GatherMaskParams(A block_stride, B repeats, C repeat_stride, D pattern_stride)
      : src0BlockStride(static_cast<std::uint8_t>(block_stride)),
        repeatTimes(static_cast<std::uint16_t>(repeats)),
        src0RepeatStride(static_cast<std::uint16_t>(repeat_stride)),
        src1RepeatStride(static_cast<std::uint8_t>(pattern_stride)) {}

  std::uint8_t src0BlockStride = 1;
  std::uint16_t repeatTimes = 0;
  std::uint16_t src0RepeatStride = 8;
  std::uint8_t src1RepeatStride = 8;
};

}  // namespace AscendC

namespace foothill::kit {

/// `dst` gets the bits.
FOOTHILL_API void compare(const Call& call, AscendC::CMPMODE mode, const Operands& operands,
                          const Span& span);
FOOTHILL_API void select(const Call& call, AscendC::SELMODE mode, const Operand& bits,
                         const Operands& operands, const Span& span);

/// The pattern is `b`, or else numbered. A repeat covers `count` elements, or if that is negative
/// 256 bytes.
FOOTHILL_API std::int64_t gather_mask(const Call& call, const Operands& operands, int pattern,
                                      std::int64_t count, const AscendC::GatherMaskParams& params);

}  // namespace foothill::kit

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOOTHILL_COMPARE(Name, Second, Params, ...)                                               \
  template <class T, class Bits, bool SetsMask = true>                                            \
  void Name(const LocalTensor<Bits>& dst, const LocalTensor<T>& a, const Second& b, CMPMODE mode, \
            std::uint32_t count, FOOTHILL_WHERE) {                                                \
    foothill::kit::compare({#Name, where}, mode, {dst.operand(), a.operand(), __VA_ARGS__},       \
                           foothill::kit::Span::of(count));                                       \
  }                                                                                               \
  template <class T, class Bits, bool SetsMask = true>                                            \
  void Name(const LocalTensor<Bits>& dst, const LocalTensor<T>& a, const Second& b, CMPMODE mode, \
            const foothill::kit::Mask& /*ignored*/, std::int64_t repeats, const Params& params,   \
            FOOTHILL_WHERE) {                                                                     \
    foothill::kit::compare(                                                                       \
        {#Name, where}, mode,                                                                     \
        foothill::kit::Operands{dst.operand(), a.operand(), __VA_ARGS__}.with(params),            \
        foothill::kit::Span::of(true, 256 / sizeof(T), repeats));                                 \
  }

#define FOOTHILL_SELECT(Second, ...)                                                             \
  template <class T, class Bits>                                                                 \
  void Select(const LocalTensor<T>& dst, const LocalTensor<Bits>& bits, const LocalTensor<T>& a, \
              const Second& b, SELMODE mode, std::uint32_t count, FOOTHILL_WHERE) {              \
    foothill::kit::select({"Select", where}, mode, bits.operand(),                               \
                          {dst.operand(), a.operand(), __VA_ARGS__},                             \
                          foothill::kit::Span::of(count));                                       \
  }                                                                                              \
  template <class T, class Bits, bool SetsMask = true>                                           \
  void Select(const LocalTensor<T>& dst, const LocalTensor<Bits>& bits, const LocalTensor<T>& a, \
              const Second& b, SELMODE mode, const foothill::kit::Mask& mask,                    \
              std::int64_t repeats, const BinaryRepeatParams& params, FOOTHILL_WHERE) {          \
    foothill::kit::select(                                                                       \
        {"Select", where}, mode, bits.operand(),                                                 \
        foothill::kit::Operands{dst.operand(), a.operand(), __VA_ARGS__}.with(params),           \
        foothill::kit::Span::of(SetsMask, mask, repeats));                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

FOOTHILL_COMPARE(Compare, LocalTensor<T>, BinaryRepeatParams, b.operand())
FOOTHILL_COMPARE(CompareScalar, foothill::kit::Same<T>, UnaryRepeatParams, {},
                 foothill::kit::Scalar(b))
FOOTHILL_COMPARE(Compares, foothill::kit::Same<T>, UnaryRepeatParams, {}, foothill::kit::Scalar(b))
FOOTHILL_SELECT(LocalTensor<T>, b.operand())
FOOTHILL_SELECT(foothill::kit::Same<T>, {}, foothill::kit::Scalar(b))
#undef FOOTHILL_SELECT
#undef FOOTHILL_COMPARE

template <class T, class Bits>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                const LocalTensor<Bits>& pattern, bool counted, std::uint32_t count,
                const GatherMaskParams& params, std::uint64_t& kept, FOOTHILL_WHERE) {
  kept = foothill::kit::gather_mask({"GatherMask", where},
                                    {dst.operand(), src.operand(), pattern.operand()}, 0,
                                    counted ? std::int64_t{count} : -1, params);
}

template <class T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, std::uint8_t pattern,
                bool counted, std::uint32_t count, const GatherMaskParams& params,
                std::uint64_t& kept, FOOTHILL_WHERE) {
  kept = foothill::kit::gather_mask({"GatherMask", where}, {dst.operand(), src.operand()}, pattern,
                                    counted ? std::int64_t{count} : -1, params);
}

}  // namespace AscendC
