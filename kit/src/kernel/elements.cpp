#include "kernel/elements.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

namespace foothill::kit {
namespace {

/// Calls `formula(a, b, dst)`.
template <class T, class Formula>
void for_each_element(const Elements& run, const Formula& formula) {
  const T scalar = load<T>(&run.scalar);
  for (Index i = 0; i < run.count; ++i)
    store(static_cast<T>(formula(load<T>(run.a, i), run.b == nullptr ? scalar : load<T>(run.b, i),
                                 load<T>(run.dst, i))),
          run.dst, i);
}

/// `sum` is the destination's value before.
float of_floats(Op op, float a, float b, float sum) {
  switch (op) {
    case Op::axpy: return std::fma(a, b, sum);
    case Op::exp: return std::exp(a);
    case Op::floor: return std::floor(a);
    case Op::ceil: return std::ceil(a);
    case Op::trunc: return std::trunc(a);
    case Op::round: return std::nearbyint(a);
    case Op::sign: return a > 0 ? 1 : (a < 0 ? -1 : a * 0);
    case Op::sin: return std::sin(a);
    case Op::cos: return std::cos(a);
    case Op::tan: return std::tan(a);
    case Op::asin: return std::asin(a);
    case Op::acos: return std::acos(a);
    case Op::atan: return std::atan(a);
    case Op::tanh: return std::tanh(a);
    case Op::power: return std::pow(a, b);
    default: return std::log(a);
  }
}

/// The caller keeps the low bits, so sums and products wrap.
Index of_integers(Op op, Index a, Index b) {
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::max: return std::max(a, b);
    case Op::min: return std::min(a, b);
    case Op::relu: return std::max<Index>(a, 0);
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_not: return ~a;
    case Op::shift_left: return a << b;
    default: return a >> b;
  }
}

}  // namespace

void compute(Op op, DType dtype, const Elements& run) {
  if (op == Op::duplicate) return fill(run.dst, dtype, run.count, run.scalar);
  if (compute_with_vectors(op, dtype, run)) return;
  visit_element(dtype, [&]<class T>() {
    for_each_element<T>(run, [op](T a, T b, [[maybe_unused]] T sum) {
      if constexpr (std::is_integral_v<T>) {
        return of_integers(op, a, b);
      } else {
        return of_floats(op, a, b, sum);
      }
    });
  });
}

void fill(std::byte* elements, DType dtype, Index count, const Scalar& value) {
  const Index bytes = bytes_of(count, dtype);
  Index done = std::min({bytes_of(1, dtype), bytes, Index{sizeof value}});
  std::memcpy(elements, &value, done);
  for (; done > 0 && done < bytes; done *= 2)
    std::memcpy(elements + done, elements, std::min(done, bytes - done));
}

}  // namespace foothill::kit
