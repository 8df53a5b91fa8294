#pragma once

#include <array>
#include <limits>

#include "core/workspace_layout.h"
#include "cuda/number.cuh"
#include "ops/mhc/cuda_tokens.cuh"

namespace foothill::mhc {

/// The numerator of a softmax. A logit that is not finite gives NaN.
FOOTHILL_DEVICE float share_of(float logit, float most) {
  return quick_exp2((logit - most + 0 * logit) * kLog2OfE);
}

/// Sinkhorn in registers: `Lanes` neighbours take a token, with a row of its matrix each. All lanes
/// of a warp must make each call. Those with no row hold zeros.
template <int Lanes>
class SinkhornRow {
 public:
  using Line = std::array<float, Lanes>;

  FOOTHILL_DEVICE SinkhornRow(int n, bool has_token, const SinkhornOptions& options)
      : n_(n),
        row_(thread_number() % Lanes),
        columns_(has_token && row_ < n ? n : 0),
        steps_(2 * static_cast<int>(options.iters)),
        eps_(options.eps) {}

  /// Calls `visit(column, element of the matrix)` along this lane's row, if it has one.
  template <class Visit>
  FOOTHILL_DEVICE void for_each(const Visit& visit) const {
    FOOTHILL_UNROLL
    for (int j = 0; j < Lanes; ++j) {
      if (j < columns_) visit(j, row_ * n_ + j);
    }
  }

  FOOTHILL_DEVICE Line read_row(const Source& matrix, Index token) const {
    Line line{};
    for_each([&](int j, int element) { line[j] = read(matrix, token, element); });
    return line;
  }

  FOOTHILL_DEVICE void write_row(const Sink& matrix, Index token, const Line& line) const {
    for_each([&](int j, int element) { write(matrix, token, element, line[j]); });
  }

  /// Leaves their softmax in `logits`. `steps` may be absent.
  FOOTHILL_DEVICE Line forward(Line& logits, const SinkhornSteps<Sink>& steps, Index token) const {
    float most = -std::numeric_limits<float>::infinity();
    for_each([&](int j, int) { most = fmaxf(most, logits[j]); });
    for_each([&](int j, int) { logits[j] = share_of(logits[j], most); });
    const float sum = sum_of(logits);
    Line matrix{};
    for_each([&](int j, int) { matrix[j] = (logits[j] *= quick_reciprocal(sum)) + eps_; });

    const Row<std::byte> norms = row_of(steps.norms, token, row_);
    std::byte* const sums = row_of(steps.sums, token).data + row_ * steps.sums.column_stride;
    const auto save = [&](int step, float divisor) {
      if (columns_ == 0) return;
      if (steps.sums.present())
        write_one<DType::f32>(divisor, sums + step * steps.sums.step_stride);
      if (!steps.norms.present()) return;
      for_each([&](int j, int) {
        write_one<DType::f32>(matrix[j],
                              norms.data + step * steps.norms.step_stride + j * norms.step);
      });
    };
    save(0, sum + eps_);
    for (int step = 1;; step += 2) {
      float own_column = 0;
      FOOTHILL_UNROLL
      for (int j = 0; j < Lanes; ++j) {
        const float divisor = reduce_lanes(matrix[j], Lanes) + eps_;
        matrix[j] = j < columns_ ? matrix[j] * quick_reciprocal(divisor) : 0;
        if (j == row_) own_column = divisor;
      }
      save(step, own_column);
      if (step == steps_ - 1) return matrix;
      const float divisor = sum_of(matrix) + eps_;
      for_each([&](int j, int) { matrix[j] *= quick_reciprocal(divisor); });
      save(step + 1, divisor);
    }
  }

