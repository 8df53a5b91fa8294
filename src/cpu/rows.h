#pragma once

#include <cstddef>
#include <type_traits>

#include "cpu/line_writer.h"

namespace foothill::cpu {

/// Dense rows, `pitch` bytes apart.
template <class Byte>
struct Rows {
  Byte* data = nullptr;
  Index pitch = 0;

  Byte* operator[](Index row) const { return data + row * pitch; }
  operator Rows<const Byte>() const
    requires(!std::is_const_v<Byte>)
  {
    return {data, pitch};
  }
};

/// Where a kernel writes a tile.
struct Target {
  Rows<std::byte> rows;
  bool streaming = false;      ///< Whether it should use streaming stores.
  Backlog* backlog = nullptr;  ///< An earlier tile for it to stream meanwhile.
};

}  // namespace foothill::cpu
