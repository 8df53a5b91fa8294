#include "cpu/copy.h"

#include <array>
#include <utility>

#include "core/loop_nest.h"
#include "cpu/machine.h"
#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/copy.cpp"
#include <hwy/foreach_target.h>

#include "cpu/bytes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {
namespace {

using Destination = cpu::Grid<std::byte>;
using Source = cpu::Grid<const std::byte>;
using cpu::TileSize;

HWY_NOINLINE void copy_elements(Destination to, Source source, TileSize size, Index width) {
  if (size.columns < 8 && size.rows > size.columns) {
    to = to.transposed();
    source = source.transposed();
    std::swap(size.rows, size.columns);
  }
  with_copier(width, [=](const auto& copy) FOOTHILL_LAMBDA {
    for (Index row = 0; row < size.rows; ++row) {
#pragma GCC unroll 4
      for (Index column = 0; column < size.columns; ++column) {
        copy(to.at(row, column).data, source.at(row, column).data);
      }
    }
  });
}

/// Each row of the source is one element, repeated.
template <class Lane>
void fill_rows(Destination to, Source source, TileSize size) {
  const Index bytes = size.columns * Index{sizeof(Lane)};
  for (Index row = 0; row < size.rows; ++row) {
    Lane value = 0;
    std::memcpy(&value, source.at(row, 0).data, sizeof value);
    std::byte* const start = to.at(row, 0).data;
    for (Index at = 0; at < bytes - kVectorBytes; at += kVectorBytes) {
      store_vector(splat<Lane>(value), start + at);
    }
    store_vector(splat<Lane>(value), start + bytes - kVectorBytes);
  }
}

/// Fills each 16 bytes of a vector from a place of its own.
template <class D>
HWY_INLINE hn::Vec<D> load_groups(D tag, const std::byte* first, Index stride) {
  constexpr Index kGroups = sizeof(hn::Vec<D>) / 16;
  if constexpr (kGroups == 1) {
    return load_vector(tag, first);
  } else {
    const hn::Half<D> half;
    return hn::Combine(tag, load_groups(half, first + kGroups / 2 * stride, stride),
                       load_groups(half, first, stride));
  }
}

/// A vector of every `Step`th element. It reads the gap after the last one too.
template <Index Step, class D>
HWY_INLINE hn::Vec<D> load_every(D tag, const std::byte* first) {
  constexpr Index kWidth = sizeof(hn::TFromD<D>);
  if constexpr (Step == 1) {
    return load_vector(tag, first);
  } else if constexpr (Step == -1) {
    alignas(16) static constexpr auto kPicks = [] {
      std::array<std::uint8_t, 16> picks{};
      for (Index i = 0; i < 16; ++i) picks[i] = static_cast<std::uint8_t>(i ^ (16 - kWidth));
      return picks;
    }();
    const hn::Repartition<std::uint8_t, D> bytes;
    return hn::BitCast(tag, hn::TableLookupBytes(load_groups(bytes, first + kWidth - 16, -16),
                                                 hn::LoadDup128(bytes, kPicks.data())));
  } else {
    constexpr Index kHalfway = Step / 2 * Index{sizeof(hn::Vec<D>)};
    return hn::ConcatEven(tag, load_every<Step / 2>(tag, first + kHalfway),
                          load_every<Step / 2>(tag, first));
  }
}

/// Rows must be longer than 16 bytes. The last element goes alone, since no gap follows it.
template <class Lane, Index Step, Index Lanes = kVectorBytes / sizeof(Lane)>
void gather_rows(Destination to, Source source, TileSize size) {
  if constexpr (Lanes * sizeof(Lane) > 16) {
    if (size.columns <= Lanes) return gather_rows<Lane, Step, Lanes / 2>(to, source, size);
  }
  const Index last = size.columns - 1;
  for (Index row = 0; row < size.rows; ++row) {
    for (Index column = 0; column < last; column += Lanes) {
      const Index c = HWY_MIN(column, last - Lanes);
      store_vector(load_every<Step>(hn::CappedTag<Lane, Lanes>(), source.at(row, c).data),
                   to.at(row, c).data);
    }
    std::memcpy(to.at(row, last).data, source.at(row, last).data, sizeof(Lane));
  }
}

/// Null if shuffles cannot gather `count` elements that lie `stride` bytes apart.
template <class Lane>
auto gather_for(Index stride, Index count) -> void (*)(Destination, Source, TileSize) {
  constexpr Index kWidth = sizeof(Lane);
  switch (count * kWidth > 16 ? stride : 0) {
    case -kWidth: return gather_rows<Lane, -1>;
    case 2 * kWidth: return gather_rows<Lane, 2>;
    case 4 * kWidth: return gather_rows<Lane, 4>;
    default: return nullptr;
  }
}

/// Transposes squares whose sides are 16 bytes, as many side by side as fill a vector. Each round
/// of interleaving moves one bit of an element's row number into its column number. Only every
/// `Step`th row from `First` is kept, and the compiler drops the work for the others.
template <int Step, int First, class D>
HWY_INLINE void transpose_squares(D tag, Destination to, Source source) {
  constexpr int kSide = 16 / sizeof(hn::TFromD<D>);
  hn::Vec<D> rows[kSide];
  hn::Vec<D> next[kSide];
  for (int i = 0; i < kSide; ++i)
    rows[i] = load_groups(tag, source.at(0, i).data - First * sizeof(hn::TFromD<D>),
                          kSide * source.column_stride);
  for (int moved = 1; moved < kSide; moved *= 2) {
    for (Index i = 0; i < kSide / 2; ++i) {
      next[2 * i] = hn::InterleaveLower(tag, rows[i], rows[i + kSide / 2]);
      next[2 * i + 1] = hn::InterleaveUpper(tag, rows[i], rows[i + kSide / 2]);
    }
    for (int i = 0; i < kSide; ++i) rows[i] = next[i];
  }
  for (int i = 0; i < kSide / Step; ++i) store_vector(rows[First + Step * i], to.at(i, 0).data);
}

/// The destination is dense along its rows, and the source's columns take every `Step`th element.
/// It reads at most 16 columns at once, since their lines may all fall in one set of the cache.
/// The tile must be at least a square each way.
template <class Lane, int Step = 1, Index Columns = HWY_MIN(16, kVectorBytes / sizeof(Lane))>
void transpose(Destination to, Source source, TileSize size) {
  constexpr Index kSide = 16 / sizeof(Lane);
  if constexpr (Columns > kSide) {
    if (size.columns < Columns) return transpose<Lane, Step, Columns / 2>(to, source, size);
  }
  // The last tile of each direction steps back to end at the edge, where no gap may be read.
  const hn::CappedTag<Lane, Columns> tag;
  const Index last = size.rows - kSide / Step;
  for (Index column = 0; column < size.columns; column += Columns) {
    const Index c = HWY_MIN(column, size.columns - Columns);
    for (Index r = 0; r < last; r += kSide / Step)
      transpose_squares<Step, 0>(tag, to.at(r, c), source.at(r, c));
    transpose_squares<Step, Step - 1>(tag, to.at(last, c), source.at(last, c));
  }
}

/// The source's columns are gathered into a buffer, and then transposed.
template <class Lane>
void gather_and_transpose(Destination to, Source source, TileSize size) {
  constexpr Index kWidth = sizeof(Lane);
  constexpr Index kRows = 512 / kWidth;
  constexpr Index kColumns = 16;
  alignas(cpu::kLineBytes) std::array<std::byte, kRows * kColumns * kWidth> buffer;
  const TileSize part{HWY_MIN(size.rows, kRows), HWY_MIN(size.columns, kColumns)};
  const Index pitch = round_up(part.rows * kWidth, cpu::kLineBytes);
  const auto gather = gather_for<Lane>(source.row_stride, part.rows);
  for (Index column = 0; column < size.columns; column += kColumns) {
    for (Index row = 0; row < size.rows; row += kRows) {
      const Index r = HWY_MIN(row, size.rows - part.rows);
      const Index c = HWY_MIN(column, size.columns - part.columns);
      gather({buffer.data(), pitch, kWidth}, source.at(r, c).transposed(),
             {part.columns, part.rows});
      transpose<Lane>(to.at(r, c), {buffer.data(), kWidth, pitch}, part);
    }
  }
}

template <class Lane>
void copy_lanes(Destination to, Source source, TileSize size) {
  constexpr Index kWidth = sizeof(Lane);
  if (to.column_stride == kWidth && size.columns * kWidth >= 16) {
    if (source.column_stride == 0 && size.columns * kWidth >= kVectorBytes)
      return fill_rows<Lane>(to, source, size);
    if (source.row_stride == kWidth && size.rows * kWidth >= 16)
      return transpose<Lane>(to, source, size);
    if (const auto gather = gather_for<Lane>(source.column_stride, size.columns))
      return gather(to, source, size);
    if (source.row_stride == 2 * kWidth && size.rows * kWidth >= 16)
      return transpose<Lane, 2>(to, source, size);
    if (gather_for<Lane>(source.row_stride, size.rows) != nullptr)
      return gather_and_transpose<Lane>(to, source, size);
  }
  copy_elements(to, source, size, kWidth);
}

}  // namespace

