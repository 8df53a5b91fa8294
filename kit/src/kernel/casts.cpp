#include <algorithm>
#include <cmath>
#include <limits>

#include "kernel/elements.h"
#include "kernel/lanes.h"

namespace foothill::kit {
namespace {

using AscendC::RoundMode;
using enum DType;
using enum RoundMode;

constexpr std::array<std::string_view, 7> kModeNames{
    "CAST_NONE", "CAST_RINT", "CAST_FLOOR", "CAST_CEIL", "CAST_ROUND", "CAST_TRUNC", "CAST_ODD"};

// Sets of modes.
constexpr unsigned kNone = 1;
constexpr unsigned kRounding = 0b111110;
constexpr unsigned kAny = 0b1111111;

struct Conversion {
  DTypeSet from;
  DTypeSet to;
  unsigned modes;
};

constexpr std::array kConversions{
    Conversion{{f32, i32}, {f16}, kAny},
    Conversion{{f32}, {f32, bf16, i16, i32, i64}, kRounding},
    Conversion{{f16, bf16, i16}, {f32}, kNone},
    Conversion{{f16}, {i8, u8, i4}, kNone | kRounding},
    Conversion{{f16}, {i16, i32}, kRounding},
    Conversion{{bf16}, {i32}, kRounding},
    Conversion{{i8, u8, i4}, {f16}, kNone},
    Conversion{{i16}, {f16}, kNone | kRounding},
    Conversion{{i32}, {f32}, kNone | kRounding},
    Conversion{{i32}, {i16, i64}, kNone},
    Conversion{{i64}, {i32}, kNone},
    Conversion{{i64}, {f32}, kRounding},
};

void check_conversion(const RunningCore& core, const Call& call, DType to, DType from,
                      RoundMode mode) {
  const auto* const found = std::ranges::find_if(kConversions, [&](const Conversion& each) {
    return each.from.contains(from) && each.to.contains(to);
  });
  if (found == kConversions.end())
    core.fail(call, "a 910B cannot cast {} to {}", name(from), name(to));
  if ((found->modes >> static_cast<unsigned>(mode) & 1) != 0) return;
  std::string allowed;
  for (std::size_t i = 0; i < kModeNames.size(); ++i) {
    if ((found->modes >> i & 1) != 0)
      allowed += fmt::format("{}{}", allowed.empty() ? "" : ", ", kModeNames.at(i));
  }
  core.fail(call, "the mode is {}, but from {} to {} it must be one of {}",
            kModeNames.at(static_cast<std::size_t>(mode)), name(from), name(to), allowed);
}

/// It holds every value of every dtype.
using Exact = long double;

Exact to_whole(Exact x, RoundMode mode) {
  switch (mode) {
    case CAST_FLOOR: return std::floor(x);
    case CAST_CEIL: return std::ceil(x);
    case CAST_ROUND: return std::round(x);
    case CAST_TRUNC: return std::trunc(x);
    case CAST_ODD: return x == std::trunc(x) ? x : 2 * std::floor(x / 2) + 1;
    default: return std::rint(x);
  }
}

Exact to_float(Exact x, DType dtype, RoundMode mode) {
  if (x == 0 || !std::isfinite(x)) return x;
  const int mantissa_bits = dtype == f32 ? 23 : (dtype == f16 ? 10 : 7);
  const int step = std::max(std::ilogb(x), dtype == f16 ? -14 : -126) - mantissa_bits;
  return std::ldexp(to_whole(std::ldexp(x, -step), mode), step);
}

Exact read(const std::byte* elements, DType dtype, Index i) {
  if (dtype == i4)
    return static_cast<Exact>(((load<std::uint8_t>(elements, i / 2) >> (i % 2 * 4) & 0xF) ^ 8) - 8);
  return visit_element(dtype, [&]<class T>() { return static_cast<Exact>(+load<T>(elements, i)); });
}

/// An integer saturates, and is 0 for NaN.
void write(Exact x, std::byte* elements, DType dtype, Index i) {
  const auto within = [x](Exact least, Exact most) {
    return std::isnan(x) ? 0 : std::clamp(x, least, most);
  };
  if (dtype == i4) {
    const unsigned nibble = static_cast<unsigned>(static_cast<int>(within(-8, 7))) & 0xF;
    return store(static_cast<std::uint8_t>(
                     i % 2 == 0 ? nibble : load<std::uint8_t>(elements, i / 2) | nibble << 4),
                 elements, i / 2);
  }
  visit_element(dtype, [&]<class T>() {
    if constexpr (std::is_integral_v<T>) {
      store(static_cast<T>(within(std::numeric_limits<T>::min(), std::numeric_limits<T>::max())),
            elements, i);
    } else {
      store(static_cast<T>(x), elements, i);
    }
  });
}

void convert(DType to, DType from, RoundMode mode, float scale, const Elements& run) {
  if (kFloats.contains(to) && kFloats.contains(from) && to != from && mode <= CAST_RINT)
    return convert_with_vectors(to, from, run);
  const bool is_scaled = from == i32 && to == f16;
  for (Index i = 0; i < run.count; ++i) {
    const Exact x = read(run.a, from, i);
    write(is_scaled
              ? to_float(x * scale, to, CAST_RINT)
              : (kFloats.contains(to) && to != from ? to_float(x, to, mode) : to_whole(x, mode)),
          run.dst, to, i);
  }
}

}  // namespace

void cast(const Call& call, RoundMode mode, const Operands& operands, const Span& span) {
  RunningCore& core = RunningCore::of(call);
  const DType to = operands.dst.dtype;
  const DType from = operands.a.dtype;
  check_conversion(core, call, to, from, mode);
  const Lanes lanes(core, call, operands, span);
  lanes.check_overlap(bits(to) > bits(from));
  lanes.for_each_run([&](const Run& run) {
    const Piece source = lanes.read(run, 1);
    Undefined undefined;
    undefined.take_from(call, source, from);
    const Piece dst = lanes.write(run);
    undefined.pass_to(dst, bits(to));
    convert(to, from, mode, core.dequant_scale,
            {dst.data(), source.data(), nullptr, {}, run.count});
  });
}

void set_dequant_scale(const Call& call, float scale) {
  RunningCore::of(call).dequant_scale = scale;
}

}  // namespace foothill::kit
