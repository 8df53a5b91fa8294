#pragma once

#include <cstdint>

#include "ascendc/kernel/tensors.h"

namespace foothill::kit {

/// Runs of bytes, with a gap after each.
struct Runs {
  enum class Unit : std::uint8_t { elements, blocks, bytes };

  Unit unit;  ///< Of the length. With bytes, the gap in global memory counts bytes too; others
              ///< count blocks.
  std::int64_t count;
  std::int64_t length;
  std::int64_t source_gap;
  std::int64_t destination_gap;

  template <class Params>
  static Runs of(Unit unit, const Params& params) {
    return {unit, params.blockCount, params.blockLen, params.srcStride, params.dstStride};
  }
};

struct Padding {
  bool has_value = false;
  int left = 0;
  int right = 0;
  Scalar value;
};

FOOTHILL_API void copy(const Call& call, const Operand& to, const Global& from, const Runs& runs,
                       const Padding& padding = {});
FOOTHILL_API void copy(const Call& call, const Global& to, const Operand& from, const Runs& runs);
FOOTHILL_API void copy(const Call& call, const Operand& to, const Operand& from, const Runs& runs);
FOOTHILL_API void fill_global(const Call& call, const Global& to, DType dtype, std::int64_t count,
                              const Scalar& value);

}  // namespace foothill::kit

namespace AscendC {

// The constructors take any integers, since kernels pass these as braces of every type.

struct DataCopyParams {
  DataCopyParams() = default;
  template <class A, class B, class C, class D>
  DataCopyParams(A count, B length, C source_gap, D destination_gap)
      : blockCount(static_cast<std::uint16_t>(count)),
        blockLen(static_cast<std::uint16_t>(length)),
        srcStride(static_cast<std::uint16_t>(source_gap)),
        dstStride(static_cast<std::uint16_t>(destination_gap)) {}

  std::uint16_t blockCount = 1;
  std::uint16_t blockLen = 0;
  union {
    std::uint16_t srcStride = 0;
    std::uint16_t srcGap;
  };
  union {
    std::uint16_t dstStride = 0;
    std::uint16_t dstGap;
  };
};

struct DataCopyExtParams {
  DataCopyExtParams() = default;
  template <class A, class B, class C, class D, class E>
  DataCopyExtParams(A count, B length, C source_gap, D destination_gap, E reserved)
      : blockCount(static_cast<std::uint16_t>(count)),
        blockLen(static_cast<std::uint32_t>(length)),
        srcStride(static_cast<std::uint32_t>(source_gap)),
        dstStride(static_cast<std::uint32_t>(destination_gap)),
        rsv(static_cast<std::uint32_t>(reserved)) {}

  std::uint16_t blockCount = 1;
  std::uint32_t blockLen = 0;
  std::uint32_t srcStride = 0;
  std::uint32_t dstStride = 0;
  std::uint32_t rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
  DataCopyPadExtParams() = default;
  template <class A, class B, class Value>
  DataCopyPadExtParams(bool pads, A left, B right, Value value)
      : isPad(pads),
        leftPadding(static_cast<std::uint8_t>(left)),
        rightPadding(static_cast<std::uint8_t>(right)),
        paddingValue(static_cast<T>(value)) {}

  foothill::kit::Padding padding() const {
    return {isPad, leftPadding, rightPadding, foothill::kit::Scalar(paddingValue)};
  }

  bool isPad = false;
  std::uint8_t leftPadding = 0;
  std::uint8_t rightPadding = 0;
  T paddingValue{};
};

/// Its value is the bits of an element.
using DataCopyPadParams = DataCopyPadExtParams<std::uint64_t>;

#define FOOTHILL_COPY(To, to, From, from)                                                    \
  template <class T>                                                                         \
  void DataCopy(const To<T>& dst, const From<T>& src, std::uint32_t count, FOOTHILL_WHERE) { \
    foothill::kit::copy({"DataCopy", where}, dst.to(), src.from(),                           \
                        {foothill::kit::Runs::Unit::elements, 1, count, 0, 0});              \
  }                                                                                          \
  template <class T>                                                                         \
  void DataCopy(const To<T>& dst, const From<T>& src, const DataCopyParams& params,          \
                FOOTHILL_WHERE) {                                                            \
    foothill::kit::copy({"DataCopy", where}, dst.to(), src.from(),                           \
                        foothill::kit::Runs::of(foothill::kit::Runs::Unit::blocks, params)); \
  }
FOOTHILL_COPY(LocalTensor, operand, GlobalTensor, place)
FOOTHILL_COPY(GlobalTensor, place, LocalTensor, operand)
FOOTHILL_COPY(LocalTensor, operand, LocalTensor, operand)
#undef FOOTHILL_COPY

#define FOOTHILL_COPY_PAD(Params, Pad)                                                          \
  template <class T>                                                                            \
  void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params, \
                   const DataCopyPadExtParams<Pad>& pad, FOOTHILL_WHERE) {                      \
    foothill::kit::copy({"DataCopyPad", where}, dst.operand(), src.place(),                     \
                        foothill::kit::Runs::of(foothill::kit::Runs::Unit::bytes, params),      \
                        pad.padding());                                                         \
  }                                                                                             \
  template <class T>                                                                            \
  void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params, \
                   FOOTHILL_WHERE) {                                                            \
    foothill::kit::copy({"DataCopyPad", where}, dst.place(), src.operand(),                     \
                        foothill::kit::Runs::of(foothill::kit::Runs::Unit::bytes, params));     \
  }
FOOTHILL_COPY_PAD(DataCopyExtParams, T)
FOOTHILL_COPY_PAD(DataCopyParams, std::uint64_t)
#undef FOOTHILL_COPY_PAD

template <class T>
void InitGlobalMemory(const GlobalTensor<T>& dst, std::uint64_t elements,
                      const foothill::kit::Same<T>& value, FOOTHILL_WHERE) {
  foothill::kit::fill_global({"InitGlobalMemory", where}, dst.place(), foothill::kit::dtype_of<T>(),
                             static_cast<std::int64_t>(elements), foothill::kit::Scalar(value));
}

template <class T>
void Fill(const GlobalTensor<T>& dst, std::uint64_t elements, const foothill::kit::Same<T>& value,
          FOOTHILL_WHERE) {
  InitGlobalMemory(dst, elements, value, where);
}

}  // namespace AscendC
