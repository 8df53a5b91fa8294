#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <utility>

#include "core/loop_nest.h"

// What the element-wise drivers of both back ends share.

namespace foothill {

inline constexpr int kMaxMapInputs = 4;
inline constexpr int kMaxMapOutputs = kMaxLoopOperands - kMaxMapInputs;

struct NoAttributes {};

/// The dtypes of a kernel's inputs, or of its outputs.
template <DType... T>
struct DTypes {};

template <DType T, std::size_t... I>
DTypes<(static_cast<void>(I), T)...> repeated(std::index_sequence<I...>);

template <DType T, std::size_t Count>
using Repeated = decltype(repeated<T>(std::make_index_sequence<Count>()));

/// A view of one of the call's inputs or outputs.
struct MapView {
  int slot;  ///< Its position among the call's inputs, or among its outputs.
  const Layout& layout;
  Index first_element = 0;
};

/// The operands of a kernel, inputs first. It refers to its arguments, so use it in place.
class MapViews {
 public:
  /// The inputs broadcast to the shape that the outputs share, which must not be empty.
  /// Views of tensors that were left out are skipped.
  MapViews(std::initializer_list<MapView> inputs, std::initializer_list<MapView> outputs);

  int inputs() const { return inputs_; }
  int count() const { return count_; }
  const MapView& operator[](int i) const { return *all_[i]; }
  const Shape& shape() const { return (*this)[inputs_].layout.shape; }

  /// Adds a loop for each axis, so that the first output is written in memory order.
  void push_loops(LoopNest& nest) const;

 private:
  std::array<const MapView*, kMaxLoopOperands> all_{};
  int inputs_ = 0;
  int count_ = 0;
};

}  // namespace foothill
