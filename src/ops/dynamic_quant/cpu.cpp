// The second pass of quantising, and the choice of kernels.

#include <algorithm>

#include "core/visit.h"
#include "cpu/targets.h"
#include "ops/dynamic_quant/formats.h"
#include "ops/dynamic_quant/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/dynamic_quant/cpu.cpp"
#include <hwy/foreach_target.h>

#include "cpu/codes-inl.h"
#include "ops/dynamic_quant/measure-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {
namespace {

/// Divides and saturates in the lanes whose set asks for it. A set with no finite scale gives
/// zeros.
HWY_INLINE Floats divide_where_needed(const Floats& v, const Floats& scale, const Floats& offset,
                                      const Floats& multiplier, CodeRange range) {
  const Floats zero(0);
  const Floats divided =
      at_least(at_most(v / scale + offset, Floats(range.most)), Floats(range.least));
  return if_greater(zero, multiplier, if_greater(scale, zero, divided, zero),
                    multiply_add(v, multiplier, offset));
}

/// Calls `levels(x, smooth, column)` for each block of a row, and stores the codes nearest to what
/// it gives.
template <DType T, DType Codes, class Levels>
HWY_INLINE void encode_row(const QuantTile& tile, Index row, const std::byte* smooth,
                           const cpu::Target& target, const Levels& levels) {
  std::byte* codes = target.rows[row];
  const bool streaming = target.streaming;
  cpu::Backlog* const backlog = target.backlog;
  const auto encode = [&](const std::byte* x, const std::byte* factors, Index column,
                          bool is_whole) FOOTHILL_LAMBDA {
    work_off<bytes_of(Floats::kLength, Codes)>(backlog);
    Tail tail;
    store_codes<Codes, kFastestOrder<T>>(levels(x, factors, column), is_whole ? codes : tail.data,
                                         streaming && is_whole);
    if (!is_whole) return copy_short(codes, tail.data, bytes_of(tile.size.columns - column, Codes));
    codes += bytes_of(Floats::kLength, Codes);
  };
  for_each_block<T>(tile.x[row], smooth, tile.size.columns, tile.ahead, encode);
}

template <DType T, DType Codes>
void encode_rows(const QuantTile& shared, SetScales sets, CodeRange range,
                 const cpu::Target& codes) {
  const QuantTile tile = shared;
  for (Index row = 0; row < tile.size.rows; ++row) {
    const bool must_divide = sets.multiplier[row] < 0;
    const Floats multiplier(sets.multiplier[row]);
    const Floats offset(sets.offset[row]);
    const auto levels = [&](const std::byte* x, const std::byte* smooth, Index) FOOTHILL_LAMBDA {
      Floats v = load_floats<T, kFastestOrder<T>>(x);
      if (smooth != nullptr) v = v * load_floats<T, kFastestOrder<T>>(smooth);
      if (HWY_UNLIKELY(must_divide))
        return divide_where_needed(v, Floats(sets.scale[row]), offset, multiplier, range);
      return multiply_add(v, multiplier, offset);
    };
    encode_row<T, Codes>(tile, row, tile.smooth, codes, levels);
  }
}

template <DType T, DType Codes>
void encode_columns(const QuantTile& shared, SetScales sets, CodeRange range,
                    const cpu::Target& codes) {
  const QuantTile tile = shared;
  const Index padded_columns = round_up(tile.size.columns, Floats::kLength);
  const bool must_divide =
      std::count(sets.multiplier, sets.multiplier + padded_columns, SetScales::kMustDivide) > 0;
  for (Index row = 0; row < tile.size.rows; ++row) {
    const auto levels = [&](const std::byte* x, const std::byte*, Index column) FOOTHILL_LAMBDA {
      const auto of = [column](const float* per_set) FOOTHILL_LAMBDA {
        return load_floats<DType::f32>(reinterpret_cast<const std::byte*>(per_set + column));
      };
      Floats v = load_floats<T, kFastestOrder<T>>(x);
      if (tile.smooth != nullptr) v = v * row_factor(tile, row);
      if (HWY_UNLIKELY(must_divide))
        return divide_where_needed(v, of(sets.scale), of(sets.offset), of(sets.multiplier), range);
      return multiply_add(v, of(sets.multiplier), of(sets.offset));
    };
    encode_row<T, Codes>(tile, row, nullptr, codes, levels);
  }
}

}  // namespace

QuantKernels dynamic_quant_kernels(const QuantVariant& variant) {
  return visit_float(variant.x, [&]<DType T>() {
    const auto measure = visit<true, false>(variant.symmetric, [&]<bool Symmetric>() {
      return variant.by_column ? measure_columns<T, Symmetric> : measure_rows<T, Symmetric>;
    });
    const auto encode = visit_codes(variant.codes, [&]<DType Codes>() {
      return variant.by_column ? encode_columns<T, Codes> : encode_rows<T, Codes>;
    });
    const bool split = variant.by_column && kFastestOrder<T> == Order::split;
    return QuantKernels{measure, choose_scales, encode, split ? Floats::kLength / 2 : 0};
  });
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(dynamic_quant_kernels);

QuantKernels dynamic_quant_cpu(const QuantVariant& variant) {
  return HWY_DYNAMIC_DISPATCH(dynamic_quant_kernels)(variant);
}

}  // namespace foothill
#endif
