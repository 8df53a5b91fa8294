#include "core/overlap.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

namespace foothill {
namespace {

/// Asks whether whole multiples of some steps, each within its bounds, can sum to a target.
class BoundedSum {
 public:
  explicit BoundedSum(Index target) : target_(target) {}

  void add(Index step, Index least, Index most) {
    target_ -= step * (step < 0 ? most : least);
    const Term term{std::abs(step), most - least};
    if (term.step == 0 || term.most == 0) return;
    auto* const end = terms_.begin() + count_;
    auto* const place =
        std::find_if(terms_.begin(), end, [&](const Term& t) { return t.step <= term.step; });
    if (place != end && place->step == term.step) {
      place->most += term.most;
      return;
    }
    *end = term;
    std::rotate(place, end, end + 1);
    ++count_;
  }

  /// `slack` allows any sum from target - slack to target.
  Overlap solve(Index slack) {
    slack_ = slack;
    Index reach = 0;
    for (int i = count_ - 1; i >= 0; --i) {
      terms_[i].reach_after = reach;
      reach += terms_[i].step * terms_[i].most;
    }
    if (search(0, target_)) return Overlap::yes;
    return budget_ > 0 ? Overlap::no : Overlap::undecided;
  }

 private:
  struct Term {
    Index step = 0;
    Index most = 0;
    Index reach_after = 0;  // The most that the smaller terms sum to.
  };

  bool search(int level, Index target) {  // NOLINT(misc-no-recursion): at most 16 deep.
    if (target < 0) return false;
    if (level == count_) return target <= slack_;
    const Term& term = terms_[level];
    // The largest terms together move in multiples of their common divisor, and the rest must
    // make up the remainder.
    for (Index last = level, divisor = 0; last < count_; ++last) {
      divisor = std::gcd(divisor, terms_[last].step);
      if (target % divisor > terms_[last].reach_after + slack_) return false;
    }
    const Index least = std::max<Index>(0, ceil_div(target - slack_ - term.reach_after, term.step));
    for (Index n = std::min(term.most, target / term.step); n >= least && --budget_ > 0; --n) {
      if (search(level + 1, target - n * term.step)) return true;
    }
    return false;
  }

  std::array<Term, std::size_t{2} * kMaxRank> terms_;  // Largest step first.
  int count_ = 0;
  Index target_;
  Index slack_ = 0;
  Index budget_ = Index{1} << 16;
};

/// True of nearly every real view: each axis steps over all that the finer axes span.
bool axes_nest(const Layout& layout) {
  for (int axis = 0; axis < layout.shape.rank(); ++axis) {
    if (layout.shape[axis] == 1) continue;
    const Index step = std::abs(layout.strides[axis]);
    Index finer_span = 0;
    for (int other = 0; other < layout.shape.rank(); ++other) {
      if (other == axis || layout.shape[other] == 1) continue;
      const Index other_step = std::abs(layout.strides[other]);
      if (other_step <= step) finer_span += other_step * (layout.shape[other] - 1);
    }
    if (step <= finer_span) return false;
  }
  return true;
}

}  // namespace

Overlap overlap(const Layout& a, const Layout& b, Index distance) {
  // In nibbles, two elements meet when -width(a) < position(a) - position(b) < width(b).
  const Index a_width = bits(a.dtype) / 4;
  const Index b_width = bits(b.dtype) / 4;
  BoundedSum sum(2 * distance + b_width - 1);
  for (int axis = 0; axis < a.shape.rank(); ++axis) {
    if (a.shape[axis] > 1) sum.add(a.strides[axis] * a_width, 0, a.shape[axis] - 1);
  }
  for (int axis = 0; axis < b.shape.rank(); ++axis) {
    if (b.shape[axis] > 1) sum.add(-b.strides[axis] * b_width, 0, b.shape[axis] - 1);
  }
  return sum.solve(a_width + b_width - 2);
}

Overlap self_overlap(const Layout& layout) {
  if (axes_nest(layout)) return Overlap::no;
  // Two distinct positions have a first axis on which they differ.
  for (int first = 0; first < layout.shape.rank(); ++first) {
    if (layout.shape[first] == 1) continue;
    BoundedSum sum(0);
    for (int axis = first; axis < layout.shape.rank(); ++axis) {
      const Index most = layout.shape[axis] - 1;
      if (most > 0) sum.add(layout.strides[axis], axis == first ? 1 : -most, most);
    }
    if (const Overlap found = sum.solve(0); found != Overlap::no) return found;
  }
  return Overlap::no;
}

}  // namespace foothill
