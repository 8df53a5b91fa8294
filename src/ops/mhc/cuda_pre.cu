// After the projection, one launch has blocks of two kinds. Some make the gates of a few tokens.
// The others each collapse a piece of a token's streams, with weights that they work out for
// themselves.

#include "ops/mhc/cuda_projection.cuh"
#include "ops/mhc/cuda_sinkhorn.cuh"

namespace foothill::mhc {
namespace {

constexpr int kThreads = 256;
constexpr int kGateTokens = 8;

struct Arguments {
  MhcPreInputs<Source> in;
  MhcPreOutputs<Sink> out;
  const float* partials;
  Projection projection;
  int n;
  int projections;
  float count;  ///< Of a token's elements, or 1.
  float norm_eps;
  float post_eps;
  SinkhornOptions sinkhorn;  ///< With no iterations if there is none. Its eps is hc_eps.
  Index gate_blocks;
  Index shares;
  Divider pieces;
};

/// Neighbouring lanes add a projection's parts together, so that all are read at once.
constexpr int kSumLanes = 8;

struct Projected {
  float mix = 0;
  float inv_rms;
  float logit;

  /// All lanes of a warp must make one.
  FOOTHILL_DEVICE Projected(const Arguments& a, Index token, int f) {
    constexpr int kAtOnce = 4;
    const float alpha = read(a.in.alpha, 0, f < a.n ? 0 : (f < 2 * a.n ? 1 : 2));
    const float bias = read(a.in.bias, 0, f);
    const Projection& parts = a.projection;
    float squares = 0;
    FOOTHILL_NO_UNROLL
    for (int first = thread_number() % kSumLanes; first < parts.parts;
         first += kAtOnce * kSumLanes) {
      std::array<std::array<float, 2>, kAtOnce> terms{};
      FOOTHILL_UNROLL
      for (int k = 0; k < kAtOnce; ++k) {
        const int part = first + k * kSumLanes;
        if (part >= parts.parts) continue;
        const float* const row = a.partials + (part * parts.tokens + token) * parts.pitch;
        terms[k] = {row[0], row[Projection::kFirstProjection + f]};
      }
      FOOTHILL_UNROLL
      for (const auto& term : terms) {
        squares += term[0];
        mix += term[1];
      }
    }
    mix = reduce_lanes(mix, kSumLanes);
    inv_rms = 1 / sqrtf(reduce_lanes(squares, kSumLanes) / a.count + a.norm_eps);
    logit = fmaf(alpha, mix * inv_rms, bias);
  }

