#include "host/project.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "ascendc/kernel/launch.h"
#include "host/dtypes.h"
#include "host/messages.h"

namespace foothill::kit {
namespace {

constexpr std::size_t kTilingCapacity = 65536;
constexpr std::size_t kMostWorkspaceBytes = std::size_t{1} << 40;

std::string place_of(const std::optional<Where>& where) {
  return where ? fmt::format("set at {}:{}", where->file, where->line) : "the tiling never sets it";
}

/// Any negative length is unknown.
Shape to_shape(const gert::Shape& shape) {
  if (shape.GetDimNum() > kMaxRank || shape == gert::Shape{ge::UNKNOWN_DIM_NUM})
    return Shape::unknown_rank();
  Shape lengths;
  for (const Index length : shape) lengths.push_back(std::max(length, kUnknown));
  return lengths;
}

bool agrees(const Shape& inferred, const Shape& given) {
  const auto same = [](Index a, Index b) { return a == kUnknown || a == b; };
  const auto is_single = [](const Shape& shape) { return shape.rank() == 0 || shape == Shape{1}; };
  return !inferred.has_rank() || std::ranges::equal(inferred, given, same) ||
         (is_single(inferred) && is_single(given));
}

}  // namespace

ge::graphStatus run_tiling(const Callbacks& callbacks, Node& node, gert::TilingContext& context) {
  std::shared_ptr<void> compile_info;
  if (node.compile_info == nullptr && callbacks.parse != nullptr) {
    compile_info = callbacks.make_compile_info();
    node.compile_info = compile_info.get();
    gert::TilingParseContext parse(node);
    if (const ge::graphStatus status = callbacks.parse(&parse); status != ge::GRAPH_SUCCESS)
      return status;
  }
  return callbacks.tiling(&context);
}

std::vector<TensorSpec> Project::infer(const Arguments& arguments) const {
  return infer(TypedCall(schema_, arguments));
}

std::vector<TensorSpec> Project::infer(const TypedCall& call) const {
  const Callbacks& callbacks = schema_.callbacks;
  Node node = call.node(true);
  gert::InferShapeContext shapes(node);
  gert::InferDataTypeContext dtypes(node);
  LoggedErrors errors;
  if ((callbacks.infer_shape != nullptr && callbacks.infer_shape(&shapes) != ge::GRAPH_SUCCESS) ||
      (callbacks.infer_dtype != nullptr && callbacks.infer_dtype(&dtypes) != ge::GRAPH_SUCCESS))
    Contract(schema_.type).refuse("its inference fails where {}{}", call.describe(), errors.take());
  std::vector<TensorSpec> specs;
  specs.reserve(node.outputs.size());
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    specs.push_back({names_of(dtypes.GetOutputDataType(i)).dtype,
                     callbacks.infer_shape == nullptr ? Shape::unknown_rank()
                                                      : to_shape(*shapes.GetOutputShape(i))});
  }
  return specs;
}

// A device infers only in graph mode, so a call works whatever inference says.
void Project::warn_if_inference_differs(const TypedCall& call) const {
  try {
    for (std::size_t i = call.input_count(); const TensorSpec& inferred : infer(call)) {
      const Slot& output = call.slots()[i++];
      if (output.spec.present() &&
          (inferred.dtype != output.spec.dtype || !agrees(inferred.shape, output.spec.shape)))
        warn_once(fmt::format("{}: its inference says that {} is {}, but the call gives {}",
                              schema_.type, output.name, to_string(inferred),
                              to_string(output.spec)));
    }
  } catch (const Error& error) {
    warn_once(error.what());
  }
}

Tiling Project::tile(const TypedCall& call) const {
  const Contract op(schema_.type);
  Node node = call.node(false);
  gert::TilingContext context(node, kTilingCapacity);
  LoggedErrors errors;
  if (run_tiling(schema_.callbacks, node, context) != ge::GRAPH_SUCCESS)
    op.refuse("its tiling refuses a call where {}{}", call.describe(), errors.take());

  // What follows are the project's faults, and not the caller's.
  const auto fail = [&](const std::string& what) {
    throw Fault(fmt::format("{}: {}, where {}", schema_.type, what, call.describe()));
  };
  Tiling tiling{kernels_[call.column()](context.GetTilingKey()), context.GetBlockDim(),
                context.GetTilingKey()};
  if (tiling.cores < 1 || tiling.cores > kMostCores)
    fail(fmt::format("the block dim is {} ({}), but must be 1 to {}", tiling.cores,
                     place_of(context.cores_set_at), kMostCores));
  if (tiling.kernel == nullptr) {
    std::vector<std::uint64_t> keys;
    for (const auto& [key, values] : allowed_keys(keys_)) {
      if (kernels_[call.column()](key) != nullptr) keys.push_back(key);
    }
    fail(fmt::format(
        "the tiling key is {} ({}), but ASCENDC_TPL_SEL allows only {} for these dtypes",
        tiling.key, place_of(context.key_set_at), keys));
  }
  const gert::TilingData& data = *context.GetRawTilingData();
  if (data.GetDataSize() > data.GetCapacity())
    fail(fmt::format("the tiling data has {} bytes, but may have at most {}", data.GetDataSize(),
                     data.GetCapacity()));
  const auto* const bytes = static_cast<const std::byte*>(data.GetData());
  tiling.data.assign(bytes, bytes + data.GetDataSize());
  const std::size_t workspaces = context.GetWorkspaceNum();
  for (const std::size_t size : std::span(context.GetWorkspaceSizes(workspaces), workspaces)) {
    if (size > kMostWorkspaceBytes)
      fail(fmt::format("the workspace has {} bytes, but may have at most 2^40", size));
    tiling.workspace_bytes += size;
  }
  return tiling;
}

}  // namespace foothill::kit
