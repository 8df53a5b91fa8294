// Sets that are columns. A block takes a strip of columns, and a part of its rows. If there are
// several parts, one kernel measures them and a second encodes.

#include <algorithm>

#include "core/visit.h"
#include "core/workspace_layout.h"
#include "ops/dynamic_quant/cuda_sets.cuh"

namespace foothill::cuda {
namespace {

using enum QuantProblem::Operand;

constexpr int kStripChunks = 16;
constexpr int kStripColumns = kStripChunks * kQuantLength;
constexpr int kThreadRows = 16;
constexpr int kThreads = kStripChunks * kThreadRows;
constexpr int kRowsAtOnce = 4;
constexpr Index kSharedBytes =
    Index{kThreadRows} * kStripColumns * sizeof(Range) + kStripColumns * sizeof(Scaling);

struct Arguments {
  QuantTensors tensors;
  CodeRange range;
  DType codes;
  Index rows;
  Index columns;
  Index part_rows;
  Index x_pitch;
  Index x_step;
  Index values_pitch;
  Index values_step;
  Index smooth_step;
  Index scale_step;
  Index offset_step;
  Divider strips;
  Divider parts;
  Nest<4> planes;
};

template <DType T, Rows Kind>
class Strip {
 public:
  FOOTHILL_DEVICE explicit Strip(const Arguments& arguments) : a_(arguments) {
    const Division strip = a_.strips(block_number());
    const Division part = a_.parts(strip.quotient);
    part_ = part.remainder;
    start_ = strip.remainder * kStripColumns;
    origin_ = a_.planes.offsets(part.quotient);
  }

  /// The first threads each give a column's range within this part.
  FOOTHILL_DEVICE Range measure() const {
    std::array<Range, kQuantLength> own;
    walk<false>([&](const Levels& values, Index /*row*/) {
      FOOTHILL_UNROLL
      for (int i = 0; i < kQuantLength; ++i) own[i].add(values[i]);
    });
    auto* const all = shared_memory<Range>();
    FOOTHILL_UNROLL
    for (int i = 0; i < kQuantLength; ++i) all[thread_number() * kQuantLength + i] = own[i];
    __syncthreads();
    Range column;
    for (int i = thread_number();
         thread_number() < kStripColumns && i < kThreadRows * kStripColumns; i += kStripColumns)
      column.add(all[i]);
    return column;
  }

  /// Of one of the first threads' column.
  FOOTHILL_DEVICE Range& partial_range(Index part) const {
    return a_.tensors
        .partial_ranges[(block_number() + (part - part_) * a_.strips.divisor()) * kStripColumns +
                        thread_number()];
  }

  FOOTHILL_DEVICE Index part() const { return part_; }

  FOOTHILL_DEVICE void encode(const Range& column) const {
    auto* const all =
        reinterpret_cast<Scaling*>(shared_memory<Range>() + kThreadRows * kStripColumns);
    if (thread_number() < kStripColumns) {
      const Scaling scaling = all[thread_number()] = Scaling::of(column, a_.range);
      if (const Index set = start_ + thread_number(); part_ == 0 && set < a_.columns)
        a_.tensors.publish(scaling, a_.range, origin_[kScale] + set * a_.scale_step,
                           origin_[kOffset] + set * a_.offset_step);
    }
    __syncthreads();
    const Scaling* const mine = all + thread_number() % kStripChunks * kQuantLength;
    std::array<Scaling, kQuantLength> own;
    bool must_divide = false;
    FOOTHILL_UNROLL
    for (int i = 0; i < kQuantLength; ++i) {
      own[i] = mine[i];
      must_divide = must_divide || own[i].must_divide();
    }
    walk<true>([&](Levels levels, Index row) {
      if (must_divide) {
        FOOTHILL_UNROLL
        for (int i = 0; i < kQuantLength; ++i) levels[i] = mine[i].level(levels[i], a_.range);
      } else {
        FOOTHILL_UNROLL
        for (int i = 0; i < kQuantLength; ++i) levels[i] = own[i].multiplied(levels[i]);
      }
      store_codes<Kind>(levels, a_.codes,
                        {a_.tensors.values + origin_[kValues] + row * a_.values_pitch,
                         a_.values_step, a_.columns},
                        first());
    });
  }

 private:
  FOOTHILL_DEVICE Index first() const {
    return start_ + thread_number() % kStripChunks * kQuantLength;
  }

