// Reports and overrides Highway's choice of instruction set.

#include <fmt/ranges.h>

#include "core/contract.h"
#include "cpu/targets.h"
#include "foothill/cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd_target.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

namespace foothill::cpu::HWY_NAMESPACE {
std::int64_t own_target() { return HWY_TARGET; }
}  // namespace foothill::cpu::HWY_NAMESPACE

#if HWY_ONCE
namespace foothill::cpu {
namespace {

HWY_EXPORT(own_target);

// Read once, since Highway's answer shrinks when targets are disabled.
const std::vector<std::int64_t>& usable_targets() {
  static const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

std::string_view target_name(std::int64_t target) {
  return target == HWY_AVX3 ? "AVX512" : hwy::TargetName(target);
}

}  // namespace

std::vector<std::string_view> simd_targets() {
  std::vector<std::string_view> names;
  for (const std::int64_t target : usable_targets()) names.push_back(target_name(target));
  return names;
}

std::string_view simd_target() { return target_name(HWY_DYNAMIC_DISPATCH(own_target)()); }

void set_simd_target(std::string_view target) {
  for (const std::int64_t usable : usable_targets()) {
    if (target_name(usable) != target) continue;
    hwy::DisableTargets(usable - 1);  // Better targets have lower bits.
    return;
  }
  Contract("set_simd_target")
      .refuse("target is \"{}\", but must be one of {}", target, fmt::join(simd_targets(), ", "));
}

}  // namespace foothill::cpu
#endif
