#include "ops/gru/walk.h"

namespace foothill::rnn {

Bound::Bound(const Contract& op, const Problem& problem, const Launch& launch)
    : problem_(problem), launch_(launch), batch_sizes_(launch.input(launch.inputs.size() - 1)) {
  if (sizes().packed) check_batch_sizes(op, sizes(), problem.batch_sizes, batch_sizes_);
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
