#pragma once

#include <cstdint>

#include "ascendc/kernel/tensors.h"

// Element-wise calls. Each checks its element type when it runs, since kernels instantiate branches
// that they never take.

namespace AscendC {

inline constexpr std::uint64_t MASK_PLACEHOLDER = 0;

enum class RoundMode : std::uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC,
  CAST_ODD
};
enum class MaskMode : std::uint8_t { NORMAL, COUNTER };

struct UnaryRepeatParams {
  UnaryRepeatParams() = default;
  template <class A, class B, class C, class D>
  UnaryRepeatParams(A dst_block, B src_block, C dst_repeat, D src_repeat)
      : dstBlkStride(static_cast<std::uint16_t>(dst_block)),
        srcBlkStride(static_cast<std::uint16_t>(src_block)),
        dstRepStride(static_cast<std::uint8_t>(dst_repeat)),
        srcRepStride(static_cast<std::uint8_t>(src_repeat)) {}

  std::uint16_t dstBlkStride = 1;
  std::uint16_t srcBlkStride = 1;
  std::uint8_t dstRepStride = 8;
  std::uint8_t srcRepStride = 8;
};

struct BinaryRepeatParams {
  BinaryRepeatParams() = default;
  template <class A, class B, class C, class D, class E, class F>
  BinaryRepeatParams(A dst_block, B src0_block, C src1_block, D dst_repeat, E src0_repeat,
                     F src1_repeat)
      : dstBlkStride(static_cast<std::uint8_t>(dst_block)),
        src0BlkStride(static_cast<std::uint8_t>(src0_block)),
        src1BlkStride(static_cast<std::uint8_t>(src1_block)),
        dstRepStride(static_cast<std::uint8_t>(dst_repeat)),
        src0RepStride(static_cast<std::uint8_t>(src0_repeat)),
        src1RepStride(static_cast<std::uint8_t>(src1_repeat)) {}

  std::uint8_t dstBlkStride = 1;
  std::uint8_t src0BlkStride = 1;
  std::uint8_t src1BlkStride = 1;
  std::uint8_t dstRepStride = 8;
  std::uint8_t src0RepStride = 8;
  std::uint8_t src1RepStride = 8;
};

}  // namespace AscendC

namespace foothill::kit {

enum class Op : std::uint8_t {
  // On floats and the signed integers of 16 and 32 bits.
  add,
  subtract,
  multiply,
  max,
  min,
  // On floats.
  divide,
  leaky_relu,
  axpy,
  abs,
  sqrt,
  reciprocal,
  rsqrt,
  exp,
  ln,
  // On floats, and not in place.
  sigmoid,
  log,
  floor,
  ceil,
  trunc,
  round,
  sign,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  tanh,
  power,
  // Each on its own types.
  relu,
  duplicate,
  bit_and,
  bit_or,
  bit_not,
  shift_left,
  shift_right,
};

/// Where an operation has two sources and there is no `b`, `scalar` is the second.
struct Operands {
  Operand dst;
  Operand a{};
  Operand b{};
  Scalar scalar{};

  Operands with(const AscendC::UnaryRepeatParams& p) const {
    return {dst.strided(p.dstBlkStride, p.dstRepStride), a.strided(p.srcBlkStride, p.srcRepStride),
            b, scalar};
  }
  Operands with(const AscendC::BinaryRepeatParams& p) const {
    return {dst.strided(p.dstBlkStride, p.dstRepStride),
            a.strided(p.src0BlkStride, p.src0RepStride),
            b.strided(p.src1BlkStride, p.src1RepStride), scalar};
  }
};

FOOTHILL_API void apply(const Call& call, Op op, const Operands& operands, const Span& span,
                        const Operand& scratch = {});
FOOTHILL_API void cast(const Call& call, AscendC::RoundMode mode, const Operands& operands,
                       const Span& span);
FOOTHILL_API void progression(const Call& call, const Operand& dst, double first, double step,
                              std::int64_t count);
FOOTHILL_API void gather(const Call& call, const Operands& operands, std::int64_t base,
                         std::int64_t count);
FOOTHILL_API void set_dequant_scale(const Call& call, float scale);

/// These keep what calls with no mask of their own use.
FOOTHILL_API void keep_mask(const Call& call, const Mask& mask);
FOOTHILL_API void keep_mask_mode(const Call& call, bool counts);

}  // namespace foothill::kit

