// Both directions build the output a tile at a time, each row woven from the input. Tiles go in
// the order of the space side, so that each of its cache lines is visited while it is cached.
// Where the input does not run along those rows, a tile is copied as a grid instead.

#include <algorithm>
#include <array>
#include <cstdlib>

#include "cpu/parallel.h"
#include "cpu/port.h"
#include "ops/space_to_batch/plan.h"

namespace foothill {
namespace {

using cpu::TileSize;

constexpr Index kMaxTileRows = 64;
constexpr Index kGridBytes = 32768;
constexpr Index kMinGridColumns = 64;

/// Counts through positions, with the last digit fastest.
class Odometer {
 public:
  void add_digit(Index limit) { limits_[count_++] = limit; }

  Index positions() const {
    Index product = 1;
    for (int i = 0; i < count_; ++i) product *= limits_[i];
    return product;
  }

  void seek(Index position) {
    for (int i = count_ - 1; i >= 0 && position > 0; --i) {
      digits_[i] = position % limits_[i];
      position /= limits_[i];
    }
  }

  void advance() {
    for (int i = count_ - 1; i >= 0 && ++digits_[i] == limits_[i]; --i) digits_[i] = 0;
  }

  Index operator[](int i) const { return digits_[i]; }

 private:
  std::array<Index, std::size_t{2} * kMaxRank> limits_{};
  std::array<Index, std::size_t{2} * kMaxRank> digits_{};
  int count_ = 0;
};

/// How the output is cut up. Each axis has two digits: a position or tile, and a block offset.
struct Tiles {
  TileSize plane;
  TileSize tile;
  cpu::WeavePattern pattern;
  Index row_stride;
  Index column_stride;
  bool as_grids;
  Odometer odometer;

  explicit Tiles(const SpaceBatchPlan& plan) {
    const BlockAxis& columns = plan.columns();
    plane = {plan.written_length(plan.rows()), plan.written_length(columns)};
    row_stride = plan.written_stride(plan.rows());
    column_stride = plan.written_stride(columns);
    if (plane.columns == 1) column_stride = plan.unit;
    if (plan.to_batch) {
      pattern = {plan.unit, columns.space_step()};
    } else {
      pattern = {plan.unit, columns.batch_stride, columns.block, columns.offset_stride,
                 columns.before % columns.block};
    }

    // Rows that never pass through the stage need not fit it.
    const bool unstaged =
        !plan.schedule.streaming && column_stride == plan.unit && plan.unit >= cpu::kMaxBlockBytes;
    const Index units = (unstaged ? 16 : 1) * cpu::kStreamedTileBytes / plan.unit;
    const Index down = std::abs(plan.read_stride(plan.rows()));
    const Index along = plan.read_stride(columns);
    as_grids =
        columns.plain() ? along != plan.unit : down > 0 && down < std::abs(along) && plan.unit <= 8;
    if (as_grids) {
      const Index room = kGridBytes / plan.unit;
      tile.columns = std::min(plane.columns, std::max(room / plane.rows, kMinGridColumns));
      tile.rows = std::clamp<Index>(room / tile.columns, 1, plane.rows);
    } else if (plane.columns <= units) {
      tile = {std::min({plane.rows, units / plane.columns, kMaxTileRows}), plane.columns};
    } else {
      // Whole turns where they fit, so that every tile starts at the same way.
      tile = {1, pattern.ways <= units ? units / pattern.ways * pattern.ways : units};
    }
    for (int i = 0; i < plan.rank; ++i) {
      const BlockAxis& axis = plan.axes[i];
      const Index step = i < plan.rank - 2 ? 1 : (i == plan.rank - 2 ? tile.rows : tile.columns);
      odometer.add_digit(ceil_div(plan.written_length(axis), step));
      odometer.add_digit(plan.to_batch ? axis.block : 1);
    }
  }
};

/// One thread's share of the tiles.
class Worker {
 public:
  Worker(const SpaceBatchPlan& plan, const Launch& launch, const Tiles& tiles)
      : plan_(plan),
        tiles_(tiles),
        input_(launch.input(0)),
        output_(launch.output(0)),
        at_(tiles.odometer),
        weave_(tiles.pattern, tiles.as_grids ? 0
                                             : tiles.odometer.positions() * tiles.tile.rows *
                                                   tiles.tile.columns) {}

