#include "ops/gru/walk.h"

namespace foothill::rnn {

Bound::Bound(const Contract& op, const Problem& problem, const Launch& launch)
    : problem_(problem), launch_(launch), batch_sizes_(launch.input(launch.inputs.size() - 1)) {
  if (!sizes().packed) return;
  Index rows = 0;
  for (Index time = 0; time < sizes().steps; ++time) {
    const Index samples = samples_at(time);
    if (samples < 1) op.refuse("batch_sizes[{}] is {}, but must be positive", time, samples);
    if (time > 0 && samples > samples_at(time - 1)) {
      op.refuse("batch_sizes[{}] is {}, but must be at most the {} before it", time, samples,
                samples_at(time - 1));
    }
    if (samples > sizes().rows - rows) {
      op.refuse("batch_sizes[{}] is {}, but only {} of the {} rows of x are left for it", time,
                samples, sizes().rows - rows, sizes().rows);
    }
    rows += samples;
  }
  if (rows != sizes().rows)
    op.refuse("batch_sizes sums to {}, but must sum to {}, the rows of x", rows, sizes().rows);
  if (sizes().steps > 0 && samples_at(0) != sizes().batch) {
    op.refuse("batch_sizes[0] is {}, but must be {}, the batch of the state", samples_at(0),
              sizes().batch);
  }
}

Walk::Walk(const Bound& bound, Slice slice, bool reverse)
    : bound_(bound), slice_(slice), reverse_(reverse), first_{0, 0, bound.samples_at(0)} {
  if (!reverse) return;
  if (!bound.sizes().packed) first_ = {bound.sizes().steps, bound.sizes().steps, 0};
  // Searching from the start takes no longer than this slice's own steps will.
  while (rows(first_) > 0) first_ = later(first_);
  first_ = earlier(first_);
}

Chunk Walk::chunk(const Step& first, Index most_rows) const {
  Chunk chunk{first, first};
  for (Index more = rows(first); more > 0 && chunk.rows + more <= most_rows;
       more = rows(chunk.after)) {
    chunk.rows += more;
    chunk.after = next(chunk.after);
  }
  return chunk;
}

}  // namespace foothill::rnn
