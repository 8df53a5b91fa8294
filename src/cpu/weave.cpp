#include "cpu/weave.h"

#include <algorithm>

#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/weave.cpp"
#include <hwy/foreach_target.h>

#include "cpu/bytes-inl.h"
#include "cpu/traffic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {
namespace {

using cpu::WeavePattern;
using cpu::WeaveRows;
using cpu::WeaveSteps;

constexpr Index kBurstBytes = 8 * cpu::kLineBytes;

/// Before each burst of a row is written, asks for as much of the next way and streams as much of
/// the backlog. A whole tile's would stall the shuffles, and a line's would cost as much as they
/// do. A short row takes a whole burst too, which is faster than an exact count.
class Pacer {
 public:
  HWY_INLINE Pacer(const WeavePattern& pattern, const std::byte* source, Index lookahead,
                   cpu::Backlog* backlog)
      : source_(source),
        offset_(lookahead),
        ways_(pattern.ways),
        way_stride_(pattern.way_stride),
        backlog_(backlog),
        active_(lookahead != 0) {}

  /// Calls `write(some)` until there have been `count` items, which go a `burst` at a time.
  template <class Write>
  HWY_INLINE void pace(Index count, Index burst, Index item_bytes, const Write& write) {
    for (Index some = 0; count > 0; count -= some) {
      some = active_ ? HWY_MIN(count, burst) : count;
      if (active_) keep_up(some * item_bytes);
      write(some);
    }
  }

 private:
  HWY_INLINE void keep_up(Index bytes) {
    for (owed_ += bytes; owed_ > 0; owed_ -= kBurstBytes) {
      work_off<kBurstBytes>(backlog_);
      for (Index at = 0; at < kBurstBytes; at += cpu::kLineBytes)
        cpu::prefetch(source_, offset_ + way_ * way_stride_ + at);
      if (++way_ < ways_) continue;
      way_ = 0;
      offset_ += kBurstBytes;
    }
  }