void copy_tile(Destination to, Source source, TileSize size, Index width) {
  if (to.column_stride != width && to.row_stride == width) {
    to = to.transposed();
    source = source.transposed();
    std::swap(size.rows, size.columns);
  }
  if (to.column_stride == width && source.column_stride == width) {
    return copy_elements(to, source, {size.rows, 1}, size.columns * width);
  }
  switch (width) {
    case 1: return copy_lanes<std::uint8_t>(to, source, size);
    case 2: return copy_lanes<std::uint16_t>(to, source, size);
    case 4: return copy_lanes<std::uint32_t>(to, source, size);
    case 8: return copy_lanes<std::uint64_t>(to, source, size);
    default: return copy_elements(to, source, size, width);
  }
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(copy_tile);

void cpu::copy_tile(Grid<std::byte> destination, Grid<const std::byte> source, TileSize size,
                    Index width) {
  if (size.rows > 0 && size.columns > 0)
    HWY_DYNAMIC_DISPATCH(copy_tile)(destination, source, size, width);
}

void cpu::zero_tile(Grid<std::byte> destination, TileSize size, Index width) {
  static constexpr std::array<std::byte, kMaxZeroedWidth> kZeros{};
  copy_tile(destination, {kZeros.data(), 0, 0}, size, width);
}

void cpu::copy_view(const Tensor& destination, const ConstTensor& source) {
  const Index width = bytes_of(1, source.dtype);
  LoopNest loops;
  for (int axis = 0; axis < source.shape.rank(); ++axis)
    loops.push(
        {source.shape[axis], {destination.strides[axis] * width, source.strides[axis] * width}});
  const Loop columns = loops.take_innermost();
  const Loop rows = loops.take_innermost();
  for (Index tile = 0; tile < loops.iterations(); ++tile) {
    const PerOperand at = loops.offsets(tile);
    copy_tile(
        {static_cast<std::byte*>(destination.data) + at[0], rows.strides[0], columns.strides[0]},
        {static_cast<const std::byte*>(source.data) + at[1], rows.strides[1], columns.strides[1]},
        {rows.length, columns.length}, width);
  }
}

}  // namespace foothill
#endif
