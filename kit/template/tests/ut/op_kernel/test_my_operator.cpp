#include <gtest/gtest.h>

#include "../../../op_kernel/my_operator.cpp"
#include "tikicpulib.h"

namespace {

uint8_t* Bytes(void* memory) { return static_cast<uint8_t*>(memory); }

// Three cores, several tiles each, and a tail that is no whole block.
TEST(MyOperatorKernel, ScalesWhatIsNegative) {
  constexpr int64_t kTotal = 1001;
  auto* x = static_cast<float*>(AscendC::GmAlloc(kTotal * sizeof(float)));
  auto* y = static_cast<float*>(AscendC::GmAlloc(kTotal * sizeof(float)));
  auto* tiling = static_cast<MyOperatorTilingData*>(AscendC::GmAlloc(sizeof(MyOperatorTilingData)));
  *tiling = {kTotal, 400, 96, 0.5F};
  for (int64_t i = 0; i < kTotal; ++i) x[i] = static_cast<float>(i - 500);

  AscendC::SetKernelMode(KernelMode::AIV_MODE);
  ICPU_RUN_KF(::my_operator<float>, 3, Bytes(x), Bytes(y), nullptr, Bytes(tiling));

  for (int64_t i = 0; i < kTotal; ++i) EXPECT_EQ(y[i], i < 500 ? x[i] / 2 : x[i]) << "at " << i;
  AscendC::GmFree(x);
  AscendC::GmFree(y);
  AscendC::GmFree(tiling);
}

}  // namespace
