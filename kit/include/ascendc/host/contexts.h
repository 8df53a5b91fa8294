#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ascendc/host/attributes.h"
#include "ascendc/host/platform.h"
#include "ascendc/host/tensors.h"

// What a project's callbacks are given. An index out of range, or an optional tensor that was left
// out, gives null.

namespace foothill::kit {

/// A call's inputs or its outputs. Each member of a dynamic parameter has an index of its own.
class NodeTensors {
 public:
  void begin_parameter() { starts_.push_back(all_.size()); }
  void add(const std::optional<gert::Tensor>& tensor) { all_.push_back(tensor); }
  std::size_t size() const { return all_.size(); }

  gert::Tensor* at(std::size_t index) {
    if (index >= all_.size()) return nullptr;
    std::optional<gert::Tensor>& tensor = all_[index];
    return tensor ? &*tensor : nullptr;
  }

  gert::Tensor* member(std::size_t parameter, std::size_t member) {
    if (parameter >= starts_.size()) return nullptr;
    const std::size_t end = parameter + 1 < starts_.size() ? starts_[parameter + 1] : all_.size();
    return member < end - starts_[parameter] ? at(starts_[parameter] + member) : nullptr;
  }

 private:
  std::vector<std::optional<gert::Tensor>> all_;
  std::vector<std::size_t> starts_;
};

/// One call of an operator.
struct Node {
  const char* type;
  gert::RuntimeAttrs attributes;
  NodeTensors inputs{};
  NodeTensors outputs{};
  fe::PlatFormInfos platform{};
  void* compile_info = nullptr;
};

}  // namespace foothill::kit

namespace gert {

class TilingData {
 public:
  explicit TilingData(std::size_t capacity) : bytes_(capacity) {}

  void* GetData() { return bytes_.data(); }
  const void* GetData() const { return bytes_.data(); }
  std::size_t GetCapacity() const { return bytes_.size(); }
  std::size_t GetDataSize() const { return size_; }
  void SetDataSize(std::size_t size) { size_ = size; }

 private:
  std::vector<std::byte> bytes_;
  std::size_t size_ = 0;
};

class ExtendedKernelContext {
 public:
  explicit ExtendedKernelContext(foothill::kit::Node& node) : node_(&node) {}

  const char* GetNodeName() const { return node_->type; }
  const char* GetNodeType() const { return node_->type; }
  const RuntimeAttrs* GetAttrs() const { return &node_->attributes; }
  std::size_t GetComputeNodeInputNum() const { return node_->inputs.size(); }
  std::size_t GetComputeNodeOutputNum() const { return node_->outputs.size(); }

  const CompileTimeTensorDesc* GetOutputDesc(std::size_t index) const {
    return node_->outputs.at(index);
  }

// Defines the four ways to name an input, given what to take from its tensor.
#define FOOTHILL_INPUT_GETTERS(Result, What, take)                                         \
  Result GetInput##What(std::size_t index) const { return take(node_->inputs.at(index)); } \
  Result GetDynamicInput##What(std::size_t parameter, std::size_t member) const {          \
    return take(node_->inputs.member(parameter, member));                                  \
  }                                                                                        \
  Result GetOptionalInput##What(std::size_t parameter) const {                             \
    return GetDynamicInput##What(parameter, 0);                                            \
  }                                                                                        \
  Result GetRequiredInput##What(std::size_t parameter) const {                             \
    return GetDynamicInput##What(parameter, 0);                                            \
  }
  FOOTHILL_INPUT_GETTERS(const Tensor*, Tensor, itself)
  FOOTHILL_INPUT_GETTERS(const CompileTimeTensorDesc*, Desc, itself)

 protected:
  foothill::kit::Node* node_;

 private:
  static const Tensor* itself(const Tensor* tensor) { return tensor; }
};

class InferShapeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  FOOTHILL_INPUT_GETTERS(const Shape*, Shape, shape_of)
  Shape* GetOutputShape(std::size_t index) { return shape_of(node_->outputs.at(index)); }

 private:
  static Shape* shape_of(Tensor* tensor) {
    return tensor == nullptr ? nullptr : &tensor->MutableOriginShape();
  }
};

class InferDataTypeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  FOOTHILL_INPUT_GETTERS(ge::DataType, DataType, dtype_of)
  ge::DataType GetOutputDataType(std::size_t index) const {
    return dtype_of(node_->outputs.at(index));
  }

  ge::graphStatus SetOutputDataType(std::size_t index, ge::DataType dtype) {
    Tensor* const output = node_->outputs.at(index);
    if (output == nullptr) return ge::GRAPH_FAILED;
    output->SetDataType(dtype);
    return ge::GRAPH_SUCCESS;
  }

 private:
  static ge::DataType dtype_of(const Tensor* tensor) {
    return tensor == nullptr ? ge::DT_UNDEFINED : tensor->GetDataType();
  }
};

class TilingParseContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  fe::PlatFormInfos* GetPlatformInfo() const { return &node_->platform; }

  template <class T>
  T* GetCompiledInfo() const {
    return static_cast<T*>(node_->compile_info);
  }
};

class TilingContext : public ExtendedKernelContext {
 public:
  TilingContext(foothill::kit::Node& node, std::size_t capacity)
      : ExtendedKernelContext(node), data_(capacity) {}

  FOOTHILL_INPUT_GETTERS(const StorageShape*, Shape, shape_of)
  const StorageShape* GetOutputShape(std::size_t index) const {
    return shape_of(node_->outputs.at(index));
  }
  fe::PlatFormInfos* GetPlatformInfo() const { return &node_->platform; }

  template <class T = void>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(node_->compile_info);
  }

  /// Null if it does not fit.
  template <class T>
  T* GetTilingData() {
    if (sizeof(T) > data_.GetCapacity()) return nullptr;
    data_.SetDataSize(sizeof(T));
    return static_cast<T*>(data_.GetData());
  }
  TilingData* GetRawTilingData() { return &data_; }

  /// Null for more than 16.
  std::size_t* GetWorkspaceSizes(std::size_t count) {
    if (count > workspaces_.size()) return nullptr;
    workspace_count_ = count;
    return workspaces_.data();
  }
  std::size_t GetWorkspaceNum() const { return workspace_count_; }

  std::uint32_t GetBlockDim() const { return cores_; }
  ge::graphStatus SetBlockDim(std::uint32_t cores, FOOTHILL_WHERE) {
    cores_ = cores;
    cores_set_at = where;
    return ge::GRAPH_SUCCESS;
  }

  std::uint64_t GetTilingKey() const { return key_; }
  ge::graphStatus SetTilingKey(std::uint64_t key, FOOTHILL_WHERE) {
    key_ = key;
    key_set_at = where;
    return ge::GRAPH_SUCCESS;
  }

  // Neither changes how the kit runs a kernel.
  static ge::graphStatus SetScheduleMode(std::uint32_t /*mode*/) { return ge::GRAPH_SUCCESS; }
  static ge::graphStatus SetNeedAtomic(bool /*needed*/) { return ge::GRAPH_SUCCESS; }

  std::optional<foothill::kit::Where> cores_set_at;
  std::optional<foothill::kit::Where> key_set_at;

 private:
  static const StorageShape* shape_of(const Tensor* tensor) {
    return tensor == nullptr ? nullptr : &tensor->GetShape();
  }

  TilingData data_;
  std::array<std::size_t, 16> workspaces_{};
  std::size_t workspace_count_ = 0;
  std::uint32_t cores_ = 0;
  std::uint64_t key_ = 0;
};

#undef FOOTHILL_INPUT_GETTERS

}  // namespace gert