  void run(Index begin, Index end) {
    at_.seek(begin);
    for (Index next = begin; next < end; ++next, at_.advance()) {
      const Index row = at_[2 * plan_.rank - 4] * tiles_.tile.rows;
      const Index column = at_[2 * plan_.rank - 2] * tiles_.tile.columns;
      const TileSize size{std::min(tiles_.tile.rows, tiles_.plane.rows - row),
                          std::min(tiles_.tile.columns, tiles_.plane.columns - column)};
      plan_.to_batch ? tile_to_batch(row, column, size) : tile_to_space(row, column, size);
    }
    if (!plan_.schedule.streaming) return;
    backlog_.clear();
    for (cpu::LineWriter& writer : writers_) writer.flush();
    cpu::end_streaming();
  }

 private:
  struct Span {
    Index first;
    Index last;

    Index size() const { return last - first; }
  };

  /// Which of `count` positions, a block apart from `start`, lie within the space side.
  static Span unpadded(const BlockAxis& axis, Index start, Index count) {
    const Index first = start >= 0 ? 0 : std::min(ceil_div(-start, axis.block), count);
    return {first, std::clamp(ceil_div(axis.space_length - start, axis.block), first, count)};
  }

  cpu::Grid<std::byte> output_grid(Index start) const {
    return {output_ + start, tiles_.row_stride, tiles_.column_stride};
  }

  /// `first` is the source of the first unit that is no padding.
  void grid_to_batch(cpu::Grid<std::byte> tile, TileSize size, const std::byte* first, Span rows,
                     Span columns) const {
    const auto zero = [&](Span down, Span across) {
      if (down.size() > 0 && across.size() > 0)
        cpu::zero_tile(tile.at(down.first, across.first), {down.size(), across.size()}, plan_.unit);
    };
    zero({0, rows.first}, {0, size.columns});
    zero({rows.last, size.rows}, {0, size.columns});
    if (rows.size() == 0) return;
    zero(rows, {0, columns.first});
    zero(rows, {columns.last, size.columns});
    cpu::copy_tile(tile.at(rows.first, columns.first),
                   {first, plan_.rows().space_step(), plan_.columns().space_step()},
                   {rows.size(), columns.size()}, plan_.unit);
  }

  void tile_to_batch(Index row, Index column, TileSize size) {
    Index to = row * tiles_.row_stride + column * tiles_.column_stride;
    Index from = 0;
    Index stream = 0;
    bool inside = true;
    for (int i = 0; i < plan_.rank; ++i) {
      const BlockAxis& axis = plan_.axes[i];
      const Index offset = at_[2 * i + 1];
      to += offset * axis.offset_stride;
      stream = stream * axis.block + offset;
      if (i >= plan_.rank - 2) continue;
      const Index position = at_[2 * i] * axis.block + offset - axis.before;
      to += at_[2 * i] * axis.batch_stride;
      inside = inside && position >= 0 && position < axis.space_length;
      if (inside) from += position * axis.space_stride;
    }

    const BlockAxis& columns = plan_.columns();
    const Index start = column * columns.block + at_[2 * plan_.rank - 1] - columns.before;
    const auto [first, last] = unpadded(columns, start, size.columns);
    inside = inside && first < last;
    if (inside) from += (start + first * columns.block) * columns.space_stride;

    const BlockAxis& rows = plan_.rows();
    Index position = row * rows.block + at_[2 * plan_.rank - 3] - rows.before;
    if (tiles_.as_grids) {
      const Span real = inside ? unpadded(rows, position, size.rows) : Span{};
      if (real.size() > 0) from += (position + real.first * rows.block) * rows.space_stride;
      return grid_to_batch(output_grid(to), size, input_ + from, real, {first, last});
    }
    for (Index r = 0; r < size.rows; ++r, position += rows.block) {
      const bool real = inside && position >= 0 && position < rows.space_length;
      sources_[r] = real ? input_ + from + position * rows.space_stride : nullptr;
    }
    // The column offsets of a row read the same lines, so each asks for its share of later ones.
    const Index row_bytes = size.columns * plan_.unit;
    const Index ahead = size.columns < tiles_.plane.columns
                            ? std::max(cpu::kPrefetchBytes, columns.block * row_bytes)
                            : tiles_.tile.rows * rows.block * rows.space_stride;
    emit(weave_, output_ + to, size, {first, last}, ahead + at_[2 * plan_.rank - 1] * row_bytes,
         stream);
  }

  static Index batch_offset(const BlockAxis& axis, Index position) {
    const Index padded = position + axis.before;
    return padded / axis.block * axis.batch_stride + padded % axis.block * axis.offset_stride;
  }

