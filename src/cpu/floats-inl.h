// Widens blocks of f32, f16, bf16 and f64 for arithmetic, and narrows them again: to nearest,
// ties to even, keeping NaN and infinity. Highway 1.0.3 does neither for bf16, nor for f16 below
// AVX2.

#if defined(FOOTHILL_CPU_FLOATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FOOTHILL_CPU_FLOATS_INL_H
#undef FOOTHILL_CPU_FLOATS_INL_H
#else
#define FOOTHILL_CPU_FLOATS_INL_H
#endif

#include "cpu/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

/// The pack in which arithmetic on a dtype is done.
template <DType T>
using PackOf = Pack<std::conditional_t<T == DType::f64, double, float>>;

template <DType T>
inline constexpr Order kFastestOrder = T == DType::bf16 ? Order::split : Order::memory;

inline constexpr bool kNativeF16 = HWY_ARCH_ARM_A64 || HWY_TARGET <= HWY_AVX2;

using HalfTag = hn::Rebind<std::uint16_t, Tag<float>>;
using F16Tag = hn::Rebind<hwy::float16_t, Tag<float>>;

template <bool Native = kNativeF16>
HWY_INLINE Vector<float> widen_f16(hn::Vec<HalfTag> x) {
  using U32 = std::uint32_t;
  if constexpr (Native) {
    return hn::PromoteTo(Tag<float>(), hn::BitCast(F16Tag(), x));
  } else {
    const auto wide = hn::PromoteTo(Tag<U32>(), x);
    const auto moved = hn::ShiftLeft<13>(hn::And(wide, splat<U32>(0x7FFF)));
    const auto normal = as<float>(hn::Add(moved, splat<U32>(112U << 23)));
    // A denormal is read as if its exponent field were 1, less the implicit bit that this adds.
    const auto denormal = hn::Sub(hn::Add(normal, normal), splat<float>(0x1p-14F));
    const auto special = as<float>(hn::Or(moved, splat<U32>(0x7F800000)));
    const auto finite = hn::IfThenElse(hn::Lt(normal, splat<float>(0x1p-14F)), denormal, normal);
    const auto magnitude = hn::IfThenElse(hn::Lt(normal, splat<float>(0x1p16F)), finite, special);
    return hn::CopySignToAbs(magnitude, as<float>(hn::ShiftLeft<16>(wide)));
  }
}

/// Rounds a magnitude to a binary format with `Mantissa` bits and that least normal exponent, and
/// leaves its code in the low bits of each lane. The bits above the format's width are junk.
template <int Mantissa, int MinExponent>
HWY_INLINE Vector<std::uint32_t> round_to_format(Vector<float> magnitude) {
  using U32 = std::uint32_t;
  constexpr int kDropped = 23 - Mantissa;
  constexpr U32 kMinField = 127 + MinExponent;
  const auto binade = hn::Max(as<float>(hn::And(as<U32>(magnitude), splat<U32>(0x7F800000))),
                              as<float>(splat<U32>(kMinField << 23)));
  // The sum's last place is the format's, so the addition rounds and its low bits count the steps.
  // Adding the sum's exponent field then gives the code, but for a bias. An 8-bit format leaves
  // room to cancel that in the sum itself.
  constexpr U32 kBias = (kMinField + kDropped) << Mantissa;
  constexpr U32 kHeadStart = Mantissa < 8 ? -kBias % 256 : 0;
  constexpr float kFactor = static_cast<float>((1U << 23) + kHeadStart) / (1U << Mantissa);
  const auto sum = as<U32>(hn::MulAdd(binade, splat<float>(kFactor), magnitude));
  const auto code = hn::Add(sum, hn::ShiftRight<kDropped>(sum));
  return Mantissa < 8 ? code : hn::Sub(code, splat<U32>(kBias));
}

template <bool Native = kNativeF16>
HWY_INLINE hn::Vec<HalfTag> narrow_f16(Vector<float> x) {
  using U32 = std::uint32_t;
  if constexpr (Native) {
    return hn::BitCast(HalfTag(), hn::DemoteTo(F16Tag(), x));
  } else {
    const auto code = round_to_format<10, -14>(hn::Min(hn::Abs(x), splat<float>(0x1p16F)));
    const auto is_nan = hn::RebindMask(Tag<U32>(), hn::IsNaN(x));
    const auto sign = hn::And(hn::ShiftRight<16>(as<U32>(x)), splat<U32>(0x8000));
    return hn::TruncateTo(HalfTag(),
                          hn::Or(hn::IfThenElse(is_nan, splat<U32>(0x7E00), code), sign));
  }
}

