#include <algorithm>
#include <cstdlib>

#include "cuda/map.cuh"

namespace foothill::cuda {
namespace {

/// The loop along which an input is dense, if its rows are not.
Loop take_transposed(LoopNest& nest, const Loop& columns, int inputs) {
  for (int level = 0; level < nest.depth(); ++level) {
    for (int i = 0; i < inputs; ++i) {
      if (nest[level].strides[i] == 1 && std::abs(columns.strides[i]) > 1) return nest.take(level);
    }
  }
  return {};
}

struct MapPlan {
  MapKernel kernel;
  MapArguments arguments{};
  int inputs = 0;
  int count = 0;
  std::array<int, kMaxLoopOperands> slots{};
  PerOperand starts{};  ///< In bytes.
  Index rows = 0;
  Divider leading_chunks{};
  bool converts = false;
  bool may_lead = false;
  bool may_be_aligned = false;  ///< If the addresses are.

  void operator()(const Launch& addresses) const {
    MapArguments bound = arguments;
    for (int i = 0; i < count; ++i) {
      bound.data[i] = (i < inputs ? const_cast<std::byte*>(addresses.input(slots[i]))
                                  : addresses.output(slots[i])) +
                      starts[i];
    }
    const bool aligned = may_be_aligned && std::ranges::all_of(bound.data, [](const void* data) {
                           return is_aligned(data);
                         });
    bound.leads = may_lead && !(is_aligned(bound.data[inputs]) &&
                                bound.rows.keeps_alignment(inputs, kVectorBytes));
    if (bound.leads) bound.chunks = leading_chunks;
    bound.items = rows * bound.chunks.divisor();
    const Index per_block = Index{kMapThreads} * (aligned ? kernel.aligned_chunks : 1);
    launch(aligned ? kernel.aligned : (converts ? kernel.converting : kernel.general),
           {ceil_div(bound.items, per_block), kMapThreads}, bound);
  }
};

}  // namespace

Job plan_loops(const MapKernel& kernel, const MapViews& views,
               std::span<const std::byte> attributes) {
  LoopNest nest;
  views.push_loops(nest);
  Loop columns = nest.take_innermost();
  if (columns.length == 1) columns.strides.fill(1);
  const Loop across = take_transposed(nest, columns, views.inputs());

  MapPlan plan{.kernel = kernel, .inputs = views.inputs(), .count = views.count()};
  MapArguments& arguments = plan.arguments;
  for (int i = 0; i < plan.count; ++i) {
    const DType dtype = arguments.dtypes[i] = views[i].layout.dtype;
    plan.slots[i] = views[i].slot;
    plan.starts[i] = bytes_of(views[i].first_element, dtype);
    plan.converts = plan.converts || dtype != kernel.dtypes[i];
    arguments.steps[i] = step_of(columns.strides[i], dtype);
    arguments.across_strides[i] = bytes_of(across.strides[i], dtype);
  }
  const Index length = kernel.chunk_length;
  arguments.columns = columns.length;
  arguments.chunks = Divider(ceil_div(columns.length, length));
  arguments.across = Divider(across.length);
  arguments.rows = {nest, arguments.dtypes};
  std::ranges::copy(attributes, arguments.attributes.begin());

  plan.rows = nest.iterations() * across.length;
  plan.may_lead = !plan.converts && columns.strides[plan.inputs] == 1 &&
                  repays_a_lead(columns.length, length) &&
                  std::ranges::count(arguments.dtypes, DType::i4) == 0;
  plan.leading_chunks = Divider(ceil_div(columns.length + length - 1, length));
  plan.may_be_aligned = kernel.aligned != nullptr && !plan.converts && columns.length % length == 0;
  for (int i = 0; i < plan.count; ++i)
    plan.may_be_aligned = plan.may_be_aligned && columns.strides[i] == 1 &&
                          arguments.rows.keeps_alignment(i, kVectorBytes);
  return {plan};
}

}  // namespace foothill::cuda
