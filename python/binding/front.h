#pragma once

#include <fmt/core.h>
#include <nanobind/nanobind.h>

#include <array>
#include <span>
#include <string_view>
#include <utility>

#include "foothill/foothill.h"

namespace foothill::python {

namespace nb = nanobind;

/// The names that NumPy and PyTorch share.
inline constexpr std::array<std::pair<DType, const char*>, 18> kDTypeNames{
    {{DType::f32, "float32"},
     {DType::bf16, "bfloat16"},
     {DType::f16, "float16"},
     {DType::f64, "float64"},
     {DType::i8, "int8"},
     {DType::u8, "uint8"},
     {DType::i32, "int32"},
     {DType::i64, "int64"},
     {DType::f8_e4m3, "float8_e4m3fn"},
     {DType::f8_e5m2, "float8_e5m2"},
     {DType::i16, "int16"},
     {DType::u16, "uint16"},
     {DType::u32, "uint32"},
     {DType::u64, "uint64"},
     {DType::boolean, "bool"},
     {DType::c32, "complex32"},
     {DType::c64, "complex64"},
     {DType::c128, "complex128"}}};

/// DType::none for a name that is not listed.
inline DType dtype_named(std::string_view name) {
  for (const auto& [dtype, text] : kDTypeNames) {
    if (text == name) return dtype;
  }
  return DType::none;
}

inline const char* name_of(DType dtype) {
  for (const auto& [listed, text] : kDTypeNames) {
    if (listed == dtype) return text;
  }
  return "none";
}

/// A parameter of an operator, as messages name it.
struct Argument {
  std::string_view op;
  std::string_view name;
  std::ptrdiff_t member = -1;  ///< Its position, if `name` is a list.

  /// Kind::value becomes a ValueError, and the others a TypeError.
  template <class... Args>
  [[noreturn]] void refuse(Error::Kind kind, fmt::format_string<Args...> format,
                           Args&&... args) const {
    throw Error(kind,
                fmt::format("{}: {}{} {}", op, name, member < 0 ? "" : fmt::format("[{}]", member),
                            fmt::vformat(format, fmt::make_format_args(args...))));
  }

  [[noreturn]] void refuse_dtype(nb::handle dtype) const {
    refuse(Error::Kind::dtype, "has dtype {}, which no operator takes", nb::str(dtype).c_str());
  }

  [[noreturn]] void refuse_type(nb::handle object, std::string_view allowed) const {
    refuse(Error::Kind::dtype, "has type {}, but must be {}", nb::inst_name(object).c_str(),
           allowed);
  }

  nb::tuple members(nb::handle list) const {
    if (!nb::isinstance<nb::list>(list) && !nb::isinstance<nb::tuple>(list))
      refuse_type(list, "a list or a tuple");
    return nb::tuple(list);
  }

  void check_rank(std::int64_t rank) const {
    if (rank > kMaxRank)
      refuse(Error::Kind::value, "has rank {}, but may have at most {}", rank, kMaxRank);
  }
};

/// In place of a GPU's number, for the CPU.
inline constexpr int kNoGpu = -1;

/// A Python object and the memory that it keeps alive.
struct Array {
  nb::object object;
  Tensor view;
  nb::object loan{};      ///< Holds a DLPack export, which the object alone may not.
  bool is_given = false;  ///< Whether it is an output of the caller's.
  int gpu = kNoGpu;

  void place_on(int number) {
    gpu = number;
    view.device = number == kNoGpu ? Device::cpu : Device::cuda;
  }
};

using Objects = std::span<PyObject* const>;

enum class Use : std::uint8_t { read, write };

/// How one array library's objects are read and made.
class Front {
 public:
  Front() = default;
  Front(const Front&) = delete;
  Front& operator=(const Front&) = delete;
  virtual ~Front() = default;

  virtual void view(nb::handle object, const Argument& argument, Use use, Array& array) const = 0;

  /// A dense array, on `array.gpu`. With a `model` of that shape, it takes its order in memory.
  virtual void allocate(const TensorSpec& spec, const Array* model, Array& array) const = 0;

  /// False for a front that only infers.
  virtual bool has_data() const { return true; }

  /// If not, the call gives None.
  virtual bool accepts(Objects /*arguments*/) const { return true; }

  /// Asked only once a call has been refused, so it may be slow. If so, the call gives None.
  virtual bool defers(Objects /*arguments*/) const { return false; }

  virtual void before_run_on_cpu() const {}

  // Only a front that gives arrays on a GPU is asked these three.
  virtual cuda::Stream current_stream(int /*gpu*/) const { return nullptr; }
  virtual bool allows_tf32() const { return false; }
  virtual void copy_to_cpu(const Argument& /*argument*/, Array& /*array*/) const {}

  /// Called on an array of the caller's that has been written.
  virtual void after_write(nb::handle /*object*/) const {}
};

/// NumPy arrays in and out; any other DLPack array in.
const Front& numpy_front();

/// Tuples of a dtype's name and a shape, in which -1 is unknown.
const Front& spec_front();

void bind_operators(nb::module_& scope, const Front& front);
void bind_gru(nb::module_& scope, const Front& front);
void bind_mhc(nb::module_& scope, const Front& front);
void bind_gru_stream(nb::module_& scope);
void bind_custom_call(nb::module_& scope, const Front& front);
void bind_custom_operator(nb::module_& scope);

/// Adds the operators for PyTorch, again as `direct` ones that decline what needs more, and
/// `route` and `serves_gpu`.
void bind_torch(nb::module_& scope);

}  // namespace foothill::python
