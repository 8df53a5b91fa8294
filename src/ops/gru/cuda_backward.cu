// A step's gradients are all multiples of that of its state. Each layer first works out those
// factors for every row at once, so that little is left for the recurrence. Then come the products.

#include "cuda/number.cuh"
#include "cuda/reduce.cuh"
#include "ops/gru/cuda_recurrence.cuh"

namespace foothill::rnn {
namespace {

#include "ops/gru/formula-inl.h"

constexpr int kThreads = 256;

/// A row's inputs to the recurrence, after the factors of r, z, n and hn.
enum Input : std::uint8_t { kCarried = kHn + 1, kGradOutput, kInputs };

struct BackwardCell {
  static constexpr CellShape kShape{true, kInputs, 1, kGates};

  View weights;
  float* inputs;
  View grad_hy;
  View grad_hx;
  /// The gradients of the input's projections, and of the state's. In 16 bits, each row goes on
  /// with what rounding took from them, which would otherwise pile up in the sums over all rows.
  std::array<View, 2> gates;
  float* bias_sums;  ///< [sample][r, z, n, hn][unit]

  FOOTHILL_DEVICE CellState start(Index sample, int unit, int /*hidden*/) const {
    return {read(grad_hy, 0, sample, unit)};
  }

  static FOOTHILL_DEVICE std::array<float, kGates> advance(Record& record,
                                                           const std::array<float, 1>& sums,
                                                           CellState& state) {
    state[0] += sums[0];
    if (!record.has_step) return {};
    CellValues& of = record.values;
    const float gradient = state[0] + of[kGradOutput];
    state[0] = gradient * of[kCarried];
    FOOTHILL_UNROLL
    for (int kind = kR; kind <= kHn; ++kind) state[1 + kind] += of[kind] *= gradient;
    return {of[kR], of[kZ], of[kHn]};
  }

  FOOTHILL_DEVICE void write_results(const Turn& turn, const CellValues& of) const {
    const Index at = turn.row() * gates[0].row_stride + turn.unit * gates[0].column_stride;
    const auto record = [&]<DType T>() {
      FOOTHILL_UNROLL
      for (int i = 0; i < 2 * kGates; ++i) {
        const float value = of[i == kGates + kN ? int{kHn} : i % kGates];
        const auto rounded = narrow<T, 1>({value});
        const int gate_bytes = turn.hidden * (bits(T) / 8);
        std::byte* const address = gates[i / kGates].data + at + i % kGates * gate_bytes;
        write_aligned(rounded, address);
        const float lost = value - value_of(rounded, 0);
        if (T != DType::f32)
          write_one<T>(fabsf(lost) <= fabsf(value) ? lost : 0, address + kGates * gate_bytes);
      }
    };
    with_float(gates[0].dtype, record);
  }

