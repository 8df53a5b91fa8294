#include "ops/gru/cuda_call.cuh"

#include <algorithm>
#include <utility>

namespace foothill::rnn {
namespace {

constexpr int kThreads = 256;

/// The values travel as a kernel's arguments, so that a graph keeps its own copy of them.
struct Upload {
  Index* to;
  int count;
  std::array<Index, 480> values;
};

FOOTHILL_KERNEL(kThreads) upload(const __grid_constant__ Upload a) {
  for (int i = thread_number(); i < a.count; i += kThreads) a.to[i] = a.values[i];
}

}  // namespace

Index Call::weights_staging_bytes(Param which) const {
  Index most = 0;
  for (Index slot = 0; slot < sizes().slots(); ++slot)
    most = std::max(most, weights(slot, which).staging_bytes());
  return most;
}

Steps Call::steps(const Contract& op, Index place) const {
  const Sizes& s = sizes();
  if (!s.packed) return {s.steps, s.batch};
  const Integers& counts = problem_.batch_sizes;
  const HostIntegers values(op, "batch_sizes", counts, launch_->input(launch_->inputs.size() - 1));
  check_batch_sizes(op, s, counts, values.data());
  auto* const starts = reinterpret_cast<Index*>(at(place));
  Upload some{starts, 0, {}};
  for (Index time = 0, row = 0; time <= s.steps; ++time) {
    some.values[some.count++] = row;
    if (time < s.steps) row += counts.at(values.data(), time);
    if (time < s.steps && some.count < std::ssize(some.values)) continue;
    launch(upload, {1, kThreads}, some);
    some.to += std::exchange(some.count, 0);
  }
  return {s.steps, s.batch, starts};
}

}  // namespace foothill::rnn
