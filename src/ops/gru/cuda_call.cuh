#pragma once

#include "core/workspace_layout.h"
#include "ops/gru/cuda_tables.cuh"

namespace foothill::rnn {

/// Where a step lies.
struct StepRows {
  Index position;   ///< Its matrix in a sequence: the time, or if packed the first row.
  Index first_row;  ///< Counting the rows of all steps before it.
  Index samples;
};

struct Steps {
  Index count = 0;
  Index batch = 0;
  const Index* starts = nullptr;  ///< If packed, the first row of each step, and then the end.

  FOOTHILL_DEVICE StepRows operator[](Index time) const {
    if (starts == nullptr) return {time, time * batch, batch};
    const Index start = starts[time];
    return {start, start, starts[time + 1] - start};
  }
};

/// A problem's tensors and workspace, for one run. For planning, it has no addresses.
class Call {
 public:
  explicit Call(const Problem& problem, const Launch* launch = nullptr)
      : problem_(problem), launch_(launch) {}

  View input(Index i) const {
    return {problem_.inputs[i],
            launch_ == nullptr ? nullptr : const_cast<std::byte*>(launch_->input(i))};
  }
  View output(Index i) const {
    return {problem_.outputs[i], launch_ == nullptr ? nullptr : launch_->output(i)};
  }
  std::byte* at(Index place) const { return WorkspaceLayout::start(launch_->workspace) + place; }

  const Sizes& sizes() const { return problem_.sizes; }
  Table sequence(const View& view, Index columns) const {
    return Table::of_sequence(view, sizes(), columns);
  }

  /// No address for a bias that there is not.
  View param(Index slot, Param which) const {
    return which < sizes().params_per_slot() ? input(Problem::kParams + sizes().param(slot, which))
                                             : View{};
  }

  /// Takes the weights, or their gradient.
  Table weights(const View& view, Index slot, Param which) const {
    return Table::of_matrix(
        view, kGates * sizes().hidden,
        which == kHiddenWeights ? sizes().hidden : sizes().input_of(slot / sizes().directions));
  }
  Table weights(Index slot, Param which) const { return weights(param(slot, which), slot, which); }

  /// The most that any slot's weights need staged.
  Index weights_staging_bytes(Param which) const;

  /// Checks any batch sizes, and queues their way to `place`.
  Steps steps(const Contract& op, Index place) const;

 private:
  const Problem& problem_;
  const Launch* launch_;
};

}  // namespace foothill::rnn
