// Copies of a few bytes, where a call to memcpy would cost more than the copy.

#if defined(FOOTHILL_CPU_BYTES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FOOTHILL_CPU_BYTES_INL_H
#undef FOOTHILL_CPU_BYTES_INL_H
#else
#define FOOTHILL_CPU_BYTES_INL_H
#endif

#include <cstring>

#include "cpu/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

/// Copies less than a block, and touches no other byte of either side.
HWY_INLINE void copy_short(std::byte* destination, const std::byte* source, Index bytes) {
#if HWY_TARGET == HWY_AVX3
  const Tag<std::uint8_t> tag;
  for (Index done = 0; done < bytes; done += kVectorBytes) {
    const auto wanted = hn::FirstN(tag, static_cast<std::size_t>(bytes - done));
    const auto vector =
        hn::MaskedLoad(wanted, tag, reinterpret_cast<const std::uint8_t*>(source + done));
    hn::BlendedStore(vector, wanted, tag, reinterpret_cast<std::uint8_t*>(destination + done));
  }
#else
  std::memcpy(destination, source, static_cast<std::size_t>(bytes));
#endif
}

/// The last elements of a row, made up to a whole block so that they take the same code as the
/// rest.
struct alignas(cpu::kLineBytes) Tail {
  std::byte data[cpu::kBlockVectors * kVectorBytes];

  /// Takes `bytes` from the source, and repeats `padding` up to `BlockBytes`.
  template <Index BlockBytes>
  HWY_INLINE const std::byte* fill(const std::byte* source, Index bytes,
                                   Vector<std::uint8_t> padding = splat<std::uint8_t>(0)) {
#if HWY_TARGET == HWY_AVX3
    // Whole-vector stores, which the kernel's loads can be forwarded from.
    const Tag<std::uint8_t> tag;
    for (Index at = 0; at < BlockBytes; at += kVectorBytes) {
      const auto wanted = hn::FirstN(tag, static_cast<std::size_t>(HWY_MAX(bytes - at, 0)));
      const auto* const from =
          reinterpret_cast<const std::uint8_t*>(source + HWY_MIN(at, bytes - 1));
      store_vector(hn::IfThenElse(wanted, hn::MaskedLoad(wanted, tag, from), padding), data + at);
    }
#else
    for (Index at = 0; at < BlockBytes; at += kVectorBytes) store_vector(padding, data + at);
    copy_short(data, source, bytes);
#endif
    return data;
  }
};

/// Copies `Width` to twice `Width` bytes, as two moves that may overlap.
template <Index Width>
struct TwoMoves {
  Index second;
  HWY_INLINE void operator()(std::byte* destination, const std::byte* source) const {
    std::memcpy(destination, source, Width);
    std::memcpy(destination + second, source + second, Width);
  }
};

template <Index Width>
struct OneMove {
  HWY_INLINE void operator()(std::byte* destination, const std::byte* source) const {
    std::memcpy(destination, source, Width);
  }
};

struct VectorMoves {
  Index last;
  HWY_INLINE void operator()(std::byte* destination, const std::byte* source) const {
    const Tag<std::uint8_t> tag;
    for (Index at = 0; at < last; at += kVectorBytes) {
      store_vector(load_vector(tag, source + at), destination + at);
    }
    store_vector(load_vector(tag, source + last), destination + last);
  }
};

/// Calls `loop(copy)`, where `copy(destination, source)` moves exactly `bytes`. The choice of moves
/// is thus made once, outside the loop.
template <class Loop>
HWY_INLINE void with_copier(Index bytes, const Loop& loop) {
  switch (bytes) {
    case 1: return loop(OneMove<1>());
    case 2: return loop(OneMove<2>());
    case 3: return loop(TwoMoves<2>{1});
    case 4: return loop(OneMove<4>());
    case 8: return loop(OneMove<8>());
    case 16: return loop(OneMove<16>());
    default: break;
  }
  if (bytes >= kVectorBytes) return loop(VectorMoves{bytes - kVectorBytes});
  if (bytes >= 32) return loop(TwoMoves<32>{bytes - 32});
  if (bytes > 16) return loop(TwoMoves<16>{bytes - 16});
  if (bytes > 8) return loop(TwoMoves<8>{bytes - 8});
  loop(TwoMoves<4>{bytes - 4});
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
