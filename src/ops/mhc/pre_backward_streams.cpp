#include <algorithm>

#include "ops/mhc/pre_backward.h"

namespace foothill::mhc {
namespace {

float* floats(const cpu::Matrix<std::byte>& matrix, Index row) {
  return reinterpret_cast<float*>(matrix.at(row, 0).data);
}

/// Some columns of one stream, for every token of a chunk.
class Block {
 public:
  Block(const BackwardChunk& chunk, Index worker, Index number)
      : chunk_(chunk),
        plan_(chunk.plan),
        memory_(chunk.memory(worker)),
        stream_(number / plan_.blocks_per_stream()),
        first_(number % plan_.blocks_per_stream() * PreBackwardPlan::kBlockColumns),
        columns_(std::min(PreBackwardPlan::kBlockColumns, plan_.width - first_)),
        projections_(plan_.gates.projections) {}

  void run() const {
    load(buffer(plan_.block_phi), of_phi(chunk_.in.phi), projections_);
    if (has_gamma()) load(buffer(plan_.block_gamma), chunk_.in.gamma[0].at(stream_, first_), 1);
    if (chunk_.grads.phi.present()) differentiate_phi();
    if (has_gamma()) scale_by_gamma(buffer(plan_.block_phi));
    if (chunk_.tokens.size() > 0) differentiate_x();
  }

 private:
  bool has_gamma() const { return chunk_.in.gamma.present(); }

  cpu::Matrix<std::byte> buffer(Index place) const {
    return cpu::dense_rows(memory_ + place, plan_.block_pitch);
  }

  template <class Byte>
  cpu::Matrix<Byte> of_phi(const Tokens<Byte>& matrix) const {
    return matrix[0].at(0, stream_ * plan_.width + first_);
  }

  cpu::Matrix<const std::byte> grad_mix() const {
    return cpu::dense_rows(chunk_.workspace + plan_.grad_mix, bytes_of(projections_, DType::f32));
  }

  Index padded_columns() const { return round_up(columns_, cpu::kMaxBlockLength); }

  void load(const cpu::Matrix<std::byte>& to, const cpu::Matrix<const std::byte>& from,
            Index rows) const {
    cpu::transfer_padded(to, from, {rows, columns_}, padded_columns());
  }

  /// Meanwhile it prefetches `bytes` from `ahead` on. With a `pitch`, it does so in each of as
  /// many rows as the product has steps.
  void multiply(const cpu::Matrix<std::byte>& out, bool adds,
                const cpu::Matrix<const std::byte>& left, cpu::TileSize left_size,
                const cpu::Matrix<std::byte>& right, cpu::Rows<const std::byte> ahead,
                Index bytes) const {
    const cpu::Factor factor =
        plan_.plain.of_rows({left_size.columns, padded_columns()}, right.row_stride);
    const Index per_tile = ceil_div(bytes, std::max<Index>(factor.tiles(left_size.rows), 1));
    cpu::Errand errand{
        reinterpret_cast<std::uintptr_t>(ahead.data),
        ahead.pitch != 0 ? ahead.pitch : per_tile / std::max<Index>(left_size.columns, 1),
        per_tile};
    factor.multiply({.left = left,
                     .right = right.data,
                     .addend = adds ? out.rows() : cpu::Rows<std::byte>{},
                     .out = out.rows(),
                     .rows = left_size.rows,
                     .panels = {0, factor.panels()},
                     .errand = &errand});
  }

  void scale_by_gamma(const cpu::Matrix<std::byte>& matrix) const {
    const float* const gamma = floats(buffer(plan_.block_gamma), 0);
    for (Index f = 0; f < projections_; ++f) {
      float* const row = floats(matrix, f);
      std::transform(row, row + columns_, gamma, row, std::multiplies());
    }
  }

  /// Until the last chunk, the gradient of phi holds its sum without gamma.
  void differentiate_phi() const {
    const cpu::Range tokens = chunk_.tokens;
    const Source& x = chunk_.in.x;
    const auto wide = buffer(plan_.wide_x);
    for (Index token = tokens.begin, end = 0; token < tokens.end; token = end) {
      end = std::min(tokens.end, x.run_end(token));
      load(wide.at(token - tokens.begin, 0), x.across(token, stream_).at(0, first_), end - token);
    }
    const auto sum = buffer(plan_.block_grad_phi);
    if (tokens.begin > 0) load(sum, of_phi(chunk_.grads.phi), projections_);
    const auto next_block = x.across(tokens.begin, stream_).at(0, first_ + columns_);
    multiply(sum, tokens.begin > 0, grad_mix().transposed(), {projections_, tokens.size()}, wide,
             next_block.rows(), bytes_of(columns_, x.dtype));
    if (has_gamma() && tokens.end == plan_.tokens) {
      if (chunk_.grads.gamma.present()) differentiate_gamma(sum);
      scale_by_gamma(sum);
    }
    cpu::transfer(of_phi(chunk_.grads.phi), sum, {projections_, columns_});
  }

  void differentiate_gamma(const cpu::Matrix<std::byte>& sum) const {
    const auto gradient = buffer(plan_.block_gamma).at(1, 0);
    float* const total = floats(gradient, 0);
    std::fill_n(total, columns_, 0.0F);
    for (Index f = 0; f < projections_; ++f) {
      const float* const phi = floats(buffer(plan_.block_phi), f);
      const float* const own = floats(sum, f);
      for (Index k = 0; k < columns_; ++k) total[k] += phi[k] * own[k];
    }
    cpu::transfer(chunk_.grads.gamma[0].at(stream_, first_), gradient, {1, columns_});
  }

  void differentiate_x() const {
    const cpu::Range tokens = chunk_.tokens;
    const auto through_phi = buffer(plan_.through_phi);
    // Each block fetches its share of the next chunk, whose gates would otherwise wait for memory.
    const Source& x = chunk_.in.x;
    const Index share = (stream_ * plan_.width + first_) * tokens.size() / (x.rows * plan_.width);
    const Index next = std::min(tokens.end + share, plan_.tokens - 1);
    multiply(through_phi, false, grad_mix(), {tokens.size(), projections_}, buffer(plan_.block_phi),
             {x[next].data}, bytes_of(columns_ * tokens.size() + x.rows * plan_.width, x.dtype));
    const std::array inputs{chunk_.in.x.only_row(stream_), chunk_.back.grad_h_in,
                            chunk_.back.grad_x_post.only_row(stream_)};
    const Sink grad_x = chunk_.grads.x.only_row(stream_);
    plan_.finisher.run({std::span(inputs).first(plan_.finishing_inputs), {&grad_x, 1}},
                       {chunk_.weights(stream_, tokens.begin), nullptr, through_phi.rows()}, tokens,
                       {first_, first_ + columns_});
  }

  const BackwardChunk& chunk_;
  const PreBackwardPlan& plan_;
  std::byte* memory_;
  Index stream_;
  Index first_;
  Index columns_;
  Index projections_;
};

}  // namespace

void differentiate_block(const BackwardChunk& chunk, Index worker, Index block) {
  Block(chunk, worker, block).run();
}

}  // namespace foothill::mhc
