// One faulty kernel for each rule, which must be caught at the line marked AT.

#include "kit/fixture.h"

namespace foothill::testing {
namespace {

std::atomic<int> marked_line = 0;

#define AT(...) (marked_line = __LINE__, __VA_ARGS__)

using Kernel = std::function<void(Scratch&)>;
using Inputs = TQue<QuePosition::VECIN, 1>;
using enum HardEvent;

void expect_at_mark(const std::string& report, std::string_view text) {
  EXPECT_TRUE(contains(report, fmt::format("checker_test.cpp:{}: core ", marked_line.load())));
  EXPECT_TRUE(contains(report, text));
}

void fails(std::string_view text, const Kernel& kernel, Index cores = 1) {
  try {
    run(kernel, cores);
    ADD_FAILURE() << "not caught: " << text;
  } catch (const kit::Fault& fault) {
    expect_at_mark(fault.what(), text);
  }
}

void warns(std::string_view text, const Kernel& kernel) {
  const std::vector<std::string> warnings = run(kernel);
  ASSERT_EQ(warnings.size(), 1U) << text;
  expect_at_mark(warnings[0], text);
}

template <class Queue = Inputs>
Queue queue_of(TPipe& pipe, int buffers = 1) {
  Queue queue;
  pipe.InitBuffer(queue, buffers, 256);
  return queue;
}

TEST(Checker, Pipes) {
  fails("has a TPipe already", [](Scratch&) { AT(TPipe()); });
  fails("1 x 32 bytes bring the buffers to 196640 bytes, but UB has only 196608", [](Scratch& ub) {
    TBuf<> buffer;
    ub.InitBuffer(buffer, 196608);
    AT(ub.InitBuffer(buffer, 1));
  });
  fails("that makes 65 buffers", [](Scratch& ub) {
    Inputs queue;
    AT(ub.InitBuffer(queue, 65, 32));
  });
  fails("call InitBuffer first", [](Scratch&) { AT(Inputs().AllocTensor<float>()); });
  fails("its pipe was reset", [](Scratch& ub) {
    Inputs queue = queue_of(ub);
    ub.Reset();
    AT(queue.AllocTensor<float>());
  });
  for (const auto& [count, offset, text] :
       {std::tuple(9, 32, "needs bytes 32 to 68 of its buffer, which has only 64"),
        {1, 4, "a multiple of 32"}}) {
    fails(text, [&](Scratch& ub) {
      TBuf<> buffer;
      ub.InitBuffer(buffer, 64);
      AT(buffer.GetWithOffset<float>(count, offset));
    });
  }
}

TEST(Checker, Queues) {
  for (const auto& [buffers, text] : {std::pair(2, "all 2 of the queue's buffers are in use"),
                                      {9, "8 queue buffers of this position"}}) {
    fails(text, [&](Scratch& ub) {
      Inputs queue = queue_of(ub, buffers);
      for (int i = 0; i < 9; ++i) AT(queue.AllocTensor<float>());
    });
  }
  fails("the queue is full: its depth is 1", [](Scratch& ub) {
    Inputs queue = queue_of(ub, 2);
    for (int i = 0; i < 2; ++i) AT(queue.EnQue(queue.AllocTensor<float>()));
  });
  fails("the queue is empty", [](Scratch& ub) { AT(queue_of(ub).DeQue<float>()); });
  fails("belongs to a TBuf", [](Scratch& ub) { AT(queue_of(ub).EnQue(ub.blank())); });
  fails("belongs to another queue", [](Scratch& ub) {
    const auto tensor = queue_of(ub).AllocTensor<float>();
    AT(queue_of(ub).FreeTensor(tensor));
  });
  fails("was freed", [](Scratch& ub) {
    Inputs queue = queue_of(ub);
    const auto tensor = queue.AllocTensor<float>();
    queue.FreeTensor(tensor);
    queue.AllocTensor<float>();
    AT(Duplicate(tensor, 0, 8));
  });
  warns("never given back", [](Scratch& ub) { AT(queue_of(ub).AllocTensor<float>()); });
}

TEST(Checker, Copies) {
  const Gm<float> x(50);
  fails("needs bytes 128 to 256 of an allocation, which has only 200", [&](Scratch& ub) {
    for (const int tile : {0, 32}) AT(DataCopy(ub.blank(), x[tile], 32));
  });
  warns("works on a device only because", [&](Scratch& ub) { AT(DataCopy(ub.blank(), x, 56)); });
  warns("so only 32 are copied", [&](Scratch& ub) { AT(DataCopy(ub.blank(), x, 9)); });
  fails("dst starts at byte 4", [&](Scratch& ub) { AT(DataCopy(ub.blank()[1], x, 8)); });
  fails("which has only 32", [&](Scratch& ub) { AT(DataCopy(ub.blank(8), x, 16)); });
  fails("blockCount is 4096", [&](Scratch& ub) { AT(DataCopy(ub.blank(), x, {4096, 1, 0, 0})); });
  fails("blockLen is 6", [&](Scratch& ub) { AT(DataCopyPad(x, ub.filled(), {1, 6, 0, 0, 0})); });
  fails("paddings are 36 and 0 bytes",
        [&](Scratch& ub) { AT(DataCopyPad(ub.blank(), x, {1, 4, 0, 0, 0}, {true, 9, 0, 0})); });
  fails("padded only with 0", [wide = Gm<Index>(4)](Scratch& ub) {
    AT(DataCopyPad(ub.blank<Index>(), wide, {1, 8, 0, 0, 0}, {true, 0, 1, 5}));
  });
  fails("starts 2 bytes into an element", [&](Scratch& ub) {
    GlobalTensor<float> askew;
    askew.SetGlobalBuffer(reinterpret_cast<float*>(reinterpret_cast<char*>(x.GetPhyAddr()) + 2));
    AT(DataCopy(ub.blank(), askew, 8));
  });
  fails("needs bytes 70368744177664", [&](Scratch&) { AT(x.GetValue((Index{1} << 62) + 5)); });
  fails("the divisor is 0", [](Scratch&) { AT(AlignUp(5, 0)); });
  fails("call SetGlobalBuffer", [](Scratch&) { AT(GlobalTensor<float>().GetValue(0)); });
  fails("needs bytes -4 to 0", [&](Scratch&) { AT(x.GetValue(-1)); });
}

TEST(Checker, Vectors) {
  fails("its elements are bf16, but a 910B takes only f32, f16, i16, i32", [](Scratch& ub) {
    const auto a = ub.filled<bfloat16_t>();
    AT(Add(a, a, a, 8));
  });
  fails("src0 starts at byte 8", [](Scratch& ub) { AT(Exp(ub.blank(), ub.filled()[2], 8)); });
  fails("bytes 0 to 260", [](Scratch& ub) { AT(Exp(ub.blank(99), ub.filled(), 65)); });
  fails("the count is -1", [](Scratch& ub) { AT(Exp(ub.blank(), ub.filled(), -1)); });
  fails("it shifts by 33",
        [](Scratch& ub) { AT(ShiftLeft(ub.blank<int>(), ub.filled<int>(), 33, 8)); });
  const auto on_one = [](std::string_view text,
                         const std::function<void(const LocalTensor<float>&)>& body) {
    fails(text, [&](Scratch& ub) { body(ub.filled(256)); });
  };
  on_one("must be apart or the same", [](const auto& a) { AT(Abs(a[8], a, 16)); });
  on_one("but they must be apart", [](const auto& a) { AT(Sigmoid(a, a, 16)); });
  on_one("the scratch shares",
         [](const auto& a) { AT(Tanh(a[64], a, a.template ReinterpretCast<std::uint8_t>(), 16)); });
  on_one("it has 256 repeats", [](const auto& a) { AT(Abs(a, a, 64, 256, {})); });
  on_one("the mask is 65, but must be 1 to 64", [](const auto& a) { AT(Abs(a, a, 65, 1, {})); });
  on_one("dstBlkStride is 0", [](const auto& a) { AT(Abs(a[64], a, 64, 1, {0, 1, 8, 8})); });
  on_one("repeat 1 reads bytes 256 to 512", [](const auto& a) { AT(Abs(a[64], a, 64, 2, {})); });
  on_one("comes to byte 2", [](const auto& a) {
    const auto offsets = a[128].template ReinterpretCast<std::uint32_t>();
    Duplicate(offsets, 0, 8);
    AT(Gather(a[64], a, offsets, 2, 8));
  });
}

TEST(Checker, CastsMasksAndReductions) {
  using enum RoundMode;
  fails("cannot cast f32 to i8",
        [](Scratch& ub) { AT(Cast(ub.blank<std::int8_t>(), ub.filled(), CAST_RINT, 8)); });
  fails("the mode is CAST_NONE, but from f32 to bf16 it must be one of CAST_RINT, ",
        [](Scratch& ub) { AT(Cast(ub.blank<bfloat16_t>(), ub.filled(), CAST_NONE, 8)); });
  fails("but they must be apart", [](Scratch& ub) {
    const auto a = ub.filled<half>();
    AT(Cast(a.ReinterpretCast<float>(), a, CAST_NONE, 8));
  });
  fails("32 elements are 128 bytes, but must be a multiple of 256", [](Scratch& ub) {
    AT(CompareScalar(ub.blank<std::uint8_t>(), ub.filled(), 0, CMPMODE::LT, 32));
  });
  fails("needs 8192 bytes of UB", [](Scratch& ub) {
    const auto a = ub.blank(48000);
    AT(Select(a, ub.filled<std::uint8_t>(), a, a, SELMODE::VSEL_TENSOR_TENSOR_MODE, 8));
  });
  fails("the scratch needs bytes 0 to 64",
        [](Scratch& ub) { AT(ReduceMax(ub.blank(), ub.filled(320), ub.blank(8), 320)); });
  fails("dst starts at byte 4 of its buffer, but must start at a multiple of 8",
        [](Scratch& ub) { AT(ReduceMax(ub.blank()[1], ub.filled(), ub.blank(), 8, true)); });
}

TEST(Checker, WhatWasNeverWritten) {
  const Gm<float> y(16);
  warns("reads bytes 0 to 4 of a buffer", [](Scratch& ub) { AT(ub.blank().GetValue(0)); });
  const auto half_written = [&](int stored) {
    return [&y, stored](Scratch& ub) {
      const auto a = ub.blank();
      const auto b = ub.blank();
      Duplicate(a, 1, 8);
      AT(Exp(b, a, 16));
      Muls(b, b, 2, 16);
      PipeBarrier<PIPE_ALL>();
      DataCopy(y, b, stored);
    };
  };
  warns("Exp: it reads UB that was never written, and DataCopy at ", half_written(16));
  expect_clean(half_written(8));
  warns("ReduceSum: it reads UB that was never written", [](Scratch& ub) {
    const auto a = ub.blank();
    Duplicate(a, 1, 8);
    AT(ReduceSum(a, a, a, 9));
    values_of(a, 1);
  });
}

TEST(Checker, Stages) {
  const Gm<float> x(64);
  fails("src0 reads bytes 0 to 32 of its buffer in stage V, which DataCopy at ", [&](Scratch& ub) {
    const auto a = ub.blank();
    DataCopy(a, x, 64);
    AT(Abs(a, a, 8));
  });
  fails("in stage MTE2, which Abs at ", [&](Scratch& ub) {
    const auto a = ub.blank();
    for (int tile = 0; tile < 2; ++tile) {
      AT(DataCopy(a, x, 64));
      SetFlag<MTE2_V>(0);
      WaitFlag<MTE2_V>(0);
      Abs(a, a, 64);
    }
  });
  fails("it writes global bytes in stage MTE3", [&](Scratch& ub) {
    const auto a = ub.filled();
    for (const int start : {0, 4}) AT(DataCopy(x[start], a, 8));
  });
  fails("it reads global bytes in stage MTE2", [&](Scratch& ub) {
    DataCopy(x, ub.filled(), 8);
    AT(DataCopy(ub.blank(), x, 8));
  });
  warns("with only a queue for other stages between", [&](Scratch& ub) {
    auto queue = queue_of(ub);
    const auto tile = queue.AllocTensor<float>();
    DataCopy(tile, x, 8);
    queue.EnQue(tile);
    AT(DataCopy(x[8], queue.DeQue<float>(), 8));
    queue.FreeTensor(tile);
  });
  warns("in stage S, which Duplicate at ", [](Scratch& ub) {
    const auto a = ub.blank();
    Duplicate(a, 1, 8);
    AT(a.GetValue(0));
  });
  fails("PIPE_S has no barrier", [](Scratch&) { AT(PipeBarrier<PIPE_S>()); });
  fails("id is 8, but must be 0 to 7", [](Scratch&) { AT(SetFlag<V_S>(8)); });
  fails("flag 1 of V_MTE3 is not set", [](Scratch&) { AT(WaitFlag<V_MTE3>(1)); });
  fails("no WaitFlag took this flag", [](Scratch&) { AT(SetFlag<V_S>(0)); });
  fails("and no WaitFlag has taken it", [](Scratch&) {
    SetFlag<V_S>(0);
    AT(SetFlag<V_S>(0));
  });
}

TEST(Checker, Cores) {
  const Gm<float> y(512);
  fails(
      "core 1: DataCopy: it writes 32 bytes that core 0 writes",
      [&](Scratch& ub) { AT(DataCopy(y[8 * GetBlockIdx()], ub.filled(), 16)); }, 3);
  fails("within a line of 64 bytes", [&](Scratch&) { AT(y.SetValue(GetBlockIdx(), 1)); }, 2);
  fails(
      "only 47 of 48 cores came",
      [](Scratch&) {
        if (GetBlockIdx() != 30) AT(SyncAll());
      },
      48);
  fails("only the 48 that a 910B runs at once", [](Scratch&) { AT(SyncAll()); }, 49);
  fails(
      "core 5: ASSERT: GetBlockIdx() != 5 is false",
      [](Scratch&) {
        AT(ASSERT(GetBlockIdx() != 5));
        SyncAll();
      },
      8);
  warns("atomics are still on", [](Scratch&) { AT(SetAtomicAdd<float>()); });
  for (const Index cores : {0, 65536}) EXPECT_THROW(run([](Scratch&) {}, cores), kit::Fault);
  EXPECT_THROW(GetBlockIdx(), kit::Fault);
}

}  // namespace
}  // namespace foothill::testing
