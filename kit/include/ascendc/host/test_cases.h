#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "ascendc/host/all.h"
#include "ascendc/host/test_calls.h"

// Runs a project's tiling or shape inference from a GoogleTest file.

inline bool ExecuteTiling(const gert::TilingContextPara& call, TilingInfo& result) {
  return foothill::kit::tile_for_test(foothill::kit::registry(), call, result) == ge::GRAPH_SUCCESS;
}

/// `data` is the tiling data as decimal 64-bit words, each followed by a space. Only the status is
/// compared if it is a failure.
inline void ExecuteTestCase(const gert::TilingContextPara& call,
                            ge::graphStatus status = ge::GRAPH_FAILED, std::uint64_t key = 0,
                            const std::string& data = "",
                            const std::vector<std::size_t>& workspaces = {}, FOOTHILL_WHERE) {
  const ::testing::ScopedTrace trace(where.file, where.line, "ExecuteTestCase");
  TilingInfo result;
  ASSERT_EQ(foothill::kit::tile_for_test(foothill::kit::registry(), call, result), status);
  if (status != ge::GRAPH_SUCCESS) return;
  EXPECT_EQ(result.tilingKey, key);
  EXPECT_EQ(result.words(), data);
  EXPECT_EQ(result.workspaceSizes, workspaces);
}

inline void ExecuteTestCase(const gert::InfershapeContextPara& call,
                            ge::graphStatus status = ge::GRAPH_FAILED,
                            const std::vector<std::vector<std::int64_t>>& shapes = {},
                            FOOTHILL_WHERE) {
  const ::testing::ScopedTrace trace(where.file, where.line, "ExecuteTestCase");
  std::vector<std::vector<std::int64_t>> inferred;
  ASSERT_EQ(foothill::kit::infer_for_test(foothill::kit::registry(), call, inferred), status);
  if (status != ge::GRAPH_SUCCESS) return;
  EXPECT_EQ(inferred, shapes);
}
