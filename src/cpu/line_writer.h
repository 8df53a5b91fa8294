#pragma once

#include <array>
#include <cstddef>

#include "cpu/machine.h"

namespace foothill::cpu {

/// Whole cache lines that are still to be streamed out of a buffer.
struct Backlog {
  std::byte* to = nullptr;
  const std::byte* from = nullptr;
  Index bytes = 0;
  Index done = 0;

  /// Streams all that is left.
  void clear();
};

/// Writes past the cache at any alignment. A streaming store is fast only as part of a whole line,
/// so the end of one write waits here for the start of the next.
class LineWriter {
 public:
  /// Leaves the whole lines to the caller. A kernel that streams them while it makes the next tile
  /// keeps memory busy both ways, where streaming them at once would leave it waiting.
  [[nodiscard]] Backlog write(std::byte* destination, const std::byte* source, Index bytes);

  /// Stores what is waiting. Call it, and then end_streaming(), before anyone reads the result.
  void flush();

 private:
  alignas(kLineBytes) std::array<std::byte, kLineBytes> line_;
  std::byte* line_address_ = nullptr;
  Index waiting_ = 0;
};

/// On Zen 3, streaming to two places a whole number of pages apart takes up to thrice as long.
inline bool streams_collide(const std::byte* a, const std::byte* b) {
  constexpr std::uintptr_t kPage = 4096;
  const auto apart = reinterpret_cast<std::uintptr_t>(a) - reinterpret_cast<std::uintptr_t>(b);
  return (apart + kLineBytes) % kPage <= 2 * kLineBytes;
}

/// Makes this thread's streaming stores visible to others.
void end_streaming();

}  // namespace foothill::cpu
