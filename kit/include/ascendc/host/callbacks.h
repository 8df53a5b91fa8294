#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <vector>

#include "ascendc/host/contexts.h"

namespace foothill::kit {

/// A project's host functions. Either layout fills them in, with its own names for the setters.
struct Callbacks {
  template <class Context>
  using Function = ge::graphStatus (*)(Context*);

  Callbacks& InferShape(Function<gert::InferShapeContext> function) {
    return set(infer_shape, function);
  }
  Callbacks& InferDataType(Function<gert::InferDataTypeContext> function) {
    return set(infer_dtype, function);
  }
  Callbacks& Tiling(Function<gert::TilingContext> function, std::size_t /*most_bytes*/ = 0) {
    return set(tiling, function);
  }

  template <class CompileInfo>
  Callbacks& TilingParse(Function<gert::TilingParseContext> function) {
    parse = function;
    make_compile_info = []() -> std::shared_ptr<void> { return std::make_shared<CompileInfo>(); };
    return *this;
  }

  Callbacks& InputsDataDependency(std::initializer_list<std::int32_t> inputs) {
    data_inputs.insert(data_inputs.end(), inputs);
    return *this;
  }
  Callbacks& TilingInputsDataDependency(std::initializer_list<std::int32_t> inputs) {
    return InputsDataDependency(inputs);
  }

  Function<gert::InferShapeContext> infer_shape = nullptr;
  Function<gert::InferDataTypeContext> infer_dtype = nullptr;
  Function<gert::TilingContext> tiling = nullptr;
  Function<gert::TilingParseContext> parse = nullptr;
  std::shared_ptr<void> (*make_compile_info)() = nullptr;
  std::vector<std::int32_t> data_inputs;  ///< Those whose values the host reads.
  bool has_rivals = false;                ///< Whether two functions were given for one job.

 private:
  template <class Pointer>
  Callbacks& set(Pointer& job, Pointer function) {
    has_rivals = has_rivals || (job != nullptr && job != function);
    job = function;
    return *this;
  }
};

}  // namespace foothill::kit