  FOOTHILL_DEVICE void finish(Index sample, int unit, int hidden, const CellState& state) const {
    write(grad_hx, 0, sample, unit, state[0]);
    FOOTHILL_UNROLL
    for (int kind = kR; kind <= kHn; ++kind)
      bias_sums[(sample * (kHn + 1) + kind) * hidden + unit] = state[1 + kind];
  }
};

struct Preparation {
  std::array<View, kGruSavedKinds> saved;
  View grad_output;
  View hx;
  View previous;  ///< Gets each row's state before its step.
  float* inputs;
  Steps steps;
  Index cells;
  bool is_reversed;
  Divider units;
  Divider batch;
};

FOOTHILL_KERNEL(kThreads) prepare_rows(const __grid_constant__ Preparation a) {
  const Division cell = a.units(grid_thread());
  const Index row = cell.quotient;
  const Index unit = cell.remainder;
  if (grid_thread() >= a.cells) return;
  Index time = a.steps.starts == nullptr ? a.batch(row).quotient : 0;
  for (Index last = a.steps.starts == nullptr ? time : a.steps.count - 1; time < last;) {
    const Index middle = last - (last - time) / 2;
    a.steps.starts[middle] <= row ? time = middle : last = middle - 1;
  }
  const StepRows step = a.steps[time];
  const Index sample = row - step.first_row;
  const Index time_before = time + (a.is_reversed ? 1 : -1);
  const StepRows before =
      time_before >= 0 && time_before < a.steps.count ? a.steps[time_before] : StepRows{};
  const float previous = sample < before.samples ? read(a.saved[kH], before.position, sample, unit)
                                                 : read(a.hx, 0, sample, unit);
  const auto saved = [&](Kind kind) {
    return Floats(read(a.saved[kind], step.position, sample, unit));
  };
  const GruGradients of =
      gru_gradients({saved(kR), saved(kZ), saved(kN), saved(kHn)}, Floats(previous), Floats(1));
  const std::array<float, kInputs> inputs{
      of.projections.r.value, of.projections.z.value,
      of.projections.n.value, of.projections.hn.value,
      of.previous.value,      read(a.grad_output, step.position, sample, unit)};
  const auto hidden = static_cast<int>(a.units.divisor());
  FOOTHILL_UNROLL
  for (int i = 0; i < kInputs; ++i)
    a.inputs[row * input_pitch(BackwardCell::kShape, hidden) + i * hidden + unit] = inputs[i];
  write(a.previous, step.position, sample, unit, previous);
}

struct BiasSums {
  const float* by_sample;
  Index batch;
  Index hidden;
  View of_input;
  View of_state;
};

/// Lanes take columns, and warps take samples.
FOOTHILL_KERNEL(kThreads) sum_biases(const __grid_constant__ BiasSums a) {
  const Index column = block_number() * kWarp + thread_number() % kWarp;
  const Index columns = (kHn + 1) * a.hidden;
  float sum = 0;
  for (Index sample = thread_number() / kWarp; column < columns && sample < a.batch;
       sample += kThreads / kWarp)
    sum += a.by_sample[sample * columns + column];
  sum = add_across_warps(sum);
  if (thread_number() >= kWarp || column >= columns) return;
  if (column < kHn * a.hidden) write(a.of_input, 0, 0, column, sum);
  if (column < kN * a.hidden) write(a.of_state, 0, 0, column, sum);
  if (column >= kHn * a.hidden) write(a.of_state, 0, 0, column - a.hidden, sum);
}

class GpuBackward : BackwardProblem {
 public:
  explicit GpuBackward(Problem problem) : BackwardProblem{std::move(problem)} {
    const Call call(*this);
    const auto rows = [&](Index columns, DType dtype) {
      return call.sequence({}, columns).dense_bytes(dtype);
    };
    WorkspaceLayout workspace(kBackward);
    split_ = {kBackward, workspace, sizes, BackwardCell::kShape,
              call.weights_staging_bytes(kHiddenWeights)};
    blas_ = workspace.add({blas_workspace_bytes()});
    starts_ = workspace.add({sizes.packed ? sizes.steps + 1 : 0, sizeof(Index)});
    Index staging = call.weights_staging_bytes(kInputWeights);
    for (Index slot = 0; slot < sizes.slots(); ++slot) {
      for (const Param which : {kInputWeights, kHiddenWeights})
        staging = std::max(
            staging,
            needs_staging(grad_weights(call, slot, which))
                ? staged_gradient(grad_weights(call, slot, which), nullptr).dense_bytes(DType::f32)
                : 0);
    }
    staged_weights_ = workspace.add({staging});
    staged_input_ = workspace.add({std::max(
        x(call).staging_bytes(), sizes.layers > 1 ? rows(sizes.input_of(1), sizes.dtype) : 0)});
    grad_input_ = workspace.add({rows(sizes.widest_input(), DType::f32)});
    for (Index d = 0; d < sizes.directions; ++d) {
      places_[d] = {workspace.add({rows(kInputs * sizes.hidden, DType::f32)}),
                    workspace.add({rows(sizes.hidden, sizes.dtype)}),
                    {workspace.add({rows(gate_columns(), sizes.dtype)}),
                     workspace.add({rows(gate_columns(), sizes.dtype)})},
                    workspace.add({sizes.batch, kHn + 1, sizes.hidden, sizeof(float)})};
    }
    workspace_bytes_ = workspace.bytes();
  }

  std::size_t workspace_bytes() const { return workspace_bytes_; }

  void operator()(const Launch& addresses) const {
    const Call call(*this, &addresses);
    Recurrence<BackwardCell> all{{},
                                 call.steps(kBackward, starts_),
                                 static_cast<int>(sizes.hidden),
                                 static_cast<int>(sizes.directions),
                                 split_,
                                 call.at(0)};
    View incoming = call.input(grad_output());
    for (Index layer = sizes.layers - 1; layer >= 0; --layer) {
      for (Index d = 0; d < sizes.directions; ++d)
        all.cells[d] = prepare(call, layer, d, incoming, all.steps);
      recur(all, call, layer, call.at(blas_));
      const Table input = input_of(call, layer);
      for (Index d = 0; d < sizes.directions; ++d)
        differentiate_params(call, layer * sizes.directions + d, d, input);
      incoming = differentiate_input(call, layer);
    }
  }

 private:
  /// One direction's, in the workspace.
  struct Places {
    Index inputs;
    Index previous;
    std::array<Index, 2> gates;
    Index bias_sums;
  };

  bool has_remainders() const { return sizes.dtype != DType::f32; }
  Index gate_columns() const { return (has_remainders() ? 2 : 1) * kGates * sizes.hidden; }
  bool needs_staging(const Table& gradient) const { return has_remainders() || !gradient.pitch(); }
  Table staged_gradient(const Table& gradient, std::byte* memory) const {
    return Table::of_matrix({}, gate_columns(), gradient.columns).dense(memory, DType::f32);
  }

