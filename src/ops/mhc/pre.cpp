#include "ops/mhc/pre.h"

#include <algorithm>
#include <cmath>

#include "core/workspace_layout.h"
#include "cpu/line_writer.h"

namespace foothill::mhc {
namespace {

// Enough to pay for fetching phi, and few enough to stay cached until they are mixed.
constexpr Index kTileTokens = 48;
constexpr Index kTileProjections = Index{1} << 16;

constexpr Index kBlockColumns = PrePlan::kBlockColumns;
constexpr Index kWidePitch = bytes_of(kBlockColumns, DType::f32) + cpu::kLineBytes;

struct Tensors {
  MhcPostInputs<Source> post;
  Sink streams;
  MhcPreInputs<Source> in;
  MhcPreOutputs<Sink> out;
};

class Tile {
 public:
  Tile(const PrePlan& plan, const Tensors& tensors, std::byte* memory, cpu::Range tokens)
      : plan_(plan), gates_(plan.gates), t_(tensors), memory_(memory), tokens_(tokens) {}

  void run() const {
    if (plan_.post)
      share_tokens([&](cpu::Range some) { plan_.post->run(t_.post, t_.streams, some); });
    cpu::parallel_for(plan_.blocks(), plan_.projecting_tasks, [&](Index begin, Index end) {
      for (Index block = begin; block < end; ++block) project(block);
    });
    cpu::for_each_part(tokens_, gates_.lanes, [&](cpu::Range some) { open_gates(some); });
    share_tokens([&](cpu::Range some) {
      plan_.collapser.run({{&t_.in.x, 1}, {&t_.out.h_in, 1}}, {weights(some.begin)}, some,
                          {0, plan_.width});
      cpu::end_streaming();
    });
  }

 private:
  template <class Visit>
  void share_tokens(const Visit& visit) const {
    cpu::parallel_for(tokens_.size(), plan_.mixing_tasks, [&](Index begin, Index end) {
      visit(cpu::Range{tokens_.begin + begin, tokens_.begin + end});
    });
  }

  float* floats(Index place) const { return reinterpret_cast<float*>(memory_ + place); }
  float* weights(Index token) const {
    return floats(plan_.weights) + (token - tokens_.begin) * gates_.n;
  }
  float* partials(Index block, Index token) const {
    return floats(plan_.partials) +
           (block * plan_.tile_tokens + token - tokens_.begin) * plan_.partials_pitch;
  }

  struct Block {
    Index stream;
    Index column;
    Index columns;
  };

  Block locate(Index block) const {
    const Index per_stream = ceil_div(plan_.width, kBlockColumns);
    const Index column = block % per_stream * kBlockColumns;
    return {block / per_stream, column, std::min(kBlockColumns, plan_.width - column)};
  }

  float widen(std::byte* wide, Index token, const Block& at) const {
    const auto x = t_.in.x[token].at(at.stream, at.column);
    const std::byte* const gamma = t_.in.gamma[0].at(at.stream, at.column).data;
    if (t_.in.x.has_dense_rows()) return plan_.widen(wide, x.data, gamma, at.columns);
    cpu::transfer(cpu::dense_rows(wide, 0), x, {1, at.columns});
    return plan_.widen_staged(wide, wide, gamma, at.columns);
  }

  /// What to prefetch while a block is projected: that many tokens on, or if it is past the tile's
  /// end, a tile back in the `wrapped` block.
  struct Ahead {
    const Source& streams;
    Index tokens;
    Block block;
    Block wrapped;
    Index tokens_back;
    Index bytes_per_step;
  };

  Ahead ahead_of(Index block) const {
    const Index bytes = bytes_of(plan_.products->lanes, t_.in.x.dtype);
    // The next tile's post both reads and writes, so blocks take turns to fetch for two.
    if (plan_.post) {
      const Block pair = locate(block / 2 * 2);
      return {block % 2 == 0 ? t_.post.x : t_.in.x, tokens_.size(), pair, pair, 0, 2 * bytes};
    }
    const bool is_last = block + 1 == plan_.blocks();
    return {t_.in.x,
            std::min(2 * plan_.products->dot_rows, tokens_.size()),
            locate(block),
            locate(is_last ? 0 : block + 1),
            is_last ? 0 : tokens_.size(),
            bytes};
  }

  const std::byte* address(const Ahead& ahead, Index token) const {
    token += ahead.tokens;
    const Block& at = token < tokens_.end ? ahead.block : ahead.wrapped;
    token = std::min(token - (token < tokens_.end ? 0 : ahead.tokens_back), plan_.tokens - 1);
    return ahead.streams[token].at(at.stream, at.column).data;
  }

