// Sets that are a row, or all rows. A row that fits a block's registers is read once. Otherwise
// blocks share a set, and a second kernel encodes it.

#include <algorithm>
#include <bit>

#include "core/visit.h"
#include "core/workspace_layout.h"
#include "ops/dynamic_quant/cuda_sets.cuh"

namespace foothill::cuda {
namespace {

using enum QuantProblem::Operand;

constexpr int kHeldChunks = 4;
constexpr int kThreads = 256;

struct Arguments {
  QuantTensors tensors;
  CodeRange range;
  DType codes;
  bool leads;
  int lanes;  ///< The threads that hold a row.
  Index columns;
  Index x_step;
  Index values_step;
  Index smooth_step;
  Index smooth_pitch;
  Groups groups;
  Divider chunks;  ///< Of a row.
  Index rows;
  Divider parts;  ///< Of a set.
  Index set_chunks;
  Index part_chunks;
  Nest<4> nest;
};

template <DType T, Rows Kind>
class RowOf {
 public:
  using Held = Chunk<T, kQuantLength>;

  RowOf() = default;
  FOOTHILL_DEVICE RowOf(const Arguments& a, Index row) : smooth_(a.tensors.smooth) {
    const auto offsets = a.nest.offsets<2>(row);
    x_ = a.tensors.x + offsets[kX];
    values_ = a.tensors.values + offsets[kValues];
    if (a.groups.count > 0)
      smooth_ += a.groups.group_of(a.tensors.group_index, row) * a.smooth_pitch;
  }

  FOOTHILL_DEVICE Index first(const Arguments& a, Index chunk) const {
    return chunk * kQuantLength -
           (Kind == Rows::general && a.leads ? lead_of<kQuantLength>(values_, 1) : 0);
  }

  FOOTHILL_DEVICE Held read(const Arguments& a, Index chunk) const {
    return load<T, kQuantLength, Kind, Edge::repeats>({x_, a.x_step, a.columns}, first(a, chunk));
  }

  FOOTHILL_DEVICE void measure(const Arguments& a, const Held& held, Index chunk,
                               Range& range) const {
    const Levels values = smoothed(a, held, chunk);
    FOOTHILL_UNROLL
    for (const float value : values) range.add(value);
  }

  FOOTHILL_DEVICE void encode(const Arguments& a, const Held& held, Index chunk,
                              const Scaling& scaling) const {
    Levels levels = smoothed(a, held, chunk);
    if (scaling.must_divide()) {
      FOOTHILL_UNROLL
      for (float& level : levels) level = scaling.level(level, a.range);
    } else {
      FOOTHILL_UNROLL
      for (float& level : levels) level = scaling.multiplied(level);
    }
    store_codes<Kind>(levels, a.codes, {values_, a.values_step, a.columns}, first(a, chunk));
  }

 private:
  FOOTHILL_DEVICE Levels smoothed(const Arguments& a, const Held& held, Index chunk) const {
    Levels values = widen(held);
    if (a.tensors.smooth == nullptr) return values;
    const Held factors = load<T, kQuantLength, Kind, Edge::repeats>(
        {smooth_, a.smooth_step, a.columns}, first(a, chunk));
    FOOTHILL_UNROLL
    for (int i = 0; i < kQuantLength; ++i) values[i] *= value_of(factors, i);
    return values;
  }

