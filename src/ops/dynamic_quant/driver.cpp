// Takes each set through both passes, while it is still in the cache if it fits there.

#include <algorithm>
#include <array>
#include <limits>
#include <mutex>

#include "cpu/parallel.h"
#include "cpu/tiling.h"
#include "foothill/cpu.h"
#include "ops/dynamic_quant/plan.h"

namespace foothill {
namespace {

using cpu::Lookahead;
using cpu::TileSize;
using enum QuantProblem::Operand;

constexpr Index kMaxBatchRows = 64;
constexpr Index kBatchBytes = 8192;
constexpr Index kMinStripRowBytes = 1024;
constexpr Index kMaxNarrowStripRows = 4096;
constexpr Index kMaxStripColumns = 2048;
constexpr Index kStripBytes = Index{256} << 10;

/// The ranges and scales of up to `Capacity` sets.
template <std::size_t Capacity>
class Sets {
 public:
  void reset(Index count) {
    count_ = count;
    std::fill_n(least_.begin(), padded_count(), std::numeric_limits<RangeKey>::max());
    std::fill_n(most_.begin(), padded_count(), std::numeric_limits<RangeKey>::min());
  }

  /// Takes in a set of `other`. Integer minima and maxima come out the same in any order.
  void merge(Index set, const Sets& other, Index other_set) {
    least_[set] = std::min(least_[set], other.least_[other_set]);
    most_[set] = std::max(most_[set], other.most_[other_set]);
  }

  void choose_scales(const DynamicQuantPlan& plan) {
    // Kernels read whole blocks of column scales.
    const Index count = plan.mode == QuantMode::per_channel ? padded_count() : count_;
    plan.kernels.choose_scales(ranges(0), count, plan.range, scales(0));
  }

  Index count() const { return count_; }
  Index padded_count() const { return round_up(count_, cpu::kMaxBlockLength); }
  SetRanges ranges(Index first) { return {&least_[first], &most_[first]}; }
  SetScales scales(Index first) { return {&scale_[first], &offset_[first], &multiplier_[first]}; }

 private:
  Index count_ = 0;
  alignas(cpu::kLineBytes) std::array<RangeKey, Capacity> least_;
  alignas(cpu::kLineBytes) std::array<RangeKey, Capacity> most_;
  alignas(cpu::kLineBytes) std::array<float, Capacity> scale_;
  alignas(cpu::kLineBytes) std::array<float, Capacity> offset_;
  alignas(cpu::kLineBytes) std::array<float, Capacity> multiplier_;
};

using RowSets = Sets<kMaxBatchRows>;
using ColumnSets = Sets<kMaxStripColumns>;

/// A rectangle of one plane.
struct Region {
  Index plane = 0;
  PerOperand origin{};
  Index row = 0;
  Index column = 0;
  TileSize size;
};

/// The regions into which `tiling` cuts every plane.
struct Regions {
  const DynamicQuantPlan& plan;
  cpu::Tiling tiling;

  Index count() const { return plan.outer.iterations() * tiling.per_plane(); }

  template <class Visit>
  void walk(Index begin, Index end, const Visit& visit) const {
    Region region;
    const auto enter = [&](Index plane) {
      region.plane = plane;
      region.origin = plan.outer.offsets(plane);
    };
    tiling.walk(begin, end, enter, [&](Index row, Index column, TileSize size) {
      region.row = row;
      region.column = column;
      region.size = size;
      visit(region);
    });
  }
};

/// Writes the scales and offsets of the sets that start at `region`.
template <class AnySets>
void publish(const DynamicQuantPlan& plan, const Launch& launch, const Region& region,
             AnySets& sets) {
  const Index first = plan.mode == QuantMode::per_channel ? region.column : region.row;
  const auto write = [&](std::byte* output, Index origin, Index stride, const float* values) {
    const Index run = plan.kernels.split_run;
    for (Index set = 0; set < sets.count(); ++set) {
      const Index place =
          run == 0 ? set : (set & -run) + (set & 1) * run / 2 + (set & (run - 1)) / 2;
      std::memcpy(output + bytes_of(origin + (first + set) * stride, DType::f32), &values[place],
                  sizeof(float));
    }
  };
  write(launch.output(1), region.origin[kScale], plan.scale_stride, sets.scales(0).scale);
  if (!plan.range.symmetric) {
    write(launch.output(2), region.origin[kOffset], plan.offset_stride, sets.scales(0).offset);
  }
}

/// Short rows of one set would spend most of their time on tails, so they are laid end to end.
bool joins_rows(const DynamicQuantPlan& plan) {
  return plan.mode == QuantMode::per_tensor && plan.smooth.dtype == DType::none &&
         plan.plane.rows > 1 && plan.plane.columns <= cpu::kMaxBlockLength;
}

/// One thread's two passes over regions.
class Passes {
 public:
  Passes(const DynamicQuantPlan& plan, const Launch& launch, TileSize region)
      : plan_(plan),
        launch_(launch),
        by_column_(plan.mode == QuantMode::per_channel),
        joins_rows_(joins_rows(plan)),
        x_staged_(needs_stage(plan.x)) {
    const bool streaming = plan.schedule.streaming;
    const bool smooth_staged = plan.smooth.dtype != DType::none && !plan.smooth.fits_kernel();
    const bool values_staged =
        needs_stage(plan.values) ||
        (streaming &&
         (joins_rows_ || !rows_start_lines(launch.output(0), plan.values, plan.outer, kValues)));
    cpu::TileLimit limit(region.rows * region.columns);
    if (x_staged_) limit.add(plan.x, false);
    if (smooth_staged && !by_column_) limit.add(plan.smooth, false);
    if (values_staged) limit.add(plan.values, streaming);
    tile_ = limit.fit(region);
    if (smooth_staged && by_column_)
      tile_.rows = std::min(tile_.rows, cpu::kStageBytes / Index{sizeof(float)});
    x_.open(plan.x, x_staged_, tile_);
    smooth_.open(plan.smooth, smooth_staged, {1, by_column_ ? tile_.rows : tile_.columns});
    values_.open(plan.values, values_staged, streaming);
  }

