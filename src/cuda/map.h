#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "core/gpu.h"
#include "core/map_views.h"

// The driver of every element-wise operator on a GPU.

namespace foothill::cuda {

struct MapArguments;

inline constexpr std::size_t kMaxAttributeBytes = 32;

/// A formula compiled for one choice of dtypes. See map.cuh.
struct MapKernel {
  using Function = void (*)(MapArguments);

  Function aligned = nullptr;     ///< For rows of whole, aligned chunks.
  Function general = nullptr;     ///< For any strides.
  Function converting = nullptr;  ///< For tensors of other dtypes too, if the formula takes them.
  std::array<DType, kMaxLoopOperands> dtypes{};  ///< Of the inputs, then the outputs.
  int chunk_length = 0;
  int aligned_chunks = 0;  ///< How many each thread of `aligned` takes.
};

Job plan_loops(const MapKernel& kernel, const MapViews& views,
               std::span<const std::byte> attributes);

template <class Attributes = NoAttributes>
Job plan_map(const MapKernel& kernel, const MapViews& views, const Attributes& attributes = {}) {
  static_assert(sizeof(Attributes) <= kMaxAttributeBytes);
  return plan_loops(kernel, views, std::as_bytes(std::span(&attributes, 1)));
}

}  // namespace foothill::cuda
