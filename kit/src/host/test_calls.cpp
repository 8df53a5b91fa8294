#include "ascendc/host/test_calls.h"

#include <cstring>

#include "host/project.h"

std::string TilingInfo::words() const {
  std::string text;
  for (std::size_t at = 0; at + sizeof(std::int64_t) <= tilingData.size();
       at += sizeof(std::int64_t)) {
    std::int64_t word = 0;
    std::memcpy(&word, &tilingData[at], sizeof word);
    text += fmt::format("{} ", word);
  }
  return text;
}

namespace foothill::kit {
namespace {

Node node_of(const TestCall& call) {
  Node node{call.type.c_str(), gert::RuntimeAttrs(call.attributes)};
  for (const auto& [side, given] :
       {std::tie(node.inputs, call.inputs), std::tie(node.outputs, call.outputs)}) {
    for (const TestCall::TensorDescription& each : given) {
      side.begin_parameter();
      side.add(each.tensor);
    }
  }
  return node;
}

}  // namespace

ge::graphStatus tile_for_test(const Registry& registry, const gert::TilingContextPara& call,
                              TilingInfo& result) {
  const Callbacks callbacks = callbacks_of(registry, call.type);
  if (callbacks.tiling == nullptr)
    Contract(call.type).refuse("the project has no tiling of that name");
  Node node = node_of(call);
  node.platform = call.platform;
  node.compile_info = call.compile_info;
  gert::TilingContext context(node, call.capacity);
  const ge::graphStatus status = run_tiling(callbacks, node, context);

  const gert::TilingData& data = *context.GetRawTilingData();
  const auto* const bytes = static_cast<const std::uint8_t*>(data.GetData());
  const std::size_t* const sizes = context.GetWorkspaceSizes(context.GetWorkspaceNum());
  result = {context.GetTilingKey(),
            context.GetBlockDim(),
            {sizes, sizes + context.GetWorkspaceNum()},
            {bytes, bytes + std::min(data.GetDataSize(), data.GetCapacity())}};
  return status;
}

ge::graphStatus infer_for_test(const Registry& registry, const TestCall& call,
                               std::vector<std::vector<std::int64_t>>& shapes) {
  const auto infer = callbacks_of(registry, call.type).infer_shape;
  if (infer == nullptr)
    Contract(call.type).refuse("the project has no shape inference of that name");
  Node node = node_of(call);
  gert::InferShapeContext context(node);
  const ge::graphStatus status = infer(&context);
  for (std::size_t i = 0; i < node.outputs.size(); ++i)
    shapes.emplace_back(context.GetOutputShape(i)->begin(), context.GetOutputShape(i)->end());
  return status;
}

}  // namespace foothill::kit