  void project(Index block) const {
    alignas(cpu::kLineBytes) std::array<std::byte, cpu::Microkernels::kMaxRows * kWidePitch> wide;
    const Block at = locate(block);
    const Ahead ahead = ahead_of(block);
    const auto phi = t_.in.phi[0].at(0, at.stream * plan_.width + at.column);
    const Index most_rows = plan_.products->dot_rows;
    // The product is cut into a piece for each row to be prefetched.
    const Index fours = ceil_div(gates_.projections, 4);
    const Index piece = tokens_.size() > 2 ? ceil_div(fours, most_rows) : fours;
    const Index longer = (fours - 1) % most_rows + 1;
    cpu::MicroTile tile{};
    tile.left = {wide.data(), kWidePitch, 0};
    tile.right_pitch = phi.row_stride;
    tile.depth = at.columns;
    tile.out.pitch = bytes_of(plan_.partials_pitch, DType::f32);
    tile.ahead_step = ceil_div(ahead.bytes_per_step, std::max<Index>(fours / most_rows, 1));
    cpu::for_each_row_tile(tokens_, most_rows, [&](Index first, Index rows) {
      for (Index i = 0; i < rows; ++i) {
        partials(block, first + i)[plan_.partials_pitch - 1] =
            widen(wide.data() + i * kWidePitch, first + i, at);
      }
      for (Index row = 0, f = 0; f < gates_.projections; ++row, f += tile.columns) {
        const Index own = row < longer ? piece : piece - 1;
        tile.right = phi.at(f, 0).data;
        tile.columns = std::min(4 * own, gates_.projections - f);
        tile.out.data = reinterpret_cast<std::byte*>(partials(block, first) + f);
        tile.ahead = address(ahead, first + row);
        plan_.products->dot[rows - 1](tile);
      }
    });
  }

  /// Adds a token's blocks, in one order. It gives h_mix, and puts inv_rms in place of the squares.
  const float* sum_blocks(Index token) const {
    const Index pitch = plan_.partials_pitch;
    float* const sum = partials(0, token);
    if (plan_.blocks() == 0) std::fill_n(sum, pitch, 0.0F);
    for (Index block = 1; block < plan_.blocks(); ++block) {
      const float* const more = partials(block, token);
      std::transform(sum, sum + gates_.projections, more, sum, std::plus());
      sum[pitch - 1] += more[pitch - 1];
    }
    const auto count = static_cast<float>(std::max<Index>(gates_.n * plan_.width, 1));
    sum[pitch - 1] = 1 / std::sqrt(sum[pitch - 1] / count + plan_.norm_eps);
    return sum;
  }

  void open_gates(cpu::Range some) const {
    const Index n = gates_.n;
    const Index lanes = gates_.lanes;
    const MhcPreOutputs<Sink>& out = t_.out;
    float* const values = floats(plan_.lane_values);
    std::fill_n(values, gates_.projections * lanes, 0.0F);
    for (Index i = 0; i < some.size(); ++i) {
      const float* const h_mix = sum_blocks(some.begin + i);
      const float inv_rms = h_mix[plan_.partials_pitch - 1];
      out.h_mix.write(some.begin + i, h_mix);
      out.inv_rms.write(some.begin + i, &inv_rms);
      for (Index f = 0; f < gates_.projections; ++f) values[f * lanes + i] = h_mix[f] * inv_rms;
    }
    gates_.activate(values, t_.in.alpha, t_.in.bias);
    for (Index i = 0; i < n * lanes; ++i) values[i] += gates_.hc_eps;
    for (Index i = n * lanes; i < gates_.sigmoids * lanes; ++i)
      values[i] = 2 * values[i] + gates_.post_eps;
    write_lanes(out.h_pre, some, values, lanes);
    write_lanes(out.h_post, some, values + n * lanes, lanes);

    float* h_res = values + gates_.sigmoids * lanes;
    if (gates_.sinkhorn) {
      const bool saves = out.norms.present() || out.sums.present();
      gates_.sinkhorn->forward(h_res, floats(plan_.lane_matrix),
                               saves ? floats(plan_.lane_steps) : nullptr);
      if (saves) gates_.sinkhorn->save(floats(plan_.lane_steps), {out.norms, out.sums}, some);
      h_res = floats(plan_.lane_matrix);
    }
    write_lanes(out.h_res, some, h_res, lanes);

    if (t_.in.premix.present()) read_lanes(t_.in.premix, some, values, n, lanes);
    for (Index i = 0; i < some.size(); ++i) {
      for (Index j = 0; j < n; ++j) weights(some.begin + i)[j] = weight(values[j * lanes + i]);
    }
  }

