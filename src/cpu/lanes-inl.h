// Loads and stores of whole vectors, and moves between lane widths.

#if defined(FOOTHILL_CPU_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FOOTHILL_CPU_LANES_INL_H
#undef FOOTHILL_CPU_LANES_INL_H
#else
#define FOOTHILL_CPU_LANES_INL_H
#endif

#include <cstddef>

#include "cpu/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

template <class D>
HWY_INLINE hn::Vec<D> load_vector(D tag, const std::byte* source) {
  const hn::Repartition<std::uint8_t, D> bytes;
  return hn::BitCast(tag, hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(source)));
}

/// A streaming store needs an address aligned to the vector, and at least 16 bytes.
template <class V>
HWY_INLINE void store_vector(V vector, std::byte* destination, bool streaming = false) {
  const hn::Repartition<std::uint8_t, hn::DFromV<V>> bytes;
  auto* const address = reinterpret_cast<std::uint8_t*>(destination);
  if constexpr (hn::MaxLanes(bytes) >= 16) {
    if (streaming) return hn::Stream(hn::BitCast(bytes, vector), bytes, address);
  }
  hn::StoreU(hn::BitCast(bytes, vector), bytes, address);
}

/// Which element of a block sits in which lane of its Pack.
enum class Order : std::uint8_t {
  memory,
  /// Even elements in `a` and `c`, odd ones in `b` and `d`: widening bf16 then needs no shuffle.
  split,
};

/// A block of 16-bit lanes, in memory order.
struct Words {
  Vector<std::uint16_t> first, second;
};

template <class Function>
HWY_INLINE Words each(const Function& function, const Words& words) {
  return {function(words.first), function(words.second)};
}

using Bits = Pack<std::uint32_t>;

HWY_INLINE Bits bits_of(const Floats& x) {
  return each([](Vector<float> v) FOOTHILL_LAMBDA { return as<std::uint32_t>(v); }, x);
}

enum class Half : std::uint8_t { low, high };

/// One half of each 32-bit lane.
template <Half Which, Order From>
HWY_INLINE Words halves(const Bits& x) {
  using U16 = std::uint16_t;
  const auto join = [](Vector<std::uint32_t> p, Vector<std::uint32_t> q) FOOTHILL_LAMBDA {
    if constexpr (From == Order::memory && Which == Half::low) {
      return hn::ConcatEven(Tag<U16>(), as<U16>(q), as<U16>(p));
    } else if constexpr (From == Order::memory) {
      return hn::ConcatOdd(Tag<U16>(), as<U16>(q), as<U16>(p));
    } else if constexpr (Which == Half::low) {
      return hn::OddEven(as<U16>(hn::ShiftLeft<16>(q)), as<U16>(p));
    } else {
      return hn::OddEven(as<U16>(q), as<U16>(hn::ShiftRight<16>(p)));
    }
  };
  return {join(x.a, x.b), join(x.c, x.d)};
}

/// One half of each 16-bit lane.
template <Half Which>
HWY_INLINE Vector<std::uint8_t> halves(const Words& x) {
  using U8 = std::uint8_t;
  if constexpr (Which == Half::low) {
    return hn::ConcatEven(Tag<U8>(), as<U8>(x.second), as<U8>(x.first));
  } else {
    return hn::ConcatOdd(Tag<U8>(), as<U8>(x.second), as<U8>(x.first));
  }
}

/// A block of 32-bit lanes whose top two bytes are `high` and `low`, in memory order.
/// Interleaving works within 16-byte groups, so both must first pass through deal_to_groups().
HWY_INLINE Bits widen_to_top(Vector<std::uint8_t> high, Vector<std::uint8_t> low) {
  const Tag<std::uint8_t> bytes;
  const Tag<std::uint16_t> words;
  const auto first = as<std::uint16_t>(hn::InterleaveLower(bytes, low, high));
  const auto second = as<std::uint16_t>(hn::InterleaveUpper(bytes, low, high));
  const auto zero = hn::Zero(words);
  return {as<std::uint32_t>(hn::InterleaveLower(words, zero, first)),
          as<std::uint32_t>(hn::InterleaveUpper(words, zero, first)),
          as<std::uint32_t>(hn::InterleaveLower(words, zero, second)),
          as<std::uint32_t>(hn::InterleaveUpper(words, zero, second))};
}

/// Deals a vector's runs of four bytes out to its 16-byte groups in turn.
HWY_INLINE Vector<std::uint8_t> deal_to_groups(Vector<std::uint8_t> x) {
  constexpr std::int32_t kGroups = kVectorBytes / 16;
  static constexpr auto kSources = [] {
    std::array<std::int32_t, kVectorBytes / 4> sources{};
    for (std::int32_t i = 0; i < 4 * kGroups; ++i) sources[i] = i % 4 * kGroups + i / 4;
    return sources;
  }();
  const auto indices = hn::SetTableIndices(Tag<std::uint32_t>(), kSources.data());
  return as<std::uint8_t>(hn::TableLookupLanes(as<std::uint32_t>(x), indices));
}

/// table[index] for each byte, where index < 16.
HWY_INLINE Vector<std::uint8_t> look_up(const std::uint8_t* table, Vector<std::uint8_t> index) {
  return hn::TableLookupBytes(hn::LoadDup128(Tag<std::uint8_t>(), table), index);
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
