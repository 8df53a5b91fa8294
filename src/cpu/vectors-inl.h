// Single vectors of f32, f16 and bf16, whole or in part, for kernels that are not maps.

#if defined(FOOTHILL_CPU_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FOOTHILL_CPU_VECTORS_INL_H
#undef FOOTHILL_CPU_VECTORS_INL_H
#else
#define FOOTHILL_CPU_VECTORS_INL_H
#endif

#include "cpu/bytes-inl.h"
#include "cpu/floats-inl.h"
#include "cpu/parallel.h"
#include "cpu/rows.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

/// A NaN must be quiet, as every result of arithmetic is.
template <DType T>
HWY_INLINE void store_narrowed(Vector<float> x, std::byte* destination) {
  if constexpr (T == DType::f32) {
    store_vector(x, destination);
  } else if constexpr (T == DType::f16) {
    store_vector(narrow_f16(x), destination);
  } else {
    const auto rounded = round_bf16_or_nan(as<std::uint32_t>(x));
    store_vector(hn::TruncateTo(HalfTag(), hn::ShiftRight<16>(rounded)), destination);
  }
}

/// The lanes from `count` on are zero.
template <DType T>
HWY_INLINE Vector<float> load_first(const std::byte* source, Index count) {
  Tail tail;
  return load_widened<T>(tail.fill<kVectorBytes>(source, bytes_of(count, T)));
}

template <DType T>
HWY_INLINE void store_first(Vector<float> x, std::byte* destination, Index count) {
  Tail tail;
  store_vector(hn::Zero(Tag<float>()), tail.data);
  store_narrowed<T>(x, tail.data);
  copy_short(destination, tail.data, bytes_of(count, T));
}

/// Four vectors of f32, each anywhere in some rows, that a formula treats as one Pack.
struct ScatteredBlock {
  struct Place {
    Index row;
    Index byte;
  };
  Place places[cpu::kBlockVectors];

  template <class Byte>
  HWY_INLINE Floats load(cpu::Rows<Byte> rows, Index offset = 0) const {
    const auto quarter = [&](int i) FOOTHILL_LAMBDA {
      return load_vector(Tag<float>(), rows[places[i].row] + places[i].byte + offset);
    };
    return {quarter(0), quarter(1), quarter(2), quarter(3)};
  }

  HWY_INLINE void store(const Floats& x, cpu::Rows<std::byte> rows, Index offset = 0) const {
    const auto quarter = [&](Vector<float> vector, int i) FOOTHILL_LAMBDA {
      store_vector(vector, rows[places[i].row] + places[i].byte + offset);
    };
    quarter(x.a, 0);
    quarter(x.b, 1);
    quarter(x.c, 2);
    quarter(x.d, 3);
  }
};

/// Covers a tile of padded rows, however narrow, with full blocks. The last block may hold one
/// vector several times, so `body` must load all that it needs before it stores.
template <class Body>
HWY_INLINE void for_each_block(cpu::Range rows, cpu::Range columns, const Body& body) {
  const Index first_byte = bytes_of(columns.begin, DType::f32);
  const Index end_byte = bytes_of(columns.end, DType::f32);
  ScatteredBlock::Place place{rows.begin, first_byte};
  bool more = rows.size() > 0 && columns.size() > 0;
  while (more) {
    ScatteredBlock block;  // NOLINT(*-member-init)
    unrolled<cpu::kBlockVectors>([&](int i) FOOTHILL_LAMBDA {
      block.places[i] = place;
      if (place.byte + kVectorBytes < end_byte) {
        place.byte += kVectorBytes;
      } else if (place.row + 1 < rows.end) {
        place = {place.row + 1, first_byte};
      } else {
        more = false;
      }
    });
    body(block);
  }
}

using Quad = hn::Vec128<float>;

template <class V>
HWY_INLINE Quad add_quads(V x) {
  if constexpr (sizeof(V) == sizeof(Quad)) {
    return x;
  } else {
    const hn::Half<hn::DFromV<V>> half;
    return add_quads(hn::Add(hn::LowerHalf(half, x), hn::UpperHalf(half, x)));
  }
}

/// The sum of each vector's lanes. All four are added in the same order.
HWY_INLINE Quad sum_lanes(const Floats& x) {
  const auto fold = [](Vector<float> p, Vector<float> q) FOOTHILL_LAMBDA {
    return hn::Add(hn::InterleaveLower(Tag<float>(), p, q),
                   hn::InterleaveUpper(Tag<float>(), p, q));
  };
  return add_quads(fold(fold(x.a, x.c), fold(x.b, x.d)));
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