  const PrePlan& plan_;
  const Gates& gates_;
  const Tensors& t_;
  std::byte* memory_;
  cpu::Range tokens_;
};

Index dense_copy_bytes(const PerToken& matrix) {
  return matrix.has_dense_rows() ? 0 : bytes_of(matrix.rows * matrix.columns, DType::f32);
}

void make_dense(Source& matrix, std::byte* memory) {
  if (matrix.has_dense_rows()) return;
  const auto dense = cpu::dense_rows(memory, bytes_of(matrix.columns, DType::f32));
  cpu::transfer(dense, matrix[0], {matrix.rows, matrix.columns});
  matrix.data = memory;
  matrix.row_stride = dense.row_stride;
  matrix.column_stride = dense.column_stride;
}

}  // namespace

PrePlan::PrePlan(const Contract& op, const PreSizes& sizes, const MhcPreInputs<Layout>& inputs,
                 const MhcPreOutputs<Layout>& outputs, const MhcPreOptions& options,
                 std::optional<PostPlan> preceding)
    : post(preceding),
      tokens(sizes.tokens()),
      width(sizes.width),
      norm_eps(options.norm_eps),
      gates(sizes, options),
      products(&cpu::microkernels(DType::f32)),
      widen(widen_kernel(sizes.dtype)),
      widen_staged(widen_kernel(DType::f32)) {
  const int axes = sizes.token_axes.rank();
  in = per_token(inputs, axes);
  out = per_token(outputs, axes);

  const Index elements = tokens * sizes.n * width;
  const cpu::Schedule traffic = cpu::schedule(bytes_of(elements, sizes.dtype), 0);
  collapser = Mixer(sizes.dtype, sizes.n, Mixer::across_tokens(traffic), traffic.streaming);
  const Index most_tokens =
      std::clamp(kTileProjections / sizes.projections, products->dot_rows, kTileTokens);
  const Index phi_bytes = bytes_of(sizes.projections * sizes.n * width, DType::f32);
  const Index operations = saturating_product(elements + 256 * tokens, sizes.projections) / 2;
  const bool is_one_tile = tokens <= most_tokens;
  workers = is_one_tile ? 1 : cpu::workers_for(ceil_div(tokens, products->dot_rows), 0, operations);
  projecting_tasks = is_one_tile ? cpu::workers_for(blocks(), phi_bytes, operations) : 1;
  mixing_tasks = is_one_tile ? traffic.tasks : 1;
  tile_tokens = std::min(most_tokens, ceil_div(tokens, workers));

  WorkspaceLayout worker(op);
  const Index vector_bytes = bytes_of(gates.lanes, DType::f32);
  partials_pitch = round_up(sizes.projections, 4) + 4;
  partials = worker.add({std::max<Index>(blocks(), 1), tile_tokens, partials_pitch, sizeof(float)});
  lane_values = worker.add({sizes.projections, vector_bytes});
  lane_matrix = worker.add({sizes.n * sizes.n, vector_bytes});
  if (gates.sinkhorn && (outputs.norms.present() || outputs.sums.present()))
    lane_steps = worker.add({gates.sinkhorn->steps_floats(), sizeof(float)});
  weights = worker.add({tile_tokens, sizes.n, sizeof(float)});
  worker_bytes = worker.end();

  WorkspaceLayout workspace(op);
  dense_phi = workspace.add({dense_copy_bytes(in.phi)});
  dense_gamma = workspace.add({dense_copy_bytes(in.gamma)});
  worker_memory = workspace.add({workers, worker_bytes});
  workspace_bytes = workspace.bytes();
}

void run_cpu(const PrePlan& plan, const Launch& launch) {
  Binder binder(launch);
  Tensors tensors;
  if (plan.post) {
    tensors.post = binder.inputs(plan.post->in);
    tensors.streams = binder.output(plan.post->out);
  }
  tensors.in = binder.inputs(plan.in);
  tensors.out = binder.outputs(plan.out);
  if (plan.post) tensors.in.x = tensors.streams;
  std::byte* const workspace = WorkspaceLayout::start(launch.workspace);
  make_dense(tensors.in.phi, workspace + plan.dense_phi);
  make_dense(tensors.in.gamma, workspace + plan.dense_gamma);
  cpu::for_each_worker(plan.workers, plan.tokens, [&](Index worker, cpu::Range tokens) {
    std::byte* const memory = workspace + plan.worker_memory + worker * plan.worker_bytes;
    cpu::for_each_part(tokens, plan.tile_tokens,
                       [&](cpu::Range tile) { Tile(plan, tensors, memory, tile).run(); });
  });
}

}  // namespace foothill::mhc
