#pragma once

#include <fmt/ranges.h>
#include <nanobind/stl/string_view.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "front.h"

// Python values as the attributes of operators.

namespace foothill::python {

inline std::string shown(nb::handle value) { return nb::repr(value).c_str(); }

/// `allowed` completes "must be ...".
template <class T>
T parse(nb::handle value, const Argument& argument, std::string_view allowed) {
  T result{};
  if (!nb::try_cast(value, result))
    argument.refuse(Error::Kind::dtype, "is {}, but must be {}", shown(value), allowed);
  return result;
}

inline double parse_number(nb::handle value, const Argument& argument) {
  if (PyFloat_CheckExact(value.ptr())) return PyFloat_AS_DOUBLE(value.ptr());
  if (!PyLong_Check(value.ptr()) && nb::getattr(value, "requires_grad", nb::none()).is(Py_True))
    argument.refuse(Error::Kind::dtype,
                    "is a tensor that requires a gradient, but must be a number");
  return parse<double>(value, argument, "a number");
}

inline bool parse_flag(nb::handle value, const Argument& argument) {
  if (value.ptr() == Py_True || value.ptr() == Py_False) return value.ptr() == Py_True;
  if (!value.equal(nb::bool_(true)) && !value.equal(nb::bool_(false))) {
    argument.refuse(Error::Kind::dtype, "is {}, but must be True or False", shown(value));
  }
  return value.equal(nb::bool_(true));
}

template <class T, std::size_t Count>
using Choices = std::array<std::pair<std::string_view, T>, Count>;

template <class T, std::size_t Count>
T parse_choice(nb::handle value, const Argument& argument, const Choices<T, Count>& choices) {
  const bool is_text = nb::isinstance<nb::str>(value);
  std::string_view text;
  nb::try_cast(value, text);  // What UTF-8 cannot hold stays empty.
  std::array<std::string_view, Count> names;
  for (std::size_t i = 0; i < Count; ++i) {
    if (choices[i].first == text) return choices[i].second;
    names[i] = choices[i].first;
  }
  argument.refuse(is_text ? Error::Kind::value : Error::Kind::dtype,
                  "is {}, but must be one of '{}'", shown(value), fmt::join(names, "', '"));
}

/// A dtype's name, or NumPy's or PyTorch's object for it.
template <std::size_t Count>
DType parse_dtype(nb::handle value, const Argument& argument,
                  const Choices<DType, Count>& choices) {
  if (nb::isinstance<nb::str>(value)) return parse_choice(value, argument, choices);
  return parse_choice(nb::module_::import_("foothill._types").attr("dtype_name")(value), argument,
                      choices);
}

/// A sequence of integers, or with `in_pairs` also one of pairs of them.
inline std::vector<std::int64_t> parse_integers(nb::handle values, const Argument& argument,
                                                bool in_pairs) {
  const auto refuse = [&] {
    argument.refuse(Error::Kind::dtype, "is {}, but must be a sequence of {}64-bit integers",
                    shown(values), in_pairs ? "pairs of " : "");
  };
  const auto length = [](nb::handle sequence) {
    const Py_ssize_t size =
        PySequence_Check(sequence.ptr()) != 0 ? PySequence_Size(sequence.ptr()) : -1;
    if (size < 0) PyErr_Clear();
    return size;
  };
  std::vector<std::int64_t> integers;
  integers.reserve(std::size_t{2} * kMaxRank);
  const auto add = [&](nb::handle item) {
    if (!nb::try_cast(item, integers.emplace_back())) refuse();
  };
  const Py_ssize_t count = length(values);
  if (count < 0) refuse();
  if (count > Py_ssize_t{2} * kMaxRank)
    argument.refuse(Error::Kind::value,
                    "has {} entries, which is more than any tensor has axes for", count);
  for (Py_ssize_t i = 0; i < count; ++i) {
    const nb::object item = values[i];
    if (in_pairs && length(item) == 2) {
      add(item[0]);
      add(item[1]);
    } else {
      add(item);
    }
  }
  return integers;
}

/// The arrays of an `out` that is None or a tuple of `least` to `most` of them.
template <std::size_t Most>
std::array<nb::handle, Most> parse_outputs(nb::handle out, const Argument& argument,
                                           std::size_t least = Most, std::size_t most = Most) {
  std::array<nb::handle, Most> arrays;
  arrays.fill(Py_None);
  if (out.is_none()) return arrays;
  if (!nb::isinstance<nb::tuple>(out))
    argument.refuse_type(out, fmt::format("a tuple of the {} results", most));
  if (nb::len(out) < least || nb::len(out) > most) {
    argument.refuse(Error::Kind::dtype, "has length {}, but must be a tuple of the {} results",
                    nb::len(out), most);
  }
  for (std::size_t i = 0; i < nb::len(out); ++i) arrays[i] = nb::borrow<nb::tuple>(out)[i];
  return arrays;
}

}  // namespace foothill::python
