#include <algorithm>
#include <array>
#include <ranges>
#include <vector>

#include "ops/gru/backward.h"
#include "ops/gru/forward.h"

namespace foothill {
namespace rnn {
namespace {

constexpr std::array<std::string_view, kGruSavedKinds> kKindNames{"r", "z", "n", "hn", "h"};

Index known(Index first, Index second) { return first != kUnknown ? first : second; }
Index times(Index factor, Index length) { return length == kUnknown ? kUnknown : factor * length; }

/// `layout` completes "its shape must be ...".
Shape shape_of_rank(const Contract& op, std::string_view name, const TensorSpec& spec, int rank,
                    std::string_view layout) {
  if (spec.shape.has_rank() && spec.shape.rank() != rank)
    op.refuse("{} is {}, but its shape must be {}", name, to_string(spec), layout);
  return spec.shape.has_rank() ? spec.shape : Shape{kUnknown, kUnknown, kUnknown};
}

void expect_length(const Contract& op, std::string_view list, std::size_t length,
                   const Sizes& sizes, Index per_slot) {
  if (std::cmp_equal(length, sizes.slots() * per_slot)) return;
  op.refuse("{} has {} tensors, but must have {}: num_layers ({}) * directions ({}) * {}", list,
            length, sizes.slots() * per_slot, sizes.layers, sizes.directions, per_slot);
}

template <class Spec>
void expect_params(const Contract& op, std::string_view list, std::span<const Spec> params,
                   const Sizes& sizes) {
  expect_length(op, list, params.size(), sizes, sizes.params_per_slot());
  for (std::size_t i = 0; i < params.size(); ++i) {
    const Index slot = static_cast<Index>(i) / sizes.params_per_slot();
    const Index which = static_cast<Index>(i) % sizes.params_per_slot();
    TensorSpec wanted{sizes.dtype, {times(kGates, sizes.hidden)}};
    if (which == kHiddenWeights) wanted.shape.push_back(sizes.hidden);
    if (which == kInputWeights)
      wanted.shape.push_back(slot < sizes.directions ? sizes.input
                                                     : times(sizes.directions, sizes.hidden));
    op.expect(member_name(list, i), params[i], wanted);
  }
}

template <class Spec>
Sizes measure_params(const Contract& op, std::span<const Spec> params, const GruOptions& options) {
  if (options.num_layers < 1 || options.num_layers > kGruMaxLayers)
    op.refuse("num_layers is {}, but must be 1 to {}", options.num_layers, kGruMaxLayers);
  Sizes sizes{.layers = options.num_layers,
              .directions = options.bidirectional ? 2 : 1,
              .bias = options.bias};
  expect_length(op, "params", params.size(), sizes, sizes.params_per_slot());
  op.expect("params[0]", params[0], kFloats);
  op.expect("params[1]", params[1], DTypeSet{params[0].dtype});
  const Shape first = shape_of_rank(op, "params[0]", params[0], 2, "[3 * hidden, input]");
  const Shape second = shape_of_rank(op, "params[1]", params[1], 2, "[3 * hidden, hidden]");
  if (first[0] != kUnknown) op.expect_multiple("params[0]", params[0], 0, kGates);
  sizes.dtype = params[0].dtype;
  sizes.hidden = first[0] != kUnknown ? first[0] / kGates : second[1];
  sizes.input = first[1];
  expect_params(op, "params", params, sizes);
  return sizes;
}

TensorSpec state_spec(const Sizes& sizes) {
  return {sizes.dtype, {sizes.slots(), sizes.batch, sizes.hidden}};
}

/// Packed input does not tell its batch, but any state does.
void expect_state(const Contract& op, std::string_view name, const TensorSpec& state,
                  Sizes& sizes) {
  op.expect(name, state, state_spec(sizes));
  if (state.shape.has_rank()) sizes.batch = known(sizes.batch, state.shape[1]);
}

TensorSpec sequence_spec(const Sizes& sizes, Index width, bool batch_first) {
  if (sizes.packed) return {sizes.dtype, {sizes.rows, width}};
  return {sizes.dtype, batch_first ? Shape{sizes.batch, sizes.steps, width}
                                   : Shape{sizes.steps, sizes.batch, width}};
}

TensorSpec output_spec(const Sizes& sizes, const GruOptions& options) {
  return sequence_spec(sizes, times(sizes.directions, sizes.hidden), options.batch_first);
}

template <class Spec>
void expect_saved(const Contract& op, std::span<const Spec> saved, const Sizes& sizes) {
  expect_length(op, "saved", saved.size(), sizes, kGruSavedKinds);
  const auto slots = static_cast<std::size_t>(sizes.slots());
  for (std::size_t i = 0; i < saved.size(); ++i)
    op.expect(member_name(kKindNames.at(i / slots), i % slots), saved[i],
              sequence_spec(sizes, sizes.hidden, false));
}

template <class Spec>
Sizes measure(const Contract& op, const TensorSpec& x, std::span<const Spec> params,
              const TensorSpec& hx, const TensorSpec& batch_sizes, const GruOptions& options) {
  op.expect("x", x, kFloats);
  const bool packed = batch_sizes.present();
  const Shape shape = packed
                          ? shape_of_rank(op, "x", x, 2, "[rows, input] when batch_sizes is given")
                      : options.batch_first ? shape_of_rank(op, "x", x, 3, "[batch, steps, input]")
                                            : shape_of_rank(op, "x", x, 3, "[steps, batch, input]");
  Sizes sizes = measure_params(op, params, options);
  if (x.dtype != sizes.dtype) {
    op.refuse(Error::Kind::dtype, "x is {}, but its dtype must be {}, as that of the weights is",
              to_string(x), name(sizes.dtype));
  }
  if (known(sizes.input, shape.back()) != known(shape.back(), sizes.input)) {
    op.refuse("x is {}, but its last length must be {}, the input size (params[0] is {})",
              to_string(x), sizes.input, to_string(params[0]));
  }
  sizes.packed = packed;
  if (packed) {
    op.expect("batch_sizes", batch_sizes, DTypeSet{DType::i32, DType::i64});
    sizes.steps = shape_of_rank(op, "batch_sizes", batch_sizes, 1, "[steps]")[0];
    sizes.batch = kUnknown;
    sizes.rows = shape[0];
    if (sizes.rows != kUnknown && sizes.steps > sizes.rows) {
      op.refuse("batch_sizes has {} steps, but may have at most {}, the rows of x", sizes.steps,
                sizes.rows);
    }
  } else {
    sizes.steps = shape[options.batch_first ? 1 : 0];
    sizes.batch = shape[options.batch_first ? 0 : 1];
    sizes.rows =
        std::min(sizes.steps, sizes.batch) == kUnknown ? kUnknown : sizes.steps * sizes.batch;
  }
  if (hx.present()) expect_state(op, "hx", hx, sizes);
  op.expect("output", output_spec(sizes, options), kFloats);
  op.expect("hy", state_spec(sizes), kFloats);
  return sizes;
}

template <class Spec>
Sizes measure_backward(const TensorSpec& x, std::span<const Spec> params, const TensorSpec& hx,
                       const TensorSpec& grad_output, const TensorSpec& grad_hy,
                       std::span<const Spec> saved, const TensorSpec& batch_sizes,
                       const GruOptions& options) {
  Sizes sizes = measure(kBackward, x, params, hx, batch_sizes, options);
  kBackward.expect("grad_output", grad_output, output_spec(sizes, options));
  if (grad_hy.present()) expect_state(kBackward, "grad_hy", grad_hy, sizes);
  expect_saved(kBackward, saved, sizes);
  return sizes;
}

/// The inputs or the outputs of a plan.
class Side {
 public:
  explicit Side(std::size_t count) {
    named_.reserve(count);
    stacks_.reserve(count);
  }

