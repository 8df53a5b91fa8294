// Flags, barriers and atomics.

#include <algorithm>

#include "kernel/cores.h"

namespace foothill::kit {
namespace {

using AscendC::HardEvent;

pipe_t sender(HardEvent event) { return static_cast<pipe_t>(static_cast<int>(event) / kStages); }
pipe_t receiver(HardEvent event) { return static_cast<pipe_t>(static_cast<int>(event) % kStages); }

RunningCore::Flag& flag_of(RunningCore& core, const Call& call, HardEvent event, int id) {
  if (id < 0 || id >= kEventIds)
    core.fail(call, "the event's id is {}, but must be 0 to {}", id, kEventIds - 1);
  return core.flags.at(static_cast<std::size_t>(event)).at(id);
}

void order_all_stages(Clocks& clocks) {
  constexpr std::array kAll{PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3};
  for (const pipe_t stage : kAll) clocks.order(stage, PIPE_S);
  for (const pipe_t stage : kAll) clocks.order(PIPE_S, stage);
}

}  // namespace

void RunningCore::check_settled() {
  for (const auto& of_event : flags) {
    for (const Flag& flag : of_event) {
      if (flag.set) fail(*flag.set, "no WaitFlag took this flag before the kernel ended");
    }
  }
  if (atomic_call)
    warn(*atomic_call, "atomics are still on when the kernel ends: call SetAtomicNone");
}

void order_stage(const Call& call, pipe_t stage) {
  RunningCore& core = RunningCore::of(call);
  if (stage == PIPE_S) core.fail(call, "PIPE_S has no barrier");
  stage == PIPE_ALL ? order_all_stages(core.clocks) : core.clocks.order(stage, stage);
}

void set_flag(const Call& call, HardEvent event, int id) {
  RunningCore& core = RunningCore::of(call);
  RunningCore::Flag& flag = flag_of(core, call, event, id);
  if (flag.set)
    core.fail(call, "flag {} was set at {}, and no WaitFlag has taken it", id,
              to_string(flag.set->where));
  flag.set = call;
  flag.signal = core.clocks.signal(sender(event));
}

void wait_flag(const Call& call, HardEvent event, int id) {
  RunningCore& core = RunningCore::of(call);
  RunningCore::Flag& flag = flag_of(core, call, event, id);
  if (!flag.set) {
    core.fail(call, "flag {} of {}_{} is not set, so a device would wait for ever", id,
              kStageNames.at(sender(event)), kStageNames.at(receiver(event)));
  }
  flag.set.reset();
  core.clocks.await(receiver(event), flag.signal);
  // The scalar stage issues every call, so none can start before its wait ends.
  for (const pipe_t stage : {PIPE_V, PIPE_MTE2, PIPE_MTE3}) {
    if (receiver(event) == PIPE_S) core.clocks.await(stage, flag.signal);
  }
}

AscendC::TEventID free_event(const Call& call, HardEvent event, bool reserves) {
  RunningCore& core = RunningCore::of(call);
  auto& flags = core.flags.at(static_cast<std::size_t>(event));
  auto* const found = std::ranges::find(flags, false, &RunningCore::Flag::reserved);
  if (found == flags.end()) core.fail(call, "all {} ids of this event are reserved", kEventIds);
  found->reserved = reserves;
  return static_cast<AscendC::TEventID>(found - flags.begin());
}

void release_event(const Call& call, HardEvent event, int id) {
  flag_of(RunningCore::of(call), call, event, id).reserved = false;
}

void meet_cores(const Call& call, Index cores) {
  RunningCore& core = RunningCore::of(call);
  if (cores < 0 || cores > core.launch.cores)
    core.fail(call, "it is for {} cores, but the launch has {}", cores, core.launch.cores);
  order_all_stages(core.clocks);
  core.phase = core.cores.meet(core, call, cores == 0 ? core.launch.cores : cores);
}

void set_atomic(const Call& call, Atomic atomic, DType dtype) {
  RunningCore& core = RunningCore::of(call);
  if (atomic != Atomic::none)
    core.expect_dtype(call, dtype, kFloats | DTypeSet{DType::i8, DType::i16, DType::i32});
  core.atomic = atomic;
  core.atomic_dtype = dtype;
  core.atomic_call = atomic == Atomic::none ? std::nullopt : std::optional(call);
}

}  // namespace foothill::kit
