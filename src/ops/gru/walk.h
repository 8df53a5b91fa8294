#pragma once

#include <algorithm>
#include <cstddef>

#include "core/plan.h"
#include "cpu/parallel.h"
#include "ops/gru/problem.h"

// How a slot goes through the steps of some samples, whether they are packed or not.

namespace foothill::rnn {

struct Step {
  Index time = 0;
  Index position = 0;  ///< Its matrix in a sequence: the time, or if packed the first row.
  Index samples = 0;   ///< Zero beyond either end.
};

/// A problem with its addresses.
class Bound {
 public:
  /// Refuses batch sizes that do not describe x.
  Bound(const Contract& op, const Problem& problem, const Launch& launch);

  Matrices<const std::byte> input(Index i) const { return {problem_.inputs[i], launch_.input(i)}; }
  Matrices<std::byte> output(Index i) const { return {problem_.outputs[i], launch_.output(i)}; }

  /// Null data for a bias that there is not.
  cpu::Matrix<const std::byte> param(Index slot, Param which) const {
    if (which >= sizes().params_per_slot()) return {};
    return input(Problem::kParams + sizes().param(slot, which))[0];
  }

  const Sizes& sizes() const { return problem_.sizes; }

  Index samples_at(Index time) const {
    if (time < 0 || time >= sizes().steps) return 0;
    return sizes().packed ? problem_.batch_sizes.at(batch_sizes_, time) : sizes().batch;
  }

 private:
  const Problem& problem_;
  const Launch& launch_;
  const std::byte* batch_sizes_;
};

/// Some of the samples. They are the rows of whatever one job keeps for itself.
struct Slice {
  Index first = 0;
  Index stride = 1;
  Index count = 0;

  template <class Byte>
  cpu::Matrix<Byte> of(const cpu::Matrix<Byte>& all) const {
    cpu::Matrix<Byte> own = all.at(first, 0);
    own.row_stride *= stride;
    return own;
  }
};

/// Consecutive steps whose rows are handled together.
struct Chunk {
  Step first;
  Step after;
  Index rows = 0;
};

/// Rows of a chunk that are evenly spaced, both in the chunk and in any sequence.
struct Run {
  Index position;
  Slice samples;
  Index time_stride;
  Slice rows;

  template <class Byte>
  cpu::Matrix<Byte> in(const Matrices<Byte>& sequence) const {
    cpu::Matrix<Byte> own = samples.of(sequence[position]);
    own.row_stride += time_stride * sequence.matrix_stride;
    return own;
  }
};

class Walk {
 public:
  Walk(const Bound& bound, Slice slice, bool reverse);

  const Slice& slice() const { return slice_; }
  Step first() const { return first_; }
  Step next(const Step& step) const { return reverse_ ? earlier(step) : later(step); }

  /// How many samples of the slice take this step. They are its first ones.
  Index rows(const Step& step) const {
    const Index beyond_first = step.samples - slice_.first;
    if (beyond_first > (slice_.count - 1) * slice_.stride) return slice_.count;
    return std::max<Index>(ceil_div(beyond_first, slice_.stride), 0);
  }

  /// It has no rows once the walk has ended.
  Chunk chunk(const Step& first, Index most_rows) const;

  template <class Visit>
  void for_each_run(const Chunk& chunk, const Visit& visit) const {
    const Index steps = std::abs(chunk.after.time - chunk.first.time);
    if (!bound_.sizes().packed && steps > slice_.count) {
      for (Index i = 0; i < slice_.count; ++i) {
        visit(Run{chunk.first.position,
                  {slice_.first + i * slice_.stride, 0, 1},
                  reverse_ ? -1 : 1,
                  {i, slice_.count, steps}});
      }
      return;
    }
    Index row = 0;
    for (Step step = chunk.first; row < chunk.rows; row += rows(step), step = next(step))
      visit(Run{step.position, slice_, 0, {row, 1, rows(step)}});
  }

 private:
  Step later(const Step& step) const {
    return {step.time + 1, step.position + (bound_.sizes().packed ? step.samples : 1),
            bound_.samples_at(step.time + 1)};
  }
  Step earlier(const Step& step) const {
    const Index samples = bound_.samples_at(step.time - 1);
    return {step.time - 1, step.position - (bound_.sizes().packed ? samples : 1), samples};
  }

  const Bound& bound_;
  Slice slice_;
  bool reverse_;
  Step first_;
};

/// Calls `visit(run)` for rows of the whole batch, counted as if the steps were packed.
template <class Visit>
void for_each_batch_run(const Sizes& sizes, cpu::Range rows, const Visit& visit) {
  if (sizes.packed) return visit(Run{rows.begin, {}, 0, {0, 1, rows.size()}});
  if (sizes.batch < rows.size() / sizes.batch) {
    for (Index i = 0; i < sizes.batch; ++i) {
      const Index row = rows.begin + i;
      visit(Run{row / sizes.batch,
                {row % sizes.batch, 0, 1},
                1,
                {i, sizes.batch, ceil_div(rows.end - row, sizes.batch)}});
    }
    return;
  }
  for (Index row = rows.begin, count = 0; row < rows.end; row += count) {
    count = std::min(sizes.batch - row % sizes.batch, rows.end - row);
    visit(Run{row / sizes.batch, {row % sizes.batch}, 0, {row - rows.begin, 1, count}});
  }
}

}  // namespace foothill::rnn
