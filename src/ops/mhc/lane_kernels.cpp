#include "ops/mhc/lane_kernels.h"

#include <bit>
#include <utility>

#include "cpu/targets.h"
#include "ops/mhc/shapes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/mhc/lane_kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/math-inl.h"
#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {
namespace {

using V = Vector<float>;

HWY_INLINE V get(const float* values, Index i) {
  return hn::LoadU(Tag<float>(), values + i * kLanes);
}
HWY_INLINE void put(V x, float* values, Index i) {
  hn::StoreU(x, Tag<float>(), values + i * kLanes);
}

template <class Formula>
HWY_INLINE void apply(float* values, Index count, const Formula& formula) {
  const cpu::Rows<std::byte> row{reinterpret_cast<std::byte*>(values)};
  for_each_block({0, 1}, {0, count * kLanes}, [&](const auto& block) FOOTHILL_LAMBDA {
    block.store(formula(block.load(row)), row);
  });
}

void apply_sigmoid(float* values, Index count) {
  apply(values, count, [](const Floats& x) FOOTHILL_LAMBDA { return sigmoid(x); });
}

/// Adds one of `terms`. Past a few, it takes Kahan's summation, since there may be 8! of them.
HWY_INLINE void add_term(V& sum, V& excess, V addend, Index terms) {
  if (terms <= 24) {
    sum = hn::Add(sum, addend);
    return;
  }
  const V term = hn::Sub(addend, excess);
  const V before = sum;
  sum = hn::Add(sum, term);
  excess = hn::Sub(hn::Sub(sum, before), term);
}

void softmax(float* values, Index groups, Index size, float* sums) {
  for (Index first = 0; first < groups * size; first += size) {
    V most = get(values, first);
    for (Index i = first + 1; i < first + size; ++i) most = hn::Max(most, get(values, i));
    for (Index i = first; i < first + size; ++i) {
      const V x = get(values, i);
      put(hn::Add(hn::Sub(x, most), hn::Mul(x, hn::Zero(Tag<float>()))), values, i);
    }
  }
  apply(values, groups * size, [](const Floats& x) FOOTHILL_LAMBDA {
    return exp2_bounded<DType::f32>(at_least(x * Floats(kLog2OfE), Floats(-127)));
  });
  for (Index group = 0; group < groups; ++group) {
    float* const own = values + group * size * kLanes;
    V sum = get(own, 0);
    V excess = hn::Zero(Tag<float>());
    for (Index i = 1; i < size; ++i) add_term(sum, excess, get(own, i), size);
    if (sums != nullptr) put(sum, sums, group);
    const V scale = hn::Div(splat<float>(1), sum);
    for (Index i = 0; i < size; ++i) put(hn::Mul(get(own, i), scale), own, i);
  }
}

void softmax_backward(float* gradient, const float* softmax, Index groups, Index size) {
  for (Index first = 0; first < groups * size; first += size) {
    V mean = hn::Zero(Tag<float>());
    for (Index i = first; i < first + size; ++i)
      mean = hn::MulAdd(get(gradient, i), get(softmax, i), mean);
    for (Index i = first; i < first + size; ++i)
      put(hn::Mul(hn::Sub(get(gradient, i), mean), get(softmax, i)), gradient, i);
  }
}

/// A matrix that stays in registers if it fits. A step divides each of its columns, or of its rows.
template <int N>
struct Square {
  static constexpr Index kStepFloats = (N * N + N) * kLanes;

  V at[N * N];

  template <bool Columns>
  static constexpr int index(int line, int i) {
    return Columns ? i * N + line : line * N + i;
  }

  HWY_INLINE void load(const float* values) {
    unrolled<N * N>([&](int i) FOOTHILL_LAMBDA { at[i] = get(values, i); });
  }
  HWY_INLINE void store(float* values) const {
    unrolled<N * N>([&](int i) FOOTHILL_LAMBDA { put(at[i], values, i); });
  }

  template <bool Columns>
  HWY_INLINE void normalize(V eps, float* step) {
    unrolled<N>([&](int line) FOOTHILL_LAMBDA {
      V sum = at[index<Columns>(line, 0)];
      unrolled<N - 1>([&](int i)
                          FOOTHILL_LAMBDA { sum = hn::Add(sum, at[index<Columns>(line, i + 1)]); });
      sum = hn::Add(sum, eps);
      if (step != nullptr) put(sum, step, N * N + line);
      const V scale = hn::Div(splat<float>(1), sum);
      unrolled<N>([&](int i) FOOTHILL_LAMBDA {
        V& x = at[index<Columns>(line, i)];
        x = hn::Mul(x, scale);
      });
    });
    if (step != nullptr) store(step);
  }

