#pragma once

#include <array>
#include <cstring>
#include <utility>

#include "core/visit.h"
#include "cuda/convert.cuh"
#include "cuda/divider.cuh"
#include "cuda/map.h"
#include "cuda/number.cuh"

// Turns a formula into a MapKernel. cpu/map-inl.h says what a formula is.

namespace foothill::cuda {

inline constexpr int kMapThreads = 256;

/// Threads go along `across` first, then along a row's chunks, then through `rows`.
struct MapArguments {
  std::array<std::byte*, kMaxLoopOperands> data;
  std::array<Index, kMaxLoopOperands> steps;
  std::array<DType, kMaxLoopOperands> dtypes;
  bool leads;  ///< Each row's chunks start where those of the first output are aligned.
  Index items;
  Index columns;
  Divider chunks;
  Divider across;  ///< A loop along which a transposed input is dense.
  PerOperand across_strides;
  Nest<kMaxLoopOperands> rows;
  alignas(double) std::array<std::byte, kMaxAttributeBytes> attributes;
};

template <class Formula, class Inputs, class Outputs, class InputNumbers, class OutputNumbers>
struct MapBody;

template <class Formula, DType... In, DType... Out, std::size_t... I, std::size_t... O>
struct MapBody<Formula, DTypes<In...>, DTypes<Out...>, std::index_sequence<I...>,
               std::index_sequence<O...>> {
  static constexpr std::size_t kInputs = sizeof...(In);
  static constexpr std::size_t kOperands = kInputs + sizeof...(Out);
  static constexpr int kLength = std::min({kVectorLength<Out>...});
  /// Enough reads in flight to cover the memory's latency.
  static constexpr int kAlignedChunks = kInputs == 1 ? 2 : 1;
  using V = Number<std::common_type_t<ScalarOf<Out>...>>;
  using Offsets = std::array<Index, kOperands>;

  template <std::size_t Number, DType T>
  struct Input {
    Chunk<T, kLength> chunk;
  };
  struct Inputs : Input<I, In>... {};

  struct Place {
    Offsets offsets;
    Index first;
  };

  static FOOTHILL_DEVICE Formula formula_for(const MapArguments& arguments) {
    Formula formula{};
    if constexpr (!std::is_empty_v<Formula>)
      memcpy(&formula, arguments.attributes.data(), sizeof formula);
    return formula;
  }

  template <Rows Kind>
  static FOOTHILL_DEVICE Place locate(const MapArguments& arguments, Index item) {
    Division across{item, 0};
    if (Kind == Rows::general && arguments.across.divisor() > 1) across = arguments.across(item);
    const Division chunk = arguments.chunks(across.quotient);
    Place place{arguments.rows.template offsets<kOperands>(chunk.quotient),
                chunk.remainder * kLength};
    if constexpr (Kind == Rows::general) {
      if (across.remainder > 0) {
        FOOTHILL_UNROLL
        for (std::size_t i = 0; i < kOperands; ++i)
          place.offsets[i] += across.remainder * arguments.across_strides[i];
      }
      if (arguments.leads)
        place.first -= lead_of<kLength>(arguments.data[kInputs] + place.offsets[kInputs],
                                        kVectorBytes / kLength);
    }
    return place;
  }

  template <class Byte>
  static FOOTHILL_DEVICE Row<Byte> row(const MapArguments& arguments, const Place& place,
                                       std::size_t i) {
    return {arguments.data[i] + place.offsets[i], arguments.steps[i], arguments.columns};
  }

  template <Rows Kind>
  static FOOTHILL_DEVICE void run(const MapArguments& arguments) {
    constexpr int kChunks = Kind == Rows::aligned ? kAlignedChunks : 1;
    const Index start = block_number() * (kChunks * kMapThreads) + thread_number();
    const Formula formula = formula_for(arguments);
    std::array<Place, kChunks> places;
    std::array<Inputs, kChunks> inputs;
    FOOTHILL_UNROLL
    for (int k = 0; k < kChunks; ++k) {
      if (start + Index{k} * kMapThreads >= arguments.items) continue;
      places[k] = locate<Kind>(arguments, start + Index{k} * kMapThreads);
      inputs[k] = {{load<In, kLength, Kind>(row<const std::byte>(arguments, places[k], I),
                                            places[k].first)}...};
    }
    FOOTHILL_UNROLL
    for (int k = 0; k < kChunks; ++k) {
      if (start + Index{k} * kMapThreads >= arguments.items) continue;
      std::array<std::array<typename V::Scalar, kLength>, sizeof...(Out)> outputs;
      FOOTHILL_UNROLL
      for (int i = 0; i < kLength; ++i) {
        const auto results =
            formula(V(value_of(static_cast<Input<I, In>&>(inputs[k]).chunk, i))...);
        ((outputs[O][i] = results[O].value), ...);
      }
      (store<Kind>(narrow<Out>(outputs[O]), row<std::byte>(arguments, places[k], kInputs + O),
                   places[k].first),
       ...);
    }
  }

  /// An element at a time. Results are rounded to the kernel's dtypes, and then to the tensors'.
  static FOOTHILL_DEVICE void run_converting(const MapArguments& arguments) {
    if (grid_thread() >= arguments.items) return;
    const Place place = locate<Rows::general>(arguments, grid_thread());
    for (Index column = place.first; column < place.first + kLength && column < arguments.columns;
         ++column) {
      const auto at = [&](std::size_t i) {
        return arguments.data[i] + place.offsets[i] + column * arguments.steps[i];
      };
      const auto read = [&](std::size_t i) {
        const DType dtype = arguments.dtypes[i];
        return V(static_cast<typename V::Scalar>(dtype == DType::f64 ? read_one<DType::f64>(at(i))
                                                                     : read_float(dtype, at(i))));
      };
      const auto results = formula_for(arguments)(read(I)...);
      (write_converted(arguments.dtypes[kInputs + O],
                       value_of(narrow<Out, 1>({results[O].value}), 0), at(kInputs + O)),
       ...);
    }
  }
};

template <class Body, Rows Kind>
FOOTHILL_KERNEL(kMapThreads)
map_chunks(const __grid_constant__ MapArguments arguments) {
  Body::template run<Kind>(arguments);
}

template <class Body>
FOOTHILL_KERNEL(kMapThreads)
map_converting(const __grid_constant__ MapArguments arguments) {
  Body::run_converting(arguments);
}

template <class Formula, class Inputs, class Outputs>
struct Map;

template <class Formula, DType... In, DType... Out>
struct Map<Formula, DTypes<In...>, DTypes<Out...>> {
  using Body =
      MapBody<Formula, DTypes<In...>, DTypes<Out...>, std::make_index_sequence<sizeof...(In)>,
              std::make_index_sequence<sizeof...(Out)>>;

  static MapKernel kernel() {
    MapKernel made{.general = map_chunks<Body, Rows::general>,
                   .dtypes{In..., Out...},
                   .chunk_length = Body::kLength,
                   .aligned_chunks = Body::kAlignedChunks};
    if constexpr (((kVectorLength<In> == Body::kLength) && ...))
      made.aligned = map_chunks<Body, Rows::aligned>;
    if constexpr (requires { Formula::kConverts; }) made.converting = map_converting<Body>;
    return made;
  }
};

/// The kernel of a formula whose inputs and outputs all have one dtype.
template <class Formula, DType T, std::size_t Inputs, std::size_t Outputs = 1>
MapKernel map_kernel() {
  return Map<Formula, Repeated<T, Inputs>, Repeated<T, Outputs>>::kernel();
}

}  // namespace foothill::cuda
