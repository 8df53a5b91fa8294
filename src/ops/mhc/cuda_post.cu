#include "ops/mhc/cuda_tokens.cuh"

namespace foothill::mhc {
namespace {

constexpr int kThreads = 256;

template <int Capacity>
constexpr int kWeights = (Capacity + 1) * Capacity;

/// h_res, with h_post as row `Capacity`: from each source to each stream of the result.
template <int Capacity>
FOOTHILL_DEVICE void stage_weights(const MhcPostInputs<Source>& in, Index token, float* weights) {
  const auto n = static_cast<int>(in.x.rows);
  for (int at = thread_number(); at < kWeights<Capacity>; at += thread_count()) {
    const int i = at / Capacity;
    const int j = at % Capacity;
    if (j < n && i == Capacity) weights[at] = read(in.h_post, token, j);
    if (j < n && i < n)
      weights[at] =
          in.h_res.present() ? read(in.h_res, token, i * n + j) : static_cast<float>(i == j);
  }
  __syncthreads();
}

struct Forward {
  MhcPostInputs<Source> in;
  Sink out;
  Index shares;
  Divider pieces;  ///< The blocks of a token.
};

template <DType T, int Capacity, Rows Kind>
FOOTHILL_KERNEL(kThreads)
mix_streams(const __grid_constant__ Forward a) {
  using Own = StreamShare<T, Capacity, Kind>;
  const auto [token, piece] = a.pieces(block_number());
  const Index number = piece * thread_count() + thread_number();
  const Own share{std::min(number, a.shares - 1)};
  const auto x = share.template load_streams<T, Capacity>(a.in.x, token);
  const auto h_out = share.template load<T>(row_of<Kind>(a.in.h_out, token));
  auto* const weights = shared_memory<float>();
  stage_weights<Capacity>(a.in, token, weights);
  if (number >= a.shares) return;
  for (int j = 0; j < a.in.x.rows; ++j) {
    std::array<float, Own::kLength> sums{};
    add_mix(sums, weights + j, Capacity, x, a.in.x.rows);
    add_scaled(sums, weights[Capacity * Capacity + j], h_out);
    share.template store<T>(sums, row_of<Kind>(a.out, token, j));
  }
}

struct Backward {
  Source grad_out;
  MhcPostInputs<Source> in;
  MhcPostInputs<Sink> grads;
  Index shares;
};

template <DType T, int Capacity, Rows Kind>
FOOTHILL_KERNEL(kThreads)
mix_gradients(const __grid_constant__ Backward a) {
  using Own = StreamShare<T, Capacity, Kind>;
  const Index token = block_number();
  const auto n = static_cast<int>(a.in.x.rows);
  float* const weights = shared_memory<float>() + kWeights<Capacity> * (thread_count() / kWarp);
  stage_weights<Capacity>(a.in, token, weights);
  std::array<float, kWeights<Capacity>> dots{};
  for (Own share{thread_number()}; share.number < a.shares; share.number += thread_count()) {
    const auto grads = share.template load_streams<T, Capacity>(a.grad_out, token);
    const auto x = share.template load_streams<T, Capacity>(a.in.x, token);
    const auto h_out = share.template load<T>(row_of<Kind>(a.in.h_out, token));
    const auto differentiate = [&](int i, const auto& source, const Row<std::byte>& gradient) {
      std::array<float, Own::kLength> sums{};
      add_mix(sums, weights + i * Capacity, 1, grads, n);
      share.template store<T>(sums, gradient);
      FOOTHILL_UNROLL
      for (int j = 0; j < Capacity; ++j) {
        if (j < n) add_dot(dots[i * Capacity + j], source, grads[j]);
      }
    };
    FOOTHILL_UNROLL
    for (int i = 0; i < Capacity; ++i) {
      if (i < n) differentiate(i, x[i], row_of<Kind>(a.grads.x, token, i));
    }
    differentiate(Capacity, h_out, row_of<Kind>(a.grads.h_out, token));
  }
  const auto total = reduce_block(dots);
  for (int at = thread_number(); at < kWeights<Capacity>; at += thread_count()) {
    const int i = at / Capacity;
    const int j = at % Capacity;
    if (j < n && i == Capacity) write(a.grads.h_post, token, j, total(at));
    if (j < n && i < n) write(a.grads.h_res, token, i * n + j, total(at));
  }
}

}  // namespace

Job post_job(const Streams& sizes, const MhcPostInputs<Layout>& in, const Layout& out) {
  const int axes = sizes.token_axes.rank();
  return {[sizes, inputs = per_token(in, axes),
           output = PerToken::of(out, axes)](const Launch& addresses) {
    Binder binder(addresses);
    Forward a{binder.inputs(inputs), binder.output(output), 0, {}};
    visit_streams(sizes.dtype, rows_of(a.in.x, a.in.h_out, a.out), [&]<DType T, Rows Kind>() {
      visit_capacity(sizes.n, [&]<int Capacity>() {
        a.shares = StreamShare<T, Capacity, Kind>::count(sizes.width);
        const int threads = threads_for(a.shares, kThreads / 2);
        a.pieces = Divider(ceil_div(a.shares, threads));
        launch(mix_streams<T, Capacity, Kind>,
               {sizes.tokens() * a.pieces.divisor(), threads,
                bytes_of(kWeights<Capacity>, DType::f32)},
               a);
      });
    });
  }};
}

Job post_backward_job(const Streams& sizes, const Layout& grad_out, const MhcPostInputs<Layout>& in,
                      const MhcPostInputs<Layout>& grads) {
  const int axes = sizes.token_axes.rank();
  return {[sizes, incoming = PerToken::of(grad_out, axes), inputs = per_token(in, axes),
           outputs = per_token(grads, axes)](const Launch& addresses) {
    Binder binder(addresses);
    Backward a{binder.input(incoming), binder.inputs(inputs), binder.outputs(outputs), 0};
    visit_streams(
        sizes.dtype, rows_of(a.grad_out, a.in.x, a.in.h_out, a.grads.x, a.grads.h_out),
        [&]<DType T, Rows Kind>() {
          visit_capacity(sizes.n, [&]<int Capacity>() {
            a.shares = StreamShare<T, Capacity, Kind>::count(sizes.width);
            const int threads = threads_for_token(sizes.tokens(), a.shares, kThreads);
            launch(mix_gradients<T, Capacity, Kind>,
                   {sizes.tokens(), threads, reduction_bytes(kWeights<Capacity>, threads + kWarp)},
                   a);
          });
        });
  }};
}

}  // namespace foothill::mhc
