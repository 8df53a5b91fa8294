#include "cpu/weave.h"

#include <algorithm>

#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/weave.cpp"
#include <hwy/foreach_target.h>

#include "cpu/bytes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {
namespace {

using cpu::WeavePattern;
using cpu::WeaveRows;
using cpu::WeaveSteps;

/// Copies units [first, end) of one row, and touches no other byte.
template <class Copy>
HWY_INLINE void copy_units(const Copy& copy, const WeavePattern& pattern, std::byte* row,
                           const std::byte* source, Index first, Index end) {
  const auto [unit, stride, ways, way_stride, first_way] = pattern;
  if (ways == 1) {
    for (Index i = first; i < end; ++i) copy(row + i * unit, source + i * stride);
    return;
  }
  Index way = first == 0 ? first_way : (first + first_way) % ways;
  Index along = first == 0 ? 0 : (first + first_way) / ways * stride;
  for (Index i = first; i < end; ++i) {
    copy(row + i * unit, source + along + way * way_stride);
    if (++way == ways) {
      way = 0;
      along += stride;
    }
  }
}

HWY_NOINLINE void finish_row(const WeavePattern& pattern, std::byte* row, const std::byte* source,
                             Index first, Index end) {
  with_copier(pattern.unit, [&](const auto& copy) FOOTHILL_LAMBDA {
    copy_units(copy, pattern, row, source, first, end);
  });
}

template <bool MayOverrun>
HWY_INLINE void zero(std::byte* destination, Index bytes) {
  if constexpr (MayOverrun) {
    if (bytes <= kVectorBytes) return store_vector(splat<std::uint8_t>(0), destination);
  }
  std::memset(destination, 0, static_cast<std::size_t>(bytes));
}

/// Writes the zeros, and calls `weave(destination, source)` for the rest of each row.
template <bool MayOverrun, class WeaveRow>
HWY_INLINE void for_each_row(const WeaveRows& rows, Index unit, const WeaveRow& weave) {
  const Index before = rows.zeros_before * unit;
  const Index woven = rows.count * unit;
  const Index after = rows.zeros_after * unit;
  const Index pitch = rows.pitch;
  Index offset = 0;
  for (const std::byte* source : rows.sources) {
    std::byte* const row = rows.destination + offset;
    offset += pitch;
    if (source == nullptr) {
      zero<MayOverrun>(row, before + woven + after);
      continue;
    }
    if (before > 0) zero<MayOverrun>(row, before);
    weave(row + before, source);
    if (after > 0) zero<MayOverrun>(row + before + woven, after);
  }
}

void copy_rows(const WeavePattern& pattern, const WeaveSteps& /*none*/, const WeaveRows& rows) {
  const bool one_run = pattern.ways == 1 && pattern.stride == pattern.unit && rows.count > 0;
  const Index count = one_run ? 1 : rows.count;
  with_copier(one_run ? rows.count * pattern.unit : pattern.unit,
              [&](const auto& copy) FOOTHILL_LAMBDA {
                for_each_row<false>(rows, pattern.unit,
                                    [&](std::byte* row, const std::byte* source) FOOTHILL_LAMBDA {
                                      copy_units(copy, pattern, row, source, 0, count);
                                    });
              });
}

/// Shuffles bytes, which x86 can do only within 16 of them.
struct ByteWindow {
  using D = hn::Full128<std::uint8_t>;
  hn::Vec<D> picks;

  HWY_INLINE void load(const std::uint8_t* table) { picks = hn::Load(D(), table); }
  HWY_INLINE hn::Vec<D> add(hn::Vec<D> so_far, const std::byte* source) const {
    return hn::Or(so_far, hn::TableLookupBytesOr0(load_vector(D(), source), picks));
  }
};

/// Shuffles 32-bit lanes across the whole vector.
struct LaneWindow {
  using D = Tag<std::uint32_t>;
  decltype(hn::IndicesFromVec(D(), hn::Zero(D()))) picks;
  hn::Mask<D> here;

