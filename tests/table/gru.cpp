#include "table/gru.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "aclnnop/aclnn_gru.h"
#include "aclnnop/aclnn_gru_backward.h"

namespace foothill::testing {
namespace {

using enum DType;
using Specs = std::vector<TensorSpec>;

TensorSpec sequence(const GruConfig& c, Index width, bool batch_first) {
  if (!c.batch_sizes.empty())
    return {c.dtype, {std::reduce(c.batch_sizes.begin(), c.batch_sizes.end()), width}};
  return {c.dtype, batch_first ? Shape{c.batch, c.steps, width} : Shape{c.steps, c.batch, width}};
}

TensorSpec input(const GruConfig& c) { return sequence(c, c.input, c.options.batch_first); }
TensorSpec output(const GruConfig& c) {
  return sequence(c, c.directions() * c.hidden, c.options.batch_first);
}
TensorSpec state(const GruConfig& c) { return {c.dtype, {c.slots(), c.batch, c.hidden}}; }
TensorSpec optional(const GruConfig& c, const TensorSpec& spec) {
  return c.complete ? spec : TensorSpec{};
}
TensorSpec batch_sizes(const GruConfig& c) {
  return c.batch_sizes.empty() ? TensorSpec{} : TensorSpec{i64, {c.steps}};
}

Specs saved(const GruConfig& c) {
  Specs all(5 * c.slots(), sequence(c, c.hidden, false));
  return all;
}

Specs params(const GruConfig& c) {
  Specs all;
  for (Index slot = 0; slot < c.slots(); ++slot) {
    all.push_back({c.dtype, {3 * c.hidden, c.input_of(slot / c.directions())}});
    all.push_back({c.dtype, {3 * c.hidden, c.hidden}});
    all.insert(all.end(), c.options.bias ? 2 : 0, {c.dtype, {3 * c.hidden}});
  }
  return all;
}

Specs joined(std::initializer_list<Specs> parts) {
  Specs all;
  for (const Specs& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

std::string label(const GruConfig& c) {
  return fmt::format(
      "{}/{}x{}x{}x{}/layers{}{}{}{}{}{}{}", name(c.dtype), c.steps, c.batch, c.input, c.hidden,
      c.options.num_layers, c.options.bidirectional ? "/bidirectional" : "",
      c.options.bias ? "" : "/no_bias", c.options.batch_first ? "/batch_first" : "",
      c.batch_sizes.empty() ? "" : "/packed", c.complete ? "" : "/fewest", c.saves ? "/saves" : "");
}

/// Weights are of the size of a new model's, in which errors do not grow from step to step.
void prepare(const GruConfig& c, const Arrays& t, Index inputs) {
  for (Index i = 0; i < inputs - 1; ++i) {
    const bool is_weights = i > 0 && i <= c.params() && t[i].shape().rank() == 2;
    squash(t[i], is_weights ? 1 / std::sqrt(t[i].shape()[1] + 1) : 1);
  }
  for (Index i = 0; i < std::ssize(c.batch_sizes); ++i) t[inputs - 1].set_code(i, c.batch_sizes[i]);
}

/// What the manual promises.
void expect_outputs(std::span<const Array> outputs, const std::vector<Values>& wanted, Index step) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const DType dtype = outputs[i].dtype();
    double largest = 1;
    for (const double value : wanted[i]) largest = std::fmax(largest, std::abs(value));
    for (Index at = 0; at < outputs[i].size(); at += step)
      expect_element(outputs[i], at, wanted[i][at],
                     {1, largest * (dtype == f32 ? 5e-6 : ulp(dtype, 1))});
  }
}

/// The five lists that start at `t`.
std::array<std::shared_ptr<aclTensorList>, 5> saved_lists(aclTensor* const* t, Index slots) {
  std::array<std::shared_ptr<aclTensorList>, 5> lists;
  for (Index kind = 0; kind < 5; ++kind)
    lists.at(kind) = list_of({t + kind * slots, t + (kind + 1) * slots});
  return lists;
}

/// A table's shape gives the steps, the batch and both widths. They are kept small, since the
/// reference's work grows with the square of the width.
std::vector<GruConfig> configs(const Shape& shape) {
  const Index hidden = within(shape.back(), 70);
  const Index steps = within(shape[0], 600 / (hidden + 4));
  const Index batch = shape.rank() > 2 ? within(shape[1], 9) : 3;

  std::vector<GruConfig> all;
  for (const DType dtype : kFloatDTypes) {
    all.push_back({dtype, steps, batch, within(shape.back(), 300) + 2, hidden, {}, false});
    all.push_back({dtype, steps, batch, hidden / 2, hidden, {2, false, true, true}, true, true});
    all.push_back({dtype,
                   steps,
                   batch,
                   3,
                   hidden,
                   {dtype == f32 ? 3 : 1, true, true, true},
                   true,
                   dtype == f16,
                   shrinking(steps, batch)});
  }
  return all;
}

template <Case (*Make)(const GruConfig&)>
std::vector<Case> cases(const Shape& shape) {
  std::vector<Case> all;
  for (const GruConfig& config : configs(shape)) all.push_back(Make(config));
  return all;
}

/// The refusals that both directions share. Tensor 0 is x, 1 to 4 are the parameters, and 5 is hx.
template <Case (*Make)(const GruConfig&)>
std::vector<Refusal> shared_refusals() {
  using enum Error::Kind;
  const Case good = Make({});
  const auto packed_as = [](const std::vector<Index>& sizes) {
    Case call = Make({.batch_sizes = {2, 2, 1}});
    call.prepare = [sizes, last = call.inputs.size() - 1](const Arrays& t, Random&) {
      for (Index i = 0; i < 3; ++i) t[last].set_code(i, sizes[i]);
    };
    return call;
  };
  const Case packed = packed_as({2, 2, 1});
  return {
      {with_tensor(good, 0, {f64, {3, 2, 5}}), dtype,
       "x is f64[3, 2, 5], but its dtype must be f32, f16 or bf16"},
      {with_tensor(good, 0, {f32, {3, 5}}), value,
       "x is f32[3, 5], but its shape must be [steps, batch, input]"},
      {with_tensor(good, 0, {}), missing, "x is left out, but is required"},
      {with_tensor(good, 1, {f32, {11, 5}}), value,
       "params[0] has length 11 on axis 0, which must be a multiple of 3 (params[0] is f32[11, "
       "5])"},
      {with_tensor(good, 1, {f32, {12, 6}}), value,
       "x is f32[3, 2, 5], but its last length must be 6, the input size (params[0] is f32[12, "
       "6])"},
      {with_tensor(good, 0, {f16, {3, 2, 5}}), dtype,
       "x is f16[3, 2, 5], but its dtype must be f32, as that of the weights is"},
      {with_tensor(packed, 0, {f32, {0, 5}}), value,
       "batch_sizes has 3 steps, but may have at most 0, the rows of x"},
      {with_tensor(good, 2, {f32, {12}}), value,
       "params[1] is f32[12], but its shape must be [3 * hidden, hidden]"},
      {with_tensor(good, 4, {f16, {12}}), dtype, "params[3] is f16[12], but its dtype must be f32"},
      {with_tensor(good, 5, {f32, {1, 3, 4}}), value,
       "hx is f32[1, 3, 4], but its shape must be [1, 2, 4]"},
      {with_tensor(good, 5, {f32, {2, 2, 4}}), value,
       "hx is f32[2, 2, 4], but its shape must be [1, 2, 4]"},
      {with_tensor(packed, 0, {f32, {3, 2, 5}}), value,
       "x is f32[3, 2, 5], but its shape must be [rows, input] when batch_sizes is given"},
      {with_tensor(packed, packed.inputs.size() - 1, {f32, {3}}), dtype,
       "batch_sizes is f32[3], but its dtype must be i32 or i64"},
      {packed_as({2, 1, 2}), value, "batch_sizes[2] is 2, but must be at most the 1 before it"},
      {packed_as({2, 0, 0}), value, "batch_sizes[1] is 0, but must be positive"},
      {packed_as({2, 2, 2}), value,
       "batch_sizes[2] is 2, but only 1 of the 5 rows of x are left for it"},
      {packed_as({2, 1, 1}), value, "batch_sizes sums to 4, but must sum to 5, the rows of x"},
      {packed_as({3, 1, 1}), value, "batch_sizes[0] is 3, but must be 2, the batch of the state"}};
}

std::vector<Refusal> forward_refusals() {
  using enum Error::Kind;
  const Case good = gru_case({.saves = true});
  std::vector<Refusal> all = shared_refusals<gru_case>();
  all.insert(all.end(), {{with_tensor(good, 7, {f32, {2, 3, 4}}), value,
                          "output is f32[2, 3, 4], but its shape must be [3, 2, 4]"},
                         {with_tensor(good, 8, {}), missing, "hy is left out, but is required"},
                         {with_tensor(good, 12, {f32, {3, 2, 5}}), value,
                          "hn[0] is f32[3, 2, 5], but its shape must be [3, 2, 4]"}});
  return all;
}

std::vector<Refusal> backward_refusals() {
  using enum Error::Kind;
  const Case good = gru_backward_case({});
  std::vector<Refusal> all = shared_refusals<gru_backward_case>();
  all.insert(all.end(), {{with_tensor(good, 6, {f32, {3, 2, 8}}), value,
                          "grad_output is f32[3, 2, 8], but its shape must be [3, 2, 4]"},
                         {with_tensor(good, 9, {f16, {3, 2, 4}}), dtype,
                          "z[0] is f16[3, 2, 4], but its dtype must be f32"},
                         {with_tensor(good, 14, {f32, {3, 2, 4}}), value,
                          "grad_x is f32[3, 2, 4], but its shape must be [3, 2, 5]"},
                         {with_tensor(good, 17, {f32, {12, 5}}), value,
                          "grad_params[1] is f32[12, 5], but its shape must be [12, 4]"}});
  return all;
}

const Row forward_row(
    {.name = "gru", .cases = cases<gru_case>, .refusals = forward_refusals, .streams = false});
const Row backward_row({.name = "gru_backward",
                        .cases = cases<gru_backward_case>,
                        .refusals = backward_refusals,
                        .streams = false});

}  // namespace

Case gru_case(const GruConfig& c) {
  const Index hx = 1 + c.params();
  const GruOptions options = c.options;
  return {label(c),
          joined({{input(c)}, params(c), {optional(c, state(c)), batch_sizes(c)}}),
          joined({{output(c), state(c)}, c.saves ? saved(c) : Specs()}),
          [=](const Layouts& t) {
            return plan_gru(t[0], std::span(t).subspan(1, hx - 1), t[hx], t[hx + 1], t[hx + 2],
                            t[hx + 3], std::span(t).subspan(hx + 4), options);
          },
          [=](const Arrays& t, Index step) {
            expect_outputs(std::span(t).subspan(hx + 2), gru_reference(c, t), step);
          },
          {[=](aclTensor* const* t, auto... tail) {
             const auto lists = saved_lists(t + hx + 4, c.saves ? c.slots() : 0);
             return aclnnGRUGetWorkspaceSize(
                 t[0], list_of({t + 1, t + hx}).get(), t[hx], t[hx + 1], options.bias,
                 options.num_layers, 0, c.saves, options.bidirectional, options.batch_first,
                 t[hx + 2], t[hx + 3], lists[0].get(), lists[1].get(), lists[2].get(),
                 lists[3].get(), lists[4].get(), tail...);
           },
           aclnnGRU},
          [=](const Arrays& t, Random&) { prepare(c, t, hx + 2); }};
}

Case gru_backward_case(const GruConfig& c) {
  const Index hx = 1 + c.params();
  const Index out = hx + 4 + 5 * c.slots();
  const GruOptions options = c.options;
  const AclnnEntry entry{[=](aclTensor* const* t, auto... tail) {
                           const auto lists = saved_lists(t + hx + 3, c.slots());
                           return aclnnGRUBackwardGetWorkspaceSize(
                               t[0], list_of({t + 1, t + hx}).get(), t[hx], t[hx + 1], t[hx + 2],
                               lists[0].get(), lists[1].get(), lists[2].get(), lists[3].get(),
                               lists[4].get(), t[out - 1], options.bias, options.num_layers,
                               options.bidirectional, options.batch_first, t[out], t[out + 1],
                               list_of({t + out + 2, t + out + 1 + hx}).get(), tail...);
                         },
                         aclnnGRUBackward};
  return {label(c),
          joined({{input(c)},
                  params(c),
                  {optional(c, state(c)), output(c), optional(c, state(c))},
                  saved(c),
                  {batch_sizes(c)}}),
          joined({{input(c), optional(c, state(c))}, params(c)}),
          [=](const Layouts& t) {
            const std::span all(t);
            return plan_gru_backward(t[0], all.subspan(1, hx - 1), t[hx], t[hx + 1], t[hx + 2],
                                     all.subspan(hx + 3, 5 * c.slots()), t[out - 1], t[out],
                                     t[out + 1], all.subspan(out + 2), options);
          },
          [=](const Arrays& t, Index step) {
            expect_outputs(std::span(t).subspan(out), gru_backward_reference(c, t), step);
          },
          c.complete ? entry : AclnnEntry{},
          [=](const Arrays& t, Random&) {
            prepare(c, t, out);
            for (Index i = 0; i < 2 * c.slots(); ++i) squash(t[hx + 3 + i], 0.5, 0.5);
          }};
}

}  // namespace foothill::testing
