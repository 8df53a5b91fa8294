#pragma once

#include <cstdint>

#include "ascendc/kernel/vectors.h"

namespace AscendC {

enum class ReduceOrder : std::uint8_t {
  ORDER_VALUE_INDEX,
  ORDER_INDEX_VALUE,
  ORDER_ONLY_VALUE,
  ORDER_ONLY_INDEX
};

}  // namespace AscendC

namespace foothill::kit {

struct Reduction {
  enum class Over : std::uint8_t { all, each_repeat, each_block };

  Op op;  ///< add, max or min.
  Over over;
  AscendC::ReduceOrder order = AscendC::ReduceOrder::ORDER_ONLY_VALUE;
};

/// `b` is the scratch. The repeat stride of `dst` counts a repeat's results.
FOOTHILL_API void reduce(const Call& call, const Reduction& reduction, const Operands& operands,
                         const Span& span);

}  // namespace foothill::kit

namespace AscendC {

#define FOOTHILL_REDUCE(Name, op)                                                                \
  template <class T, bool SetsMask = true>                                                       \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, \
            std::int32_t count, bool with_index = false, FOOTHILL_WHERE) {                       \
    foothill::kit::reduce(                                                                       \
        {#Name, where},                                                                          \
        {foothill::kit::Op::op, foothill::kit::Reduction::Over::all,                             \
         with_index ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE},           \
        {dst.operand(), src.operand(), scratch.operand()}, foothill::kit::Span::of(count));      \
  }                                                                                              \
  template <class T>                                                                             \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, \
            const foothill::kit::Mask& mask, std::int32_t repeats, std::int32_t repeat_stride,   \
            bool with_index = false, FOOTHILL_WHERE) {                                           \
    foothill::kit::reduce(                                                                       \
        {#Name, where},                                                                          \
        {foothill::kit::Op::op, foothill::kit::Reduction::Over::all,                             \
         with_index ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE},           \
        {dst.operand(), src.operand().strided(1, repeat_stride), scratch.operand()},             \
        foothill::kit::Span::of(true, mask, repeats));                                           \
  }

#define FOOTHILL_WHOLE_REDUCE(Name, op, usual_order)                                               \
  template <class T, bool SetsMask = true>                                                         \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const foothill::kit::Mask& mask, \
            std::int32_t repeats, std::int32_t dst_stride, std::int32_t block_stride,              \
            std::int32_t repeat_stride, ReduceOrder order = ReduceOrder::usual_order,              \
            FOOTHILL_WHERE) {                                                                      \
    foothill::kit::reduce(                                                                         \
        {#Name, where},                                                                            \
        {foothill::kit::Op::op, foothill::kit::Reduction::Over::each_repeat, order},               \
        {dst.operand().strided(1, dst_stride),                                                     \
         src.operand().strided(block_stride, repeat_stride)},                                      \
        foothill::kit::Span::of(SetsMask, mask, repeats));                                         \
  }

#define FOOTHILL_BLOCK_REDUCE(Name, op)                                                          \
  template <class T, bool SetsMask = true>                                                       \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, std::int32_t repeats,          \
            const foothill::kit::Mask& mask, std::int32_t dst_stride, std::int32_t block_stride, \
            std::int32_t repeat_stride, FOOTHILL_WHERE) {                                        \
    foothill::kit::reduce({#Name, where},                                                        \
                          {foothill::kit::Op::op, foothill::kit::Reduction::Over::each_block},   \
                          {dst.operand().strided(1, dst_stride),                                 \
                           src.operand().strided(block_stride, repeat_stride)},                  \
                          foothill::kit::Span::of(SetsMask, mask, repeats));                     \
  }

FOOTHILL_REDUCE(ReduceSum, add)
FOOTHILL_REDUCE(ReduceMax, max)
FOOTHILL_REDUCE(ReduceMin, min)
FOOTHILL_WHOLE_REDUCE(WholeReduceSum, add, ORDER_ONLY_VALUE)
FOOTHILL_WHOLE_REDUCE(WholeReduceMax, max, ORDER_VALUE_INDEX)
FOOTHILL_WHOLE_REDUCE(WholeReduceMin, min, ORDER_VALUE_INDEX)
FOOTHILL_BLOCK_REDUCE(BlockReduceSum, add)
FOOTHILL_BLOCK_REDUCE(BlockReduceMax, max)
FOOTHILL_BLOCK_REDUCE(BlockReduceMin, min)
#undef FOOTHILL_BLOCK_REDUCE
#undef FOOTHILL_WHOLE_REDUCE
#undef FOOTHILL_REDUCE

}  // namespace AscendC
