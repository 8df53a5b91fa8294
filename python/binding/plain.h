#pragma once

#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "attributes.h"
#include "call.h"

// Binds an operator with one result from the signatures of its infer_ and plan_ functions.

namespace foothill::python {

/// Specialise it for an attribute of another type.
template <class T>
T parse_attribute(nb::handle value, const Argument& argument) = delete;

template <>
inline double parse_attribute(nb::handle value, const Argument& argument) {
  return parse_number(value, argument);
}

template <>
inline std::int64_t parse_attribute(nb::handle value, const Argument& argument) {
  return parse<std::int64_t>(value, argument, "a 64-bit integer");
}

template <std::size_t>
using HandleFor = nb::handle;

/// `plan` takes the inputs, the result and the attributes, and `infer` the inputs and all the
/// attributes or none. `names` are those of the inputs and the attributes. The result takes the
/// memory order of the input numbered `model`.
template <class... Inferred, class... Planned>
void bind_plain(nb::module_& scope, const Front& front, const char* name,
                TensorSpec (*infer)(Inferred...), Plan (*plan)(Planned...),
                const std::array<std::string_view, sizeof...(Planned) - 1>& names,
                std::optional<std::size_t> model = {}) {
  constexpr auto kInputs = (std::size_t{std::is_same_v<Inferred, const TensorSpec&>} + ...);
  [&]<std::size_t... I, std::size_t... A>(std::index_sequence<I...>, std::index_sequence<A...>) {
    bind(scope, front, name,
         [=](Call& call, HandleFor<I>... tensors, HandleFor<A>... values, nb::handle out) {
           const std::tuple attributes{
               parse_attribute<std::tuple_element_t<kInputs + 1 + A, std::tuple<Planned...>>>(
                   values, call.argument(names[kInputs + A]))...};
           const std::array in{&call.input(names[I], tensors)...};
           const auto spec = [&](const auto& function) {
             if constexpr (sizeof...(Inferred) == kInputs) {
               return function(in[I]->view...);
             } else {
               return function(in[I]->view..., std::get<A>(attributes)...);
             }
           };
           const Array& result = call.output("out", out, spec(infer), model ? in[*model] : nullptr);
           call.run([&] { return plan(in[I]->view..., result.view, std::get<A>(attributes)...); });
           return result.object;
         });
  }(std::make_index_sequence<kInputs>(),
    std::make_index_sequence<sizeof...(Planned) - kInputs - 1>());
}

}  // namespace foothill::python
