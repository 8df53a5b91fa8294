#pragma once

#include <cstddef>
#include <cstdint>

#include "core/arithmetic.h"

namespace foothill::cpu {

inline constexpr Index kLineBytes = 64;

/// The widest vector of any target.
inline constexpr Index kMaxVectorBytes = 64;

/// Kernels work on blocks of this many vectors, which hides the latency of a long formula.
inline constexpr int kBlockVectors = 4;
inline constexpr Index kMaxBlockBytes = kBlockVectors * kMaxVectorBytes;

/// A whole number of blocks on every target.
inline constexpr Index kMaxBlockLength = kMaxBlockBytes / 4;

/// How far ahead of its loads a kernel asks for memory. The hardware's own prefetcher stops at
/// each page, and falls behind when there is much arithmetic between loads.
inline constexpr Index kPrefetchBytes = 4096;

/// How a call treats the caches and the threads. It depends on the call's size alone.
struct Schedule {
  Index tasks = 1;         ///< The most threads that the work can keep busy.
  bool prefetch = false;   ///< The inputs are unlikely to be in a core's own cache.
  bool streaming = false;  ///< The outputs would not stay in any cache.
};

/// `bytes` are those read and written; `operations` are arithmetic ones, counted per element.
Schedule schedule(Index bytes, Index operations);

/// The size of the second-level cache, which each core has to itself.
Index own_cache_bytes();

/// The distance from a byte to one that a walk along rows reads a few kilobytes later.
inline Index lookahead(Index row_bytes, Index pitch) {
  // The start of a very long row is too small a part of it to matter.
  if (pitch == row_bytes || pitch == 0 || row_bytes > 16 * kPrefetchBytes) return kPrefetchBytes;
  return ceil_div(kPrefetchBytes, row_bytes) * pitch;
}

/// What a kernel asks memory for while it reads a row.
struct Lookahead {
  Index offset = 0;         ///< Where it starts, from the start of the row.
  Index pace = kLineBytes;  ///< How far it moves on for each line read.
};

/// Asks for the line at address + offset, which need not be valid memory.
/// GCC drops a call that does nothing but prefetch, unless it is inlined first.
template <int Locality = 3>
[[gnu::always_inline]] inline void prefetch(const void* address, Index offset) {
  const auto line = reinterpret_cast<std::uintptr_t>(address) + static_cast<std::uintptr_t>(offset);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its allocation.
  __builtin_prefetch(reinterpret_cast<const void*>(line), 0, Locality);
}

/// The same, but only as far as the second-level cache.
[[gnu::always_inline]] inline void prefetch_far(const void* address, Index offset) {
  prefetch<2>(address, offset);
}

inline Index offset_in_line(const void* address) {
  return static_cast<Index>(reinterpret_cast<std::uintptr_t>(address) % kLineBytes);
}

}  // namespace foothill::cpu
