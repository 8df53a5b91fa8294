#include "table/table.h"

#include <algorithm>
#include <cmath>

namespace foothill::testing {
namespace {

std::vector<Operator>& rows() {
  static std::vector<Operator> all;
  return all;
}

bool agrees(DType dtype, double got, double wanted, Tolerance tolerance) {
  if (std::isnan(got) || std::isnan(wanted)) return std::isnan(got) && std::isnan(wanted);
  const double nearest = rounded(dtype, wanted);
  if (got == nearest && std::signbit(got) == std::signbit(nearest)) return true;
  if (tolerance.ulps == 0 || std::isinf(wanted)) return false;
  // Infinity is the step after the largest finite value.
  const double end = largest_finite(dtype) + ulp(dtype, largest_finite(dtype));
  return std::abs(std::clamp(got, -end, end) - std::clamp(wanted, -end, end)) <=
         std::max(tolerance.ulps * ulp(dtype, wanted), tolerance.absolute);
}

}  // namespace

void expect_element(const Array& output, Index i, double wanted, Tolerance tolerance) {
  if (!agrees(real_dtype(output.dtype()), output[i], wanted, tolerance)) {
    throw Mismatch(fmt::format("element {} of {} is {}, not {}", i, to_string(output.layout()),
                               output[i], wanted));
  }
}

void squash(const Array& array, double scale, double middle) {
  const std::vector<double> values = array.values();
  for (Index i = 0; i < array.size(); ++i) array.set(i, middle + scale * std::tanh(values[i] / 2));
}

const std::vector<Operator>& operators() { return rows(); }

Row::Row(Operator op) { rows().push_back(std::move(op)); }

Case with_tensor(Case call, std::size_t operand, const TensorSpec& spec) {
  (operand < call.inputs.size() ? call.inputs[operand]
                                : call.outputs.at(operand - call.inputs.size())) = spec;
  call.prepare = nullptr;
  return call;
}

Arrays make_arrays(const Case& call, Random& random,
                   const std::function<View(std::size_t)>& view_of, Memory memory, double special) {
  Arrays arrays;
  for (const TensorSpec& spec : call.inputs) {
    // Integers may steer addressing, so that `prepare` needs distinct elements.
    const View view = view_of(arrays.size());
    const bool steers = call.prepare && !is_float(spec.dtype) && view >= View::broadcast_rows;
    arrays.emplace_back(spec, steers ? View::dense : view, memory).randomize(random, special);
  }
  for (const TensorSpec& spec : call.outputs) {
    const View view = view_of(arrays.size());
    arrays.emplace_back(spec, view >= View::broadcast_rows ? View::dense : view, memory);
  }
  if (call.prepare) call.prepare(arrays, random);
  return arrays;
}

BoundCall::BoundCall(const Case& call, const Arrays& arrays) : call_(call) {
  for (const Array& array : arrays) {
    if (layouts_.size() < call.inputs.size()) {
      inputs_.push_back(array.data());
    } else {
      outputs_.push_back(array.data());
    }
    if (array.layout().device == Device::cuda) on_gpu_.push_back(array);
    layouts_.push_back(array.layout());
    descriptors_.push_back(owned_.emplace_back(describe(array)).get());
  }
}

std::span<std::byte> BoundCall::workspace(const Plan& plan) const {
  const std::size_t bytes = plan.workspace_bytes();
  if (workspace_bytes_ < bytes) {
    workspace_bytes_ = bytes;
    workspace_ = plan.device() == Device::cuda ? gpu_memory(bytes) : guarded_memory(bytes);
    if (plan.device() == Device::cpu) std::fill_n(workspace_.get(), bytes, std::byte{0xFF});
  }
  return {workspace_.get() + (workspace_bytes_ - bytes), bytes};
}

}  // namespace foothill::testing
