#include "cpu/microkernel.h"

#include <utility>

#include "core/visit.h"
#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/microkernel.cpp"
#include <hwy/foreach_target.h>

#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {
namespace {

using cpu::kPanelVectors;
using cpu::Microkernels;
using cpu::MicroTile;
using V = Vector<float>;

constexpr bool kHas32Registers = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64;
constexpr int kOuterRows = kHas32Registers ? 8 : 4;
constexpr int kDotRows = kHas32Registers ? 6 : 3;

/// The right factor is widened to f32.
template <DType T>
struct Widening {
  static constexpr DType kLeft = DType::f32;
  static constexpr DType kRightLane = T;

  static HWY_INLINE V multiply_add(V x, V y, V sum) { return hn::MulAdd(x, y, sum); }
};

#if HWY_TARGET == HWY_AVX3
/// Each lane of both factors is a pair of bf16. Highway 1.0.3 does not offer this instruction.
struct Bf16Pairs {
  static constexpr DType kLeft = DType::bf16;
  static constexpr DType kRightLane = DType::f32;

  static HWY_INLINE V multiply_add(V x, V y, V sum) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(y.raw));
    return sum;
  }
};
#endif

template <class Format, int Rows, int Columns>
struct Sums {
  V at[Rows][Columns];

  HWY_INLINE Sums() {
    unrolled<Rows * Columns>(
        [&](int i) FOOTHILL_LAMBDA { at[i / Columns][i % Columns] = hn::Zero(Tag<float>()); });
  }

  /// The microkernel's one step. It holds one side in registers, and streams the other past it.
  template <bool HoldsLeft, class Left, class Right>
  HWY_INLINE void add(const Left& left, const Right& right) {
    constexpr int kHeld = HoldsLeft ? Rows : Columns;
    V held[kHeld];
    unrolled<kHeld>([&](int i) FOOTHILL_LAMBDA { held[i] = HoldsLeft ? left(i) : right(i); });
    unrolled<HoldsLeft ? Columns : Rows>([&](int j) FOOTHILL_LAMBDA {
      const V passing = HoldsLeft ? right(j) : left(j);
      unrolled<kHeld>([&](int i) FOOTHILL_LAMBDA {
        V& sum = HoldsLeft ? at[i][j] : at[j][i];
        sum = Format::multiply_add(held[i], passing, sum);
      });
    });
  }
};

template <class Format, int Rows, int Vectors>
void outer_tile(const MicroTile& tile) {
  constexpr Index kRightBytes = bytes_of(kLanes, Format::kRightLane);
  const auto [first_left, left_pitch, left_step] = tile.left;
  const Index right_step = tile.right_step;
  const Index right_pitch = tile.right_pitch;
  const auto place = [&](int v) FOOTHILL_LAMBDA {
    return v / kPanelVectors * tile.panel_stride + v % kPanelVectors * tile.vector_stride;
  };
  if constexpr (Rows > 2) {
    unrolled<Rows * Vectors>(
        [&](int i) FOOTHILL_LAMBDA { cpu::prefetch(tile.out[i / Vectors], place(i % Vectors)); });
  }

  Sums<Format, Rows, Vectors> sums;
  auto ahead = reinterpret_cast<Index>(tile.ahead);
  const Index ahead_step = tile.ahead_step;
  const std::byte* right = tile.right;
  for (Index step = 0; step < tile.depth; ++step, right += right_step) {
    if constexpr (Vectors <= kPanelVectors && Rows > 2)
      cpu::prefetch_far(nullptr, std::exchange(ahead, ahead + ahead_step));
    const std::byte* const left = first_left + step * left_step;
    sums.template add<(Rows < Vectors)>(
        [&](int row) FOOTHILL_LAMBDA {
          float lane = 0;
          std::memcpy(&lane, left + row * left_pitch, sizeof lane);
          return splat<float>(lane);
        },
        [&](int v) FOOTHILL_LAMBDA {
          return load_widened<Format::kRightLane>(right + v / kPanelVectors * right_pitch +
                                                  v % kPanelVectors * kRightBytes);
        });
  }

  const cpu::Rows<const std::byte> addend = tile.addend;
  const cpu::Rows<std::byte> out = tile.out;
  Index places[Vectors];
  unrolled<Vectors>([&](int v) FOOTHILL_LAMBDA { places[v] = place(v); });
  unrolled<Rows * Vectors>([&](int i) FOOTHILL_LAMBDA {
    const int row = i / Vectors;
    const int v = i % Vectors;
    V sum = sums.at[row][v];
    if (addend.data != nullptr)
      sum = hn::Add(sum, load_vector(Tag<float>(), addend[row] + places[v]));
    store_vector(sum, out[row] + places[v]);
  });
}