  template <class AnySets>
  void measure(const Region& region, AnySets& sets, Lookahead ahead) {
    for_each_tile(region, ahead, [&](const QuantTile& tile, Index set, Place) {
      plan_.kernels.measure(tile, sets.ranges(set));
    });
  }

  template <class AnySets>
  void encode(const Region& region, AnySets& sets, Lookahead ahead) {
    for_each_tile(region, ahead, [&](const QuantTile& tile, Index set, Place part) {
      std::byte* const destination =
          launch_.output(0) + offset(plan_.values, region.origin[kValues], part.row, part.column);
      plan_.kernels.encode(tile, sets.scales(set), plan_.range,
                           values_.start(destination, part.size));
      values_.finish(destination, part.size);
    });
  }

 private:
  struct Place {
    Index row;
    Index column;
    TileSize size;
  };

  bool needs_stage(const cpu::TileLayout& layout) const {
    return layout.needs_stage(joins_rows_ ? plan_.plane.columns : 0);
  }

  static Index offset(const cpu::TileLayout& layout, Index origin, Index row, Index column) {
    return bytes_of(origin + row * layout.row_stride + column * layout.column_stride, layout.dtype);
  }

  /// Calls `visit(tile, its first set within the region, its place)`. No tile spans two groups.
  template <class Visit>
  void for_each_tile(const Region& region, Lookahead ahead, const Visit& visit) {
    const Index end_row = region.row + region.size.rows;
    const Index end_column = region.column + region.size.columns;
    QuantTile tile{
        .x{}, .size{}, .ahead = plan_.schedule.prefetch && !x_staged_ ? ahead : Lookahead{}};
    TileSize size;
    for (Index row = region.row; row < end_row; row += size.rows) {
      size.rows = std::min(tile_.rows, end_row - row);
      Index group = 0;
      if (plan_.groups.count > 0) {
        const Index flat_row = region.plane * plan_.plane.rows + row;
        group = plan_.groups.group_of(launch_.input(2), flat_row);
        size.rows = std::min(size.rows, plan_.groups.at(launch_.input(2), group) - flat_row);
      }
      for (Index column = region.column; column < end_column; column += size.columns) {
        size.columns = std::min(tile_.columns, end_column - column);
        tile.x = x_.read(launch_.input(0) + offset(plan_.x, region.origin[kX], row, column), size);
        if (plan_.smooth.dtype != DType::none) {
          const std::byte* const first =
              launch_.input(1) + offset(plan_.smooth, 0, group, by_column_ ? row : column);
          tile.smooth = smooth_.read(first, {1, by_column_ ? size.rows : size.columns}).data;
        }
        tile.size = joins_rows_ ? TileSize{1, size.rows * size.columns} : size;
        const Index set = by_column_ ? column - region.column : row - region.row;
        visit(tile, joins_rows_ ? 0 : set, Place{row, column, size});
      }
    }
  }