  void add(std::string_view name, const Layout& layout, bool batch_first = false) {
    named_.push_back({name, layout});
    stacks_.push_back(Stack::of(layout, batch_first));
  }

  void add(std::string_view name, std::span<const Layout> list) {
    for (const auto& [member, layout] : std::views::enumerate(list)) {
      add(name, layout);
      named_.back().member = static_cast<int>(member);
    }
  }

  void add_saved(std::span<const Layout> saved) {
    const std::size_t slots = saved.size() / kGruSavedKinds;
    for (std::size_t kind = 0; kind < kKindNames.size(); ++kind)
      add(kKindNames.at(kind), saved.subspan(kind * slots, slots));
  }

  template <class FamilyPlan, class MakeJob>
  static Plan plan(const Contract& op, const Sizes& sizes, const Layout& batch_sizes, Side& inputs,
                   Side& outputs, const MakeJob& make_job) {
    inputs.add("batch_sizes", batch_sizes);
    inputs.named_.back().may_stay_on_cpu = true;
    const auto problem = [&] {
      const Integers counts{batch_sizes.dtype, sizes.steps,
                            sizes.packed ? batch_sizes.strides[0] : 0, batch_sizes.device};
      return Problem{sizes, counts, std::move(inputs.stacks_), std::move(outputs.stacks_)};
    };
    return make_plan(
        {op, inputs.named_, outputs.named_}, [&] { return FamilyPlan(problem()); },
        [&] { return make_job(problem()); });
  }

