#include "kernel/running_core.h"

#include "ascendc/kernel/entry.h"

namespace foothill::kit {

thread_local RunningCore* RunningCore::current = nullptr;

std::string to_string(const Where& where) { return fmt::format("{}:{}", where.file, where.line); }

RunningCore& RunningCore::of(const Call& call) {
  if (current == nullptr)
    throw Fault(fmt::format("{}: {}: no kernel is running on this thread", to_string(call.where),
                            call.name));
  return *current;
}

std::string RunningCore::message(const Call& call, std::string_view text) const {
  return fmt::format("{}: core {}: {}: {}", to_string(call.where), number, call.name, text);
}

void RunningCore::report_race(const Use& use, const Use& rival, std::string_view what) {
  const std::string race = fmt::format(
      "{} in stage {}, which {} at {} {} in stage {}, with {} between", what,
      kStageNames.at(use.stage), rival.call.name, to_string(rival.call.where),
      rival.writes ? "wrote" : "read", kStageNames.at(rival.stage),
      rival.is_handed_over ? "only a queue for other stages" : "no queue, flag or barrier");
  // A device's compiler can put in the scalar stage's waits, and a queue's wait often happens to
  // serve.
  if (use.stage != PIPE_S && rival.stage != PIPE_S && !rival.is_handed_over)
    fail(use.call, "{}", race);
  warn(use.call, "{}", race);
}

void RunningCore::expect_dtype(const Call& call, DType dtype, DTypeSet allowed) const {
  if (allowed.contains(dtype)) return;
  std::string names;
  for (auto each = DType::f32; each <= DType::c128;
       each = static_cast<DType>(static_cast<int>(each) + 1)) {
    if (allowed.contains(each)) names += fmt::format("{}{}", names.empty() ? "" : ", ", name(each));
  }
  fail(call, "its elements are {}, but a 910B takes only {}", name(dtype), names);
}

void fail(const Call& call, const char* message) {
  RunningCore::of(call).fail(call, "{}", message);
}

Index core_number(const Call& call) { return RunningCore::of(call).number; }
Index core_count(const Call& call) { return RunningCore::of(call).launch.cores; }
std::uint64_t tiling_key(Where where) {
  return RunningCore::of({"TILING_KEY_IS", where}).launch.tiling_key;
}

}  // namespace foothill::kit
