#include "aclnn/chip_limits.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include "acl/runtime/chip.h"

namespace foothill::aclnn {
namespace {

using acl::Generation;

struct Call {
  const Layout& operator[](std::size_t argument) const { return tensors[argument]; }

  const Layouts& tensors;
  std::int64_t iterations;
};

struct Limit {
  std::string_view entries;  // Prefixes of their names. A full stop ends a whole name.
  Generation up_to;          // The newest chips that have it.
  std::string_view refusal;
  bool (*applies)(const Call& tensors);
  Generation from = Generation::oldest;
};

// The tensors of aclnnDynamicQuant and its later versions.
enum Quant : std::uint8_t { kX, kSmooth, kGroups, kY };

// The first tensor of both GRU entries.
constexpr std::size_t kInput = 0;

bool always(const Call& /*tensors*/) { return true; }

std::int64_t groups(const Call& t) { return t[kGroups].present() ? t[kGroups].shape[0] : 0; }

// The first tensor of every mHC entry is [..., n, D], or [..., n, n].
std::int64_t streams(const Call& t) { return t[0].shape[t[0].shape.rank() - 2]; }
std::int64_t width(const Call& t) { return t[0].shape.back(); }
bool has_untuned_streams(const Call& t) { return streams(t) < 4 || streams(t) % 2 != 0; }
bool is_f32(const Call& t) { return t[0].dtype == DType::f32; }
bool has_unaligned_width(const Call& t) { return width(t) % 128 != 0 || width(t) > 100'000; }
bool starts_empty(const Call& t) { return std::ranges::contains(t[0].shape, 0); }

// Where some tensors of the mHC entries are.
constexpr std::size_t kPostRes = 1;
constexpr std::size_t kPhi = 1;
constexpr std::size_t kAlpha = 2;
constexpr std::size_t kPremix = 5;
constexpr std::size_t kRes = 8;
constexpr std::size_t kInvRms = 11;
constexpr std::size_t kSavedSums = 16;

// docs/aclnn.md shows this table, and tests/docs_test.cpp holds the two together.
constexpr std::array kLimits{
    Limit{"aclnn", Generation::newest, "a negative stride",
          [](const Call& t) {
            const auto is_negative = [](std::int64_t stride) { return stride < 0; };
            return std::ranges::any_of(t.tensors.all, [&](const Layout& layout) {
              return std::ranges::any_of(layout.strides, is_negative);
            });
          }},
    Limit{"aclnnDynamicQuantV3", Generation::middle, "this entry", always},
    Limit{"aclnnDynamicQuantV4", Generation::middle, "this entry", always},
    Limit{"aclnnDynamicQuant", Generation::newest, "an f32 x",
          [](const Call& t) { return t[kX].dtype == DType::f32; }},
    Limit{"aclnnDynamicQuant", Generation::middle, "an 8-bit float yOut",
          [](const Call& t) { return bits(t[kY].dtype) == 8 && t[kY].dtype != DType::i8; }},
    Limit{"aclnnDynamicQuant", Generation::newest, "an INT4 yOut that is not contiguous",
          [](const Call& t) {
            return t[kY].dtype == DType::i4 && t[kY].strides != dense_strides(t[kY].shape);
          }},
    Limit{"aclnnDynamicQuant", Generation::oldest, "a last axis that is no multiple of 32",
          [](const Call& t) { return t[kX].shape.back() % 32 != 0; }},
    Limit{"aclnnDynamicQuant", Generation::newest, "an INT64 groupIndex",
          [](const Call& t) { return t[kGroups].dtype == DType::i64; }},
    Limit{"aclnnDynamicQuant", Generation::newest, "more than 1024 groups",
          [](const Call& t) { return groups(t) > 1024; }},
    Limit{"aclnnDynamicQuant", Generation::newest, "more groups than rows",
          [](const Call& t) {
            return groups(t) > std::accumulate(t[kX].shape.begin(), t[kX].shape.end() - 1,
                                               std::int64_t{1}, std::multiplies());
          }},
    Limit{"aclnnGRU", Generation::newest, "bf16 data",
          [](const Call& t) { return t[kInput].dtype == DType::bf16; }},
    Limit{"aclnnGRU", Generation::newest, "packed input, in CANN 9.1",
          [](const Call& t) { return t[kInput].shape.rank() == 2; }},
    Limit{"aclnnGRUBackward", Generation::newest, "an empty tensor",
          [](const Call& t) {
            return std::ranges::any_of(t.tensors.all, [](const Layout& layout) {
              return std::ranges::contains(layout.shape, 0);
            });
          }},
    Limit{"aclnnMhcPre aclnnMhcPost", Generation::newest, "f32 streams", is_f32},
    Limit{"aclnnMhc", Generation::middle, "an n other than 4",
          [](const Call& t) { return streams(t) != 4; }},
    Limit{"aclnnMhcPre aclnnMhcPost", Generation::middle,
          "a D that is no multiple of 128, or over 100000", has_unaligned_width},
    Limit{"aclnnMhcSinkhorn aclnnMhcPreV2 aclnnMhcPreBackwardV2", Generation::middle, "this entry",
          always},
    Limit{"aclnnMhcPre. aclnnMhcPreV2 aclnnMhcPreBackward aclnnMhcSinkhorn aclnnMhcPostBackward",
          Generation::newest, "an n other than 4, 6 and 8", has_untuned_streams},
    Limit{"aclnnMhcPre. aclnnMhcPreV2 aclnnMhcPreBackward aclnnMhcSinkhorn. aclnnMhcPostBackward",
          Generation::newest, "empty input", starts_empty},
    Limit{"aclnnMhcPre. aclnnMhcPreV2", Generation::newest, "a D that is no multiple of 16",
          [](const Call& t) { return width(t) % 16 != 0; }},
    Limit{"aclnnMhcPreBackward", Generation::newest, "a D that is no multiple of 64",
          [](const Call& t) { return width(t) % 64 != 0; }},
    Limit{"aclnnMhcPre. aclnnMhcPreV2 aclnnMhcPreBackward", Generation::newest, "a D over 16384",
          [](const Call& t) { return width(t) > 16384; }, Generation::newest},
    Limit{"aclnnMhcPre. aclnnMhcPreV2 aclnnMhcPreBackward", Generation::newest,
          "the factorial form",
          [](const Call& t) {
            return t[kPhi].shape[0] > 2 * streams(t) &&
                   t[kPhi].shape[0] != streams(t) * (streams(t) + 2);
          },
          Generation::newest},
    Limit{"aclnnMhcPost.", Generation::middle, "a null hRes",
          [](const Call& t) { return !t[kPostRes].present(); }},
    Limit{"aclnnMhcPostBackward", Generation::middle, "a null hRes",
          [](const Call& t) { return !t[1 + kPostRes].present(); }},
    Limit{"aclnnMhcSinkhorn.", Generation::newest, "more than 100 iterations",
          [](const Call& t) { return t.iterations > 100; }},
    Limit{"aclnnMhcPreSinkhorn. aclnnMhcPreSinkhornV2", Generation::newest,
          "other than 20 iterations", [](const Call& t) { return t.iterations != 20; }},
    Limit{"aclnnMhcPreSinkhornBackward", Generation::newest, "other than 20 iterations",
          [](const Call& t) { return t[kSavedSums].shape[0] != 40; }},
    Limit{"aclnnMhcPreSinkhornBackward", Generation::newest, "a preMix",
          [](const Call& t) { return t[kPremix].present(); }, Generation::newest},
    Limit{"aclnnMhcPreSinkhorn", Generation::newest,
          "a D that is no multiple of 128, or over 100000", has_unaligned_width,
          Generation::newest},
    Limit{"aclnnMhcPreSinkhorn. aclnnMhcPreSinkhornV2", Generation::newest, "an n other than 4",
          [](const Call& t) { return streams(t) != 4; }, Generation::newest},
    Limit{"aclnnMhcPreSinkhorn. aclnnMhcPreSinkhornV2", Generation::middle, "a single token axis",
          [](const Call& t) { return t[0].shape.rank() == 3; }},
    Limit{"aclnnMhcPre. aclnnMhcPreV2 aclnnMhcPreBackward", Generation::newest,
          "an alpha of length 1", [](const Call& t) { return t[kAlpha].shape[0] == 1; }},
    Limit{"aclnnMhcPreSinkhorn. aclnnMhcPreSinkhornV2", Generation::newest,
          "an hRes or invRms of another rank than hin",
          [](const Call& t) {
            const int rank = t[0].shape.rank() - 1;
            return t[kRes].shape.rank() != rank ||
                   (t[kInvRms].present() && t[kInvRms].shape.rank() != rank);
          }},
};

bool concerns(const Limit& limit, std::string_view entry) {
  for (std::string_view rest = limit.entries; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    if (word.ends_with('.') ? entry == word.substr(0, word.size() - 1) : entry.starts_with(word))
      return true;
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  return false;
}

}  // namespace

void warn_of_chip_limits(std::string_view entry, const Layouts& tensors, std::int64_t iterations) {
  const acl::Lock lock;
  static std::array<bool, kLimits.size()> warned{};
  // Matching the names would otherwise be a good part of a tiny call.
  static auto& by_entry = *new std::map<std::string_view, std::vector<std::size_t>>;
  const acl::Chip& chip = acl::chip();
  const auto [found, is_new] = by_entry.try_emplace(entry);
  for (std::size_t i = 0; is_new && i < kLimits.size(); ++i) {
    const Limit& limit = kLimits[i];
    if (limit.from <= chip.generation && chip.generation <= limit.up_to && concerns(limit, entry))
      found->second.push_back(i);
  }
  for (const std::size_t i : found->second) {
    const Limit& limit = kLimits[i];
    if (warned[i] || !limit.applies({tensors, iterations})) continue;
    warned[i] = true;
    acl::warn(fmt::format("{}: this works here, but an {} would refuse {}", entry, chip.name,
                          limit.refusal));
  }
}

}  // namespace foothill::aclnn
