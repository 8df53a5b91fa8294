#include "ops/gru/gates.h"

#include "cpu/targets.h"
#include "ops/gru/problem.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/gru/gates.cpp"
#include <hwy/foreach_target.h>

#include "cpu/math-inl.h"
#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {
namespace {

#include "ops/gru/formula-inl.h"

using rnn::BackwardGates;
using rnn::ForwardGates;

void forward_gates(const ForwardGates& given, cpu::Range rows, cpu::Range columns) {
  for_each_block(rows, columns, [given](const auto& block) FOOTHILL_LAMBDA {
    const auto& [gates, recurrent, previous, next, group, saves] = given;
    const auto projections = [&](auto from) FOOTHILL_LAMBDA {
      return GruProjections{block.load(from, rnn::kR * group), block.load(from, rnn::kZ * group),
                            block.load(from, rnn::kN * group)};
    };
    const GruGates unit = gru_gates(projections(gates), projections(recurrent));
    const Floats state = gru_state(unit, block.load(previous));
    block.store(state, next);
    block.store(state, gates, saves ? rnn::kH * group : 0);
    if (!saves) return;
    block.store(unit.r, gates, rnn::kR * group);
    block.store(unit.z, gates, rnn::kZ * group);
    block.store(unit.n, gates, rnn::kN * group);
    block.store(unit.hn, gates, rnn::kHn * group);
  });
}

void backward_gates(const BackwardGates& given, cpu::Range rows, cpu::Range columns) {
  for_each_block(rows, columns, [given](const auto& block) FOOTHILL_LAMBDA {
    const auto& [gates, grad_output, carry, group] = given;
    const auto saved = [&](rnn::Group which)
                           FOOTHILL_LAMBDA { return block.load(gates, which * group); };
    const GruGradients gradients = gru_gradients(
        {saved(rnn::kGroupR), saved(rnn::kGroupZ), saved(rnn::kGroupN), saved(rnn::kGroupHn)},
        saved(rnn::kGroupPrevious), block.load(grad_output) + block.load(carry));
    block.store(gradients.projections.r, gates, rnn::kGroupR * group);
    block.store(gradients.projections.z, gates, rnn::kGroupZ * group);
    block.store(gradients.projections.n, gates, rnn::kGroupN * group);
    block.store(gradients.projections.hn, gates, rnn::kGroupHn * group);
    block.store(gradients.previous, carry);
  });
}

}  // namespace

rnn::GateKernels gate_kernels() { return {forward_gates, backward_gates}; }

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace foothill {

HWY_EXPORT(gate_kernels);

rnn::GateKernels rnn::gate_kernels() { return HWY_DYNAMIC_DISPATCH(gate_kernels)(); }

}  // namespace foothill
#endif