/// The rounded bf16 is the high half of each lane. A NaN must have no payload in its low half.
HWY_INLINE Vector<std::uint32_t> round_bf16(Vector<std::uint32_t> x) {
  using U32 = std::uint32_t;
  if constexpr (HWY_TARGET == HWY_AVX3) {  // Its masks save an instruction.
    const auto odd = hn::TestBit(x, splat<U32>(0x10000));
    return hn::Add(x, hn::IfThenElse(odd, splat<U32>(0x8000), splat<U32>(0x7FFF)));
  }
  return hn::Add(hn::Add(x, splat<U32>(0x7FFF)), hn::And(hn::ShiftRight<16>(x), splat<U32>(1)));
}

/// A NaN must be quiet, as every result of arithmetic is, so that its high half is one too.
HWY_INLINE Vector<std::uint32_t> round_bf16_or_nan(Vector<std::uint32_t> x) {
  const auto is_number = hn::RebindMask(Tag<std::uint32_t>(), hn::Eq(as<float>(x), as<float>(x)));
  return hn::IfThenElse(is_number, round_bf16(x), x);
}

HWY_INLINE Floats floats_of(const Bits& x) {
  return each([](Vector<std::uint32_t> v) FOOTHILL_LAMBDA { return as<float>(v); }, x);
}

HWY_INLINE Words load_words(const std::byte* source) {
  const Tag<std::uint16_t> words;
  return {load_vector(words, source), load_vector(words, source + kVectorBytes)};
}

/// Widens f16 or bf16 that is already in registers, into kFastestOrder<T>.
template <DType T>
HWY_INLINE Floats widen(const Words& x) {
  if constexpr (T == DType::f16) {
    return {widen_f16(hn::LowerHalf(HalfTag(), x.first)),
            widen_f16(hn::UpperHalf(HalfTag(), x.first)),
            widen_f16(hn::LowerHalf(HalfTag(), x.second)),
            widen_f16(hn::UpperHalf(HalfTag(), x.second))};
  } else {
    const auto first = as<std::uint32_t>(x.first);
    const auto second = as<std::uint32_t>(x.second);
    const auto high = splat<std::uint32_t>(0xFFFF0000);
    return floats_of({hn::ShiftLeft<16>(first), hn::And(first, high), hn::ShiftLeft<16>(second),
                      hn::And(second, high)});
  }
}

/// Loads as many elements as fill one vector once they are widened.
template <DType T>
HWY_INLINE auto load_widened(const std::byte* source) {
  if constexpr (bits(T) > 16) {
    return load_vector(Tag<typename PackOf<T>::Scalar>(), source);
  } else if constexpr (T == DType::f16) {
    return widen_f16(load_vector(HalfTag(), source));
  } else {
    const auto narrow = load_vector(HalfTag(), source);
    return as<float>(hn::ShiftLeft<16>(hn::PromoteTo(Tag<std::uint32_t>(), narrow)));
  }
}

template <DType T, Order To = Order::memory>
HWY_INLINE PackOf<T> load_floats(const std::byte* source) {
  if constexpr (To == Order::split) {
    static_assert(T == DType::bf16);
    return widen<T>(load_words(source));
  } else {
    const auto quarter = [source](Index i) FOOTHILL_LAMBDA {
      return load_widened<T>(source + i * bytes_of(PackOf<T>::kLength / 4, T));
    };
    return {quarter(0), quarter(1), quarter(2), quarter(3)};
  }
}

/// Split order is for results of arithmetic on bf16 alone. Their NaNs have no payload in the low
/// half, and so need no care in rounding.
template <DType T, Order From = Order::memory>
HWY_INLINE void store_floats(const PackOf<T>& x, std::byte* destination, bool streaming = false) {
  if constexpr (T == DType::bf16) {
    const auto round = [](Vector<std::uint32_t> v) FOOTHILL_LAMBDA {
      return From == Order::split ? round_bf16(v) : round_bf16_or_nan(v);
    };
    const Words words = halves<Half::high, From>(each(round, bits_of(x)));
    store_vector(words.first, destination, streaming);
    store_vector(words.second, destination + kVectorBytes, streaming);
  } else {
    const auto quarter = [=](auto vector, Index i) FOOTHILL_LAMBDA {
      if constexpr (T == DType::f16) {
        store_vector(narrow_f16(vector), destination + i * kVectorBytes / 2, streaming);
      } else {
        store_vector(vector, destination + i * kVectorBytes, streaming);
      }
    };
    quarter(x.a, 0);
    quarter(x.b, 1);
    quarter(x.c, 2);
    quarter(x.d, 3);
  }
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