  const std::byte* x_;
  const std::byte* smooth_;
  std::byte* values_;
};

FOOTHILL_DEVICE Range over_block(const Range& own) {
  const auto total = reduce_block(own.ends, Most());
  return {{total(0), total(1)}};
}

FOOTHILL_DEVICE void publish(const Arguments& a, Index set, const Scaling& scaling) {
  const auto offsets = set == 0 ? Nest<4>::Offsets{} : a.nest.offsets(set);
  a.tensors.publish(scaling, a.range, offsets[kScale], offsets[kOffset]);
}

/// Reading f32 at any alignment takes more registers than the largest block has for each thread.
constexpr int most_lanes(DType dtype, Rows kind) {
  return dtype == DType::f32 && kind == Rows::general ? 3 * kMaxThreads / 4 : kMaxThreads;
}

template <DType T, Rows Kind>
FOOTHILL_KERNEL(most_lanes(T, Kind))
quantize_held_rows(const __grid_constant__ Arguments a) {
  const bool shares_warp = a.lanes <= kWarp;
  const int lane = shares_warp ? thread_number() & (a.lanes - 1) : thread_number();
  const Index number = shares_warp ? grid_thread() >> (__ffs(a.lanes) - 1) : block_number();
  const int chunks = number < a.rows ? static_cast<int>(a.chunks.divisor()) : 0;
  const RowOf<T, Kind> row(a, number < a.rows ? number : 0);
  std::array<Chunk<T, kQuantLength>, kHeldChunks> held;
  const auto for_each_held = [&](const auto& visit) {
    FOOTHILL_UNROLL
    for (int k = 0; k < kHeldChunks; ++k) {
      if (lane + k * a.lanes < chunks) visit(held[k], lane + k * a.lanes);
    }
  };
  Range range;
  for_each_held([&](auto& chunk, int at) { chunk = row.read(a, at); });
  for_each_held([&](const auto& chunk, int at) { row.measure(a, chunk, at, range); });
  range = shares_warp ? Range{{reduce_lanes(range.ends[0], a.lanes, Most()),
                               reduce_lanes(range.ends[1], a.lanes, Most())}}
                      : over_block(range);
  const Scaling scaling = Scaling::of(range, a.range);
  for_each_held([&](const auto& chunk, int at) { row.encode(a, chunk, at, scaling); });
  if (lane == 0 && number < a.rows) publish(a, number, scaling);
}

/// Calls `visit(row, held, chunk)` for each chunk of this block's part of a set.
template <DType T, Rows Kind, bool Backwards, class Visit>
FOOTHILL_DEVICE void walk_part(const Arguments& a, const Visit& visit) {
  constexpr int kAtOnce = Kind == Rows::aligned ? kHeldChunks : 1;
  const Division place = a.parts(block_number());
  const Index begin = place.remainder * a.part_chunks;
  const Index count = std::min(a.part_chunks, a.set_chunks - begin);
  for (Index done = thread_number(); done < count; done += Index{kAtOnce} * kThreads) {
    std::array<RowOf<T, Kind>, kAtOnce> rows;
    std::array<Index, kAtOnce> chunks;
    std::array<Chunk<T, kQuantLength>, kAtOnce> held;
    FOOTHILL_UNROLL
    for (int k = 0; k < kAtOnce; ++k) {
      const Index i = done + Index{k} * kThreads;
      if (i >= count) continue;
      const Division at =
          a.chunks(place.quotient * a.set_chunks + begin + (Backwards ? count - 1 - i : i));
      rows[k] = {a, at.quotient};
      chunks[k] = at.remainder;
      held[k] = rows[k].read(a, chunks[k]);
    }
    FOOTHILL_UNROLL
    for (int k = 0; k < kAtOnce; ++k) {
      if (done + Index{k} * kThreads < count) visit(rows[k], held[k], chunks[k]);
    }
  }
}

template <DType T, Rows Kind>
FOOTHILL_KERNEL(kThreads)
measure_parts(const __grid_constant__ Arguments a) {
  Range range;
  walk_part<T, Kind, false>(a, [&](const auto& row, const auto& held, Index chunk) {
    row.measure(a, held, chunk, range);
  });
  range = over_block(range);
  if (thread_number() == 0) a.tensors.partial_ranges[block_number()] = range;
}

/// It goes backwards, to start with what is still cached.
template <DType T, Rows Kind>
FOOTHILL_KERNEL(kThreads)
encode_parts(const __grid_constant__ Arguments a) {
  const Division place = a.parts(block_number());
  Range range;
  for (Index part = thread_number(); part < a.parts.divisor(); part += kThreads)
    range.add(a.tensors.partial_ranges[block_number() - place.remainder + part]);
  const Scaling scaling = Scaling::of(over_block(range), a.range);
  if (place.remainder == 0 && thread_number() == 0) publish(a, place.quotient, scaling);
  walk_part<T, Kind, true>(a, [&](const auto& row, const auto& held, Index chunk) {
    row.encode(a, held, chunk, scaling);
  });
}

struct Kernels {
  void (*held)(Arguments);
  void (*measure)(Arguments);
  void (*encode)(Arguments);
};

Kernels kernels_for(DType dtype, bool aligned) {
  return visit_float(dtype, [&]<DType T>() {
    return visit<Rows::aligned, Rows::general>(
        aligned ? Rows::aligned : Rows::general, []<Rows Kind>() {
          return Kernels{quantize_held_rows<T, Kind>, measure_parts<T, Kind>,
                         encode_parts<T, Kind>};
        });
  });
}

/// Few rows get a thread for each chunk, which shortens the wait for them.
int lanes_for(Index rows, Index chunks, int most) {
  const bool fills_gpu = rows * chunks >= Index{gpu().multiprocessors} * kMaxThreads * 2;
  const Index wanted = std::max<Index>(fills_gpu ? ceil_div(chunks, kHeldChunks) : chunks, 1);
  return wanted <= kWarp ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(wanted)))
                         : threads_for(wanted, most);
}

}  // namespace

