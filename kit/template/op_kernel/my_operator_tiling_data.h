#pragma once

#include <cstdint>

// The counts are of elements.
struct MyOperatorTilingData {
  int64_t total;
  int64_t perCore;
  int64_t perTile;
  float slope;
};