  HWY_INLINE void load(const std::uint8_t* table) {
    const auto lanes = as<std::uint32_t>(hn::Load(Tag<std::uint8_t>(), table));
    here = hn::Lt(lanes, splat<std::uint32_t>(WeaveSteps::kNotHere));
    picks = hn::IndicesFromVec(D(), hn::IfThenElseZero(here, lanes));
  }
  HWY_INLINE hn::Vec<D> add(hn::Vec<D> so_far, const std::byte* source) const {
    return hn::IfThenElse(here, hn::TableLookupLanes(load_vector(D(), source), picks), so_far);
  }
};

template <class Window, int Windows>
void shuffle_rows(const WeavePattern& pattern, const WeaveSteps& steps, const WeaveRows& rows) {
  Window windows[Windows];  // NOLINT(*-avoid-c-arrays)
  Index offsets[Windows];   // NOLINT(*-avoid-c-arrays)
  for (int w = 0; w < Windows; ++w) {
    windows[w].load(steps.picks[w].data());
    offsets[w] = steps.window_offsets[w];
  }
  const Index advance = steps.advance;
  const Index step_bytes = steps.units * pattern.unit;
  const Index step_count = ceil_div(rows.count, steps.units);
  const Index reach = (step_count - 1) * advance + steps.reach;

  for_each_row<true>(
      rows, pattern.unit, [&](std::byte* row, const std::byte* source) FOOTHILL_LAMBDA {
        const Index excess = reach - (rows.source_end - source);
        const Index safe =
            excess <= 0 ? step_count : HWY_MAX(step_count - ceil_div(excess, advance), 0);
        for (Index step = 0; step < safe; ++step) {
          auto result = hn::Zero(typename Window::D());
          for (int w = 0; w < Windows; ++w) {
            result = windows[w].add(result, source + step * advance + offsets[w]);
          }
          store_vector(result, row + step * step_bytes);
        }
        if (safe < step_count) finish_row(pattern, row, source, safe * steps.units, rows.count);
      });
}

template <class Window>
cpu::Weave::Kernel shuffle_kernel(int windows) {
  switch (windows) {
    case 1: return shuffle_rows<Window, 1>;
    case 2: return shuffle_rows<Window, 2>;
    case 3: return shuffle_rows<Window, 3>;
    case 4: return shuffle_rows<Window, 4>;
    default: return shuffle_rows<Window, WeaveSteps::kMaxWindows>;
  }
}

/// Covers the sources of one step with windows. Leaves none if copying units would be as fast.
void find_steps(const WeavePattern& pattern, WeaveSteps& steps) {
  const bool whole_lanes = (pattern.unit | pattern.stride | pattern.way_stride) % 4 == 0;
  const Index lane = steps.lane_bytes = whole_lanes ? 4 : 1;
  const Index width = whole_lanes ? kVectorBytes : 16;
  const Index turns = width / pattern.unit / pattern.ways;
  steps.units = turns * pattern.ways;
  steps.advance = turns * pattern.stride;
  steps.window_offsets.fill(0);
  for (auto& picks : steps.picks) picks.fill(WeaveSteps::kNotHere);

  int used = 0;
  for (Index position = 0; position < steps.units; ++position) {
    const Index start = pattern.source_offset(position);
    for (Index part = 0; part < pattern.unit; part += lane) {
      const auto holds = [&](Index window) {
        return window <= start + part && start + part < window + width;
      };
      const auto* const first = steps.window_offsets.data();
      const auto window = std::find_if(first, first + used, holds) - first;
      if (window == WeaveSteps::kMaxWindows) return;
      if (window == used) steps.window_offsets[used++] = start + part;
      std::uint8_t* const pick = &steps.picks[window][position * pattern.unit + part];
      std::fill_n(pick, lane, 0);
      *pick = static_cast<std::uint8_t>((start + part - steps.window_offsets[window]) / lane);
    }
  }
  steps.reach = *std::ranges::max_element(steps.window_offsets) + width;
  if ((used > 4 ? WeaveSteps::kMaxWindows : used) < steps.units) steps.windows = used;
}

}  // namespace

cpu::Weave::Kernel prepare_weave(const WeavePattern& pattern, Index total_units,
                                 WeaveSteps& steps) {
  constexpr Index kUnitsThatRepayTheSearch = 256;
  const bool one_run = pattern.ways == 1 && pattern.stride == pattern.unit;
  if (total_units >= kUnitsThatRepayTheSearch && !one_run && pattern.stride > 0 &&
      pattern.way_stride >= 0) {
    find_steps(pattern, steps);
  }
  if (steps.windows == 0) return copy_rows;
  return steps.lane_bytes == 1 ? shuffle_kernel<ByteWindow>(steps.windows)
                               : shuffle_kernel<LaneWindow>(steps.windows);
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(prepare_weave);

cpu::Weave::Weave(const WeavePattern& pattern, Index total_units)
    : pattern_(pattern),
      kernel_(HWY_DYNAMIC_DISPATCH(prepare_weave)(pattern, total_units, steps_)) {}

}  // namespace foothill
#endif
