struct LeakyRelu {
  static constexpr Index kOperations = 2;
  static constexpr bool kConverts = true;  ///< Its tensors may have other dtypes than its kernel.
  LeakyReluAttributes attributes;

  template <class V>
  FOOTHILL_FORMULA std::array<V, 1> operator()(const V& x) const {
    return (*this)(x, x);
  }

  /// The backward.
  template <class V>
  FOOTHILL_FORMULA std::array<V, 1> operator()(const V& grad_out, const V& x) const {
    const V slope(static_cast<typename V::Scalar>(attributes.negative_slope));
    return {if_greater(x, V(0), grad_out, slope * grad_out)};
  }
};

inline MapKernel choose_kernel(const LeakyReluVariant& variant) {
  return visit_real(variant.dtype, [&]<DType T>() {
    return variant.backward ? map_kernel<LeakyRelu, T, 2>() : map_kernel<LeakyRelu, T, 1>();
  });
}
