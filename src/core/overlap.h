#pragma once

#include <cstdint>

#include "core/arithmetic.h"
#include "foothill/tensor.h"

namespace foothill {

enum class Overlap : std::uint8_t {
  no,
  yes,
  undecided,  ///< The question is NP-hard, and the search for these strides was cut short.
};

/// Whether two non-empty views share a byte, when `b` starts `distance` bytes after `a`.
Overlap overlap(const Layout& a, const Layout& b, Index distance);

/// Whether two positions of a non-empty view are the same element.
Overlap self_overlap(const Layout& layout);

}  // namespace foothill
