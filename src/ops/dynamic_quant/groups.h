#pragma once

#include "core/contract.h"
#include "core/integers.h"

namespace foothill {

/// Reads `group_index`: the row at which each group ends.
struct Groups : Integers {
  /// The entries must have passed check().
  FOOTHILL_ON_BOTH Index group_of(const std::byte* data, Index row) const {
    Index first = 0;
    for (Index last = count - 1; first < last;) {
      const Index middle = first + (last - first) / 2;
      if (at(data, middle) <= row) {
        first = middle + 1;
      } else {
        last = middle;
      }
    }
    return first;
  }

  void check(const Contract& op, const std::byte* data, Index rows) const {
    Index previous = 0;
    for (Index group = 0; group < count; ++group) {
      const Index end = at(data, group);
      const Index least = group == count - 1 ? rows : previous;
      if (end < least || end > rows) {
        op.refuse(
            "group_index[{}] is {}, but must be {}: the entries are cumulative row ends, and x has "
            "{} rows",
            group, end, least == rows ? std::to_string(rows) : fmt::format("{} to {}", least, rows),
            rows);
      }
      previous = end;
    }
  }
};

}  // namespace foothill
