#pragma once

#include <algorithm>
#include <vector>

#include "core/arithmetic.h"

namespace foothill::kit {

struct Range {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
  bool meets(const Range& other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }
  bool touches(const Range& other) const { return begin <= other.end && other.begin <= end; }
  void take_in(const Range& other) {
    *this = {std::min(begin, other.begin), std::max(end, other.end)};
  }
};

/// A set of numbers, as sorted ranges with gaps between them.
class Ranges {
 public:
  void add(Range range) {
    if (range.size() <= 0) return;
    const auto first = first_reaching(range.begin);
    auto last = first;
    for (; last != all_.end() && last->begin <= range.end; ++last) range.take_in(*last);
    if (first == last) {
      all_.insert(first, range);
      return;
    }
    *first = range;
    all_.erase(first + 1, last);
  }

  /// It must not be empty.
  void remove(const Range& range) {
    add(range);
    const auto whole = first_reaching(range.begin);
    const Range after{range.end, whole->end};
    whole->end = range.begin;
    const auto next = whole->size() > 0 ? whole + 1 : all_.erase(whole);
    if (after.size() > 0) all_.insert(next, after);
  }

  /// Calls `visit` on each part of `range` that is not in the set.
  template <class Visit>
  void for_each_gap(Range range, const Visit& visit) const {
    for (auto next = std::ranges::lower_bound(all_, range.begin, {}, &Range::end);
         next != all_.end() && next->begin < range.end; ++next) {
      if (range.begin < next->begin) visit(Range{range.begin, next->begin});
      range.begin = next->end;
    }
    if (range.size() > 0) visit(range);
  }

  bool holds(const Range& range) const {
    const auto next = std::ranges::lower_bound(all_, range.end, {}, &Range::end);
    return next != all_.end() && next->begin <= range.begin;
  }

  bool meets(const Range& range) const {
    const auto next = std::ranges::upper_bound(all_, range.begin, {}, &Range::end);
    return next != all_.end() && next->meets(range);
  }

  auto begin() const { return all_.begin(); }
  auto end() const { return all_.end(); }

 private:
  std::vector<Range>::iterator first_reaching(Index position) {
    return std::ranges::lower_bound(all_, position, {}, &Range::end);
  }

  std::vector<Range> all_;
};

}  // namespace foothill::kit
