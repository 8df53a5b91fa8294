#pragma once

#include <cstdint>

// What the code that the kit generates around a kernel stands on.

namespace foothill::kit {

/// Takes the addresses of the inputs, the outputs, the workspace and the tiling data.
using Kernel = void (*)(std::uint8_t* const* addresses);

/// One for each column of types. It gives null for a tiling key that has no kernel.
using FindKernel = Kernel (*)(std::uint64_t key);

/// An entry's parameters may be pointers to any type.
struct Address {
  template <class T>
  operator T*() const {
    return reinterpret_cast<T*>(bytes);
  }

  std::uint8_t* bytes;
};

/// No call has such an argument.
struct Never;

}  // namespace foothill::kit