  /// Each pair of block offsets is a grid of its own.
  void grids_to_space(cpu::Grid<std::byte> tile, const std::byte* plane, Index row, Index column,
                      TileSize size) const {
    const BlockAxis& rows = plan_.rows();
    const BlockAxis& columns = plan_.columns();
    const TileSize ways{std::min(rows.block, size.rows), std::min(columns.block, size.columns)};
    for (Index r = 0; r < ways.rows; ++r) {
      for (Index c = 0; c < ways.columns; ++c) {
        cpu::copy_tile(
            {tile.at(r, c).data, ways.rows * tiles_.row_stride,
             ways.columns * tiles_.column_stride},
            {plane + batch_offset(rows, row + r) + batch_offset(columns, column + c),
             rows.batch_stride, columns.batch_stride},
            {ceil_div(size.rows - r, ways.rows), ceil_div(size.columns - c, ways.columns)},
            plan_.unit);
      }
    }
  }

  void tile_to_space(Index row, Index column, TileSize size) {
    Index to = row * tiles_.row_stride + column * tiles_.column_stride;
    const BlockAxis& columns = plan_.columns();
    Index from = 0;
    for (int i = 0; i < plan_.rank - 2; ++i) {
      to += at_[2 * i] * plan_.axes[i].space_stride;
      from += batch_offset(plan_.axes[i], at_[2 * i]);
    }
    if (tiles_.as_grids) return grids_to_space(output_grid(to), input_ + from, row, column, size);
    from += (column + columns.before) / columns.block * columns.batch_stride;
    const BlockAxis& rows = plan_.rows();
    Index offset = (row + rows.before) % rows.block;
    Index along = (row + rows.before) / rows.block;
    for (Index r = 0; r < size.rows; ++r) {
      sources_[r] = input_ + from + along * rows.batch_stride + offset * rows.offset_stride;
      if (++offset == rows.block) {
        offset = 0;
        ++along;
      }
    }

    cpu::WeavePattern pattern = tiles_.pattern;
    pattern.first_way = (column + columns.before) % columns.block;
    if (pattern.first_way == tiles_.pattern.first_way) {
      emit(weave_, output_ + to, size, {0, size.columns}, cpu::kPrefetchBytes / 2, 0);
    } else {
      emit(cpu::Weave(pattern, 0), output_ + to, size, {0, size.columns}, 0, 0);
    }
  }

  /// Writes a tile whose `real` columns come from `sources_`, and whose others are zero.
  void emit(const cpu::Weave& weave, std::byte* destination, TileSize size, Span real,
            Index lookahead, Index stream) {
    const Index unit = plan_.unit;
    const Index count = real.size();
    const Index row_bytes = size.columns * unit;
    const bool dense_rows = tiles_.column_stride == unit;
    const bool streams = plan_.schedule.streaming && dense_rows &&
                         (size.rows == 1 || tiles_.row_stride == row_bytes);
    const bool whole_lines = count == size.columns && row_bytes % cpu::kLineBytes == 0 &&
                             cpu::offset_in_line(destination) == 0;
    const bool direct = streams ? whole_lines && weave.whole_vectors(count)
                                : dense_rows && !weave.prefers_scratch(count);
    std::byte* const buffer = stage_.half(in_second_half_);
    weave.run({.target = {direct ? cpu::Rows<std::byte>{destination, tiles_.row_stride}
                                 : cpu::Rows<std::byte>{buffer, row_bytes},
                          streams && direct, streams ? &backlog_ : nullptr},
               .sources = std::span(sources_).first(size.rows),
               .source_end = input_ + plan_.source_end,
               .count = count,
               .zeros_before = real.first,
               .zeros_after = size.columns - real.last,
               .lookahead = plan_.schedule.prefetch ? lookahead : 0,
               .may_overrun = !direct});
    if (direct) return;
    if (streams) {
      backlog_.clear();
      backlog_ =
          writers_[stream % writers_.size()].write(destination, buffer, size.rows * row_bytes);
      in_second_half_ = !in_second_half_;
      return;
    }
    cpu::copy_tile({destination, tiles_.row_stride, tiles_.column_stride},
                   {buffer, row_bytes, unit}, size, unit);
  }

  const SpaceBatchPlan& plan_;
  const Tiles& tiles_;
  const std::byte* input_;
  std::byte* output_;
  Odometer at_;
  cpu::Weave weave_;
  std::array<const std::byte*, kMaxTileRows> sources_;
  std::array<cpu::LineWriter, 16> writers_;  // Each block offset writes a sequence of its own.
  cpu::Backlog backlog_;
  bool in_second_half_ = false;
  cpu::Stage stage_;
};

}  // namespace

void run_cpu(const SpaceBatchPlan& plan, const Launch& launch) {
  const Tiles tiles(plan);
  cpu::parallel_for(tiles.odometer.positions(), plan.schedule.tasks,
                    [&](Index begin, Index end) { Worker(plan, launch, tiles).run(begin, end); });
}

}  // namespace foothill