  Table x(const Call& call) const { return call.sequence(call.input(kX), sizes.input); }
  View grad_param(const Call& call, Index slot, Param which) const {
    return call.output(kGradParams + sizes.param(slot, which));
  }
  Table grad_weights(const Call& call, Index slot, Param which) const {
    return call.weights(grad_param(call, slot, which), slot, which);
  }
  Table previous(const Call& call, Index d) const {
    return call.sequence({}, sizes.hidden).dense(call.at(places_[d].previous), sizes.dtype);
  }
  Table gates(const Call& call, Index d, Param which) const {
    return call.sequence({}, gate_columns()).dense(call.at(places_[d].gates[which]), sizes.dtype);
  }

  BackwardCell prepare(const Call& call, Index layer, Index d, const View& incoming,
                       const Steps& steps) const {
    const Index slot = layer * sizes.directions + d;
    Preparation rows{{},
                     incoming.from_column(d * sizes.hidden),
                     matrix_of(call.input(hx()), slot),
                     previous(call, d).view,
                     reinterpret_cast<float*>(call.at(places_[d].inputs)),
                     steps,
                     sizes.rows * sizes.hidden,
                     d == 1,
                     Divider(sizes.hidden),
                     Divider(sizes.batch)};
    for (int kind = 0; kind < kGruSavedKinds; ++kind)
      rows.saved[kind] = call.input(saved(slot, static_cast<Kind>(kind)));
    launch(prepare_rows, {ceil_div(rows.cells, kThreads), kThreads}, rows);
    return {call.param(slot, kHiddenWeights),
            rows.inputs,
            matrix_of(call.input(grad_hy()), slot),
            matrix_of(call.output(kGradHx), slot),
            {gates(call, d, kInputWeights).view, gates(call, d, kHiddenWeights).view},
            reinterpret_cast<float*>(call.at(places_[d].bias_sums))};
  }

  Table input_of(const Call& call, Index layer) const {
    if (layer == 0) return x(call).staged(call.at(staged_input_));
    const auto state = [&](Index d) {
      return call.sequence(call.input(saved((layer - 1) * sizes.directions + d, kH)), sizes.hidden);
    };
    if (sizes.directions == 1) return state(0).staged(call.at(staged_input_));
    const Table both =
        call.sequence({}, sizes.input_of(layer)).dense(call.at(staged_input_), sizes.dtype);
    for (const Index d : {0, 1}) copy(state(d), both.some_columns(d * sizes.hidden, sizes.hidden));
    return both;
  }

  void differentiate_params(const Call& call, Index slot, Index d, const Table& input) const {
    for (const Param which : {kInputWeights, kHiddenWeights}) {
      const Table gradient = grad_weights(call, slot, which);
      const Table result =
          needs_staging(gradient) ? staged_gradient(gradient, call.at(staged_weights_)) : gradient;
      multiply(gates(call, d, which).matrix().transposed(),
               (which == kInputWeights ? input : previous(call, d)).matrix(), result, false,
               call.at(blas_));
      if (needs_staging(gradient))
        copy(result, gradient, has_remainders() ? matrix_of(result.view, gradient.rows()) : View{});
    }
    if (!sizes.bias) return;
    const BiasSums sums{reinterpret_cast<float*>(call.at(places_[d].bias_sums)), sizes.batch,
                        sizes.hidden, grad_param(call, slot, kInputBias),
                        grad_param(call, slot, kHiddenBias)};
    launch(sum_biases,
           {ceil_div((kHn + 1) * sizes.hidden, kWarp), kThreads, bytes_of(kThreads, DType::f32)},
           sums);
  }

  View differentiate_input(const Call& call, Index layer) const {
    const Table grad_x = call.sequence(call.output(kGradX), sizes.input_of(layer));
    if (layer == 0 && grad_x.view.data == nullptr) return {};
    // The directions' shares are added before they are rounded.
    const bool is_direct =
        layer == 0 && grad_x.pitch() && (sizes.directions == 1 || sizes.dtype == DType::f32);
    const Table result = is_direct ? grad_x : grad_x.dense(call.at(grad_input_), DType::f32);
    for (Index d = 0; d < sizes.directions; ++d) {
      const Table weights = call.weights(layer * sizes.directions + d, kInputWeights)
                                .staged(call.at(staged_weights_));
      multiply(gates(call, d, kInputWeights).some_columns(0, kGates * sizes.hidden).matrix(),
               weights.matrix(), result, d > 0, call.at(blas_));
    }
    if (layer == 0 && !is_direct) copy(result, grad_x);
    return result.view;
  }

  GpuSplit split_;
  Index blas_ = 0;
  Index starts_ = 0;
  Index staged_weights_ = 0;
  Index staged_input_ = 0;
  Index grad_input_ = 0;
  std::array<Places, 2> places_{};
  std::size_t workspace_bytes_ = 0;
};

}  // namespace

Job plan_backward_cuda(Problem problem) {
  GpuBackward plan(std::move(problem));
  const std::size_t bytes = plan.workspace_bytes();
  return {std::move(plan), bytes};
}

}  // namespace foothill::rnn
