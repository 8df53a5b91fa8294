// The first pass of quantising: the range of each set, and the scale that follows from it.

#if defined(FOOTHILL_OPS_DYNAMIC_QUANT_MEASURE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FOOTHILL_OPS_DYNAMIC_QUANT_MEASURE_INL_H
#undef FOOTHILL_OPS_DYNAMIC_QUANT_MEASURE_INL_H
#else
#define FOOTHILL_OPS_DYNAMIC_QUANT_MEASURE_INL_H
#endif

#include <limits>

#include "cpu/bytes-inl.h"
#include "cpu/floats-inl.h"
#include "cpu/traffic-inl.h"
#include "ops/dynamic_quant/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

/// The last `bytes` of a row as a block, padded with copies of one element so as to keep its range.
template <DType T>
HWY_INLINE const std::byte* padded(Tail& tail, const std::byte* source, Index bytes) {
  hwy::UnsignedFromSize<bits(T) / 8> first = 0;
  std::memcpy(&first, source, sizeof first);
  return tail.fill<bytes_of(Floats::kLength, T)>(source, bytes,
                                                 as<std::uint8_t>(splat<decltype(first)>(first)));
}

/// Calls `visit(x, smooth, column, is_whole)` for each block of a row.
template <DType T, class Visit>
HWY_INLINE void for_each_block(const std::byte* x, const std::byte* smooth, Index columns,
                               cpu::Lookahead ahead, const Visit& visit) {
  constexpr Index kBlockBytes = bytes_of(Floats::kLength, T);
  Prefetcher prefetcher(x, ahead);
  const auto prefetch = [&]() FOOTHILL_LAMBDA {
    if (ahead.offset != 0) prefetcher.advance<kBlockBytes>();
  };
  Index column = 0;
  Index at = 0;
  for (; column + Floats::kLength <= columns; column += Floats::kLength, at += kBlockBytes) {
    prefetch();
    visit(x + at, smooth == nullptr ? nullptr : smooth + at, column, true);
  }
  if (column == columns) return;
  prefetch();
  const Index bytes = bytes_of(columns - column, T);
  Tail x_tail;
  Tail smooth_tail;
  visit(padded<T>(x_tail, x + at, bytes),
        smooth == nullptr ? nullptr : padded<T>(smooth_tail, smooth + at, bytes), column, false);
}

/// Between a float's bits and its RangeKey, either way, for 16 or 32 bits.
template <class V>
HWY_INLINE V flip_negatives(V bits) {
  using Lane = hn::TFromV<V>;
  return hn::Xor(
      bits, hn::And(hn::BroadcastSignBit(bits), splat<Lane>(std::numeric_limits<Lane>::max())));
}

/// The least and greatest key that each lane has seen.
template <class Lane, bool Symmetric>
struct LaneRanges {
  Vector<Lane> least, most;

  static HWY_INLINE LaneRanges empty() {
    return {splat<Lane>(std::numeric_limits<Lane>::max()),
            splat<Lane>(std::numeric_limits<Lane>::min())};
  }

  static HWY_INLINE Vector<Lane> key(Vector<Lane> bits) {
    return Symmetric ? hn::And(bits, splat<Lane>(std::numeric_limits<Lane>::max()))
                     : flip_negatives(bits);
  }

  template <class V>
  HWY_INLINE void add(V floats) {
    const auto keys = key(as<Lane>(floats));
    if constexpr (!Symmetric) least = hn::Min(least, keys);
    most = hn::Max(most, keys);
  }

  HWY_INLINE void add(const Floats& x) {
    add(x.a);
    add(x.b);
    add(x.c);
    add(x.d);
  }
};

template <DType T, bool Symmetric>
void measure_rows(const QuantTile& shared, SetRanges ranges) {
  const QuantTile tile = shared;
  for (Index row = 0; row < tile.size.rows; ++row) {
    auto lanes = LaneRanges<RangeKey, Symmetric>::empty();
    if (bits(T) == 32 || tile.smooth != nullptr) {
      const auto add = [&](const std::byte* x, const std::byte* smooth, Index,
                           bool) FOOTHILL_LAMBDA {
        const Floats v = load_floats<T, kFastestOrder<T>>(x);
        lanes.add(smooth == nullptr ? v : v * load_floats<T, kFastestOrder<T>>(smooth));
      };
      for_each_block<T>(tile.x[row], tile.smooth, tile.size.columns, tile.ahead, add);
    } else if constexpr (bits(T) == 16) {
      // Keys need no widening, so only the winners get it.
      auto narrow = LaneRanges<std::int16_t, Symmetric>::empty();
      const auto add = [&](const std::byte* x, const std::byte*, Index, bool) FOOTHILL_LAMBDA {
        const Words words = load_words(x);
        narrow.add(words.first);
        narrow.add(words.second);
      };
      for_each_block<T>(tile.x[row], nullptr, tile.size.columns, tile.ahead, add);
      const auto most = as<std::uint16_t>(narrow.key(narrow.most));
      const Floats winners = widen<T>({most, as<std::uint16_t>(narrow.key(narrow.least))});
      lanes.add(winners.a);
      lanes.add(winners.b);
      if constexpr (!Symmetric) {
        lanes.add(winners.c);
        lanes.add(winners.d);
      }
    }
    const Tag<RangeKey> keys;
    ranges.most[row] = HWY_MAX(ranges.most[row], hn::GetLane(hn::MaxOfLanes(keys, lanes.most)));
    if constexpr (!Symmetric) {
      ranges.least[row] =
          HWY_MIN(ranges.least[row], hn::GetLane(hn::MinOfLanes(keys, lanes.least)));
    }
  }
}