  const std::byte* source_;
  Index offset_;
  Index ways_;
  Index way_stride_;
  cpu::Backlog* backlog_;
  bool active_;
  Index owed_ = 0;
  Index way_ = 0;
};

/// Copies units [first, end) of one row, and touches no other byte.
template <class Copy>
HWY_INLINE void copy_units(const Copy& copy, const WeavePattern& pattern, std::byte* row,
                           const std::byte* source, Index first, Index end, Index burst,
                           Pacer pacer) {
  const auto [unit, stride, ways, way_stride, first_way] = pattern;
  Index way = first == 0 ? first_way : (first + first_way) % ways;
  Index along = first == 0 ? 0 : (first + first_way) / ways * stride;
  for (Index start = first; start < HWY_MIN(end, first + ways); ++start) {
    Index from = along + way * way_stride;
    Index to = start * unit;
    const Index count = ways == 1 ? end - start : ceil_div(end - start, ways);
    pacer.pace(count, burst, unit, [&](Index some) FOOTHILL_LAMBDA {
#pragma GCC unroll 2
      for (; some > 0; --some, to += ways * unit, from += stride) copy(row + to, source + from);
    });
    if (++way < ways) continue;
    way = 0;
    along += stride;
  }
}

HWY_NOINLINE void finish_row(const WeavePattern& pattern, std::byte* row, const std::byte* source,
                             Index first, Index end) {
  with_copier(pattern.unit, [&](const auto& copy) FOOTHILL_LAMBDA {
    copy_units(copy, pattern, row, source, first, end, end, {pattern, source, 0, nullptr});
  });
}

HWY_INLINE void zero(std::byte* destination, Index bytes) {
  static constexpr std::array<std::byte, cpu::kLineBytes> kZeros{};
  if (bytes <= cpu::kLineBytes) return copy_short(destination, kZeros.data(), bytes);
  std::memset(destination, 0, static_cast<std::size_t>(bytes));
}

/// Writes the zeros, and calls `weave(destination, source)` for the rest of each row.
template <class WeaveRow>
HWY_INLINE void for_each_row(const WeaveRows& rows, Index unit, const WeaveRow& weave) {
  const Index before = rows.zeros_before * unit;
  const Index woven = rows.count * unit;
  const Index after = rows.zeros_after * unit;
  const Index pitch = rows.target.rows.pitch;
  Index offset = 0;
  for (const std::byte* source : rows.sources) {
    std::byte* const row = rows.target.rows.data + offset;
    offset += pitch;
    if (source == nullptr) {
      zero(row, before + woven + after);
      continue;
    }
    if (before > 0) zero(row, before);
    weave(row + before, source);
    if (after > 0) zero(row + before + woven, after);
  }
}

void copy_rows(const WeavePattern& pattern, const WeaveSteps& /*none*/, const WeaveRows& rows) {
  const bool one_run = pattern.ways == 1 && pattern.stride == pattern.unit && rows.count > 0;
  const Index count = one_run ? 1 : rows.count;
  const Index bytes = one_run ? rows.count * pattern.unit : pattern.unit;
  const Index burst = ceil_div(kBurstBytes, pattern.unit);
  const auto copy_all = [&](const auto& copy) FOOTHILL_LAMBDA {
    for_each_row(rows, pattern.unit, [&](std::byte* row, const std::byte* source) FOOTHILL_LAMBDA {
      copy_units(copy, pattern, row, source, 0, count, burst,
                 {pattern, source, one_run ? 0 : rows.lookahead, rows.target.backlog});
    });
  };
  if (!rows.target.streaming) return with_copier(bytes, copy_all);
  copy_all([bytes](std::byte* to, const std::byte* from) FOOTHILL_LAMBDA {
    for (Index at = 0; at < bytes; at += kVectorBytes)
      store_vector(load_vector(Tag<std::uint8_t>(), from + at), to + at, true);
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

#if HWY_TARGET == HWY_AVX3
/// Shuffles bytes across the whole vector. Most AVX-512 chips can, but Highway 1.0.3 cannot ask.
struct WideByteWindow {
  using D = Tag<std::uint8_t>;
  hn::Vec<D> picks;
  hn::Mask<D> here;

  static bool available() { return __builtin_cpu_supports("avx512vbmi"); }

  HWY_INLINE void load(const std::uint8_t* table) {
    picks = hn::Load(D(), table);
    here = hn::Lt(picks, splat<std::uint8_t>(WeaveSteps::kNotHere));
  }
  HWY_INLINE hn::Vec<D> add(hn::Vec<D> so_far, const std::byte* source) const {
    asm("vpermb %1, %2, %0%{%3%}"
        : "+v"(so_far.raw)
        : "v"(load_vector(D(), source).raw), "v"(picks.raw), "Yk"(here.raw));
    return so_far;
  }
};
#else
struct WideByteWindow : ByteWindow {
  static bool available() { return false; }
};
#endif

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
  constexpr Index kWidth = sizeof(hn::Vec<typename Window::D>);
  Window windows[Windows];
  Index offsets[Windows];
  for (int w = 0; w < Windows; ++w) {
    windows[w].load(steps.picks[w].data());
    offsets[w] = steps.window_offsets[w];
  }
  const Index advance = steps.advance;
  const Index step_bytes = steps.units * pattern.unit;
  const Index step_count = ceil_div(rows.count, steps.units);
  const Index reach = (step_count - 1) * advance + steps.reach;
  const Index row_bytes = rows.count * pattern.unit;
  const Index whole_stores =
      rows.may_overrun ? step_count : HWY_MAX(row_bytes - kWidth + step_bytes, 0) / step_bytes;

  for_each_row(rows, pattern.unit, [&](std::byte* row, const std::byte* source) FOOTHILL_LAMBDA {
    const Index excess = reach - (rows.source_end - source);
    const Index safe =
        excess <= 0 ? step_count : HWY_MAX(step_count - ceil_div(excess, advance), 0);
    Pacer pacer(pattern, source, rows.lookahead, rows.target.backlog);
    std::byte* to = row;
    const std::byte* from = source;
    const auto shuffled = [&]() FOOTHILL_LAMBDA {
      auto result = hn::Zero(typename Window::D());
      for (int w = 0; w < Windows; ++w) result = windows[w].add(result, from + offsets[w]);
      return result;
    };
    const auto take_steps = [&](Index count, bool streaming) FOOTHILL_LAMBDA {
#pragma GCC unroll 2
      for (Index step = 0; step < count; ++step, to += step_bytes, from += advance)
        store_vector(shuffled(), to, streaming);
    };
    const Index whole = HWY_MIN(safe, whole_stores);
    const bool streaming = rows.target.streaming;
    pacer.pace(whole, kBurstBytes / kWidth, step_bytes, [&](Index some) FOOTHILL_LAMBDA {
      streaming ? take_steps(some, true) : take_steps(some, false);
    });
    for (Index step = whole; step < safe; ++step, to += step_bytes, from += advance) {
      Tail last;
      store_vector(shuffled(), last.data);
      copy_short(to, last.data, HWY_MIN(step_bytes, row + row_bytes - to));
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
  const Index width = steps.width = whole_lanes || WideByteWindow::available() ? kVectorBytes : 16;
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
  if ((used > 4 ? WeaveSteps::kMaxWindows : used) <= steps.units && steps.units > 1)
    steps.windows = used;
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
  if (steps.lane_bytes > 1) return shuffle_kernel<LaneWindow>(steps.windows);
  return WideByteWindow::available() ? shuffle_kernel<WideByteWindow>(steps.windows)
                                     : shuffle_kernel<ByteWindow>(steps.windows);
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(prepare_weave);

cpu::Weave::Weave(const WeavePattern& pattern, Index total_units)
    : kernel_(HWY_DYNAMIC_DISPATCH(prepare_weave)(pattern, total_units, steps_)),
      pattern_(pattern) {}

}  // namespace foothill
#endif
