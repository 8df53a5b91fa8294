#include "ops/mhc/pre_backward.h"

#include <algorithm>

#include "core/workspace_layout.h"
#include "cpu/line_writer.h"

namespace foothill::mhc {
namespace {

// The order of every sum over tokens depends on it.
constexpr Index kChunkTokens = 192;

void write_totals(const double* totals, const Sink& gradient) {
  for (Index i = 0; i < gradient.columns; ++i) {
    const auto total = static_cast<float>(totals[i]);
    std::memcpy(gradient.data + i * gradient.column_stride, &total, sizeof total);
  }
}

}  // namespace

PreBackwardPlan::PreBackwardPlan(const Contract& op, const PreSizes& sizes,
                                 const MhcPreInputs<Layout>& forward,
                                 const MhcPreBackwardInputs<Layout>& inputs,
                                 const MhcPreInputs<Layout>& gradients,
                                 const MhcPreOptions& options)
    : tokens(sizes.tokens()),
      width(sizes.width),
      gates(sizes, options),
      plain(cpu::Factor::padded_rows()),
      finishing_inputs(inputs.grad_x_post.present() ? 3 : 2),
      chunk_tokens(std::min(tokens, kChunkTokens)) {
  const int axes = sizes.token_axes.rank();
  in = per_token(forward, axes);
  grads = per_token(gradients, axes);
  back = per_token(inputs, axes);

  const Index projections = sizes.projections;
  const Index elements = sizes.n * width;
  const cpu::Schedule traffic =
      cpu::schedule(bytes_of(tokens * elements, sizes.dtype) * finishing_inputs, 0);
  dotter = Mixer(sizes.dtype, sizes.n, Mixer::across_tokens(traffic), false);
  finisher =
      Mixer(sizes.dtype, finishing_inputs, Mixer::Prefetch::next_columns, traffic.streaming, true);
  token_workers = cpu::workers_for(chunk_tokens, bytes_of(chunk_tokens * elements, sizes.dtype),
                                   chunk_tokens * projections * 256);
  column_workers = cpu::workers_for(sizes.n * blocks_per_stream(),
                                    bytes_of(2 * projections * elements, DType::f32),
                                    saturating_product(chunk_tokens * elements, projections));

  WorkspaceLayout worker(op);
  const Index vector_bytes = bytes_of(gates.lanes, DType::f32);
  lane_values = worker.add({projections, vector_bytes});
  lane_gradients = worker.add({projections, vector_bytes});
  lane_mix = worker.add({projections, vector_bytes});
  if (gates.sinkhorn) lane_steps = worker.add({gates.sinkhorn->steps_floats(), sizeof(float)});
  block_pitch = cpu::spread_pitch(
      bytes_of(std::min(kBlockColumns, round_up(width, cpu::kMaxBlockLength)), DType::f32));
  wide_x = worker.add({chunk_tokens, block_pitch});
  through_phi = worker.add({chunk_tokens, block_pitch});
  block_phi = worker.add({projections, block_pitch});
  block_grad_phi = worker.add({projections, block_pitch});
  block_gamma = worker.add({2, block_pitch});
  worker_bytes = worker.end();

  WorkspaceLayout workspace(op);
  grad_mix = workspace.add({chunk_tokens, projections, sizeof(float)});
  summands = workspace.add({chunk_tokens, projections + 3, sizeof(float)});
  weights = workspace.add({sizes.n, chunk_tokens, finishing_inputs, sizeof(float)});
  totals = workspace.add({projections + 3, sizeof(double)});
  worker_memory = workspace.add({std::max(token_workers, column_workers), worker_bytes});
  workspace_bytes = workspace.bytes();
}

void run_cpu(const PreBackwardPlan& plan, const Launch& launch) {
  Binder binder(launch);
  const auto in = binder.inputs(plan.in);
  const auto back = binder.inputs(plan.back);
  const auto grads = binder.outputs(plan.grads);
  BackwardChunk chunk{plan, in, back, grads, WorkspaceLayout::start(launch.workspace), {}};
  const Index sums = plan.gates.projections + 3;
  auto* const totals = reinterpret_cast<double*>(chunk.workspace + plan.totals);
  std::fill_n(totals, sums, 0.0);

  // With no tokens, one empty chunk writes the zeros.
  do {
    const Index first = chunk.tokens.end;
    chunk.tokens = {first, std::min(first + plan.chunk_tokens, plan.tokens)};
    cpu::for_each_worker(
        plan.token_workers, chunk.tokens.size(), [&](Index worker, cpu::Range own) {
          cpu::for_each_part({first + own.begin, first + own.end}, plan.gates.lanes,
                             [&](cpu::Range some) { differentiate_gates(chunk, worker, some); });
        });
    for (Index token = first; token < chunk.tokens.end; ++token)
      std::transform(totals, totals + sums, chunk.summands(token), totals, std::plus());
    if (plan.tokens == 0 && !grads.phi.present()) break;
    cpu::for_each_worker(plan.column_workers, plan.gates.n * plan.blocks_per_stream(),
                         [&](Index worker, cpu::Range blocks) {
                           for (Index block = blocks.begin; block < blocks.end; ++block)
                             differentiate_block(chunk, worker, block);
                           cpu::end_streaming();
                         });
  } while (chunk.tokens.end < plan.tokens);
  write_totals(totals, grads.bias);
  write_totals(totals + plan.gates.projections, grads.alpha);
}

}  // namespace foothill::mhc
