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
template <DType T, DType Codes, Order In, class Levels>
HWY_INLINE void encode_row(const QuantTile& tile, Index row, const std::byte* smooth,
                           std::byte* codes, bool streaming, const Levels& levels) {
  const Index columns = tile.size.columns;
  const auto encode = [&](const std::byte* x, const std::byte* factors,
                          Index column) FOOTHILL_LAMBDA {
    std::byte* const destination = codes + static_cast<std::size_t>(column) * bits(Codes) / 8;
    if (column + Floats::kLength <= columns) {
      return store_codes<Codes, In>(levels(x, factors, column), destination, streaming);
    }
    Tail tail;
    store_codes<Codes, In>(levels(x, factors, column), tail.data, false);
    copy_short(destination, tail.data, bytes_of(columns - column, Codes));
  };
  for_each_block<T>(tile.x[row], smooth, columns, tile.prefetch, encode);
}

template <DType T, DType Codes>
void encode_rows(const QuantTile& shared, SetScales sets, CodeRange range,
                 cpu::Rows<std::byte> codes, bool streaming) {
  constexpr Order kOrder = kFastestOrder<T>;
  const QuantTile tile = shared;
  for (Index row = 0; row < tile.size.rows; ++row) {
    const bool must_divide = sets.multiplier[row] == SetScales::kMustDivide;
    const Floats multiplier(sets.multiplier[row]);
    const Floats offset(sets.offset[row]);
    const auto levels = [&](const std::byte* x, const std::byte* smooth, Index) FOOTHILL_LAMBDA {
      Floats v = load_floats<T, kOrder>(x);
      if (smooth != nullptr) v = v * load_floats<T, kOrder>(smooth);
      if (HWY_UNLIKELY(must_divide))
        return divide_where_needed(v, Floats(sets.scale[row]), offset, multiplier, range);
      return multiply_add(v, multiplier, offset);
    };
    encode_row<T, Codes, kOrder>(tile, row, tile.smooth, codes[row], streaming, levels);
  }
}

template <DType T, DType Codes>
void encode_columns(const QuantTile& shared, SetScales sets, CodeRange range,
                    cpu::Rows<std::byte> codes, bool streaming) {
  const QuantTile tile = shared;
  const bool must_divide =
      std::count(sets.multiplier, sets.multiplier + tile.size.columns, SetScales::kMustDivide) > 0;
  for (Index row = 0; row < tile.size.rows; ++row) {
    const Floats factor = row_factor(tile, row);
    const auto levels = [&](const std::byte* x, const std::byte*, Index column) FOOTHILL_LAMBDA {
      const auto of = [column](const float* per_set) FOOTHILL_LAMBDA {
        return load_floats<DType::f32>(reinterpret_cast<const std::byte*>(per_set + column));
      };
      Floats v = load_floats<T>(x);
      if (tile.smooth != nullptr) v = v * factor;
      if (HWY_UNLIKELY(must_divide))
        return divide_where_needed(v, of(sets.scale), of(sets.offset), of(sets.multiplier), range);
      return multiply_add(v, of(sets.multiplier), of(sets.offset));
    };
    encode_row<T, Codes, Order::memory>(tile, row, nullptr, codes[row], streaming, levels);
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
    return QuantKernels{measure, choose_scales, encode};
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