Job plan_row_sets(const QuantProblem& problem) {
  LoopNest rows = problem.outer;
  rows.push({problem.plane.rows,
             {problem.x.row_stride, problem.values.row_stride, problem.scale_stride,
              problem.offset_stride}});
  const DType dtype = problem.x.dtype;
  const Index columns = problem.plane.columns;
  const bool dense_rows = has_aligned_rows(problem);
  const bool may_be_aligned =
      dense_rows &&
      (problem.smooth.dtype == DType::none ||
       (problem.smooth.column_stride == 1 && problem.smooth.row_stride % kQuantLength == 0));

  Arguments a{};
  a.range = problem.range;
  a.codes = problem.values.dtype;
  a.leads = !dense_rows && a.codes != DType::i4 && problem.values.column_stride == 1 &&
            repays_a_lead(columns, kQuantLength);
  a.columns = columns;
  a.x_step = step_of(problem.x.column_stride, dtype);
  a.values_step = step_of(problem.values.column_stride, a.codes);
  a.smooth_step = step_of(problem.smooth.column_stride, dtype);
  a.smooth_pitch = bytes_of(problem.smooth.row_stride, dtype);
  a.groups = problem.groups;
  const Index chunks = ceil_div(columns + (a.leads ? kQuantLength - 1 : 0), kQuantLength);
  a.chunks = Divider(chunks);
  a.rows = rows.iterations();
  a.nest = {rows, dtypes_of(problem)};

  const Index sets = problem.mode == QuantMode::per_tensor ? 1 : a.rows;
  const int lanes = most_lanes(dtype, Rows::general);  // Whatever the addresses will be.
  const bool is_held = sets == a.rows && chunks <= Index{kHeldChunks} * lanes;
  WorkspaceLayout workspace(kDynamicQuant);
  Grid grid;
  if (is_held) {
    a.lanes = lanes_for(a.rows, chunks, lanes);
    grid = a.lanes > kWarp ? Grid{a.rows, a.lanes}
                           : Grid{ceil_div(a.rows * a.lanes, kThreads), kThreads};
  } else {
    constexpr Index kBlocksPerMultiprocessor = 8;
    a.set_chunks = a.rows / sets * chunks;
    const Index most_parts = ceil_div(kBlocksPerMultiprocessor * gpu().multiprocessors, sets);
    a.part_chunks = round_up(std::max<Index>(ceil_div(a.set_chunks, most_parts), 1), kThreads);
    a.parts = Divider(std::max<Index>(ceil_div(a.set_chunks, a.part_chunks), 1));
    grid = {sets * a.parts.divisor(), kThreads};
    workspace.add({grid.blocks, sizeof(Range)});
  }
  grid.shared_bytes = reduction_bytes(2, grid.threads);

  const auto run = [=](const Launch& addresses) {
    if (a.groups.count > 0)
      a.groups.check(
          kDynamicQuant,
          HostIntegers(kDynamicQuant, "group_index", a.groups, addresses.input(2)).data(), a.rows);
    Arguments bound = a;
    const QuantTensors& t = bound.tensors =
        QuantTensors::of(addresses, problem, WorkspaceLayout::start(addresses.workspace));
    const Kernels kernels =
        kernels_for(dtype, may_be_aligned && is_aligned(t.x) && is_aligned(t.smooth) &&
                               is_aligned(t.values, kQuantLength));
    if (is_held) return launch(kernels.held, grid, bound);
    launch(kernels.measure, grid, bound);
    launch(kernels.encode, grid, bound);
  };
  return {run, workspace.bytes()};
}

}  // namespace foothill::cuda
