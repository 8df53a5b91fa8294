#include "cpu/convert.h"

#include "core/visit.h"
#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convert.cpp"
#include <hwy/foreach_target.h>

#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {
namespace {

using HalfOfFloats = hn::Half<Tag<float>>;

/// Rounding to odd leaves a trace of all that was dropped, so that a second rounding, to a 16-bit
/// float, gives what a single one would.
HWY_INLINE Vector<double> round_to_odd_f32(Vector<double> x) {
  const auto dropped = splat<std::uint64_t>((std::uint64_t{1} << 29) - 1);
  const auto bits = as<std::uint64_t>(x);
  return as<double>(hn::AndNot(dropped, hn::Or(bits, hn::Add(hn::And(bits, dropped), dropped))));
}

template <DType To, DType From>
HWY_INLINE void convert_block(std::byte* destination, const std::byte* source) {
  if constexpr (From == DType::f64) {
    const auto half = [source](Index i) FOOTHILL_LAMBDA {
      const auto wide = load_vector(Tag<double>(), source + i * kVectorBytes);
      return hn::DemoteTo(HalfOfFloats(), To == DType::f32 ? wide : round_to_odd_f32(wide));
    };
    const auto quarter = [&](Index i) FOOTHILL_LAMBDA {
      return hn::Combine(Tag<float>(), half(2 * i + 1), half(2 * i));
    };
    store_floats<To>({quarter(0), quarter(1), quarter(2), quarter(3)}, destination);
  } else if constexpr (To == DType::f64) {
    const Floats x = load_floats<From>(source);
    for (const Vector<float> quarter : {x.a, x.b, x.c, x.d}) {
      store_vector(hn::PromoteTo(Tag<double>(), hn::LowerHalf(HalfOfFloats(), quarter)),
                   destination);
      store_vector(hn::PromoteTo(Tag<double>(), hn::UpperHalf(HalfOfFloats(), quarter)),
                   destination + kVectorBytes);
      destination += 2 * kVectorBytes;
    }
  } else {
    const auto quiet = [](Vector<float> v) FOOTHILL_LAMBDA {
      return To == DType::bf16 ? hn::IfThenElse(hn::IsNaN(v), hn::NaN(Tag<float>()), v) : v;
    };
    store_floats<To>(each(quiet, load_floats<From>(source)), destination);
  }
}

template <DType To, DType From>
void convert_run(std::byte* destination, const std::byte* source, Index count) {
  if constexpr (To != From) {
    std::array<std::byte, Floats::kLength * sizeof(double)> last_in{};
    std::array<std::byte, Floats::kLength * sizeof(double)> last_out;
    for (Index done = 0; done < count; done += Floats::kLength) {
      const std::byte* const in = source + bytes_of(done, From);
      std::byte* const out = destination + bytes_of(done, To);
      const bool whole = count - done >= Floats::kLength;
      if (!whole) std::copy_n(in, bytes_of(count - done, From), last_in.begin());
      convert_block<To, From>(whole ? out : last_out.data(), whole ? in : last_in.data());
      if (!whole) std::copy_n(last_out.begin(), bytes_of(count - done, To), out);
    }
  }
}

template <DType To, DType From>
void convert_rows(cpu::Grid<std::byte> to, cpu::Grid<const std::byte> from, cpu::TileSize size) {
  for (Index row = 0; row < size.rows; ++row) {
    std::byte* out = to.data + row * to.row_stride;
    const std::byte* in = from.data + row * from.row_stride;
    Index left = size.columns;
    for (; left >= kLanes; left -= kLanes) {
      store_narrowed<To>(load_widened<From>(in), out);
      in += bytes_of(kLanes, From);
      out += bytes_of(kLanes, To);
    }
    if (left > 0) store_first<To>(load_first<From>(in, left), out, left);
  }
}

/// Takes the side that is not dense through a buffer.
// NOLINTNEXTLINE(misc-no-recursion): see cpu::transfer.
HWY_NOINLINE void transfer_strided(const cpu::Matrix<std::byte>& to,
                                   const cpu::Matrix<const std::byte>& from, cpu::TileSize size) {
  constexpr Index kElements = 1024;
  alignas(cpu::kLineBytes) std::array<std::byte, kElements * 4> buffer;
  const Index rows = HWY_MIN(size.rows, 32);
  const Index columns = kElements / rows / 32 * 32;
  const bool gathers = from.column_stride != bytes_of(1, from.dtype);
  const auto stage = cpu::dense_rows(buffer.data(), columns * 4, gathers ? from.dtype : to.dtype);
  for (Index row = 0; row < size.rows; row += rows) {
    for (Index column = 0; column < size.columns; column += columns) {
      const cpu::TileSize part{HWY_MIN(rows, size.rows - row),
                               HWY_MIN(columns, size.columns - column)};
      cpu::transfer(stage, from.at(row, column), part);
      cpu::transfer(to.at(row, column), stage, part);
    }
  }
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): see cpu::transfer.
void convert_tile(const cpu::Matrix<std::byte>& to, const cpu::Matrix<const std::byte>& from,
                  cpu::TileSize size) {
  using enum DType;
  if (to.column_stride != bytes_of(1, to.dtype) || from.column_stride != bytes_of(1, from.dtype))
    return transfer_strided(to, from, size);
  if (to.dtype == f32)
    return (from.dtype == f16 ? convert_rows<f32, f16> : convert_rows<f32, bf16>)(to, from, size);
  (to.dtype == f16 ? convert_rows<f16, f32> : convert_rows<bf16, f32>)(to, from, size);
}

void convert(std::byte* destination, DType to, const std::byte* source, DType from, Index count) {
  const auto run = visit_real(to, [from]<DType To>() {
    return visit_real(from, []<DType From>() { return &convert_run<To, From>; });
  });
  run(destination, source, count);
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(convert);
HWY_EXPORT(convert_tile);

// NOLINTNEXTLINE(misc-no-recursion): each pass through a buffer leaves one side dense.
void cpu::transfer(const Matrix<std::byte>& destination, const Matrix<const std::byte>& source,
                   TileSize size) {
  if (size.rows <= 0 || size.columns <= 0) return;
  const Index width = bytes_of(1, destination.dtype);
  if (source.data == nullptr) return zero_tile(destination, size, width);
  if (source.dtype == destination.dtype) return copy_tile(destination, source, size, width);
  HWY_DYNAMIC_DISPATCH(convert_tile)(destination, source, size);
}

void cpu::convert(std::byte* destination, DType to, const std::byte* source, DType from,
                  Index count) {
  HWY_DYNAMIC_DISPATCH(convert)(destination, to, source, from, count);
}

}  // namespace foothill
#endif