  FOOTHILL_DEVICE float h_pre(const Arguments& a) const { return sigmoid(logit) + a.sinkhorn.eps; }
};

template <int Capacity>
FOOTHILL_DEVICE void make_gates(const Arguments& a) {
  const Index first = block_number() * kGateTokens;
  const auto tokens =
      static_cast<int>(std::min<Index>(a.projection.tokens - first, Index{kGateTokens}));
  const int n = a.n;
  auto* const logits = shared_memory<float>();
  const int items = tokens * a.projections;
  for (int done = 0; done < items; done += thread_count() / kSumLanes) {
    const int item = done + thread_number() / kSumLanes;
    const int own = std::min(item / a.projections, tokens - 1);
    const int f = item % a.projections;
    const Index token = first + own;
    const Projected projected(a, token, f);
    if (item >= items || thread_number() % kSumLanes > 0) continue;
    write(a.out.h_mix, token, f, projected.mix);
    if (f == 0) write(a.out.inv_rms, token, 0, projected.inv_rms);
    if (f < n) {
      write(a.out.h_pre, token, f, projected.h_pre(a));
    } else if (f < 2 * n) {
      write(a.out.h_post, token, f - n, 2 * sigmoid(projected.logit) + a.post_eps);
    } else if (a.sinkhorn.iters == 0) {
      write(a.out.h_res, token, f - 2 * n, projected.logit);
    } else {
      logits[own * n * n + f - 2 * n] = projected.logit;
    }
  }
  __syncthreads();
  if (a.sinkhorn.iters == 0 || thread_number() >= kGateTokens * Capacity) return;
  const int own = thread_number() / Capacity;
  const Index token = first + std::min(own, tokens - 1);
  const SinkhornRow<Capacity> row(n, own < tokens, a.sinkhorn);
  typename SinkhornRow<Capacity>::Line line{};
  row.for_each([&](int j, int element) { line[j] = logits[own * n * n + element]; });
  row.write_row(a.out.h_res, token, row.forward(line, {a.out.norms, a.out.sums}, token));
}

template <DType T, int Capacity, Rows Kind>
FOOTHILL_DEVICE void collapse(const Arguments& a) {
  using Own = StreamShare<T, Capacity, Kind>;
  // From the last token back, to start with those that are still cached.
  const auto [token, piece] = a.pieces(block_count() - 1 - block_number());
  const Index number = piece * thread_count() + thread_number();
  const Own share{std::min(number, a.shares - 1)};
  const auto x = share.template load_streams<T, Capacity>(a.in.x, token);
  auto* const weights = shared_memory<float>();
  if (thread_number() < Capacity * kSumLanes) {
    const int i = thread_number() / kSumLanes;
    const float weight = a.in.premix.present() ? read(a.in.premix, token, std::min(i, a.n - 1))
                                               : Projected(a, token, std::min(i, a.n - 1)).h_pre(a);
    if (i < a.n && thread_number() % kSumLanes == 0) weights[i] = weight;
  }
  __syncthreads();
  std::array<float, Own::kLength> sums{};
  add_mix(sums, weights, 1, x, a.n);
  if (number < a.shares) share.template store<T>(sums, row_of<Kind>(a.out.h_in, token));
}

template <DType T, int Capacity, Rows Kind>
FOOTHILL_KERNEL(kThreads, Capacity == kFewStreams && Kind == Rows::aligned ? 4 : 2)
finish(const __grid_constant__ Arguments a) {
  block_number() < a.gate_blocks ? make_gates<Capacity>(a) : collapse<T, Capacity, Kind>(a);
}

}  // namespace

Job pre_job(const Contract& op, const PreSizes& sizes, const MhcPreInputs<Layout>& in,
            const MhcPreOutputs<Layout>& out, const MhcPreOptions& options) {
  WorkspaceLayout workspace(op);
  const Projection projection(workspace, sizes);
  const int axes = sizes.token_axes.rank();
  const auto run = [=, inputs = per_token(in, axes),
                    outputs = per_token(out, axes)](const Launch& addresses) {
    Binder binder(addresses);
    std::byte* const memory = WorkspaceLayout::start(addresses.workspace);
    Arguments a{.in = binder.inputs(inputs),
                .out = binder.outputs(outputs),
                .partials = reinterpret_cast<const float*>(memory + projection.place),
                .projection = projection,
                .n = static_cast<int>(sizes.n),
                .projections = static_cast<int>(sizes.projections),
                .count = static_cast<float>(std::max<Index>(sizes.n * sizes.width, 1)),
                .norm_eps = options.norm_eps,
                .post_eps = sizes.post_eps(options),
                .sinkhorn{options.sinkhorn_iters.value_or(0), options.hc_eps},
                .gate_blocks = ceil_div(sizes.tokens(), kGateTokens),
                .shares = 0,
                .pieces{}};
    projection.run(a.in, memory);
    visit_streams(sizes.dtype, rows_of(a.in.x, a.out.h_in), [&]<DType T, Rows Kind>() {
      visit_capacity(sizes.n, [&]<int Capacity>() {
        a.shares = StreamShare<T, Capacity, Kind>::count(sizes.width);
        const int threads =
            threads_for(std::max<Index>(a.shares, kGateTokens * kMhcMaxStreams), kThreads);
        a.pieces = Divider(ceil_div(a.shares, threads));
        launch(finish<T, Capacity, Kind>,
               {a.gate_blocks + sizes.tokens() * a.pieces.divisor(), threads,
                bytes_of(kGateTokens * sizes.n * sizes.n, DType::f32)},
               a);
      });
    });
  };
  return {run, workspace.bytes()};
}

Job post_pre_job(const Contract& op, const PreSizes& sizes, const MhcPostInputs<Layout>& post,
                 MhcPreInputs<Layout> pre, const Layout& streams, const MhcPreOutputs<Layout>& out,
                 const MhcPreOptions& options) {
  pre.x = streams;
  const Job second = pre_job(op, sizes, pre, out, options);
  const auto run = [first = post_job(sizes, post, streams), second](const Launch& addresses) {
    constexpr std::size_t kPostInputs = std::tuple_size_v<decltype(members(post))>;
    first.run({addresses.inputs.first(kPostInputs), addresses.outputs.first(1), {}});
    std::array<const void*, std::tuple_size_v<decltype(members(pre))>> inputs{};
    std::ranges::copy(addresses.inputs.subspan(kPostInputs), inputs.begin());
    inputs[0] = addresses.outputs[0];
    second.run({inputs, addresses.outputs.subspan(1), addresses.workspace});
  };
  return {run, second.workspace_bytes};
}

}  // namespace foothill::mhc
