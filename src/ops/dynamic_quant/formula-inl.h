// Included once per back end, inside the namespace of its vector vocabulary.

struct Dequantize {
  static constexpr Index kOperations = 4;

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

inline MapKernel choose_dequantize(DType codes, DType out, bool has_offset) {
  return visit_codes(codes, [=]<DType Codes>() {
    return visit_float(out, [=]<DType Out>() {
      return has_offset
                 ? Map<Dequantize, DTypes<Codes, DType::f32, DType::f32>, DTypes<Out>>::kernel()
                 : Map<Dequantize, DTypes<Codes, DType::f32>, DTypes<Out>>::kernel();
    });
  });
}
