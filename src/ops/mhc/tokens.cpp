#include "ops/mhc/tokens.h"

namespace foothill::mhc {

PerToken PerToken::of(const Layout& layout, int token_axes) {
  PerToken tensor{.dtype = layout.dtype};
  if (!layout.present()) return tensor;
  const int rank = layout.shape.rank();
  const Index element = bytes_of(1, layout.dtype);
  tensor.column_stride = element;
  if (element_count(layout.shape) == 0) {
    tensor.rows = rank == token_axes + 2 ? layout.shape[token_axes] : 1;
    return tensor;
  }
  // The stride of an axis of length 1 may be anything.
  const auto stride = [&](int axis) {
    return layout.shape[axis] == 1 ? 0 : layout.strides[axis] * element;
  };
  tensor.rows = tensor.columns = 1;
  if (rank > token_axes) tensor.columns = layout.shape.back();
  if (tensor.columns > 1) tensor.column_stride = stride(rank - 1);
  if (rank > token_axes + 1) {
    tensor.rows = layout.shape[token_axes];
    tensor.row_stride = stride(token_axes);
  }
  if (token_axes == 0) return tensor;
  const bool has_runs = token_axes == 2 && layout.shape[1] > 1;
  tensor.token_stride = stride(has_runs ? 1 : 0);
  if (has_runs && layout.shape[0] > 1 && stride(0) != layout.shape[1] * stride(1)) {
    tensor.run = layout.shape[1];
    tensor.run_stride = stride(0);
  }
  return tensor;
}

PerToken PerToken::of_steps(const Layout& layout, int token_axes) {
  if (!layout.present()) return {};
  PerToken tensor = of({layout.dtype, Shape({layout.shape.begin() + 1, layout.shape.end()}),
                        Strides({layout.strides.begin() + 1, layout.strides.end()})},
                       token_axes);
  if (tensor.columns > 0) tensor.step_stride = bytes_of(layout.strides[0], layout.dtype);
  return tensor;
}

namespace {

constexpr Index kFloat = sizeof(float);

/// Whether the tokens are evenly spaced rows, and enough of them to be transposed in vectors.
bool is_one_tile(const PerToken& tensor, cpu::Range tokens) {
  return tokens.size() >= 4 && tensor.columns > 0 && tokens.end <= tensor.run_end(tokens.begin) &&
         (tensor.rows == 1 || tensor.row_stride == tensor.columns * tensor.column_stride);
}

template <template <class> class Bundle>
Bundle<PerToken> with_steps(const Bundle<Layout>& tensors, int token_axes) {
  return transform(tensors, [&](const Layout& layout) {
    const bool has_steps = &layout == &tensors.norms || &layout == &tensors.sums;
    return (has_steps ? PerToken::of_steps : PerToken::of)(layout, token_axes);
  });
}

}  // namespace

MhcPostInputs<PerToken> per_token(const MhcPostInputs<Layout>& tensors, int token_axes) {
  return transform(tensors, [&](const Layout& layout) { return PerToken::of(layout, token_axes); });
}

MhcPreInputs<PerToken> per_token(const MhcPreInputs<Layout>& tensors, int token_axes) {
  return {PerToken::of(tensors.x, token_axes), PerToken::of(tensors.phi, 0),
          PerToken::of(tensors.alpha, 0),      PerToken::of(tensors.bias, 0),
          PerToken::of(tensors.gamma, 0),      PerToken::of(tensors.premix, token_axes)};
}

MhcPreOutputs<PerToken> per_token(const MhcPreOutputs<Layout>& tensors, int token_axes) {
  return with_steps(tensors, token_axes);
}

MhcPreBackwardInputs<PerToken> per_token(const MhcPreBackwardInputs<Layout>& tensors,
                                         int token_axes) {
  return with_steps(tensors, token_axes);
}

void read_lanes(const Source& tensor, cpu::Range tokens, float* values, Index count, Index lanes) {
  if (tokens.size() < lanes || !tensor.present()) std::fill_n(values, count * lanes, 0.0F);
  if (is_one_tile(tensor, tokens)) {
    return cpu::copy_tile({reinterpret_cast<std::byte*>(values), kFloat, lanes * kFloat},
                          tensor.across(tokens.begin, 0),
                          {tokens.size(), tensor.rows * tensor.columns}, kFloat);
  }
  for (Index i = 0; i < tokens.size(); ++i) tensor.read(tokens.begin + i, values + i, lanes);
}

void write_lanes(const Sink& tensor, cpu::Range tokens, const float* values, Index lanes) {
  if (is_one_tile(tensor, tokens)) {
    return cpu::copy_tile(tensor.across(tokens.begin, 0),
                          {reinterpret_cast<const std::byte*>(values), kFloat, lanes * kFloat},
                          {tokens.size(), tensor.rows * tensor.columns}, kFloat);
  }
  for (Index i = 0; i < tokens.size(); ++i) tensor.write(tokens.begin + i, values + i, lanes);
}

}  // namespace foothill::mhc
