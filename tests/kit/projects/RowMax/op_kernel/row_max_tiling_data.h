#pragma once

#include <cstdint>

struct RowMaxTilingData {
  int64_t rows;
  int32_t columns;
};
