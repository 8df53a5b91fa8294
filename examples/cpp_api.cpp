// Prints: f32[-1, 2] 20 60 codes 42 127 geglu: x has length 3 on axis 1

#include <foothill/foothill.h>

#include <array>
#include <cstdint>
#include <iostream>

int main() {
  using foothill::DType;

  // Infer: shapes and dtypes only. -1 is an unknown length.
  std::cout << to_string(foothill::infer_geglu({DType::f32, {-1, 4}}));

  // One call: a view is an address, a dtype, a shape and, optionally, strides.
  const std::array<float, 4> x{2, 3, 10, 20};
  std::array<float, 2> y{};
  foothill::geglu({x.data(), DType::f32, {1, 4}}, {y.data(), DType::f32, {1, 2}});
  std::cout << ' ' << y[0] << ' ' << y[1];

  // Plan once, then run on any addresses. {} leaves an optional tensor out.
  const foothill::Plan plan = foothill::plan_dynamic_quant(
      {DType::f32, {1, 2}}, {}, {}, {DType::i8, {1, 2}}, {DType::f32, {1}}, {});
  std::array<std::int8_t, 2> codes{};
  float scale = 0;
  plan.run({y.data(), nullptr, nullptr}, {codes.data(), &scale, nullptr});
  std::cout << " codes " << +codes[0] << ' ' << +codes[1];

  try {
    foothill::infer_geglu({DType::f16, {4, 3}});
  } catch (const foothill::Error& error) {
    std::cout << ' ' << error.what() << '\n';
  }
}
