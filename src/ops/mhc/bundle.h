#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <tuple>
#include <utility>

#include "core/operands.h"
#include "foothill/mhc.h"

// A bundle is one of the structs of mhc.h, whose members all have one type.

namespace foothill::mhc {

template <class T>
auto members(const MhcPreInputs<T>& b) {
  return std::tie(b.x, b.phi, b.alpha, b.bias, b.gamma, b.premix);
}

template <class T>
auto members(const MhcPreOutputs<T>& b) {
  return std::tie(b.h_in, b.h_post, b.h_res, b.h_pre, b.h_mix, b.inv_rms, b.norms, b.sums);
}

template <class T>
auto members(const MhcPreBackwardInputs<T>& b) {
  return std::tie(b.grad_h_in, b.grad_h_post, b.grad_h_res, b.grad_h_pre, b.grad_x_post, b.h_mix,
                  b.inv_rms, b.h_pre, b.h_post, b.norms, b.sums);
}

template <class T>
auto members(const MhcPostInputs<T>& b) {
  return std::tie(b.x, b.h_res, b.h_out, b.h_post);
}

template <class T>
auto members(const SinkhornSteps<T>& b) {
  return std::tie(b.norms, b.sums);
}

/// The bundle of `make(member)`, which is called in the members' order.
template <template <class> class Bundle, class T, class Make>
auto transform(const Bundle<T>& bundle, Make make) {
  using Result = Bundle<std::invoke_result_t<Make, const T&>>;
  return std::apply([&](const auto&... member) { return Result{make(member)...}; },
                    members(bundle));
}

template <class Base, template <class> class Bundle, class T>
Bundle<Base> sliced(const Bundle<T>& bundle) {
  return transform(bundle, [](const Base& member) { return member; });
}

/// The operands of a plan, from tuples of their names and of their layouts.
template <class Names, class Layouts>
auto named(const Names& names, const Layouts& layouts) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return std::array{Operands::Named{std::get<I>(names), std::get<I>(layouts)}...};
  }(std::make_index_sequence<std::tuple_size_v<Layouts>>());
}

}  // namespace foothill::mhc
