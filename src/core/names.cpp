// How dtypes and shapes are spelled in messages.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "foothill/error.h"
#include "foothill/tensor.h"

namespace foothill {

std::string_view name(DType dtype) {
  using enum DType;
  switch (dtype) {
    case none: return "none";
    case f32: return "f32";
    case f16: return "f16";
    case bf16: return "bf16";
    case f64: return "f64";
    case f8_e4m3: return "f8_e4m3";
    case f8_e5m2: return "f8_e5m2";
    case hif8: return "hif8";
    case i4: return "i4";
    case i8: return "i8";
    case i16: return "i16";
    case i32: return "i32";
    case i64: return "i64";
    case u8: return "u8";
    case u16: return "u16";
    case u32: return "u32";
    case u64: return "u64";
    case boolean: return "bool";
    case c32: return "c32";
    case c64: return "c64";
    case c128: return "c128";
  }
  return "no dtype";
}

void Dims::refuse_rank() {
  throw Error(Error::Kind::value, fmt::format("a shape can have at most {} axes", kMaxRank));
}

std::string to_string(const Dims& dims) {
  return dims.has_rank() ? fmt::format("[{}]", fmt::join(dims, ", ")) : "[unknown rank]";
}

std::string to_string(const TensorSpec& spec) {
  return std::string(name(spec.dtype)) + to_string(spec.shape);
}

}  // namespace foothill
