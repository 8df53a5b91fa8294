// The formulas of a gated activation, for a family's own to include. `At(gate)` has the
// activation's value() and slope().

template <class At>
struct Gated {
  static constexpr Index kOperations = 20;

  /// Gives the product and the activation. A kernel with one output stores only the first.
  FOOTHILL_FORMULA std::array<Floats, 2> operator()(const Floats& linear,
                                                    const Floats& gate) const {
    const Floats activation = At(gate).value();
    return {linear * activation, activation};
  }
};

/// Gives the gradients of `linear` and `gate`.
template <class At>
struct GatedBackward {
  static constexpr Index kOperations = 30;

  FOOTHILL_FORMULA std::array<Floats, 2> operator()(const Floats& grad_out, const Floats& linear,
                                                    const Floats& gate) const {
    const At at(gate);
    return {grad_out * at.value(), grad_out * (linear * at.slope())};
  }

  FOOTHILL_FORMULA std::array<Floats, 2> operator()(const Floats& grad_out, const Floats& linear,
                                                    const Floats& gate,
                                                    const Floats& saved_activation) const {
    return {grad_out * saved_activation, (*this)(grad_out, linear, gate)[1]};
  }
};

template <class At, DType T, bool Saved = false>
MapKernel gated_kernel(const GatedVariant& variant) {
  return variant.backward ? map_kernel<GatedBackward<At>, T, Saved ? 4 : 3, 2>()
                          : map_kernel<Gated<At>, T, 2, Saved ? 2 : 1>();
}
