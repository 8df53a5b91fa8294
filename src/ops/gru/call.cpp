// Planning, finding a workspace and running, in one call.

#include <vector>

#include "foothill/gru.h"
#include "foothill/workspace.h"

namespace foothill {
namespace {

template <class Memory>
std::vector<Layout> layouts(std::span<const TensorView<Memory>> list) {
  return {list.begin(), list.end()};
}

template <class Memory>
std::vector<Memory*> addresses(std::initializer_list<std::span<const TensorView<Memory>>> lists) {
  std::vector<Memory*> all;
  for (const auto list : lists) {
    for (const TensorView<Memory>& tensor : list) all.push_back(tensor.data);
  }
  return all;
}

template <class Memory>
std::span<const TensorView<Memory>> one(const TensorView<Memory>& tensor) {
  return {&tensor, 1};
}

}  // namespace

void gru(const ConstTensor& x, std::span<const ConstTensor> params, const ConstTensor& hx,
         const ConstTensor& batch_sizes, const Tensor& output, const Tensor& hy,
         std::span<const Tensor> saved, const GruOptions& options) {
  const Plan plan =
      plan_gru(x, layouts(params), hx, batch_sizes, output, hy, layouts(saved), options);
  plan.run(addresses({one(x), params, one(hx), one(batch_sizes)}),
           addresses({one(output), one(hy), saved}), Workspace(plan));
}

void gru_backward(const ConstTensor& x, std::span<const ConstTensor> params, const ConstTensor& hx,
                  const ConstTensor& grad_output, const ConstTensor& grad_hy,
                  std::span<const ConstTensor> saved, const ConstTensor& batch_sizes,
                  const Tensor& grad_x, const Tensor& grad_hx, std::span<const Tensor> grad_params,
                  const GruOptions& options) {
  const Plan plan = plan_gru_backward(x, layouts(params), hx, grad_output, grad_hy, layouts(saved),
                                      batch_sizes, grad_x, grad_hx, layouts(grad_params), options);
  plan.run(
      addresses({one(x), params, one(hx), one(grad_output), one(grad_hy), saved, one(batch_sizes)}),
      addresses({one(grad_x), one(grad_hx), grad_params}), Workspace(plan));
}

}  // namespace foothill
