// Vectors of HiFloat8.

#if defined(FOOTHILL_CPU_HIF8_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FOOTHILL_CPU_HIF8_INL_H
#undef FOOTHILL_CPU_HIF8_INL_H
#else
#define FOOTHILL_CPU_HIF8_INL_H
#endif

#include "core/hif8.h"
#include "cpu/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE::hif8 {

using namespace hif8_format;

template <std::size_t Size, class Entry>
constexpr std::array<std::uint8_t, Size> table(const Entry& entry) {
  std::array<std::uint8_t, Size> entries{};
  for (std::size_t i = 0; i < Size; ++i) {
    entries[i] = static_cast<std::uint8_t>(entry(static_cast<int>(i)));
  }
  return entries;
}

HWY_INLINE Floats decode(Vector<std::uint8_t> in_order) {
  using U8 = std::uint8_t;
  alignas(16) static constexpr auto kHigh =
      table<128>([](int code) { return bf16_bits(code) >> 8; });
  alignas(16) static constexpr auto kLow = table<128>([](int code) { return bf16_bits(code); });

  const auto codes = deal_to_groups(in_order);
  const auto column = hn::And(codes, splat<U8>(0x0F));
  const auto row = hn::And(codes, splat<U8>(0x70));
  auto high = look_up(kHigh.data(), column);
  auto low = look_up(kLow.data(), column);
#pragma GCC unroll 8
  for (U8 start = 16; start < 128; start += 16) {
    const auto here = hn::Eq(row, splat<U8>(start));
    high = hn::IfThenElse(here, look_up(&kHigh[start], column), high);
    low = hn::IfThenElse(here, look_up(&kLow[start], column), low);
  }
  high = hn::OrAnd(high, codes, splat<U8>(0x80));
  const auto is_nan = hn::Eq(codes, splat<U8>(kNan));
  return floats_of(widen_to_top(hn::IfThenElse(is_nan, splat<U8>(0x7F), high),
                                hn::IfThenElse(is_nan, splat<U8>(0xC0), low)));
}

/// Rounds to nearest, ties away from zero, so the top 16 bits of each float decide.
/// Magnitudes must be below 40960, which would round to infinity.
HWY_INLINE Vector<std::uint8_t> encode(const Words& top) {
  using U8 = std::uint8_t;
  using I8 = std::int8_t;
  alignas(16) static constexpr auto kHalfStep =
      table<16>([](int pair) { return 64 >> mantissa_bits(2 * pair); });
  alignas(16) static constexpr auto kAboveOne = table<16>([](int e) { return power_code(e); });
  alignas(16) static constexpr auto kBelowOne = table<16>([](int e) { return power_code(-e); });
  alignas(16) static constexpr auto kShortened =
      table<16>([](int i) { return i < 8 ? i >> 1 : (i - 8) >> 2; });
  const Tag<U8> bytes;

  const auto high = halves<Half::high>(top);
  const auto low = halves<Half::low>(top);
  const auto field = hn::Or(hn::Add(high, high), hn::ShiftRight<7>(low));
  const auto unrounded = hn::Sub(as<I8>(field), splat<I8>(127));
  const auto pair = hn::Min(hn::ShiftRight<1>(as<U8>(hn::Abs(unrounded))), splat<U8>(15));
  const auto sum = as<I8>(hn::Add(hn::And(low, splat<U8>(0x7F)), look_up(kHalfStep.data(), pair)));

  // A sum past seven bits carries into the exponent and leaves no mantissa.
  const auto carries = hn::Lt(sum, splat<I8>(0));
  const auto exponent = hn::IfThenElse(carries, hn::Add(unrounded, splat<I8>(1)), unrounded);
  const auto three_bits = hn::ShiftRight<4>(as<U8>(hn::IfThenZeroElse(carries, sum)));
  const auto magnitude = hn::And(as<U8>(hn::Abs(exponent)), splat<U8>(0x0F));
  const auto shortened = look_up(kShortened.data(), hn::OrAnd(three_bits, magnitude, splat<U8>(8)));
  const auto keeps_three = hn::RebindMask(bytes, hn::Lt(as<I8>(magnitude), splat<I8>(4)));
  const auto power =
      hn::IfThenElse(hn::RebindMask(bytes, hn::Lt(exponent, splat<I8>(0))),
                     look_up(kBelowOne.data(), magnitude), look_up(kAboveOne.data(), magnitude));
  const auto normal = hn::Or(power, hn::IfThenElse(keeps_three, three_bits, shortened));

  const auto denormal = as<U8>(hn::Max(hn::Add(exponent, splat<I8>(kDenormalBias)), splat<I8>(1)));
  const auto is_denormal = hn::RebindMask(bytes, hn::Lt(exponent, splat<I8>(-kMaxExponent)));
  const auto is_zero = hn::RebindMask(bytes, hn::Lt(unrounded, splat<I8>(-kDenormalBias)));
  const auto code = hn::IfThenElse(is_denormal, denormal, normal);
  return hn::IfThenZeroElse(is_zero, hn::OrAnd(code, high, splat<U8>(0x80)));
}

}  // namespace foothill::HWY_NAMESPACE::hif8
HWY_AFTER_NAMESPACE();

#endif
