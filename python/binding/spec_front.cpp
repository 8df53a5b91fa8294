#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "front.h"

namespace foothill::python {
namespace {

class SpecFront final : public Front {
 public:
  void view(nb::handle object, const Argument& argument, Use /*use*/, Array& array) const override {
    const auto [name, shape] = nb::cast<std::pair<std::string, std::vector<std::int64_t>>>(object);
    if (dtype_named(name) == DType::none) argument.refuse_dtype(object[0]);
    argument.check_rank(std::ssize(shape));
    array = {nb::borrow(object), {nullptr, dtype_named(name), Shape(shape)}};
  }

  void allocate(const TensorSpec& spec, const Array* /*model*/, Array& array) const override {
    array = {nb::make_tuple(name_of(spec.dtype), std::vector(spec.shape.begin(), spec.shape.end())),
             {nullptr, spec}};
  }

  bool has_data() const override { return false; }
};

}  // namespace

const Front& spec_front() {
  static const SpecFront front;
  return front;
}

}  // namespace foothill::python
