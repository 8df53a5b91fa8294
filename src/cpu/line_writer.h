#pragma once

#include <array>
#include <cstddef>

#include "cpu/machine.h"

namespace foothill::cpu {

/// Writes past the cache at any alignment. A streaming store is fast only as part of a whole line,
/// so the end of one write waits here for the start of the next.
class LineWriter {
 public:
  void write(std::byte* destination, const std::byte* source, Index bytes);

  /// Stores what is waiting. Call it, and then end_streaming(), before anyone reads the result.
  void flush();

 private:
  alignas(kLineBytes) std::array<std::byte, kLineBytes> line_;
  std::byte* line_address_ = nullptr;
  Index waiting_ = 0;
};

/// Makes this thread's streaming stores visible to others.
void end_streaming();

}  // namespace foothill::cpu
