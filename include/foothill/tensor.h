#pragma once

#include <cstdint>
#include <string>

#include "foothill/dims.h"
#include "foothill/dtype.h"

namespace foothill {

/// What shape inference needs of a tensor. A default one stands for a tensor that is left out.
struct TensorSpec {
  DType dtype = DType::none;
  Shape shape;

  bool present() const { return dtype != DType::none; }
  friend bool operator==(const TensorSpec&, const TensorSpec&) = default;
};

/// For example "f16[4, 7]".
FOOTHILL_API std::string to_string(const TensorSpec& spec);

/// Where a tensor's memory is, and so which back end runs a call.
enum class Device : std::uint8_t { cpu, cuda };

/// What planning needs of a tensor: everything but its address.
struct Layout : TensorSpec {
  Strides strides;
  Device device = Device::cpu;

  Layout() = default;
  Layout(const TensorSpec& dense) : TensorSpec(dense), strides(dense_strides(dense.shape)) {}
  Layout(DType type, const Shape& dense) : Layout(TensorSpec{type, dense}) {}
  Layout(DType type, const Shape& lengths, const Strides& steps)
      : TensorSpec{type, lengths}, strides(steps) {}

  Layout on(Device where) const {
    Layout moved = *this;
    moved.device = where;
    return moved;
  }
};

/// A view of memory that the caller owns. `data` is the address of element (0, 0, ...).
template <class Memory>
struct TensorView : Layout {
  Memory* data = nullptr;

  TensorView() = default;
  TensorView(Memory* address, const Layout& layout) : Layout(layout), data(address) {}
  TensorView(Memory* address, DType type, const Shape& dense)
      : Layout(type, dense), data(address) {}
  TensorView(Memory* address, DType type, const Shape& lengths, const Strides& steps)
      : Layout(type, lengths, steps), data(address) {}
  template <class Other>
  TensorView(const TensorView<Other>& other) : Layout(other), data(other.data) {}

  /// Says where the memory is. Nothing is copied.
  TensorView on(Device where) const { return {data, Layout::on(where)}; }
};

using Tensor = TensorView<void>;
using ConstTensor = TensorView<const void>;

/// The bytes that a view touches lie in [begin, end), counted from its address.
struct Extent {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  bool empty() const { return begin == end; }
};

}  // namespace foothill