/// The elements that follow the whole vectors of a row, and zeros in the other lanes.
template <DType T>
HWY_INLINE V load_rest(const std::byte* row, Index length) {
  if (length < kLanes) return load_first<T>(row, length);
  return hn::IfThenZeroElse(hn::FirstN(Tag<float>(), kLanes - length % kLanes),
                            load_widened<T>(row + bytes_of(length - kLanes, T)));
}

template <DType T, int Rows, int Columns>
HWY_INLINE void dot_columns(const MicroTile& tile, Index first, Index& ahead) {
  const std::byte* columns[Columns];
  unrolled<Columns>([&](int c) FOOTHILL_LAMBDA {
    columns[c] = tile.right + HWY_MIN(first + c, tile.columns - 1) * tile.right_pitch;
  });
  const cpu::Rows<const std::byte> left{tile.left.data, tile.left.row_stride};

  Sums<Widening<T>, Rows, Columns> sums;
  const Index depth = tile.depth;
  Index at = 0;
  for (; at + kLanes <= depth; at += kLanes) {
    if constexpr (Rows > 1)
      cpu::prefetch_far(nullptr, std::exchange(ahead, ahead + tile.ahead_step));
    sums.template add<true>(
        [&](int row) FOOTHILL_LAMBDA { return load_widened<DType::f32>(left[row] + 4 * at); },
        [&](int c) FOOTHILL_LAMBDA { return load_widened<T>(columns[c] + at * (bits(T) / 8)); });
  }
  if (at < depth) {
    sums.template add<true>([&](int row)
                                FOOTHILL_LAMBDA { return load_rest<DType::f32>(left[row], depth); },
                            [&](int c) FOOTHILL_LAMBDA { return load_rest<T>(columns[c], depth); });
  }

  unrolled<Rows * Columns / 4>([&](int i) FOOTHILL_LAMBDA {
    const int row = i % Rows;
    const int c = i / Rows * 4;
    const V* const four = &sums.at[row][c];
    Quad sum = sum_lanes({four[0], four[1], four[2], four[3]});
    if (tile.addend.data != nullptr)
      sum = hn::Add(sum, load_vector(hn::Full128<float>(), tile.addend[row] + 4 * (first + c)));
    store_vector(sum, tile.out[row] + 4 * (first + c));
  });
}

template <DType T, int Rows>
void dot_tile(const MicroTile& tile) {
  auto ahead = reinterpret_cast<Index>(tile.ahead);
  Index first = 0;
  // Four sums would leave the multipliers waiting.
  if constexpr (Rows == 1) {
    for (; first + 4 < tile.columns; first += 8) dot_columns<T, Rows, 8>(tile, first, ahead);
  }
  for (; first < tile.columns; first += 4) dot_columns<T, Rows, 4>(tile, first, ahead);
}

template <class Format, int Rows, int Vectors>
constexpr Microkernels::Kernel outer_kernel() {
  if constexpr (Rows * ceil_div(Vectors, kPanelVectors) <= kOuterRows) {
    return outer_tile<Format, Rows, Vectors>;
  }
  return nullptr;
}

template <class Format, int Rows>
constexpr void add_kernels(Microkernels& kernels) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    kernels.outer[Rows - 1] = {outer_kernel<Format, Rows, Microkernels::kVectorCounts[I]>()...};
  }(std::make_index_sequence<Microkernels::kVectorCounts.size()>());
  if constexpr (Format::kLeft == DType::f32 && Rows <= kDotRows) {
    kernels.dot[Rows - 1] = dot_tile<Format::kRightLane, Rows>;
  }
  if constexpr (Rows > 1) add_kernels<Format, Rows - 1>(kernels);
}

template <class Format>
constexpr Microkernels kKernels = [] {
  Microkernels kernels{kLanes, Format::kLeft, 32 / bits(Format::kLeft), kOuterRows, kDotRows, {},
                       {}};
  add_kernels<Format, kOuterRows>(kernels);
  return kernels;
}();

}  // namespace

const Microkernels* widening_kernels(DType right) {
  return visit_float(right, []<DType T>() { return &kKernels<Widening<T>>; });
}

const Microkernels* pair_kernels() {
#if HWY_TARGET == HWY_AVX3
  if (__builtin_cpu_supports("avx512bf16")) return &kKernels<Bf16Pairs>;
#endif
  return nullptr;
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(widening_kernels);
HWY_EXPORT(pair_kernels);

const cpu::Microkernels& cpu::microkernels(DType right) {
  return *HWY_DYNAMIC_DISPATCH(widening_kernels)(right);
}

const cpu::Microkernels* cpu::bf16_dot_microkernels() {
  return HWY_DYNAMIC_DISPATCH(pair_kernels)();
}

}  // namespace foothill
#endif