 private:
  std::vector<Operands::Named> named_;
  std::vector<Stack> stacks_;
};

}  // namespace

Sizes check_params(const Contract& op, std::span<const ConstTensor> params,
                   const GruOptions& options) {
  return measure_params(op, params, options);
}

void check_batch_sizes(const Contract& op, const Sizes& sizes, const Integers& counts,
                       const std::byte* data) {
  Index rows = 0;
  for (Index time = 0; time < sizes.steps; ++time) {
    const Index samples = counts.at(data, time);
    if (samples < 1) op.refuse("batch_sizes[{}] is {}, but must be positive", time, samples);
    if (time > 0 && samples > counts.at(data, time - 1)) {
      op.refuse("batch_sizes[{}] is {}, but must be at most the {} before it", time, samples,
                counts.at(data, time - 1));
    }
    if (samples > sizes.rows - rows) {
      op.refuse("batch_sizes[{}] is {}, but only {} of the {} rows of x are left for it", time,
                samples, sizes.rows - rows, sizes.rows);
    }
    rows += samples;
  }
  if (rows != sizes.rows)
    op.refuse("batch_sizes sums to {}, but must sum to {}, the rows of x", rows, sizes.rows);
  if (sizes.steps > 0 && counts.at(data, 0) != sizes.batch) {
    op.refuse("batch_sizes[0] is {}, but must be {}, the batch of the state", counts.at(data, 0),
              sizes.batch);
  }
}

Stack Stack::of(const Layout& layout, bool batch_first) {
  const int rank = layout.shape.rank();
  if (!layout.present() || layout.strides.rank() != rank || element_count(layout.shape) <= 0)
    return {};
  // The stride of an axis of length 1 may be anything. So may any, until Operands has seen them.
  const auto stride = [&](int back, Index unused) {
    if (back > rank || layout.shape[rank - back] == 1) return unused;
    return checked_multiply(layout.strides[rank - back], bytes_of(1, layout.dtype)).value_or(0);
  };
  Stack stack{stride(rank == 2 ? 2 : 3, 0), stride(2, 0), stride(1, bytes_of(1, layout.dtype)),
              layout.dtype};
  if (batch_first) std::swap(stack.matrix_stride, stack.row_stride);
  return stack;
}

}  // namespace rnn

using namespace rnn;

GruSpecs infer_gru(const TensorSpec& x, std::span<const TensorSpec> params, const TensorSpec& hx,
                   const TensorSpec& batch_sizes, const GruOptions& options) {
  const Sizes sizes = measure(kForward, x, params, hx, batch_sizes, options);
  return {output_spec(sizes, options), state_spec(sizes),
          sequence_spec(sizes, sizes.hidden, false)};
}

Plan plan_gru(const Layout& x, std::span<const Layout> params, const Layout& hx,
              const Layout& batch_sizes, const Layout& output, const Layout& hy,
              std::span<const Layout> saved, const GruOptions& options) {
  Sizes sizes = measure(kForward, x, params, hx, batch_sizes, options);
  kForward.expect("output", output, output_spec(sizes, options));
  expect_state(kForward, "hy", hy, sizes);
  if (!saved.empty()) expect_saved(kForward, saved, sizes);

  Side inputs(params.size() + 3);
  inputs.add("x", x, options.batch_first);
  inputs.add("params", params);
  inputs.add("hx", hx);
  Side outputs(saved.size() + 2);
  outputs.add("output", output, options.batch_first);
  outputs.add("hy", hy);
  outputs.add_saved(saved);
  return Side::plan<ForwardPlan>(
      kForward, sizes, batch_sizes, inputs, outputs,
      [](Problem problem) { return plan_forward_cuda(std::move(problem)); });
}

TensorSpec infer_gru_backward(const TensorSpec& x, std::span<const TensorSpec> params,
                              const TensorSpec& hx, const TensorSpec& grad_output,
                              const TensorSpec& grad_hy, std::span<const TensorSpec> saved,
                              const TensorSpec& batch_sizes, const GruOptions& options) {
  return state_spec(
      measure_backward(x, params, hx, grad_output, grad_hy, saved, batch_sizes, options));
}

Plan plan_gru_backward(const Layout& x, std::span<const Layout> params, const Layout& hx,
                       const Layout& grad_output, const Layout& grad_hy,
                       std::span<const Layout> saved, const Layout& batch_sizes,
                       const Layout& grad_x, const Layout& grad_hx,
                       std::span<const Layout> grad_params, const GruOptions& options) {
  Sizes sizes = measure_backward(x, params, hx, grad_output, grad_hy, saved, batch_sizes, options);
  if (grad_x.present()) kBackward.expect("grad_x", grad_x, x);
  if (grad_hx.present()) expect_state(kBackward, "grad_hx", grad_hx, sizes);
  expect_params(kBackward, "grad_params", grad_params, sizes);
  if (sizes.packed && sizes.batch == kUnknown) {
    kBackward.refuse(
        Error::Kind::missing,
        "hx, grad_hy and grad_hx are all left out, but packed input needs one to tell its batch");
  }
  // With nothing to write for any sample, their number must not cost time.
  if (sizes.steps == 0 && !grad_hx.present()) sizes.batch = 0;

  Side inputs(params.size() + saved.size() + 5);
  inputs.add("x", x, options.batch_first);
  inputs.add("params", params);
  inputs.add("hx", hx);
  inputs.add("grad_output", grad_output, options.batch_first);
  inputs.add("grad_hy", grad_hy);
  inputs.add_saved(saved);
  Side outputs(grad_params.size() + 2);
  outputs.add("grad_x", grad_x, options.batch_first);
  outputs.add("grad_hx", grad_hx);
  outputs.add("grad_params", grad_params);
  return Side::plan<BackwardPlan>(
      kBackward, sizes, batch_sizes, inputs, outputs,
      [](Problem problem) { return plan_backward_cuda(std::move(problem)); });
}

}  // namespace foothill
