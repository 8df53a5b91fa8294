#pragma once

#include <cstdint>
#include <string>

#include "foothill/export.h"

namespace ge {

// NOLINTBEGIN(performance-enum-size, readability-enum-initial-value): projects store these.
enum DataType {
  DT_FLOAT = 0,
  DT_FLOAT16 = 1,
  DT_INT8 = 2,
  DT_INT32 = 3,
  DT_UINT8 = 4,
  DT_INT16 = 6,
  DT_UINT16 = 7,
  DT_UINT32 = 8,
  DT_INT64 = 9,
  DT_UINT64 = 10,
  DT_DOUBLE = 11,
  DT_BOOL = 12,
  DT_COMPLEX64 = 16,
  DT_COMPLEX128 = 17,
  DT_BF16 = 27,
  DT_UNDEFINED = 28,
  DT_INT4 = 29,
  DT_COMPLEX32 = 33,
};

enum Format {
  FORMAT_NCHW = 0,
  FORMAT_NHWC = 1,
  FORMAT_ND = 2,
  FORMAT_NC1HWC0 = 3,
  FORMAT_FRACTAL_Z = 4,
  FORMAT_HWCN = 16,
  FORMAT_NDHWC = 27,
  FORMAT_FRACTAL_NZ = 29,
  FORMAT_NCDHW = 30,
  FORMAT_NCL = 47,
};
// NOLINTEND(performance-enum-size, readability-enum-initial-value)

using graphStatus = std::uint32_t;
inline constexpr graphStatus GRAPH_SUCCESS = 0;
inline constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
inline constexpr graphStatus GRAPH_PARAM_INVALID = GRAPH_FAILED;

inline constexpr std::int64_t UNKNOWN_DIM = -1;
inline constexpr std::int64_t UNKNOWN_DIM_NUM = -2;

/// -1 for a type with no whole number of bytes.
FOOTHILL_API int GetSizeByDataType(DataType type);

struct FOOTHILL_API TypeUtils {
  static bool GetDataTypeLength(DataType type, std::uint32_t& bytes);
  static std::string DataTypeToSerialString(DataType type);
  static std::string FormatToSerialString(Format format);
};

}  // namespace ge
