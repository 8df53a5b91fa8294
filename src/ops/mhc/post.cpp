#include "ops/mhc/post.h"

#include <algorithm>

#include "cpu/line_writer.h"

namespace foothill::mhc {
namespace {

constexpr Index kTileTokens = 16;
using TileArray = std::array<float, kTileTokens * kMaxMixed * kMhcMaxStreams>;

/// `rows` are those of a token that are read or written.
cpu::Schedule schedule(const Streams& streams, Index rows) {
  const Index elements = streams.tokens() * streams.width;
  return cpu::schedule(bytes_of(elements, streams.dtype) * rows, elements * rows * streams.n / 2);
}

/// h_res, with h_post as a last row: from each source to each stream of the result.
void read_weights(const MhcPostInputs<Source>& in, Index token, float* weights) {
  const Index n = in.x.rows;
  for (Index i = 0; !in.h_res.present() && i < n * n; ++i) weights[i] = i % (n + 1) == 0 ? 1 : 0;
  in.h_res.read(token, weights);
  in.h_post.read(token, weights + n * n);
  std::transform(weights, weights + n * n + n, weights, weight);
}

}  // namespace

PostPlan::PostPlan(const Streams& streams, const MhcPostInputs<Layout>& inputs,
                   const Layout& output, bool stays_cached)
    : tokens(streams.tokens()),
      in(per_token(inputs, streams.token_axes.rank())),
      out(PerToken::of(output, streams.token_axes.rank())) {
  const cpu::Schedule traffic = schedule(streams, 2 * streams.n + 1);
  tasks = traffic.tasks;
  mixer = Mixer(streams.dtype, streams.n + 1, Mixer::across_tokens(traffic),
                traffic.streaming && !stays_cached);
}

void PostPlan::run(const MhcPostInputs<Source>& sources, const Sink& sink, cpu::Range some) const {
  const Index n = in.x.rows;
  cpu::for_each_part(some, kTileTokens, [&](cpu::Range tile) {
    TileArray weights;
    float* next = weights.data();
    for (Index token = tile.begin; token < tile.end; ++token) {
      std::array<float, kMaxMixed * kMhcMaxStreams> by_source;
      read_weights(sources, token, by_source.data());
      for (Index j = 0; j < n; ++j) {
        for (Index i = 0; i <= n; ++i) *next++ = by_source[i * n + j];
      }
    }
    mixer.run({std::array{sources.x, sources.h_out}, {&sink, 1}}, {weights.data()}, tile,
              {0, in.x.columns});
  });
}

void run_cpu(const PostPlan& plan, const Launch& launch) {
  Binder binder(launch);
  const auto in = binder.inputs(plan.in);
  const Sink out = binder.output(plan.out);
  cpu::parallel_for(plan.tokens, plan.tasks, [&](Index begin, Index end) {
    plan.run(in, out, {begin, end});
    cpu::end_streaming();
  });
}

PostBackwardPlan::PostBackwardPlan(const Streams& streams, const Layout& grad_output,
                                   const MhcPostInputs<Layout>& inputs,
                                   const MhcPostInputs<Layout>& gradients)
    : tokens(streams.tokens()),
      grad_out(PerToken::of(grad_output, streams.token_axes.rank())),
      in(per_token(inputs, streams.token_axes.rank())),
      grads(per_token(gradients, streams.token_axes.rank())) {
  const cpu::Schedule traffic = schedule(streams, 3 * streams.n + 2);
  tasks = traffic.tasks;
  mixer = Mixer(streams.dtype, streams.n, Mixer::across_tokens(traffic), traffic.streaming);
}

void run_cpu(const PostBackwardPlan& plan, const Launch& launch) {
  Binder binder(launch);
  const Source grad_out = binder.input(plan.grad_out);
  const auto in = binder.inputs(plan.in);
  const auto grads = binder.outputs(plan.grads);
  const Index n = in.x.rows;
  const auto run_tile = [&](cpu::Range tile) {
    TileArray weights;
    TileArray dots;
    for (Index i = 0; i < tile.size(); ++i)
      read_weights(in, tile.begin + i, &weights[i * (n + 1) * n]);
    plan.mixer.run({{&grad_out, 1}, std::array{grads.x, grads.h_out}, std::array{in.x, in.h_out}},
                   {weights.data(), dots.data()}, tile, {0, in.x.columns});
    for (Index i = 0; i < tile.size(); ++i) {
      grads.h_res.write(tile.begin + i, &dots[i * (n + 1) * n]);
      grads.h_post.write(tile.begin + i, &dots[i * (n + 1) * n + n * n]);
    }
  };
  cpu::parallel_for(plan.tokens, plan.tasks, [&](Index begin, Index end) {
    cpu::for_each_part({begin, end}, kTileTokens, run_tile);
    cpu::end_streaming();
  });
}

}  // namespace foothill::mhc