  /// Calls `visit(smoothed values, row)`. Backwards starts with what is still cached.
  template <bool Backwards, class Visit>
  FOOTHILL_DEVICE void walk(const Visit& visit) const {
    constexpr int kAtOnce = Kind == Rows::aligned ? kRowsAtOnce : 1;
    const Index begin = part_ * a_.part_rows;
    const Index count = first() < a_.columns ? std::min(a_.part_rows, a_.rows - begin) : 0;
    const auto row_of = [&](Index i) { return begin + (Backwards ? count - 1 - i : i); };
    for (Index done = thread_number() / kStripChunks; done < count;
         done += Index{kAtOnce} * kThreadRows) {
      std::array<Chunk<T, kQuantLength>, kAtOnce> held;
      FOOTHILL_UNROLL
      for (int k = 0; k < kAtOnce; ++k) {
        if (const Index i = done + Index{k} * kThreadRows; i < count)
          held[k] = load<T, kQuantLength, Kind>(
              {a_.tensors.x + origin_[kX] + row_of(i) * a_.x_pitch, a_.x_step, a_.columns},
              first());
      }
      FOOTHILL_UNROLL
      for (int k = 0; k < kAtOnce; ++k) {
        const Index i = done + Index{k} * kThreadRows;
        if (i >= count) continue;
        Levels values = widen(held[k]);
        if (a_.tensors.smooth != nullptr) {
          const float factor = read_one<T>(a_.tensors.smooth + row_of(i) * a_.smooth_step);
          FOOTHILL_UNROLL
          for (float& value : values) value *= factor;
        }
        visit(values, row_of(i));
      }
    }
  }

  const Arguments& a_;
  Index part_;
  Index start_;
  Nest<4>::Offsets origin_;
};

template <DType T, Rows Kind>
FOOTHILL_KERNEL(kThreads)
measure_strips(const __grid_constant__ Arguments a) {
  const Strip<T, Kind> strip(a);
  const Range column = strip.measure();
  if (thread_number() < kStripColumns) strip.partial_range(strip.part()) = column;
}

template <DType T, Rows Kind>
FOOTHILL_KERNEL(kThreads)
encode_strips(const __grid_constant__ Arguments a) {
  const Strip<T, Kind> strip(a);
  Range column;
  if (a.parts.divisor() == 1) {
    column = strip.measure();
  } else if (thread_number() < kStripColumns) {
    for (Index part = 0; part < a.parts.divisor(); ++part) column.add(strip.partial_range(part));
  }
  strip.encode(column);
}

}  // namespace

Job plan_column_sets(const QuantProblem& problem) {
  constexpr Index kBlocksPerMultiprocessor = 4;
  constexpr Index kMaxParts = 128;
  constexpr Index kLeastPartRows = Index{2} * kRowsAtOnce * kThreadRows;
  const DType dtype = problem.x.dtype;
  Arguments a{};
  a.range = problem.range;
  a.codes = problem.values.dtype;
  a.rows = problem.plane.rows;
  a.columns = problem.plane.columns;
  a.x_pitch = bytes_of(problem.x.row_stride, dtype);
  a.x_step = step_of(problem.x.column_stride, dtype);
  a.values_pitch = bytes_of(problem.values.row_stride, a.codes);
  a.values_step = step_of(problem.values.column_stride, a.codes);
  a.smooth_step = step_of(problem.smooth.column_stride, dtype);
  a.scale_step = step_of(problem.scale_stride, DType::f32);
  a.offset_step = step_of(problem.offset_stride, DType::f32);
  a.strips = Divider(ceil_div(a.columns, kStripColumns));
  a.planes = {problem.outer, dtypes_of(problem)};

  const Index strips = problem.outer.iterations() * a.strips.divisor();
  const Index most_parts =
      std::clamp<Index>(kBlocksPerMultiprocessor * gpu().multiprocessors / strips, 1, kMaxParts);
  a.part_rows = std::max(ceil_div(a.rows, most_parts), kLeastPartRows);
  a.parts = Divider(std::max<Index>(ceil_div(a.rows, a.part_rows), 1));
  const Grid grid{strips * a.parts.divisor(), kThreads, kSharedBytes};
  WorkspaceLayout workspace(kDynamicQuant);
  if (a.parts.divisor() > 1) workspace.add({grid.blocks, kStripColumns, sizeof(Range)});

  const auto run = [=](const Launch& addresses) {
    Arguments bound = a;
    const QuantTensors& t = bound.tensors =
        QuantTensors::of(addresses, problem, WorkspaceLayout::start(addresses.workspace));
    const bool aligned =
        has_aligned_rows(problem) && is_aligned(t.x) && is_aligned(t.values, kQuantLength);
    visit_float(dtype, [&]<DType T>() {
      visit<Rows::aligned, Rows::general>(aligned ? Rows::aligned : Rows::general,
                                          [&]<Rows Kind>() {
                                            if (a.parts.divisor() > 1)
                                              launch(measure_strips<T, Kind>, grid, bound);
                                            launch(encode_strips<T, Kind>, grid, bound);
                                          });
    });
  };
  return {run, workspace.bytes()};
}

}  // namespace foothill::cuda
