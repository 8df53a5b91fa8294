// What the kernel library computes. No correct kernel may earn a warning.

#include <cmath>

#include "kit/fixture.h"

namespace foothill::testing {
namespace {

using Values = std::vector<double>;
using enum RoundMode;

template <class T>
void expect_arithmetic(DType dtype) {
  constexpr int kCount = 203;
  expect_clean([&](Scratch& ub) {
    Random random(seed());
    std::array<std::vector<T>, 2> inputs;
    for (auto& input : inputs) {
      for (int i = 0; i < kCount; ++i)
        input.emplace_back(std::uniform_real_distribution(-3.0, 3.0)(random));
    }
    const auto a = ub.holding(inputs[0]);
    const auto b = ub.holding(inputs[1]);
    const auto dst = ub.filled<T>(kCount + 1, 9);
    const auto expect = [&](double ulps, double (*reference)(double, double)) {
      const Values got = values_of(dst, kCount + 1);
      for (int i = 0; i < kCount; ++i) {
        const double wanted = rounded(dtype, reference(inputs[0][i], inputs[1][i]));
        ASSERT_TRUE(got[i] == wanted || (std::isnan(wanted) && std::isnan(got[i])) ||
                    std::abs(got[i] - wanted) <= ulps * ulp(dtype, wanted))
            << got[i] << " for " << wanted;
      }
      EXPECT_EQ(got.back(), 9);
    };
#define EXPECT_GIVES(ulps, result, Name, ...)                                           \
  Name(dst, __VA_ARGS__, kCount);                                                       \
  {                                                                                     \
    SCOPED_TRACE(#Name);                                                                \
    expect(ulps, [](double x, [[maybe_unused]] double y) -> double { return result; }); \
  }
    EXPECT_GIVES(0, x + y, Add, a, b)
    EXPECT_GIVES(0, x - y, Sub, a, b)
    EXPECT_GIVES(0, x * y, Mul, a, b)
    EXPECT_GIVES(0, x / y, Div, a, b)
    EXPECT_GIVES(0, std::max(x, y), Max, a, b)
    EXPECT_GIVES(0, std::min(x, 1.0), Mins, a, 1)
    EXPECT_GIVES(0, x < 0 ? x / 4 : x, LeakyRelu, a, 0.25)
    EXPECT_GIVES(0, std::max(x, 0.0), Relu, a)
    EXPECT_GIVES(0, std::abs(x), Abs, a)
    EXPECT_GIVES(0, std::abs(x) + 2 * y, Axpy, b, 2)
    EXPECT_GIVES(0, std::sqrt(x), Sqrt, a)
    EXPECT_GIVES(0, 1 / x, Reciprocal, a)
    EXPECT_GIVES(2, 1 / std::sqrt(x), Rsqrt, a)
    EXPECT_GIVES(1, std::exp(x), Exp, a)
    EXPECT_GIVES(1, std::log(x), Ln, a)
    EXPECT_GIVES(6, 1 / (1 + std::exp(-x)), Sigmoid, a)
    EXPECT_GIVES(2, std::tanh(x), Tanh, a)
    EXPECT_GIVES(1, std::pow(x, y), Power, a, b)
    EXPECT_GIVES(0, std::floor(x), Floor, a)
    EXPECT_GIVES(0, std::copysign(1, x), Sign, a)
    EXPECT_GIVES(1, std::atan(x), Atan, a)
#undef EXPECT_GIVES
  });
}

TEST(KernelLibrary, Floats) {
  expect_arithmetic<float>(DType::f32);
  expect_arithmetic<half>(DType::f16);
}

TEST(KernelLibrary, ShortFloatsAreNumbers) {
  constexpr half kLowest = std::numeric_limits<half>::lowest();
  EXPECT_EQ(kLowest < 0 ? -kLowest : kLowest, 65504);
  EXPECT_EQ(std::max(half(2048) + half(1), half(0)), 2048);
  EXPECT_EQ(Std::max(kLowest, 0.5F), 0.5F);
  EXPECT_EQ(std::numeric_limits<bfloat16_t>::max(), largest_finite(DType::bf16));
}

TEST(KernelLibrary, ABoundQueueOrdersTheStagesThatEachCallNames) {
  using enum TPosition;
  const Gm<float> x(std::vector<float>(24, -2));
  expect_clean([&](Scratch& ub) {
    TQueBind<VECIN, VECOUT, 1> queue;
    ub.InitBuffer(queue, 1, 32);
    for (const int first : {0, 8, 16}) {
      const auto tile = queue.AllocTensor<float>();
      DataCopy(tile, x[first], 8);
      queue.EnQue<GM, VECIN>(tile);
      Abs(tile, queue.DeQue<GM, VECIN, float>(), 8);
      Abs(tile[3], tile[3], 0);
      queue.EnQue<VECOUT, GM>(tile);
      DataCopy(x[first], queue.DeQue<VECOUT, GM, float>(), 8);
      queue.FreeTensor(tile);
    }
  });
  EXPECT_EQ(x.values(), std::vector<float>(24, 2));
}

TEST(KernelLibrary, IntegersWrap) {
  expect_clean([](Scratch& ub) {
    const auto a = ub.holding<std::int16_t>({-4, 300, 32767});
    const auto dst = ub.blank<std::int16_t>();
    Mul(dst, a, a, 3);
    EXPECT_EQ(values_of(dst, 3), (Values{16, 24464, 1}));
    ShiftRight(dst, a, 1, 3);
    EXPECT_EQ(values_of(dst, 3), (Values{-2, 150, 16383}));
    ShiftRight(dst.ReinterpretCast<std::uint16_t>(), a.ReinterpretCast<std::uint16_t>(), 1, 1);
    EXPECT_EQ(values_of(dst, 1), Values{32766});
    ArithProgression(dst, 5, -3, 3);
    And(dst, dst, a, 3);
    Not(dst, dst, 3);
    EXPECT_EQ(values_of(dst, 3), (Values{-5, -1, -32768}));
    Gather(dst, a, ub.holding<std::uint32_t>({2, 0}), 2, 2);
    EXPECT_EQ(values_of(dst, 2), (Values{32767, 300}));
  });
}

template <class To, class From>
Values cast(RoundMode mode, const std::vector<From>& values) {
  Values results;
  expect_clean([&](Scratch& ub) {
    const auto dst = ub.blank<To>();
    Cast(dst, ub.holding(values), mode, values.size());
    results = values_of(dst, values.size());
  });
  return results;
}

TEST(KernelLibrary, CastsRoundAsTheyAreTold) {
  const std::vector<float> halves{2.5F, -2.5F, 3.5F, 1e10F};
  const std::vector<float> between{2049, -2049, 2051, 2052};
  for (const auto& [mode, whole, narrow] :
       {std::tuple(CAST_RINT, Values{2, -2, 4, 32767}, Values{2048, -2048, 2052, 2052}),
        {CAST_FLOOR, {2, -3, 3, 32767}, {2048, -2050, 2050, 2052}},
        {CAST_CEIL, {3, -2, 4, 32767}, {2050, -2048, 2052, 2052}},
        {CAST_ROUND, {3, -3, 4, 32767}, {2050, -2050, 2052, 2052}},
        {CAST_TRUNC, {2, -2, 3, 32767}, {2048, -2048, 2050, 2052}}}) {
    EXPECT_EQ(cast<std::int16_t>(mode, halves), whole);
    EXPECT_EQ(cast<half>(mode, between), narrow);
  }
  EXPECT_EQ(cast<half>(CAST_ODD, between), (Values{2050, -2050, 2050, 2052}));
  EXPECT_EQ(cast<float>(CAST_FLOOR, halves), (Values{2, -3, 3, 1e10F}));
  EXPECT_EQ((cast<bfloat16_t, float>(CAST_RINT, {257, 259})), (Values{256, 260}));
  EXPECT_TRUE(
      std::isnan(cast<bfloat16_t, float>(CAST_RINT, {std::bit_cast<float>(0x7FFFFFFF)})[0]));
  EXPECT_EQ((cast<std::uint8_t, half>(CAST_NONE, {-1, 300})), (Values{0, 255}));
  EXPECT_EQ((cast<float, Index>(CAST_CEIL, {(Index{1} << 60) + 1})), Values{0x1p60 + 0x1p37});
  expect_clean([](Scratch& ub) {
    const auto a = ub.holding<half>({-9, 3, 7.5, -1});
    const auto nibbles = ub.blank<std::uint8_t>();
    Cast(nibbles.ReinterpretCast<int4b_t>(), a, CAST_RINT, 4);
    EXPECT_EQ(values_of(nibbles, 2), (Values{0x38, 0xF7}));
    Cast(a, nibbles.ReinterpretCast<int4b_t>(), CAST_NONE, 4);
    EXPECT_EQ(values_of(a, 4), (Values{-8, 3, 7, -1}));
    SetDeqScale(0.5);
    Cast(a, ub.filled<int>(8, 5), CAST_NONE, 1);
    EXPECT_EQ(values_of(a, 1), Values{2.5});
  });
}

TEST(KernelLibrary, MasksAndRepeatsReachTheirLanesAlone) {
  Random random(seed());
  for (int round = 0; round < 40; ++round) {
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    const std::array<std::uint64_t, 2> mask{round % 2 == 0 ? random() | 1 : ~std::uint64_t{0}, 0};
    const int block_stride = 1 + below(2);
    const UnaryRepeatParams strides(block_stride, below(3), 8 * block_stride + below(2), below(10));
    const int repeats = below(4);
    Values wanted(600, -1);
    for (int r = 0; r < repeats; ++r) {
      for (int lane = 0; lane < 64; ++lane) {
        if ((mask[0] >> lane & 1) == 0) continue;
        const int source =
            8 * (r * strides.srcRepStride + lane / 8 * strides.srcBlkStride) + lane % 8;
        wanted[8 * (r * strides.dstRepStride + lane / 8 * strides.dstBlkStride) + lane % 8] =
            static_cast<float>(source + 1000);
      }
    }
    expect_clean([&](Scratch& ub) {
      const auto dst = ub.filled(600, -1);
      Adds(dst, ub.holding(counting<float>(600)), 1000, mask.data(), repeats, strides);
      EXPECT_EQ(values_of(dst, 600), wanted);
    });
  }
  expect_clean([](Scratch& ub) {
    const auto a = ub.filled(200, 1);
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(130);
    Add<float, false>(a, a, a, MASK_PLACEHOLDER, 1, {});
    SetMaskNorm();
    SetVectorMask<float>(0, 0b10);
    Duplicate<float, false>(a[128], 7, MASK_PLACEHOLDER, 1, 1, 8);
    EXPECT_EQ(values_of(a[127], 4), (Values{2, 2, 7, 1}));
  });
}

TEST(KernelLibrary, ComparesSelectsAndPacks) {
  expect_clean([](Scratch& ub) {
    const auto a = ub.blank(128);
    const auto bits = ub.blank<std::uint8_t>();
    CreateVecIndex(a, -3, 70);  // The rest of the second repeat is never written, nor used.
    CompareScalar(bits, a, 0, CMPMODE::GT, 128);
    EXPECT_EQ(values_of(bits, 2), (Values{0xF0, 0xFF}));
    const auto dst = ub.blank(128);
    Select(dst, bits, a, -9, SELMODE::VSEL_TENSOR_SCALAR_MODE, 128);
    EXPECT_EQ(values_of(dst[2], 3), (Values{-9, -9, 1}));
    EXPECT_EQ(values_of(dst[69], 1), Values{66});
    Select(dst, bits, a, ub.filled(128, 5), SELMODE::VSEL_CMPMASK_SPR, 128);
    EXPECT_EQ(values_of(dst[67], 2), (Values{5, 65}));
    std::uint64_t kept = 0;
    GatherMask(dst, a, bits.ReinterpretCast<std::uint32_t>(), true, 6, {1, 1, 8, 8}, kept);
    EXPECT_EQ(values_of(dst, kept), (Values{1, 2}));
    GatherMask(dst, a, 4, true, 10, {1, 1, 8, 0}, kept);
    EXPECT_EQ(values_of(dst, kept), (Values{-2, 2, 6}));
  });
}

TEST(KernelLibrary, Reduces) {
  expect_clean([](Scratch& ub) {
    const auto a = ub.holding(counting<float>(200));
    const auto dst = ub.blank();
    ReduceSum(dst[3], a, ub.blank(8), 131);
    EXPECT_EQ(values_of(dst[3], 1), Values{8515});
    Mins(a, a, 150, 200);
    ReduceMax(dst, a, ub.blank(), 200, true);
    EXPECT_EQ(values_of(dst, 1), Values{150});
    EXPECT_EQ(values_of(dst.ReinterpretCast<int>()[1], 1), Values{150});
    WholeReduceSum(dst, a, 3, 2, 1, 1, 8);
    EXPECT_EQ(values_of(dst, 2), (Values{3, 195}));
    WholeReduceMin(dst, a, 64, 2, 1, 1, 1, ReduceOrder::ORDER_ONLY_VALUE);
    EXPECT_EQ(values_of(dst, 2), (Values{0, 8}));
    BlockReduceSum(dst, a, 2, 64, 1, 1, 8);
    EXPECT_EQ(values_of(dst[7], 2), (Values{476, 540}));
    // Added in order, each 1 would be lost to rounding.
    const auto ones = ub.filled<half>(128);
    Duplicate(ones, 2048, 2);
    ReduceSum(ones, ones, ones, 128);
    EXPECT_EQ(values_of(ones, 1), Values{4220});
  });
}

TEST(KernelLibrary, CopiesWithGapsAndPadding) {
  const Gm<int> x(counting<int>(40, 1));
  const Gm<int> y(7, 0);
  expect_clean([&](Scratch& ub) {
    const auto a = ub.filled<int>(32, -1);
    DataCopyPad(a, x[4], {2, 12, 4, 1, 0}, {true, 1, 2, 99});
    EXPECT_EQ(values_of(a, 9), (Values{99, 5, 6, 7, 99, 99, 99, 99, -1}));
    EXPECT_EQ(values_of(a[16], 4), (Values{99, 9, 10, 11}));
    DataCopyPad(y, a, DataCopyExtParams{2, 8, 1, 8, 0});
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(a, x[1], DataCopyParams{1, 8, 0, 0}, DataCopyPadParams{true, 0, 0, 99});
    EXPECT_EQ(values_of(a, 4), (Values{2, 3, 2, 2}));
    DataCopy(a, x, {2, 1, 2, 0});
    EXPECT_EQ(values_of(a[7], 2), (Values{8, 25}));
  });
  EXPECT_EQ(y.values(), (std::vector{99, 5, 0, 0, 99, 9, 0}));
}

TEST(KernelLibrary, FortyEightCoresMeetAndCombine) {
  const Gm<float> sums(8);
  const Gm<float> copies(48UL * 8);
  expect_clean(
      [&](Scratch& ub) {
        const auto a = ub.filled(8, static_cast<int>(GetBlockIdx()));
        if (GetBlockIdx() == 0) InitGlobalMemory(sums, 8, 0);
        SyncAll();
        SetAtomicAdd<float>();
        DataCopy(sums, a, 8);
        SetAtomicNone();
        SyncAll();
        DataCopy(a, sums, 8);
        const auto event = GetTPipePtr()->FetchEventID(HardEvent::MTE2_MTE3);
        SetFlag<HardEvent::MTE2_MTE3>(event);
        WaitFlag<HardEvent::MTE2_MTE3>(event);
        DataCopy(copies[8 * GetBlockIdx()], a, 8);
      },
      48);
  EXPECT_EQ(copies.values(), std::vector<float>(copies.GetSize(), 1128));
}

TEST(KernelLibrary, ALaunchDescribesItsPlan) {
  const Gm<half> x(100);
  const auto copy_in_place = [&](int each) {
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 2, 100);
    const int count = each + 16 * static_cast<int>(GetBlockIdx());
    const auto own = x[each * GetBlockIdx()];
    const auto tile = queue.AllocTensor<half>();
    DataCopy(tile, own, count);
    queue.EnQue(tile);
    DataCopy(own, queue.DeQue<half>(), count);
    queue.FreeTensor(tile);
  };
  EXPECT_EQ(describe(ICPU_RUN_KF(copy_in_place, 2, 32)),
            "2 cores, each writing 32 to 48 elements; peak UB 256 of 196608 bytes; 160 bytes "
            "copied in and 160 out");
}

}  // namespace
}  // namespace foothill::testing
