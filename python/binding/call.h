#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "front.h"

namespace foothill::python {

/// The arrays of one call, gathered in the order of its plan.
class Call {
 public:
  Call(const Front& front, std::string_view op) : front_(front), op_(op) {}

  Argument argument(std::string_view name) const { return {op_, name}; }

  const Array& input(std::string_view name, nb::handle object) {
    Array& array = arrays_.at(count_++);
    ++input_count_;
    if (!object.is_none()) front_.view(object, argument(name), Use::read, array);
    return array;
  }

  /// The caller's `object`, or a new array if that is None. An absent `spec` makes none.
  const Array& output(std::string_view name, nb::handle object, const TensorSpec& spec,
                      const Array* model = nullptr) {
    given_.at(count_) = !object.is_none();
    Array& array = arrays_[count_++];
    if (!object.is_none()) {
      front_.view(object, argument(name), Use::write, array);
    } else if (spec.present()) {
      front_.allocate(spec, model != nullptr && model->view.shape == spec.shape ? model : nullptr,
                      array);
    } else {
      array.object = nb::none();
    }
    return array;
  }

  template <class MakePlan>
  void run(const MakePlan& make_plan) const {
    if (front_.has_data()) run_plan(make_plan());
  }

 private:
  static constexpr std::size_t kMaxArrays = 6;

  void run_plan(const Plan& plan) const {
    // Below this a call takes a few microseconds, and getting the GIL back could take far longer.
    constexpr std::int64_t kLongCallBytes = 250'000;
    std::array<void*, kMaxArrays> addresses{};
    std::int64_t bytes = 0;
    for (std::size_t i = 0; i < count_; ++i) {
      addresses[i] = arrays_[i].view.data;
      const Extent extent = plan.extent(i);
      bytes += extent.end - extent.begin;
    }
    const Plan::Inputs inputs(addresses.data(), input_count_);
    const Plan::Outputs outputs(addresses.data() + input_count_, count_ - input_count_);
    front_.before_run();
    if (bytes < kLongCallBytes) {
      plan.run(inputs, outputs);
    } else {
      const nb::gil_scoped_release released;
      plan.run(inputs, outputs);
    }
    for (std::size_t i = input_count_; i < count_; ++i) {
      if (given_[i]) front_.after_write(arrays_[i].object);
    }
  }

  const Front& front_;
  std::string_view op_;
  std::array<Array, kMaxArrays> arrays_;
  std::array<bool, kMaxArrays> given_{};
  std::size_t input_count_ = 0;
  std::size_t count_ = 0;
};

}  // namespace foothill::python
