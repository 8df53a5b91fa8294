#pragma once

#include <algorithm>

#include "core/arithmetic.h"

namespace foothill::cpu {

struct Range {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
};

/// One of `parts` nearly equal shares of [0, count).
inline Range share(Index count, Index parts, Index part) {
  return parts == 1 ? Range{0, count} : Range{count * part / parts, count * (part + 1) / parts};
}

namespace detail {
using RangeFunction = void (*)(const void* body, Index begin, Index end);
FOOTHILL_API void run_on_team(Index count, Index tasks, RangeFunction call, const void* body);
}  // namespace detail

/// Splits [0, count) into at most `tasks` ranges, one per thread, and calls `body(begin, end)` on
/// each. The result must not depend on the split, and `body` must not throw.
template <class Body>
void parallel_for(Index count, Index tasks, const Body& body) {
  if (tasks <= 1 || count <= 1) return body(Index{0}, count);
  const auto call = [](const void* erased, Index begin, Index end) {
    (*static_cast<const Body*>(erased))(begin, end);
  };
  detail::run_on_team(count, tasks, call, &body);
}

/// Calls `visit` on consecutive parts of a range, each of `most` or fewer.
template <class Visit>
void for_each_part(Range all, Index most, const Visit& visit) {
  for (Index first = all.begin; first < all.end; first += most)
    visit(Range{first, std::min(first + most, all.end)});
}

/// Shares out [0, count), and calls `visit(worker, share)`. Each worker may own scratch memory.
template <class Visit>
void for_each_worker(Index workers, Index count, const Visit& visit) {
  parallel_for(workers, workers, [&](Index begin, Index end) {
    visit(begin, Range{share(count, workers, begin).begin, share(count, workers, end - 1).end});
  });
}

/// How many threads a job of this size should have, if it has `parts` at most.
Index workers_for(Index parts, Index bytes, Index operations);

}  // namespace foothill::cpu
