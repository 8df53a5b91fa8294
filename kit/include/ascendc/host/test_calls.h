#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "ascendc/host/registry.h"

// A call as a project's host tests describe it.

namespace foothill::kit {

struct AnyValue {
  template <class T>
  AnyValue(const T& given) : value(stored(given)) {}

  template <class T>
  static AnyValue CreateFrom(const T& given) {
    return given;
  }

  Attribute value;

 private:
  template <class T>
  static auto stored(const T& given) {
    if constexpr (std::is_same_v<T, std::vector<bool>>) {
      return std::vector<std::uint8_t>(given.begin(), given.end());
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<float>(given);
    } else if constexpr ((std::is_integral_v<T> || std::is_enum_v<T>) && !std::is_same_v<T, bool>) {
      return static_cast<std::int64_t>(given);
    } else {
      return given;
    }
  }
};

struct TestCall {
  struct TensorDescription {
    /// With `has_data`, the host may read `data`.
    TensorDescription(const gert::StorageShape& shape, ge::DataType dtype, ge::Format format,
                      bool has_data = false, const void* data = nullptr)
        : tensor(shape, dtype, format, has_data ? data : nullptr) {}

    gert::Tensor tensor;
  };
  using Tensors = std::vector<TensorDescription>;

  struct OpAttr {
    OpAttr(const std::string& /*name*/, AnyValue given) : value(std::move(given.value)) {}

    Attribute value;
  };

  TestCall(std::string op, Tensors in, Tensors out, const std::vector<OpAttr>& given = {})
      : type(std::move(op)), inputs(std::move(in)), outputs(std::move(out)) {
    for (const OpAttr& attribute : given) attributes.push_back(attribute.value);
  }

  std::string type;
  Tensors inputs;
  Tensors outputs;
  std::vector<Attribute> attributes;
};

}  // namespace foothill::kit

namespace Ops {
namespace NN {
using foothill::kit::AnyValue;
}
namespace Math {
using foothill::kit::AnyValue;
}
}  // namespace Ops

namespace gert {

struct InfershapeContextPara : foothill::kit::TestCall {
  using TestCall::TestCall;
};

struct TilingContextPara : foothill::kit::TestCall {
  TilingContextPara(std::string op, Tensors in, Tensors out, const std::vector<OpAttr>& given,
                    void* info = nullptr, std::uint64_t cores = 64, std::uint64_t ub_bytes = 262144,
                    std::uint64_t data_bytes = 4096)
      : TestCall(std::move(op), std::move(in), std::move(out), given),
        compile_info(info),
        platform{static_cast<std::uint32_t>(cores), ub_bytes},
        capacity(data_bytes) {}
  TilingContextPara(std::string op, Tensors in, Tensors out, void* info = nullptr,
                    std::uint64_t cores = 64, std::uint64_t ub_bytes = 262144,
                    std::uint64_t data_bytes = 4096)
      : TilingContextPara(std::move(op), std::move(in), std::move(out), std::vector<OpAttr>(), info,
                          cores, ub_bytes, data_bytes) {}

  void* compile_info;  ///< If it is null, TilingParse makes one.
  fe::PlatFormInfos platform;
  std::size_t capacity;
};

}  // namespace gert

struct FOOTHILL_API TilingInfo {
  /// The data as decimal 64-bit words, each followed by a space.
  std::string words() const;

  std::uint64_t tilingKey = 0;
  std::size_t blockNum = 0;
  std::vector<std::size_t> workspaceSizes;
  std::vector<std::uint8_t> tilingData;
};

namespace foothill::kit {

FOOTHILL_API ge::graphStatus tile_for_test(const Registry& registry,
                                           const gert::TilingContextPara& call, TilingInfo& result);
FOOTHILL_API ge::graphStatus infer_for_test(const Registry& registry, const TestCall& call,
                                            std::vector<std::vector<std::int64_t>>& shapes);

}  // namespace foothill::kit