/// The smoothing of a row, where sets are columns.
HWY_INLINE Floats row_factor(const QuantTile& tile, Index row) {
  float factor = 0;
  std::memcpy(&factor, tile.smooth + bytes_of(row, DType::f32), sizeof factor);
  return Floats(factor);
}

/// Goes down a few rows at a time, so that a block's ranges stay in registers.
template <DType T, bool Symmetric>
void measure_columns(const QuantTile& shared, SetRanges ranges) {
  using Lanes = LaneRanges<RangeKey, Symmetric>;
  const QuantTile tile = shared;
  const Tag<RangeKey> keys;
  for (Index top = 0; top < tile.size.rows; top += kRowsAtOnce) {
    for (Index column = 0; column < tile.size.columns; column += Floats::kLength) {
      const auto recall = [&](Index quarter) FOOTHILL_LAMBDA {
        const Index at = column + quarter * kLanes;
        return Lanes{hn::Load(keys, ranges.least + at), hn::Load(keys, ranges.most + at)};
      };
      std::array lanes{recall(0), recall(1), recall(2), recall(3)};
      const Index count = tile.size.columns - column;
      for (Index row = top; row < HWY_MIN(top + kRowsAtOnce, tile.size.rows); ++row) {
        const std::byte* x = tile.x[row] + bytes_of(column, T);
        if (tile.ahead.offset != 0)
          Prefetcher(x, {tile.ahead.offset}).advance<bytes_of(Floats::kLength, T)>();
        Tail tail;
        if (HWY_UNLIKELY(count < Floats::kLength)) x = padded<T>(tail, x, bytes_of(count, T));
        Floats v = load_floats<T, kFastestOrder<T>>(x);
        if (tile.smooth != nullptr) v = v * row_factor(tile, row);
        lanes[0].add(v.a);
        lanes[1].add(v.b);
        lanes[2].add(v.c);
        lanes[3].add(v.d);
      }
      for (Index quarter = 0; quarter < cpu::kBlockVectors; ++quarter) {
        const Index at = column + quarter * kLanes;
        if constexpr (!Symmetric) hn::Store(lanes[quarter].least, keys, ranges.least + at);
        hn::Store(lanes[quarter].most, keys, ranges.most + at);
      }
    }
  }
}

inline void choose_scales(SetRanges ranges, Index count, CodeRange codes, SetScales scales) {
  const Tag<float> tag;
  const auto zero = hn::Zero(tag);
  const auto top = splat<float>(codes.most);
  const auto steps = splat<float>(codes.most - codes.least);
  for (Index at = 0; at < count; at += Floats::kLength / cpu::kBlockVectors) {
    const auto value_of = [at](const RangeKey* keys) FOOTHILL_LAMBDA {
      return as<float>(flip_negatives(hn::Load(Tag<RangeKey>(), keys + at)));
    };
    const auto most = value_of(ranges.most);
    auto scale = hn::Div(hn::Abs(most), top);
    auto offset = splat<float>(-0.0F);  // Adding it keeps the sign of a zero.
    if (!codes.symmetric) {
      const auto least = value_of(ranges.least);
      const auto span = hn::Sub(most, least);
      // Halving both ends is exact where their distance overflows.
      const auto shrink = hn::IfThenElse(hn::IsInf(span), splat<float>(0.5F), splat<float>(1));
      const auto step =
          hn::Div(hn::Sub(hn::Mul(most, shrink), hn::Mul(least, shrink)), hn::Mul(steps, shrink));
      // A set too narrow for any step is treated as symmetric, which restores its one value.
      const auto constant = hn::Eq(step, zero);
      scale = hn::IfThenElse(constant, scale, step);
      offset = hn::IfThenZeroElse(constant, hn::Sub(top, hn::Div(most, step)));
    }
    const auto finite = hn::IsFinite(scale);
    const auto spread = hn::And(finite, hn::Gt(scale, zero));
    offset = hn::IfThenElseZero(spread, offset);
    // Far from zero, the multiplier's rounding error would move a value out of the codes' range.
    const auto tame = hn::And(
        hn::And(hn::Gt(scale, splat<float>(0x1p-126F)), hn::Lt(scale, splat<float>(0x1p126F))),
        hn::Lt(hn::Abs(offset), hn::Mul(top, splat<float>(256))));
    const auto multiplier =
        hn::IfThenElse(tame, hn::Div(splat<float>(1), scale), splat<float>(SetScales::kMustDivide));
    hn::Store(hn::IfThenElse(finite, scale, splat<float>(std::numeric_limits<float>::quiet_NaN())),
              tag, scales.scale + at);
    hn::Store(offset, tag, scales.offset + at);
    hn::Store(hn::IfThenZeroElse(hn::Eq(scale, zero), multiplier), tag, scales.multiplier + at);
  }
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