namespace AscendC {

// NOLINTBEGIN(bugprone-macro-parentheses)

/// Defines both forms of a call. `sources` and `operands` are lists in parentheses.
#define FOOTHILL_LIST(...) __VA_ARGS__
#define FOOTHILL_FORMS(Name, op, Params, sources, operands)                                        \
  template <class T, bool SetsMask = true>                                                         \
  void Name(const LocalTensor<T>& dst, FOOTHILL_LIST sources, std::int32_t count,                  \
            FOOTHILL_WHERE) {                                                                      \
    foothill::kit::apply({#Name, where}, foothill::kit::Op::op,                                    \
                         {dst.operand(), FOOTHILL_LIST operands}, foothill::kit::Span::of(count)); \
  }                                                                                                \
  template <class T, bool SetsMask = true>                                                         \
  void Name(const LocalTensor<T>& dst, FOOTHILL_LIST sources, const foothill::kit::Mask& mask,     \
            std::int64_t repeats, const Params& params, FOOTHILL_WHERE) {                          \
    foothill::kit::apply(                                                                          \
        {#Name, where}, foothill::kit::Op::op,                                                     \
        foothill::kit::Operands{dst.operand(), FOOTHILL_LIST operands}.with(params),               \
        foothill::kit::Span::of(SetsMask, mask, repeats));                                         \
  }

#define FOOTHILL_UNARY(Name, op) \
  FOOTHILL_FORMS(Name, op, UnaryRepeatParams, (const LocalTensor<T>& a), (a.operand()))
#define FOOTHILL_BINARY(Name, op)                                                                  \
  FOOTHILL_FORMS(Name, op, BinaryRepeatParams, (const LocalTensor<T>& a, const LocalTensor<T>& b), \
                 (a.operand(), b.operand()))
#define FOOTHILL_SCALAR(Name, op)                                                 \
  FOOTHILL_FORMS(Name, op, UnaryRepeatParams,                                     \
                 (const LocalTensor<T>& a, const foothill::kit::Same<T>& scalar), \
                 (a.operand(), {}, foothill::kit::Scalar(scalar)))

/// The scratch and the count are each optional.
#define FOOTHILL_COMPOSITE_OF(Name, op, sources, operands)                                     \
  template <class T, bool ReusesSource = false>                                                \
  void Name(const LocalTensor<T>& dst, FOOTHILL_LIST sources,                                  \
            const LocalTensor<std::uint8_t>& scratch, std::int64_t count = INT64_MIN,          \
            FOOTHILL_WHERE) {                                                                  \
    foothill::kit::apply(                                                                      \
        {#Name, where}, foothill::kit::Op::op, {dst.operand(), FOOTHILL_LIST operands},        \
        foothill::kit::Span::of(count == INT64_MIN ? a.GetSize() : count), scratch.operand()); \
  }                                                                                            \
  template <class T, bool ReusesSource = false>                                                \
  void Name(const LocalTensor<T>& dst, FOOTHILL_LIST sources, std::int64_t count = INT64_MIN,  \
            FOOTHILL_WHERE) {                                                                  \
    foothill::kit::apply({#Name, where}, foothill::kit::Op::op,                                \
                         {dst.operand(), FOOTHILL_LIST operands},                              \
                         foothill::kit::Span::of(count == INT64_MIN ? a.GetSize() : count));   \
  }
#define FOOTHILL_COMPOSITE(Name, op) \
  FOOTHILL_COMPOSITE_OF(Name, op, (const LocalTensor<T>& a), (a.operand()))

// NOLINTEND(bugprone-macro-parentheses)

FOOTHILL_BINARY(Add, add)
FOOTHILL_BINARY(Sub, subtract)
FOOTHILL_BINARY(Mul, multiply)
FOOTHILL_BINARY(Div, divide)
FOOTHILL_BINARY(Max, max)
FOOTHILL_BINARY(Min, min)
FOOTHILL_BINARY(And, bit_and)
FOOTHILL_BINARY(Or, bit_or)

FOOTHILL_SCALAR(Adds, add)
FOOTHILL_SCALAR(Muls, multiply)
FOOTHILL_SCALAR(Maxs, max)
FOOTHILL_SCALAR(Mins, min)
FOOTHILL_SCALAR(LeakyRelu, leaky_relu)
FOOTHILL_SCALAR(Axpy, axpy)
FOOTHILL_SCALAR(ShiftLeft, shift_left)
FOOTHILL_SCALAR(ShiftRight, shift_right)

FOOTHILL_UNARY(Exp, exp)
FOOTHILL_UNARY(Abs, abs)
FOOTHILL_UNARY(Sqrt, sqrt)
FOOTHILL_UNARY(Ln, ln)
FOOTHILL_UNARY(Relu, relu)
FOOTHILL_UNARY(Reciprocal, reciprocal)
FOOTHILL_UNARY(Rsqrt, rsqrt)
FOOTHILL_UNARY(Not, bit_not)

FOOTHILL_COMPOSITE(Sigmoid, sigmoid)
FOOTHILL_COMPOSITE(Tanh, tanh)
FOOTHILL_COMPOSITE(Log, log)
FOOTHILL_COMPOSITE(Floor, floor)
FOOTHILL_COMPOSITE(Ceil, ceil)
FOOTHILL_COMPOSITE(Trunc, trunc)
FOOTHILL_COMPOSITE(Round, round)
FOOTHILL_COMPOSITE(Sign, sign)
FOOTHILL_COMPOSITE(Sin, sin)
FOOTHILL_COMPOSITE(Cos, cos)
FOOTHILL_COMPOSITE(Tan, tan)
FOOTHILL_COMPOSITE(Asin, asin)
FOOTHILL_COMPOSITE(Acos, acos)
FOOTHILL_COMPOSITE(Atan, atan)
FOOTHILL_COMPOSITE_OF(Power, power, (const LocalTensor<T>& a, const LocalTensor<T>& b),
                      (a.operand(), b.operand()))
FOOTHILL_COMPOSITE_OF(Power, power, (const LocalTensor<T>& a, const foothill::kit::Same<T>& scalar),
                      (a.operand(), {}, foothill::kit::Scalar(scalar)))

#undef FOOTHILL_COMPOSITE
#undef FOOTHILL_COMPOSITE_OF
#undef FOOTHILL_SCALAR
#undef FOOTHILL_BINARY
#undef FOOTHILL_UNARY
#undef FOOTHILL_FORMS
#undef FOOTHILL_LIST

template <class T>
void Duplicate(const LocalTensor<T>& dst, const foothill::kit::Same<T>& scalar, std::int32_t count,
               FOOTHILL_WHERE) {
  foothill::kit::apply({"Duplicate", where}, foothill::kit::Op::duplicate,
                       {dst.operand(), {}, {}, foothill::kit::Scalar(scalar)},
                       foothill::kit::Span::of(count));
}

template <class T, bool SetsMask = true>
void Duplicate(const LocalTensor<T>& dst, const foothill::kit::Same<T>& scalar,
               const foothill::kit::Mask& mask, std::int64_t repeats, std::uint16_t block_stride,
               std::uint8_t repeat_stride, FOOTHILL_WHERE) {
  foothill::kit::apply(
      {"Duplicate", where}, foothill::kit::Op::duplicate,
      {dst.operand().strided(block_stride, repeat_stride), {}, {}, foothill::kit::Scalar(scalar)},
      foothill::kit::Span::of(SetsMask, mask, repeats));
}

template <class To, class From>
void Cast(const LocalTensor<To>& dst, const LocalTensor<From>& src, RoundMode mode,
          std::uint32_t count, FOOTHILL_WHERE) {
  foothill::kit::cast({"Cast", where}, mode, {dst.operand(), src.operand()},
                      foothill::kit::Span::of(count));
}

template <class To, class From, bool SetsMask = true>
void Cast(const LocalTensor<To>& dst, const LocalTensor<From>& src, RoundMode mode,
          const foothill::kit::Mask& mask, std::int64_t repeats, const UnaryRepeatParams& params,
          FOOTHILL_WHERE) {
  foothill::kit::cast({"Cast", where}, mode,
                      foothill::kit::Operands{dst.operand(), src.operand()}.with(params),
                      foothill::kit::Span::of(SetsMask, mask, repeats));
}

inline void SetDeqScale(half scale, FOOTHILL_WHERE) {
  foothill::kit::set_dequant_scale({"SetDeqScale", where}, scale);
}

template <class T>
void ArithProgression(const LocalTensor<T>& dst, const foothill::kit::Same<T>& first,
                      const foothill::kit::Same<T>& step, std::int32_t count, FOOTHILL_WHERE) {
  foothill::kit::progression({"ArithProgression", where}, dst.operand(), static_cast<double>(first),
                             static_cast<double>(step), count);
}

template <class T>
void Arange(const LocalTensor<T>& dst, const foothill::kit::Same<T>& first,
            const foothill::kit::Same<T>& step, std::int32_t count, FOOTHILL_WHERE) {
  ArithProgression(dst, first, step, count, where);
}

template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, const foothill::kit::Same<T>& first,
                    std::uint32_t count, FOOTHILL_WHERE) {
  foothill::kit::progression({"CreateVecIndex", where}, dst.operand(), static_cast<double>(first),
                             1, count);
}

template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<std::uint32_t>& offsets, std::uint32_t base, std::uint32_t count,
            FOOTHILL_WHERE) {
  foothill::kit::gather({"Gather", where}, {dst.operand(), src.operand(), offsets.operand()}, base,
                        count);
}

template <class T, MaskMode Mode = MaskMode::NORMAL>
void SetVectorMask(std::uint64_t high, std::uint64_t low, FOOTHILL_WHERE) {
  const std::array words{low, high};
  foothill::kit::keep_mask({"SetVectorMask", where}, words.data());
}

template <class T, MaskMode Mode = MaskMode::NORMAL>
void SetVectorMask(std::int32_t length, FOOTHILL_WHERE) {
  foothill::kit::keep_mask({"SetVectorMask", where}, length);
}

inline void ResetMask(FOOTHILL_WHERE) {
  SetVectorMask<half>(~std::uint64_t{0}, ~std::uint64_t{0}, where);
}
inline void SetMaskCount(FOOTHILL_WHERE) {
  foothill::kit::keep_mask_mode({"SetMaskCount", where}, true);
}
inline void SetMaskNorm(FOOTHILL_WHERE) {
  foothill::kit::keep_mask_mode({"SetMaskNorm", where}, false);
}

}  // namespace AscendC