  const DynamicQuantPlan& plan_;
  const Launch& launch_;
  bool by_column_;
  bool joins_rows_;
  bool x_staged_;
  TileSize tile_;
  cpu::InputPort x_;
  cpu::InputPort smooth_;
  cpu::OutputPort values_;
};

Index batch_rows(const DynamicQuantPlan& plan) {
  const bool transposed = plan.x.transposed() || plan.values.transposed();
  const Index fit =
      transposed ? kMaxBatchRows : kBatchBytes / bytes_of(plan.plane.columns, plan.x.dtype);
  return std::clamp(fit, Index{1}, std::min(kMaxBatchRows, plan.plane.rows));
}

/// Each region holds whole sets, so that one thread takes it through both passes.
template <class AnySets>
void run_separately(const DynamicQuantPlan& plan, const Launch& launch, const Regions& regions,
                    Lookahead measuring, Lookahead encoding) {
  cpu::parallel_for(regions.count(), plan.schedule.tasks, [&](Index begin, Index end) {
    Passes passes(plan, launch, regions.tiling.tile);
    AnySets sets;
    regions.walk(begin, end, [&](const Region& region) {
      sets.reset(plan.mode == QuantMode::per_channel ? region.size.columns : region.size.rows);
      passes.measure(region, sets, measuring);
      sets.choose_scales(plan);
      publish(plan, launch, region, sets);
      passes.encode(region, sets, encoding);
    });
  });
}

void run_per_token(const DynamicQuantPlan& plan, const Launch& launch) {
  const TileSize batch{batch_rows(plan), plan.plane.columns};
  const Regions batches{plan, {plan.plane, batch}};
  const Index row_bytes = bytes_of(batch.columns, plan.x.dtype);
  if (row_bytes > kStripBytes) {
    return run_separately<RowSets>(plan, launch, batches, {cpu::kPrefetchBytes},
                                   {cpu::kPrefetchBytes});
  }
  // The two passes fetch the next batch between them, each as much as its arithmetic hides.
  const Index next = bytes_of(batch.rows * plan.x.row_stride, plan.x.dtype);
  const Index pace = plan.smooth.dtype == DType::none ? 12 : 24;
  run_separately<RowSets>(plan, launch, batches, {next, pace},
                          {next + row_bytes * pace / cpu::kLineBytes, cpu::kLineBytes - pace});
}

/// The column kernels read several rows at once, so this reaches past them.
Index strip_lookahead(const DynamicQuantPlan& plan, Index columns) {
  const Index rows = std::max(kRowsAtOnce, cpu::kPrefetchBytes / bytes_of(columns, plan.x.dtype));
  return bytes_of(rows * plan.x.row_stride, plan.x.dtype);
}

/// All threads measure one strip of columns together, and then encode it.
void run_strip_together(const DynamicQuantPlan& plan, const Launch& launch, const Region& strip) {
  const Lookahead near{strip_lookahead(plan, strip.size.columns)};
  const Index tasks = plan.schedule.tasks;
  const auto part = [&](Index begin, Index end) {
    Region region = strip;
    region.row = begin;
    region.size.rows = end - begin;
    return region;
  };
  ColumnSets whole;
  whole.reset(strip.size.columns);
  std::mutex merging;
  cpu::parallel_for(strip.size.rows, tasks, [&](Index begin, Index end) {
    ColumnSets own;
    own.reset(whole.count());
    Passes(plan, launch, strip.size).measure(part(begin, end), own, near);
    const std::scoped_lock lock(merging);
    for (Index set = 0; set < own.padded_count(); ++set) whole.merge(set, own, set);
  });
  whole.choose_scales(plan);
  publish(plan, launch, strip, whole);
  cpu::parallel_for(strip.size.rows, tasks, [&](Index begin, Index end) {
    Passes(plan, launch, strip.size).encode(part(begin, end), whole, near);
  });
}

void run_per_channel(const DynamicQuantPlan& plan, const Launch& launch) {
  // Strips that stay cached between the passes, unless they would be too narrow to read quickly.
  const Index narrowest = kMinStripRowBytes / bytes_of(1, plan.x.dtype);
  const Index fit = kStripBytes / bytes_of(plan.plane.rows, plan.x.dtype) / narrowest * narrowest;
  const Index widest = plan.plane.rows > kMaxNarrowStripRows
                           ? kMaxStripColumns
                           : std::clamp(fit, narrowest, kMaxStripColumns);
  const Index columns =
      plan.plane.columns <= std::min(2 * widest, kMaxStripColumns) ? plan.plane.columns : widest;
  const Regions strips{plan, {plan.plane, {plan.plane.rows, columns}}};
  const Index threads = std::min<Index>(cpu::num_threads(), plan.schedule.tasks);
  if (strips.count() % threads == 0 || strips.count() >= 4 * threads) {
    const Lookahead near{strip_lookahead(plan, columns)};
    return run_separately<ColumnSets>(plan, launch, strips, near, near);
  }
  strips.walk(0, strips.count(),
              [&](const Region& strip) { run_strip_together(plan, launch, strip); });
}

void run_per_tensor(const DynamicQuantPlan& plan, const Launch& launch) {
  const Index columns = std::min(plan.plane.columns, kBatchBytes);
  const TileSize size{joins_rows(plan) ? kBatchBytes / columns : batch_rows(plan), columns};
  const Index sets = joins_rows(plan) ? 1 : size.rows;
  const Regions regions{plan, {plan.plane, size}};
  const Lookahead near{plan.x.lookahead(plan.plane.columns)};
  RowSets whole;
  whole.reset(1);
  std::mutex merging;
  const Index tasks = plan.schedule.tasks / 2;  // The threads meet twice.
  cpu::parallel_for(regions.count(), tasks, [&](Index begin, Index end) {
    Passes passes(plan, launch, size);
    RowSets own;
    own.reset(sets);
    regions.walk(begin, end, [&](const Region& region) { passes.measure(region, own, near); });
    const std::scoped_lock lock(merging);
    for (Index set = 0; set < own.count(); ++set) whole.merge(0, own, set);
  });
  whole.choose_scales(plan);
  publish(plan, launch, {}, whole);

  RowSets alike;
  alike.reset(sets);
  for (Index set = 0; set < alike.count(); ++set) alike.merge(set, whole, 0);
  alike.choose_scales(plan);
  cpu::parallel_for(regions.count(), tasks, [&](Index begin, Index end) {
    Passes passes(plan, launch, size);
    regions.walk(begin, end, [&](const Region& region) { passes.encode(region, alike, near); });
  });
}

/// A set with no elements is all zero.
void run_empty(const DynamicQuantPlan& plan, const Launch& launch) {
  RowSets zero;
  zero.reset(1);
  *zero.ranges(0).least = *zero.ranges(0).most = 0;
  zero.choose_scales(plan);
  const TileSize sets{plan.mode == QuantMode::per_token ? plan.plane.rows : 1,
                      plan.mode == QuantMode::per_channel ? plan.plane.columns : 1};
  const Regions each{plan, {sets, {1, 1}}};
  each.walk(0, plan.mode == QuantMode::per_tensor ? 1 : each.count(),
            [&](const Region& region) { publish(plan, launch, region, zero); });
}

/// Reads a transposed x as it lies, so that only the codes are transposed, and only once.
QuantProblem along_memory(QuantProblem problem) {
  const bool smooths = problem.smooth.dtype != DType::none;
  if (!problem.x.transposed() || problem.plane.rows < cpu::kMaxBlockLength ||
      problem.values.dtype == DType::i4 || problem.groups.count > 0 ||
      (smooths && problem.mode == QuantMode::per_tensor))
    return problem;
  std::swap(problem.plane.rows, problem.plane.columns);
  std::swap(problem.x.row_stride, problem.x.column_stride);
  std::swap(problem.values.row_stride, problem.values.column_stride);
  if (problem.mode == QuantMode::per_tensor) return problem;
  const bool by_column = problem.mode == QuantMode::per_token;
  problem.mode = by_column ? QuantMode::per_channel : QuantMode::per_token;
  if (smooths) problem.smooth.kernel_dtype = by_column ? DType::f32 : problem.x.dtype;
  return problem;
}

}  // namespace

DynamicQuantPlan plan_quant(OnCpu /*on*/, const QuantProblem& given) {
  constexpr Index kOperationsPerElement = 8;
  const QuantProblem problem = along_memory(given);
  const DType x = problem.x.dtype;
  const DType codes = problem.values.dtype;
  const Index elements = problem.outer.iterations() * problem.plane.rows * problem.plane.columns;
  return {problem,
          dynamic_quant_cpu(
              {x, codes, problem.mode == QuantMode::per_channel, problem.range.symmetric}),
          cpu::schedule(bytes_of(elements, x) + bytes_of(elements, codes),
                        elements * kOperationsPerElement)};
}

void run_cpu(const DynamicQuantPlan& plan, const Launch& launch) {
  const Index rows = plan.outer.iterations() * plan.plane.rows;
  plan.groups.check(kDynamicQuant, launch.input(2), rows);
  if (rows * plan.plane.columns == 0) return run_empty(plan, launch);
  if (plan.mode == QuantMode::per_channel) return run_per_channel(plan, launch);
  if (plan.mode == QuantMode::per_tensor || (rows == 1 && plan.schedule.streaming))
    return run_per_tensor(plan, launch);
  run_per_token(plan, launch);
}

}  // namespace foothill
