// Loads and stores blocks of the dtypes that quantised values have.

#if defined(FOOTHILL_CPU_CODES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FOOTHILL_CPU_CODES_INL_H
#undef FOOTHILL_CPU_CODES_INL_H
#else
#define FOOTHILL_CPU_CODES_INL_H
#endif

#include "cpu/floats-inl.h"
#include "cpu/hif8-inl.h"
#include "cpu/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

using HalfOfBytes = hn::Half<Tag<std::uint8_t>>;

HWY_INLINE Floats load_i8(const std::byte* source) {
  const auto quarter = [source](Index i) FOOTHILL_LAMBDA {
    const auto narrow =
        load_vector(hn::Rebind<std::int8_t, Tag<float>>(), source + i * kVectorBytes / 4);
    return hn::ConvertTo(Tag<float>(), hn::PromoteTo(Tag<std::int32_t>(), narrow));
  };
  return {quarter(0), quarter(1), quarter(2), quarter(3)};
}

HWY_INLINE Floats load_i4(const std::byte* source) {
  const auto pairs = hn::PromoteTo(Tag<std::uint16_t>(), load_vector(HalfOfBytes(), source));
  // Each byte gets one nibble in its high half. The shift that extends the sign drops the rest.
  const auto spread =
      hn::Or(hn::And(hn::ShiftLeft<4>(pairs), splat<std::uint16_t>(0xF0)), hn::ShiftLeft<8>(pairs));
  const auto bytes = deal_to_groups(as<std::uint8_t>(spread));
  const auto extend = [](Vector<std::uint32_t> v) FOOTHILL_LAMBDA {
    return hn::ConvertTo(Tag<float>(), hn::ShiftRight<28>(as<std::int32_t>(v)));
  };
  return each(extend, widen_to_top(bytes, bytes));
}

/// Both formats are f16 with bits missing.
template <DType T>
HWY_INLINE Floats load_f8(const std::byte* source) {
  using U16 = std::uint16_t;
  const auto as_f16 = [source](Index i) FOOTHILL_LAMBDA {
    const auto narrow =
        load_vector(hn::RebindToSigned<HalfOfBytes>(), source + i * kVectorBytes / 2);
    const auto wide = as<U16>(hn::PromoteTo(Tag<std::int16_t>(), narrow));
    if constexpr (T == DType::f8_e5m2) return hn::ShiftLeft<8>(wide);
    const auto finite = hn::And(hn::ShiftLeft<7>(wide), splat<U16>(0xBFFF));
    // Only NaN, all ones, carries into the exponent's top bit.
    return hn::OrAnd(finite, hn::Add(finite, splat<U16>(0x80)), splat<U16>(0x4000));
  };
  const Floats values = widen<DType::f16>({as_f16(0), as_f16(1)});
  return T == DType::f8_e5m2 ? values : values * Floats(256);
}

/// Any dtype that kernels read.
template <DType T, Order To = Order::memory>
HWY_INLINE PackOf<T> load_block(const std::byte* source) {
  if constexpr (bits(T) > 8) {
    return load_floats<T, To>(source);
  } else if constexpr (T == DType::i8) {
    return load_i8(source);
  } else if constexpr (T == DType::i4) {
    return load_i4(source);
  } else if constexpr (T == DType::hif8) {
    return hif8::decode(load_vector(Tag<std::uint8_t>(), source));
  } else {
    return load_f8<T>(source);
  }
}

template <DType T>
HWY_INLINE Vector<std::uint32_t> round_to_f8(Vector<float> x) {
  const auto code = T == DType::f8_e4m3 ? round_to_format<3, -6>(hn::Abs(x))
                                        : round_to_format<2, -14>(hn::Abs(x));
  return hn::OrAnd(code, hn::ShiftRight<24>(as<std::uint32_t>(x)), splat<std::uint32_t>(0x80));
}

/// Rounds to the nearest code. Every value must round to a finite one: nothing saturates here.
template <DType T, Order From>
HWY_INLINE void store_codes(const Floats& x, std::byte* destination, bool streaming) {
  if constexpr (T == DType::hif8) {
    store_vector(hif8::encode(halves<Half::high, From>(bits_of(x))), destination, streaming);
  } else if constexpr (T == DType::i8 || T == DType::i4) {
    const auto bytes =
        halves<Half::low>(halves<Half::low, From>(bits_of(x + Floats(kIntegerRounder))));
    if constexpr (T == DType::i8) return store_vector(bytes, destination, streaming);
    const auto nibbles = hn::And(as<std::uint16_t>(bytes), splat<std::uint16_t>(0x0F0F));
    const auto pairs = hn::Or(nibbles, hn::ShiftRight<4>(nibbles));
    store_vector(hn::TruncateTo(HalfOfBytes(), pairs), destination, streaming);
  } else {
    const Bits codes = each([](Vector<float> v) FOOTHILL_LAMBDA { return round_to_f8<T>(v); }, x);
    store_vector(halves<Half::low>(halves<Half::low, From>(codes)), destination, streaming);
  }
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
