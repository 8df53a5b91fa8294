#include <algorithm>
#include <atomic>

#include "ops/gru/backward.h"

namespace foothill::rnn {
namespace {

constexpr Index kRows = BackwardPlan::kTaskRows;
constexpr Index kDepth = BackwardPlan::kTaskDepth;
constexpr Index kStagedPitch = bytes_of(kRows, DType::f32);

class Worker {
 public:
  Worker(const BackwardLayer& at, Index worker)
      : at_(at),
        plan_(at.plan),
        result_(cpu::dense_rows(at.workspace + plan_.worker_results, plan_.input_pitch)
                    .at(worker * plan_.result_rows, 0)),
        staged_(cpu::dense_rows(at.workspace + plan_.worker_gates, kStagedPitch)
                    .at(worker * kDepth, 0)) {}

  /// The gradients of some units of one gate, in one matrix of weights and in its bias.
  void differentiate_params(Index direction, Param weights, Kind gate, cpu::Range units) const {
    const Sizes& sizes = plan_.sizes;
    const bool of_input = weights == kInputWeights;
    const Group group = gate == kR ? kGroupR : gate == kZ ? kGroupZ : of_input ? kGroupN : kGroupHn;
    const cpu::Rows<std::byte> all_gates = at_.gates(direction, group);
    const auto gates = cpu::dense_rows(all_gates.data, all_gates.pitch).at(0, units.begin);
    const cpu::Rows<std::byte> operand =
        of_input ? cpu::Rows<std::byte>{at_.workspace + plan_.wide_input, plan_.input_pitch}
                 : at_.gates(direction, kGroupPrevious);
    const Index width = of_input ? sizes.input_of(at_.layer) : sizes.hidden;

    alignas(cpu::kLineBytes) std::array<std::byte, kStagedPitch> sums{};
    const auto bias = cpu::dense_rows(sums.data(), 0);
    for (Index row = 0; row == 0 || row < sizes.rows; row += kDepth) {
      // Staging turns a page for every row into a few pages in all.
      const Index depth = std::min(kDepth, sizes.rows - row);
      cpu::transfer(staged_, gates.at(row, 0),
                    {depth, round_up(units.size(), plan_.plain.lanes())});
      add_product(result_, row > 0, staged_.transposed(), units.size(),
                  {operand[row], operand.pitch}, {depth, width});
      if (sizes.bias) add_product(bias, true, ones(), 1, staged_.rows(), {depth, units.size()});
    }

    const auto gradient = [&](Param which) {
      return at_.bound.output(BackwardPlan::kGradParams +
                              sizes.param(at_.slot(direction), which))[0];
    };
    const Index first = gate * sizes.hidden + units.begin;
    cpu::transfer(gradient(weights).at(first, 0), result_, {units.size(), width});
    if (sizes.bias)
      cpu::transfer(gradient(of_input ? kInputBias : kHiddenBias).at(0, first), bias,
                    {1, units.size()});
  }

  void differentiate_input(cpu::Range rows, cpu::Range panels) const {
    const cpu::Factor& factor = plan_.input_factor(at_.layer);
    const auto below = cpu::dense_rows(at_.workspace + plan_.grad_input, plan_.input_pitch);
    const cpu::Rows<std::byte> sum = (at_.layer == 0 ? result_ : below.at(rows.begin, 0)).rows();
    for (Index direction = 0; direction < plan_.sizes.directions; ++direction) {
      const cpu::Rows<std::byte> gates = at_.gates(direction, kGroupN);
      factor.multiply({{gates[rows.begin], gates.pitch, sizeof(float)},
                       at_.workspace + plan_.packed_input.at(direction),
                       direction == 0 ? cpu::Rows<std::byte>{} : sum,
                       sum,
                       rows.size(),
                       panels});
    }
    if (at_.layer > 0) return;
    const cpu::Range own = factor.columns(panels);
    for_each_batch_run(
        plan_.sizes, rows, [&, to = at_.bound.output(BackwardPlan::kGradX)](const Run& run) {
          cpu::transfer(run.in(to).at(0, own.begin), run.rows.of(result_).at(0, own.begin),
                        {run.rows.count, own.size()});
        });
  }

 private:
  static cpu::Matrix<const std::byte> ones() {
    static constexpr float kOne = 1;
    return {{reinterpret_cast<const std::byte*>(&kOne), 0, 0}, DType::f32};
  }

  void add_product(const cpu::Matrix<std::byte>& out, bool keeps,
                   const cpu::Matrix<const std::byte>& left, Index rows, cpu::Rows<std::byte> right,
                   cpu::TileSize size) const {
    const cpu::Factor factor = plan_.plain.of_rows(size, right.pitch);
    factor.multiply({left,
                     right.data,
                     keeps ? out.rows() : cpu::Rows<std::byte>{},
                     out.rows(),
                     rows,
                     {0, factor.panels()}});
  }

  const BackwardLayer& at_;
  const BackwardPlan& plan_;
  cpu::Matrix<std::byte> result_;
  cpu::Matrix<std::byte> staged_;
};

}  // namespace

void run_products(const BackwardLayer& layer) {
  const Sizes& sizes = layer.sizes();
  const Index workers = layer.plan.workers;
  const Index lanes = layer.plan.plain.lanes();
  const Index unit_blocks = ceil_div(sizes.hidden, kRows);
  const Index param_tasks = sizes.directions * 2 * kGates * unit_blocks;
  const Index panels = layer.plan.input_factor(layer.layer).panels();
  const Index row_blocks = layer.wants_grad_input() ? ceil_div(sizes.rows, kRows) : 0;
  const Index column_blocks = std::min(row_blocks < workers ? workers : 1, panels);

  // The long tasks come first, so that the short ones fill the gaps.
  std::atomic<Index> next_task = 0;
  cpu::parallel_for(workers, workers, [&](Index number, Index /*end*/) {
    const Worker worker(layer, number);
    Index task = next_task++;
    for (; task < param_tasks; task = next_task++) {
      const cpu::Range vectors =
          cpu::share(ceil_div(sizes.hidden, lanes), unit_blocks, task % unit_blocks);
      const Index matrix = task / unit_blocks / kGates;
      worker.differentiate_params(
          matrix / 2, static_cast<Param>(matrix % 2),
          static_cast<Kind>(task / unit_blocks % kGates),
          {vectors.begin * lanes, std::min(vectors.end * lanes, sizes.hidden)});
    }
    for (; (task -= param_tasks) < row_blocks * column_blocks; task = next_task++) {
      const Index row = task / column_blocks * kRows;
      worker.differentiate_input({row, std::min(row + kRows, sizes.rows)},
                                 cpu::share(panels, column_blocks, task % column_blocks));
    }
  });
}

}  // namespace foothill::rnn