  /// Turns the gradient of the result into that of the logits. With no `softmax` it uses the first
  /// step's matrix, which has eps added.
  template <class Tensor>
  FOOTHILL_DEVICE void backward(Line& gradient, const Line* softmax,
                                const SinkhornSteps<Tensor>& steps, Index token) const {
    struct Step {
      Line matrix{};
      float divisor = 1;
    };
    const auto norms = row_of(steps.norms, token, row_);
    const std::byte* const sums = row_of(steps.sums, token).data + row_ * steps.sums.column_stride;
    const auto recall = [&](int number) {
      Step step;
      if (columns_ > 0) step.divisor = read_one<DType::f32>(sums + number * steps.sums.step_stride);
      for_each([&](int j, int) {
        step.matrix[j] =
            read_one<DType::f32>(norms.data + number * steps.norms.step_stride + j * norms.step);
      });
      return step;
    };
    const auto centre_row = [&](const Line& matrix) {
      float mean = 0;
      for_each([&](int j, int) { mean = fmaf(gradient[j], matrix[j], mean); });
      for_each([&](int j, int) { gradient[j] -= mean; });
    };
    Step columns = recall(steps_ - 1);
    Step rows = recall(steps_ - 2);
    for (int number = steps_ - 1;; number -= 2) {
      // Read an iteration ahead, since the arithmetic is far shorter than the wait.
      const Step next_columns = recall(std::max(number - 2, 1));
      const Step next_rows = recall(std::max(number - 3, 0));
      FOOTHILL_UNROLL
      for (int j = 0; j < Lanes; ++j) {
        const float mean = reduce_lanes(gradient[j] * columns.matrix[j], Lanes);
        const float scale = __shfl_sync(kAllLanes, quick_reciprocal(columns.divisor), j, Lanes);
        gradient[j] = j < columns_ ? (gradient[j] - mean) * scale : 0;
      }
      if (number == 1) break;
      centre_row(rows.matrix);
      for_each([&](int j, int) { gradient[j] *= quick_reciprocal(rows.divisor); });
      columns = next_columns;
      rows = next_rows;
    }
    if (softmax != nullptr) rows.matrix = *softmax;
    centre_row(rows.matrix);
    for_each([&](int j, int) { gradient[j] *= rows.matrix[j]; });
  }

  /// Uses the saved steps if there are any, or else makes them from `logits` in a slot of
  /// `scratch`.
  FOOTHILL_DEVICE void differentiate(Line& gradient, Line logits,
                                     const SinkhornSteps<Source>& saved, Index token,
                                     const SinkhornSteps<Sink>& scratch, Index slot) const {
    if (saved.norms.present()) return backward(gradient, nullptr, saved, token);
    forward(logits, scratch, slot);
    backward(gradient, &logits, scratch, slot);
  }

 private:
  static FOOTHILL_DEVICE float sum_of(const Line& line) {
    float sum = line[0];
    FOOTHILL_UNROLL
    for (int j = 1; j < Lanes; ++j) sum += line[j];
    return sum;
  }

  int n_;
  int row_;
  int columns_;  // Zero with no row.
  int steps_;
  float eps_;
};

/// The grid of a kernel whose groups of lanes take tokens in turn, and the workspace in which each
/// group records Sinkhorn's steps.
class StepScratch {
 public:
  static constexpr int kThreads = 64;

  /// `iters` is 0 if nothing is recorded.
  StepScratch(WorkspaceLayout& workspace, Index tokens, Index n, Index iters) : n_(n) {
    constexpr Index kMostBytes = Index{32} << 20;
    const Index block_slots = kThreads / (n <= kFewStreams ? kFewStreams : kMhcMaxStreams);
    const Index slot_bytes = bytes_of(2 * iters * (n * n + n), DType::f32);
    blocks_ = std::min(ceil_div(tokens, block_slots),
                       ceil_div(kMostBytes, std::max<Index>(block_slots * slot_bytes, 1)));
    slots_ = blocks_ * block_slots;
    norms_ = workspace.add({2 * iters, slots_, n, n, sizeof(float)});
    sums_ = workspace.add({2 * iters, slots_, n, sizeof(float)});
  }

  Grid grid() const { return {blocks_, kThreads}; }

  SinkhornSteps<Sink> in(std::byte* workspace) const {
    // Slots are innermost, so that a warp's accesses merge.
    const auto steps = [&](Index place, Index rows) {
      constexpr Index kFloat = sizeof(float);
      const Index lines = slots_ * n_ * kFloat;
      return Sink{{.token_stride = n_ * kFloat,
                   .rows = rows,
                   .row_stride = kFloat,
                   .columns = n_,
                   .column_stride = rows > 1 ? lines : kFloat,
                   .step_stride = rows * lines,
                   .dtype = DType::f32},
                  workspace + place};
    };
    return {steps(norms_, n_), steps(sums_, 1)};
  }

 private:
  Index n_;
  Index blocks_;
  Index slots_;
  Index norms_;
  Index sums_;
};

/// Calls `visit(token, slot)` from every lane of a StepScratch's grid. A token may be past the end.
template <int Lanes, class Visit>
FOOTHILL_DEVICE void for_each_token(Index tokens, const Visit& visit) {
  constexpr Index kBlockSlots = StepScratch::kThreads / Lanes;
  for (Index first = block_number() * kBlockSlots; first < tokens;
       first += block_count() * kBlockSlots)
    visit(first + thread_number() / Lanes, grid_thread() / Lanes);
}

}  // namespace foothill::mhc
