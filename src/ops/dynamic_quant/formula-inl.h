struct Dequantize {
  static constexpr Index kOperations = 2;

  template <class V>
  FOOTHILL_FORMULA std::array<V, 1> operator()(const V& values, const V& scale) const {
    return {values * scale};
  }

  template <class V>
  FOOTHILL_FORMULA std::array<V, 1> operator()(const V& values, const V& scale,
                                               const V& offset) const {
    return {(values - offset) * scale};
  }
};

inline MapKernel choose_kernel(const DequantizeVariant& variant) {
  return visit_codes(variant.codes, [&]<DType Codes>() {
    return visit_float(variant.out, [&]<DType Out>() {
      return variant.has_offset
                 ? Map<Dequantize, DTypes<Codes, DType::f32, DType::f32>, DTypes<Out>>::kernel()
                 : Map<Dequantize, DTypes<Codes, DType::f32>, DTypes<Out>>::kernel();
    });
  });
}
