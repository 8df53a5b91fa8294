#include "ops/mhc/shapes.h"

#include <cmath>

namespace foothill::mhc {

Shape token_axes(const Contract& op, std::string_view name, const TensorSpec& spec, int own,
                 std::string_view last_axes) {
  if (!spec.shape.has_rank()) return spec.shape;
  const int axes = spec.shape.rank() - own;
  if (axes != 1 && axes != 2) {
    op.refuse("{0} is {1}, but its shape must be [tokens, {2}] or [batch, steps, {2}]", name,
              to_string(spec), last_axes);
  }
  return Shape({spec.shape.begin(), spec.shape.begin() + axes});
}

Streams Streams::of(const Contract& op, std::string_view name, const TensorSpec& spec,
                    DTypeSet dtypes, std::string_view last_axes) {
  op.expect(name, spec, dtypes);
  Streams streams{spec.dtype, mhc::token_axes(op, name, spec, 2, last_axes)};
  if (!spec.shape.has_rank()) return streams;
  streams.n = spec.shape[streams.token_axes.rank()];
  streams.width = spec.shape.back();
  if (streams.n == 0 || streams.n > kMhcMaxStreams) {
    op.refuse("{0} has {1} streams on axis {2}, but must have 1 to {3} ({0} is {4})", name,
              streams.n, streams.token_axes.rank(), kMhcMaxStreams, to_string(spec));
  }
  return streams;
}

Shape Streams::shape(std::initializer_list<Index> own) const {
  Shape result = token_axes;
  if (!result.has_rank()) return result;
  for (const Index length : own) result.push_back(length);
  return result;
}

void expect_eps(const Contract& op, std::string_view name, float eps) {
  if (!std::isfinite(eps) || eps < 0)
    op.refuse("{} is {}, but must be finite and 0 or more", name, eps);
}

void expect_iters(const Contract& op, Index iters) {
  if (iters < 1 || iters > kMhcMaxIters)
    op.refuse("iters is {}, but must be 1 to {}", iters, kMhcMaxIters);
}

}  // namespace foothill::mhc
