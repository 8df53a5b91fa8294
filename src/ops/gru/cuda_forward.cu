// Each layer projects all of its input in one product for each direction, and then recurs.

#include "cuda/number.cuh"
#include "ops/gru/cuda_recurrence.cuh"

namespace foothill::rnn {
namespace {

#include "ops/gru/formula-inl.h"

struct ForwardCell {
  static constexpr CellShape kShape{false, kGates, kGates, 1};

  View weights;
  const float* inputs;
  View input_bias;
  View hidden_bias;
  View hx;
  View hy;
  View output;
  std::array<View, kGruSavedKinds> saved;

  /// After the state come the biases of r, z, n and hn.
  FOOTHILL_DEVICE CellState start(Index sample, int unit, int hidden) const {
    const auto bias = [&](const View& which, Kind gate) {
      return read(which, 0, 0, gate * hidden + unit);
    };
    return {read(hx, 0, sample, unit), bias(input_bias, kR) + bias(hidden_bias, kR),
            bias(input_bias, kZ) + bias(hidden_bias, kZ), bias(input_bias, kN),
            bias(hidden_bias, kN)};
  }

  static FOOTHILL_DEVICE std::array<float, 1> advance(Record& record,
                                                      const std::array<float, kGates>& sums,
                                                      CellState& state) {
    const CellValues& projected = record.values;
    const GruGates gates =
        gru_gates({Floats(projected[kR] + state[1]), Floats(projected[kZ] + state[2]),
                   Floats(projected[kN] + state[3])},
                  {Floats(sums[kR]), Floats(sums[kZ]), Floats(sums[kN] + state[4])});
    const float next = gru_state(gates, Floats(state[0])).value;
    record.values = {gates.r.value, gates.z.value, gates.n.value, gates.hn.value, next};
    return {state[0] = record.has_step ? next : state[0]};
  }

  FOOTHILL_DEVICE void write_results(const Turn& turn, const CellValues& values) const {
    write(output, turn.step.position, turn.sample, turn.unit, values[kH]);
    if (saved[0].data == nullptr) return;
    FOOTHILL_UNROLL
    for (int kind = 0; kind < kGruSavedKinds; ++kind)
      write_float(output.dtype, values[kind],
                  address_of(saved[kind], turn.step.position, turn.sample, turn.unit));
  }

  FOOTHILL_DEVICE void finish(Index sample, int unit, int /*hidden*/,
                              const CellState& state) const {
    write(hy, 0, sample, unit, state[0]);
  }
};

struct GpuForward : ForwardProblem {
  explicit GpuForward(Problem problem) : ForwardProblem{std::move(problem)} {
    const Call call(*this);
    WorkspaceLayout workspace(kForward);
    split = {kForward, workspace, sizes, ForwardCell::kShape,
             call.weights_staging_bytes(kHiddenWeights)};
    blas = workspace.add({blas_workspace_bytes()});
    starts = workspace.add({sizes.packed ? sizes.steps + 1 : 0, sizeof(Index)});
    staged_weights = workspace.add({call.weights_staging_bytes(kInputWeights)});
    // The recurrence reads only the projections, so a layer's output can replace its input.
    activations = workspace.add({std::max(
        call.sequence(call.input(kX), sizes.input).staging_bytes(),
        sizes.layers > 1 ? call.sequence({}, sizes.input_of(1)).dense_bytes(sizes.dtype) : 0)});
    for (Index d = 0; d < sizes.directions; ++d)
      projections[d] =
          workspace.add({call.sequence({}, kGates * sizes.hidden).dense_bytes(DType::f32)});
    workspace_bytes = workspace.bytes();
  }

  void operator()(const Launch& addresses) const {
    const Call call(*this, &addresses);
    Recurrence<ForwardCell> all{{},
                                call.steps(kForward, starts),
                                static_cast<int>(sizes.hidden),
                                static_cast<int>(sizes.directions),
                                split,
                                call.at(0)};
    Table input = call.sequence(call.input(kX), sizes.input).staged(call.at(activations));
    for (Index layer = 0; layer < sizes.layers; ++layer) {
      Table output = call.sequence(call.output(kOutput), sizes.input_of(1));
      if (layer < sizes.layers - 1) output = output.dense(call.at(activations), sizes.dtype);
      for (Index d = 0; d < sizes.directions; ++d) {
        const Index slot = layer * sizes.directions + d;
        const Table projected =
            call.sequence({}, kGates * sizes.hidden).dense(call.at(projections[d]), DType::f32);
        multiply(
            input.matrix(),
            call.weights(slot, kInputWeights).staged(call.at(staged_weights)).matrix().transposed(),
            projected, false, call.at(blas));
        ForwardCell& cell = all.cells[d];
        cell = {call.param(slot, kHiddenWeights),
                reinterpret_cast<const float*>(projected.view.data),
                call.param(slot, kInputBias),
                call.param(slot, kHiddenBias),
                matrix_of(call.input(hx()), slot),
                matrix_of(call.output(kHy), slot),
                output.view.from_column(d * sizes.hidden),
                {}};
        for (int kind = 0; saves() && kind < kGruSavedKinds; ++kind)
          cell.saved[kind] = call.output(kSaved + sizes.saved(slot, static_cast<Kind>(kind)));
      }
      recur(all, call, layer, call.at(blas));
      input = output;
    }
  }

  GpuSplit split;

  // Places in the workspace.
  Index blas = 0;
  Index starts = 0;
  Index staged_weights = 0;
  Index activations = 0;
  std::array<Index, 2> projections{};  ///< By direction.

  std::size_t workspace_bytes = 0;
};

}  // namespace

Job plan_forward_cuda(Problem problem) {
  GpuForward plan(std::move(problem));
  const std::size_t bytes = plan.workspace_bytes;
  return {std::move(plan), bytes};
}

}  // namespace foothill::rnn
