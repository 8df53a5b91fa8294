// Included once per back end, inside the namespace of its vector vocabulary.

/// Both forms are x * P(x) for a symmetric distribution P. Working from its tail Q(|x|) needs no
/// division, and has no cancellation for negative x.
template <Gelu Form, DType Result, class V>
class GeluAt {
 public:
  FOOTHILL_FORMULA explicit GeluAt(const V& x)
      : x_(x),
        distance_(at_most(abs(x), V(Fit::kClamp))),
        tail_(exp2_bounded<Result>(polynomial<Fit::kLogTail>(distance_))) {}

  FOOTHILL_FORMULA V value() const {
    return subtract_product(at_least(x_, V(-0.0F)), distance_, tail_);
  }

  FOOTHILL_FORMULA V slope() const {
    const V when_negative = tail_ * polynomial<Fit::kSlopeFactor>(distance_);
    return if_greater(x_, V(0), V(1) - when_negative, when_negative);
  }

 private:
  using Fit = GeluFit<Form, Result>;
  V x_, distance_, tail_;
};

template <Gelu Form, DType Result>
struct Geglu {
  static constexpr Index kOperations = 20;

  /// Gives `out` and `gelu`. A kernel with one output stores only the first.
  template <class V>
  FOOTHILL_FORMULA std::array<V, 2> operator()(const V& linear, const V& gate) const {
    const V gelu = GeluAt<Form, Result, V>(gate).value();
    return {linear * gelu, gelu};
  }
};

template <Gelu Form, DType Result>
struct GegluBackward {
  static constexpr Index kOperations = 30;

  template <class V>
  FOOTHILL_FORMULA std::array<V, 2> operator()(const V& grad_out, const V& linear,
                                               const V& gate) const {
    const GeluAt<Form, Result, V> at(gate);
    return {grad_out * at.value(), grad_out * (linear * at.slope())};
  }

  template <class V>
  FOOTHILL_FORMULA std::array<V, 2> operator()(const V& grad_out, const V& linear, const V& gate,
                                               const V& saved_gelu) const {
    return {grad_out * saved_gelu, (*this)(grad_out, linear, gate)[1]};
  }
};

inline MapKernel choose_geglu(const GegluVariant& variant) {
  return visit_float(variant.dtype, [&]<DType T>() {
    return visit<Gelu::erf, Gelu::tanh>(variant.form, [&]<Gelu Form>() {
      using Forward = Geglu<Form, T>;
      using Backward = GegluBackward<Form, T>;
      if (variant.backward) {
        return variant.saved_gelu ? map_kernel<Backward, T, 4, 2>()
                                  : map_kernel<Backward, T, 3, 2>();
      }
      return variant.saved_gelu ? map_kernel<Forward, T, 2, 2>() : map_kernel<Forward, T, 2, 1>();
    });
  });
}
