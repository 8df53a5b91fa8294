#include "aclnn/chip_limits.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "acl/runtime/chip.h"

namespace foothill::aclnn {
namespace {

using acl::Generation;

struct Limit {
  std::string_view entries;  // A prefix of their names.
  Generation up_to;          // The newest chips that have it.
  std::string_view refusal;
  bool (*applies)(const Layouts& tensors);
};

// The tensors of aclnnDynamicQuant and its later versions.
enum Quant : std::uint8_t { kX, kSmooth, kGroups, kY };

// The first tensor of both GRU entries.
constexpr std::size_t kInput = 0;

bool always(const Layouts& /*tensors*/) { return true; }

std::int64_t groups(const Layouts& t) { return t[kGroups].present() ? t[kGroups].shape[0] : 0; }

// docs/aclnn.md shows this table, and tests/docs_test.cpp holds the two together.
constexpr std::array kLimits{
    Limit{"aclnn", Generation::newest, "a negative stride",
          [](const Layouts& t) {
            const auto is_negative = [](std::int64_t stride) { return stride < 0; };
            return std::ranges::any_of(t.all, [&](const Layout& layout) {
              return std::ranges::any_of(layout.strides, is_negative);
            });
          }},
    Limit{"aclnnDynamicQuantV3", Generation::middle, "this entry", always},
    Limit{"aclnnDynamicQuantV4", Generation::middle, "this entry", always},
    Limit{"aclnnDynamicQuant", Generation::newest, "an f32 x",
          [](const Layouts& t) { return t[kX].dtype == DType::f32; }},
    Limit{"aclnnDynamicQuant", Generation::middle, "an 8-bit float yOut",
          [](const Layouts& t) { return bits(t[kY].dtype) == 8 && t[kY].dtype != DType::i8; }},
    Limit{"aclnnDynamicQuant", Generation::newest, "an INT4 yOut that is not contiguous",
          [](const Layouts& t) {
            return t[kY].dtype == DType::i4 && t[kY].strides != dense_strides(t[kY].shape);
          }},
    Limit{"aclnnDynamicQuant", Generation::oldest, "a last axis that is no multiple of 32",
          [](const Layouts& t) { return t[kX].shape.back() % 32 != 0; }},
    Limit{"aclnnDynamicQuant", Generation::newest, "an INT64 groupIndex",
          [](const Layouts& t) { return t[kGroups].dtype == DType::i64; }},
    Limit{"aclnnDynamicQuant", Generation::newest, "more than 1024 groups",
          [](const Layouts& t) { return groups(t) > 1024; }},
    Limit{"aclnnDynamicQuant", Generation::newest, "more groups than rows",
          [](const Layouts& t) {
            return groups(t) > std::accumulate(t[kX].shape.begin(), t[kX].shape.end() - 1,
                                               std::int64_t{1}, std::multiplies());
          }},
    Limit{"aclnnGRU", Generation::newest, "bf16 data",
          [](const Layouts& t) { return t[kInput].dtype == DType::bf16; }},
    Limit{"aclnnGRU", Generation::newest, "packed input, in CANN 9.1",
          [](const Layouts& t) { return t[kInput].shape.rank() == 2; }},
    Limit{"aclnnGRUBackward", Generation::newest, "an empty tensor",
          [](const Layouts& t) {
            return std::ranges::any_of(t.all, [](const Layout& layout) {
              return std::ranges::count(layout.shape, 0) > 0;
            });
          }},
};

}  // namespace

void warn_of_chip_limits(std::string_view entry, const Layouts& tensors) {
  static std::array<bool, kLimits.size()> warned{};
  const acl::Chip& chip = acl::chip();
  for (std::size_t i = 0; i < kLimits.size(); ++i) {
    const Limit& limit = kLimits[i];
    if (warned[i] || chip.generation > limit.up_to || !entry.starts_with(limit.entries) ||
        !limit.applies(tensors))
      continue;
    warned[i] = true;
    acl::warn(fmt::format("{}: this works here, but an {} would refuse {}", entry, chip.name,
                          limit.refusal));
  }
}

}  // namespace foothill::aclnn
