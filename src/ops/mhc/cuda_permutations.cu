#include <utility>

#include "ops/mhc/cuda_sinkhorn.cuh"

namespace foothill::mhc {
namespace {

constexpr int kThreads = 512;

struct Permutations {
  Source grad_out;
  Source logits;
  Sink out;
  int n;
};

/// Where the p-th permutation takes each row, four bits to a row.
template <int Capacity>
FOOTHILL_DEVICE unsigned permutation(unsigned p, int n) {
  // From the last row back, each digit of p in the factorial base makes room for itself.
  unsigned columns = 0;
  FOOTHILL_UNROLL
  for (unsigned rows = 2; std::cmp_less_equal(rows, Capacity); ++rows) {
    if (std::cmp_greater(rows, n)) break;
    const unsigned digit = p % rows;
    p /= rows;
    const unsigned ones = 0x11111111U >> (4 * (kMhcMaxStreams + 1 - rows));
    const unsigned at_least_digit = (columns + (8 - digit) * ones) >> 3 & ones;
    columns = (columns + at_least_digit) << 4 | digit;
  }
  return columns;
}

template <class T, std::size_t Count, class Combine = Add>
FOOTHILL_DEVICE auto over_block(const std::array<T, Count>& values, Combine combine = {}) {
  __syncthreads();  // The last results are in the same memory.
  return reduce_block(values, combine);
}

/// A block takes a token, and its threads share the permutations.
template <int Capacity, bool IsBackward>
FOOTHILL_KERNEL(kThreads, 1)
mix_permutations(const __grid_constant__ Permutations a) {
  const Index token = block_number();
  const auto for_each_logit = [&](const auto& visit) {
    for (int p = thread_number(); p < a.logits.columns; p += thread_count())
      visit(p, read(a.logits, token, p));
  };
  float most = -std::numeric_limits<float>::infinity();
  for_each_logit([&](int, float logit) { most = fmaxf(most, logit); });
  most = over_block(std::array{most}, Most())(0);
  // In f32, thousands of like terms would all round one way.
  double sum = 0;
  for_each_logit([&](int, float logit) { sum += share_of(logit, most); });
  const auto scale = static_cast<float>(1 / over_block(std::array{sum})(0));

  if constexpr (IsBackward) {
    const auto gradient_of = [&](int p) {
      const unsigned columns = permutation<Capacity>(p, a.n);
      float gradient = 0;
      for (int i = 0; i < a.n; ++i)
        gradient += read(a.grad_out, token, i * a.n + static_cast<int>(columns >> (4 * i) & 0xF));
      return gradient;
    };
    double mean = 0;
    for_each_logit([&](int p, float logit) { mean += gradient_of(p) * share_of(logit, most); });
    const float centre = static_cast<float>(over_block(std::array{mean})(0)) * scale;
    for_each_logit([&](int p, float logit) {
      write(a.out, token, p, (gradient_of(p) - centre) * (share_of(logit, most) * scale));
    });
  } else {
    for (int i = 0; i < a.n; ++i) {
      std::array<double, Capacity> row{};
      for_each_logit([&](int p, float logit) {
        const auto column = static_cast<int>(permutation<Capacity>(p, a.n) >> (4 * i) & 0xF);
        FOOTHILL_UNROLL
        for (int j = 0; j < Capacity; ++j) row[j] += j == column ? share_of(logit, most) : 0;
      });
      const auto total = over_block(row);
      if (const int j = thread_number(); j < a.n)
        write(a.out, token, i * a.n + j, static_cast<float>(total(j)) * scale);
    }
  }
}

}  // namespace

Job permutations_job(const Streams& sizes, const Layout& grad_out, const Layout& logits,
                     const Layout& out) {
  const int axes = sizes.token_axes.rank();
  return {[sizes, incoming = PerToken::of(grad_out, axes), input = PerToken::of(logits, axes),
           output = PerToken::of(out, axes)](const Launch& addresses) {
    const bool is_backward = incoming.dtype != DType::none;
    Binder binder(addresses);
    const Permutations a{is_backward ? binder.input(incoming) : Source{}, binder.input(input),
                         binder.output(output), static_cast<int>(sizes.n)};
    const int threads = threads_for(a.logits.columns / 8, kThreads);
    visit_capacity(sizes.n, [&]<int Capacity>() {
      launch(is_backward ? mix_permutations<Capacity, true> : mix_permutations<Capacity, false>,
             {sizes.tokens(), threads, reduction_bytes<double>(Capacity, threads)}, a);
    });
  }};
}

}  // namespace foothill::mhc