  template <bool Columns>
  HWY_INLINE void normalize_backward(const float* step) {
    unrolled<N>([&](int line) FOOTHILL_LAMBDA {
      V mean = hn::Zero(Tag<float>());
      unrolled<N>([&](int i) FOOTHILL_LAMBDA {
        const int k = index<Columns>(line, i);
        mean = hn::MulAdd(at[k], get(step, k), mean);
      });
      const V scale = hn::Div(splat<float>(1), get(step, N * N + line));
      unrolled<N>([&](int i) FOOTHILL_LAMBDA {
        V& x = at[index<Columns>(line, i)];
        x = hn::Mul(hn::Sub(x, mean), scale);
      });
    });
  }
};

template <int N>
void sinkhorn(float* out, const float* softmax, SinkhornOptions options, float* steps) {
  const auto step = [steps](Index t) {
    return steps == nullptr ? nullptr : steps + t * Square<N>::kStepFloats;
  };
  const V eps = splat<float>(options.eps);
  Square<N> matrix;  // NOLINT(*-member-init)
  unrolled<N * N>([&](int i) FOOTHILL_LAMBDA { matrix.at[i] = hn::Add(get(softmax, i), eps); });
  if (steps != nullptr) {
    matrix.store(steps);
    for (int i = N * N; i < N * N + N; ++i) put(hn::Add(get(steps, i), eps), steps, i);
  }
  for (Index t = 1;; t += 2) {
    matrix.template normalize<true>(eps, step(t));
    if (t == 2 * options.iters - 1) return matrix.store(out);
    matrix.template normalize<false>(eps, step(t + 1));
  }
}

template <int N>
void sinkhorn_backward(float* gradient, Index iters, const float* steps) {
  Square<N> matrix;  // NOLINT(*-member-init)
  matrix.load(gradient);
  for (Index t = 2 * iters - 1;; t -= 2) {
    matrix.template normalize_backward<true>(steps + t * Square<N>::kStepFloats);
    if (t == 1) return matrix.store(gradient);
    matrix.template normalize_backward<false>(steps + (t - 1) * Square<N>::kStepFloats);
  }
}

/// Walks the tree of permutations in lexicographic order. A node gives a row one of the columns
/// that are still `free`.
template <int N>
struct Permutations {
  /// Adds each subtree's shares to its node's cell, and returns their total.
  template <int Row>
  static V gather(V* cells, V* excess, const float*& shares, unsigned free) {
    V total = hn::Zero(Tag<float>());
    if constexpr (Row == N) {
      total = get(std::exchange(shares, shares + kLanes), 0);
    } else {
      for (unsigned left = free; left != 0; left &= left - 1) {
        const int column = std::countr_zero(left);
        const V below = gather<Row + 1>(cells, excess, shares, free ^ 1U << column);
        add_term(cells[Row * N + column], excess[Row * N + column], below, mhc::factorial(N));
        total = hn::Add(total, below);
      }
    }
    return total;
  }

  /// Gives each leaf the sum of the cells on its path.
  template <int Row>
  static void spread(float*& leaves, const float* cells, V above, unsigned free) {
    if constexpr (Row == N) {
      put(above, std::exchange(leaves, leaves + kLanes), 0);
    } else {
      for (unsigned left = free; left != 0; left &= left - 1) {
        const int column = std::countr_zero(left);
        spread<Row + 1>(leaves, cells, hn::Add(above, get(cells, Row * N + column)),
                        free ^ 1U << column);
      }
    }
  }

  static void forward(float* out, const float* shares) {
    Square<N> sums;  // NOLINT(*-member-init)
    V excess[N * N];
    for (int i = 0; i < N * N; ++i) sums.at[i] = excess[i] = hn::Zero(Tag<float>());
    gather<0>(sums.at, excess, shares, (1U << N) - 1);
    sums.store(out);
  }

  static void backward(float* grad_shares, const float* grad_out) {
    spread<0>(grad_shares, grad_out, hn::Zero(Tag<float>()), (1U << N) - 1);
  }
};

template <int... I>
constexpr mhc::LaneKernels make_kernels(std::integer_sequence<int, I...> /*sizes*/) {
  return {kLanes,
          apply_sigmoid,
          softmax,
          softmax_backward,
          {{{sinkhorn<I + 1>, sinkhorn_backward<I + 1>}...}},
          {{{Permutations<I + 1>::forward, Permutations<I + 1>::backward}...}}};
}

}  // namespace

const mhc::LaneKernels* lane_kernels() {
  static constexpr auto kKernels = make_kernels(std::make_integer_sequence<int, kMhcMaxStreams>());
  return &kKernels;
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(lane_kernels);

const mhc::LaneKernels& mhc::lane_kernels() { return *HWY_DYNAMIC_DISPATCH(lane_kernels)(); }

}  // namespace foothill
#endif
