#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <limits>
#include <type_traits>

#include "core/plan.h"
#include "cpu/convert.h"
#include "cpu/parallel.h"
#include "ops/mhc/bundle.h"

namespace foothill::mhc {

/// A tensor as a matrix for each token, with strides in bytes. It lacks only its address.
struct PerToken {
  static constexpr Index kAll = std::numeric_limits<Index>::max();

  Index run = kAll;  ///< How many tokens in a row are evenly spaced.
  Index run_stride = 0;
  Index token_stride = 0;
  Index rows = 0;
  Index row_stride = 0;
  Index columns = 0;
  Index column_stride = 0;
  Index step_stride = 0;  ///< Of an axis before those of the tokens.
  DType dtype = DType::none;

  /// After `token_axes`, the layout has up to two more.
  static PerToken of(const Layout& layout, int token_axes);
  static PerToken of_steps(const Layout& layout, int token_axes);

  bool has_dense_rows() const { return columns == 0 || column_stride == bytes_of(1, dtype); }

  constexpr Index offset(Index token) const {
    return token < run ? token * token_stride
                       : token / run * run_stride + token % run * token_stride;
  }

  /// The first token after `token` that is not evenly spaced from it.
  Index run_end(Index token) const { return run == kAll ? kAll : (token / run + 1) * run; }
};

MhcPostInputs<PerToken> per_token(const MhcPostInputs<Layout>& tensors, int token_axes);
MhcPreInputs<PerToken> per_token(const MhcPreInputs<Layout>& tensors, int token_axes);
MhcPreOutputs<PerToken> per_token(const MhcPreOutputs<Layout>& tensors, int token_axes);
MhcPreBackwardInputs<PerToken> per_token(const MhcPreBackwardInputs<Layout>& tensors,
                                         int token_axes);

template <class Byte>
struct Tokens : PerToken {
  Byte* data = nullptr;

  constexpr bool present() const { return dtype != DType::none; }

  cpu::Matrix<Byte> operator[](Index token) const {
    return {{data + offset(token), row_stride, column_stride}, dtype};
  }

  /// One row of each token from `token` to its run's end.
  cpu::Matrix<Byte> across(Index token, Index row) const {
    return {{data + offset(token) + row * row_stride, token_stride, column_stride}, dtype};
  }

  Tokens only_row(Index row) const {
    Tokens one{*this, data + row * row_stride};
    one.rows = 1;
    return one;
  }

  Tokens at_step(Index step) const { return {*this, data + step * step_stride}; }

  operator Tokens<const Byte>() const
    requires(!std::is_const_v<Byte>)
  {
    return {*this, data};
  }

  /// Copies a token's f32 in row-major order, `stride` floats apart. An absent tensor has none.
  void read(Index token, float* to, Index stride = 1) const {
    for_each_element(token, [&](Byte* element) {
      std::memcpy(to, element, sizeof(float));
      to += stride;
    });
  }

  void write(Index token, const float* from, Index stride = 1) const {
    for_each_element(token, [&](Byte* element) {
      std::memcpy(element, from, sizeof(float));
      from += stride;
    });
  }

 private:
  template <class Visit>
  void for_each_element(Index token, const Visit& visit) const {
    // A copy, since a store could otherwise change any of it.
    const PerToken shape = *this;
    Byte* const start = data + offset(token);
    for (Index row = 0; row < shape.rows; ++row) {
      for (Index column = 0; column < shape.columns; ++column)
        visit(start + row * shape.row_stride + column * shape.column_stride);
    }
  }
};

using Source = Tokens<const std::byte>;
using Sink = Tokens<std::byte>;

/// Puts each token's `count` values in its lane. The other lanes, and an absent tensor, give zeros.
void read_lanes(const Source& tensor, cpu::Range tokens, float* values, Index count, Index lanes);

void write_lanes(const Sink& tensor, cpu::Range tokens, const float* values, Index lanes);

/// Gives a launch's addresses to a plan's tensors, which must be asked for in order.
class Binder {
 public:
  explicit Binder(const Launch& launch) : launch_(launch) {}

  Source input(const PerToken& tensor) { return {tensor, launch_.input(inputs_++)}; }
  Sink output(const PerToken& tensor) { return {tensor, launch_.output(outputs_++)}; }

  template <template <class> class Bundle>
  Bundle<Source> inputs(const Bundle<PerToken>& bundle) {
    return transform(bundle, [this](const PerToken& tensor) { return input(tensor); });
  }
  template <template <class> class Bundle>
  Bundle<Sink> outputs(const Bundle<PerToken>& bundle) {
    return transform(bundle, [this](const PerToken& tensor) { return output(tensor); });
  }

 private:
  const Launch& launch_;
  std::size_t inputs_ = 0;
  std::size_t outputs_ = 0;
};

}  // namespace foothill::mhc
