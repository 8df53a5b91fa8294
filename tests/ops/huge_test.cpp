// Positions and strides that do not fit 32 bits.

#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <span>

#include "support/harness.h"

namespace foothill::testing {
namespace {

using enum DType;

/// Zero pages, which take no memory until they are written.
template <class T>
std::shared_ptr<T[]> zeros(Index count) {
  const std::size_t bytes = count * sizeof(T);
  void* const pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  madvise(pages, bytes, MADV_HUGEPAGE);
  return {static_cast<T*>(pages), [bytes](T* first) { munmap(first, bytes); }};
}

TEST(Huge, MoreThanTwoBillionElements) {
  constexpr Index kCount = (Index{1} << 31) + 70;
  const auto x = zeros<std::uint16_t>(kCount);
  const std::array marks{Index{5}, (Index{1} << 31) - 1, Index{1} << 31, kCount - 1};
  for (const Index mark : marks) x[mark] = encode(bf16, -127);

  leaky_relu({x.get(), bf16, {kCount}}, {x.get(), bf16, {kCount}}, -2);
  const auto codes = zeros<std::int8_t>(kCount);
  float scale = 0;
  dynamic_quant({x.get(), bf16, {1, kCount}}, {}, {}, {codes.get(), i8, {1, kCount}},
                {&scale, f32, {1}});
  EXPECT_EQ(scale, 2);

  auto* const halves = reinterpret_cast<std::int8_t*>(x.get());
  space_to_batch({codes.get(), i8, {1, kCount}}, {halves, i8, {2, kCount / 2}}, {{2}, {0, 0}});
  for (const Index mark : marks) {
    EXPECT_EQ(codes[mark], 127);
    EXPECT_EQ(codes[mark - 2], 0);
    EXPECT_EQ(halves[mark % 2 * (kCount / 2) + mark / 2], 127);
  }
}

TEST(Huge, StridesAbove32Bits) {
  constexpr Index kStride = (Index{1} << 32) + 8;
  const auto x = zeros<std::uint16_t>(kStride + 2);
  const ConstTensor view(x.get(), f16, {2, 2}, {kStride, 1});
  x[kStride] = encode(f16, 3);
  x[kStride + 1] = encode(f16, 20);

  const Array gated({f16, {2, 1}});
  geglu(view, gated);
  EXPECT_EQ(gated.values(), (std::vector<double>{0, 60}));
  const Array batches({f16, {4, 1}});
  space_to_batch(view, batches, {{2}, {0, 0}});
  EXPECT_EQ(batches.values(), (std::vector<double>{0, 3, 0, 20}));
}

}  // namespace
}  // namespace foothill::testing
