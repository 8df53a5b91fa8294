// Included once per back end, inside the namespace of its vector vocabulary.

/// Takes a std::array that starts with the constant term.
template <const auto& Coefficients, std::size_t Power = 0>
FOOTHILL_FORMULA Floats polynomial([[maybe_unused]] const Floats& x) {
  constexpr float kCoefficient = Coefficients[Power];
  if constexpr (Power + 1 == Coefficients.size()) {
    return Floats(kCoefficient);
  } else {
    return multiply_add(polynomial<Coefficients, Power + 1>(x), x, Floats(kCoefficient));
  }
}
