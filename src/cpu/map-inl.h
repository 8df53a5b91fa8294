// Turns a formula into a MapKernel.
//
// A formula is a struct with a call operator from one pack per input to a std::array of one pack
// per output, and a rough count `kOperations` of its arithmetic. If the operator has attributes,
// the struct's only member is `attributes`.

#if defined(FOOTHILL_CPU_MAP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FOOTHILL_CPU_MAP_INL_H
#undef FOOTHILL_CPU_MAP_INL_H
#else
#define FOOTHILL_CPU_MAP_INL_H
#endif

#include <utility>

#include "core/visit.h"
#include "cpu/bytes-inl.h"
#include "cpu/codes-inl.h"
#include "cpu/map.h"
#include "cpu/traffic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

using cpu::MapKernel;

template <class Formula, class Inputs, class Outputs>
class Map;

template <class Formula, DType... In, DType... Out>
class Map<Formula, DTypes<In...>, DTypes<Out...>> {
 public:
  static cpu::MapKernel kernel() {
    // Widening and narrowing cost about as much as a short formula.
    constexpr Index kConversions =
        ((bits(In) < 32 ? 1 : 0) + ...) + ((bits(Out) < 32 ? 3 : 0) + ...);
    return {&run, {In..., Out...}, Formula::kOperations + kConversions};
  }

 private:
  static constexpr std::size_t kInputs = sizeof...(In);
  static constexpr std::size_t kOutputs = sizeof...(Out);
  static_assert(kInputs <= kMaxMapInputs && kOutputs <= kMaxMapOutputs);
  using InputNumbers = std::make_index_sequence<kInputs>;
  using OutputNumbers = std::make_index_sequence<kOutputs>;
  static constexpr Index kLength = std::max({PackOf<Out>::kLength...});
  static constexpr Order kOrder =
      ((In == DType::bf16) && ...) && ((Out == DType::bf16) && ...) ? Order::split : Order::memory;

  static HWY_INLINE Formula formula_for(const cpu::MapTile& tile) {
    if constexpr (std::is_empty_v<Formula>) {
      return {};
    } else {
      return {*static_cast<const decltype(Formula::attributes)*>(tile.attributes)};
    }
  }

  /// The last block of each row starts `overlap` elements early.
  template <std::size_t... I, std::size_t... O>
  static HWY_NOINLINE void run_blocks(const cpu::MapTile& shared, Index blocks, Index overlap,
                                      std::index_sequence<I...> /*inputs*/,
                                      std::index_sequence<O...> /*outputs*/) {
    // Local copies, which the compiler knows that the stores cannot change.
    const Formula formula = formula_for(shared);
    const std::array steps{(shared.inputs[I].repeats ? 0 : bytes_of(kLength, In))...};
    const std::array streaming{shared.outputs[O].streaming...};
    const bool prefetches = shared.prefetch;
    const bool has_backlog = ((shared.outputs[O].backlog != nullptr) || ...);

    for (Index row = 0; row < shared.size.rows; ++row) {
      std::array in{shared.inputs[I].rows[row]...};
      std::array out{shared.outputs[O].rows[row]...};
      std::array<Prefetcher, kInputs> ahead{Prefetcher(in[I], shared.inputs[I].ahead)...};
      for (Index block = 0; block < blocks; ++block) {
        if (block == blocks - 1) {
          ((in[I] -= steps[I] == 0 ? 0 : bytes_of(overlap, In)), ...);
          ((out[O] -= bytes_of(overlap, Out)), ...);
        }
        if (prefetches) (ahead[I].template advance<bytes_of(kLength, In)>(), ...);
        if (has_backlog) (work_off<bytes_of(kLength, Out)>(shared.outputs[O].backlog), ...);
        const auto results = formula(load_block<In, kOrder>(in[I])...);
        (store_floats<Out, kOrder>(results[O], out[O], streaming[O]), ...);
        ((in[I] += steps[I]), ...);
        ((out[O] += bytes_of(kLength, Out)), ...);
      }
    }
  }

  template <std::size_t... I, std::size_t... O>
  static HWY_NOINLINE void run_tails(const cpu::MapTile& tile, Index start,
                                     std::index_sequence<I...> inputs,
                                     std::index_sequence<O...> outputs) {
    const Index count = tile.size.columns - start;
    std::array<Tail, kInputs> in;
    std::array<Tail, kOutputs> out;
    const cpu::MapTile block{.inputs{{{{in[I].data}}...}},
                             .outputs{{{{out[O].data}}...}},
                             .size{},
                             .attributes = tile.attributes};
    for (Index row = 0; row < tile.size.rows; ++row) {
      (in[I].template fill<bytes_of(kLength, In)>(
           tile.inputs[I].rows[row] + (tile.inputs[I].repeats ? 0 : bytes_of(start, In)),
           bytes_of(count, In)),
       ...);
      run_blocks(block, 1, 0, inputs, outputs);
      (copy_short(tile.outputs[O].rows[row] + bytes_of(start, Out), out[O].data,
                  bytes_of(count, Out)),
       ...);
    }
  }

  static void run(const cpu::MapTile& tile) {
    const Index blocks = tile.size.columns / kLength;
    const Index tail = tile.size.columns % kLength;
    // Doing some elements twice is cheaper than a tail, where the stores allow it.
    const bool overlaps = tail > 0 && blocks > 0 && !tile.in_place &&
                          std::ranges::none_of(tile.outputs, &cpu::Target::streaming);
    if (blocks > 0) {
      run_blocks(tile, blocks + (overlaps ? 1 : 0), overlaps ? kLength - tail : 0, InputNumbers(),
                 OutputNumbers());
    }
    if (tail > 0 && !overlaps) run_tails(tile, blocks * kLength, InputNumbers(), OutputNumbers());
  }
};

/// The kernel of a formula whose inputs and outputs all have one dtype.
template <class Formula, DType T, std::size_t Inputs, std::size_t Outputs = 1>
cpu::MapKernel map_kernel() {
  return Map<Formula, Repeated<T, Inputs>, Repeated<T, Outputs>>::kernel();
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
