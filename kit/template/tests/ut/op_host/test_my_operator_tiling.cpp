#include <gtest/gtest.h>

#include "tiling_case_executor.h"
#include "tiling_context_faker.h"

namespace {

gert::TilingContextPara Call(ge::DataType dtype, const gert::StorageShape& x,
                             const gert::StorageShape& y) {
  return {"MyOperator",
          {{x, dtype, ge::FORMAT_ND}},
          {{y, dtype, ge::FORMAT_ND}},
          {{"negative_slope", Ops::NN::AnyValue::CreateFrom<float>(0.5F)}},
          nullptr,
          48,
          196352,
          4096};
}

// The words are total, perCore, perTile, and the bits of 0.5F. The key is the dtype.

TEST(MyOperatorTiling, GivesEachCoreAtLeast4KiB) {
  const gert::StorageShape shape{{8, 2048}, {8, 2048}};
  ExecuteTestCase(Call(ge::DT_FLOAT, shape, shape), ge::GRAPH_SUCCESS, 0,
                  "16384 1024 1024 1056964608 ", {0});
}

TEST(MyOperatorTiling, KeepsFourTilesWithinUb) {
  const gert::StorageShape shape{{4800001}, {4800001}};
  ExecuteTestCase(Call(ge::DT_FLOAT16, shape, shape), ge::GRAPH_SUCCESS, 1,
                  "4800001 100016 24544 1056964608 ", {0});
}

TEST(MyOperatorTiling, RefusesAnOutputOfAnotherShape) {
  ExecuteTestCase(Call(ge::DT_FLOAT, {{8}, {8}}, {{7}, {7}}), ge::GRAPH_FAILED);
}

}  // namespace
