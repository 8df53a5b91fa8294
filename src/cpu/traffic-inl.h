// The memory traffic that a kernel spreads through its loop.

#if defined(FOOTHILL_CPU_TRAFFIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FOOTHILL_CPU_TRAFFIC_INL_H
#undef FOOTHILL_CPU_TRAFFIC_INL_H
#else
#define FOOTHILL_CPU_TRAFFIC_INL_H
#endif

#include <bit>

#include "cpu/lanes-inl.h"
#include "cpu/line_writer.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

/// Streams the next `Bytes`, rounded up to whole lines, if there is a backlog of as many.
template <Index Bytes>
HWY_INLINE void work_off(cpu::Backlog* backlog) {
  if (backlog == nullptr) return;
  constexpr Index kStep = round_up(Bytes, cpu::kLineBytes);
  const auto [to, from, bytes, done] = *backlog;
  if (bytes - done < kStep) return;
  backlog->done = done + kStep;
  for (Index at = 0; at < kStep; at += kVectorBytes) {
    store_vector(load_vector(Tag<std::uint8_t>(), from + done + at), to + done + at, true);
  }
}

/// Follows a Lookahead along one row.
class Prefetcher {
 public:
  HWY_INLINE Prefetcher(const std::byte* row, cpu::Lookahead ahead)
      : next_(reinterpret_cast<std::intptr_t>(row) + ahead.offset), pace_(ahead.pace) {}

  /// The kernel is about to read this many bytes.
  template <Index Bytes>
  HWY_INLINE void advance() {
    for (Index done = 0; done < Bytes; done += cpu::kLineBytes) {
      cpu::prefetch(nullptr, next_);
      next_ += Bytes < cpu::kLineBytes
                   ? pace_ * Bytes >> std::countr_zero(std::size_t{cpu::kLineBytes})
                   : pace_;
    }
  }

 private:
  Index next_;
  Index pace_;
};

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
