#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "front.h"

namespace foothill::python {

/// The arrays of one call, gathered in the order of its plan.
class Call {
 public:
  Call(const Front& front, std::string_view op) : front_(front), op_(op) {}

  /// For a function that serves an operator of another name.
  void rename(std::string_view op) { op_ = op; }

  Argument argument(std::string_view name) const { return {op_, name}; }

  const Array& input(std::string_view name, nb::handle object) {
    return input(argument(name), object);
  }

  const Array& input(const Argument& named, nb::handle object) {
    ++input_count_;
    Array& array = add();
    if (!object.is_none()) {
      front_.view(object, named, Use::read, array);
      check_device(named, array);
    }
    return array;
  }

  /// An input that may be on the CPU wherever the others are. The result always is.
  const Array& input_on_cpu(std::string_view name, nb::handle object) {
    ++input_count_;
    Array& array = add();
    if (!object.is_none()) front_.view(object, argument(name), Use::read, array);
    if (array.gpu != kNoGpu) {
      check_device(argument(name), array);
      front_.copy_to_cpu(argument(name), array);
    }
    return array;
  }

  /// A list or tuple of arrays.
  std::vector<Layout> inputs(std::string_view name, nb::handle objects) {
    const nb::tuple members = argument(name).members(objects);
    std::vector<Layout> layouts;
    layouts.reserve(members.size());
    for (const nb::handle object : members)
      layouts.push_back(input({op_, name, std::ssize(layouts)}, object).view);
    return layouts;
  }

  /// The caller's `object`, or a new array if that is None. An absent `spec` makes none.
  const Array& output(std::string_view name, nb::handle object, const TensorSpec& spec,
                      const Array* model = nullptr) {
    Array& array = add();
    array.is_given = !object.is_none();
    if (!object.is_none()) {
      front_.view(object, argument(name), Use::write, array);
      check_device(argument(name), array);
    } else if (spec.present()) {
      array.gpu = gpu_;
      front_.allocate(spec, model != nullptr && model->view.shape == spec.shape ? model : nullptr,
                      array);
    } else {
      array.object = nb::none();
    }
    return array;
  }

  /// Puts the slices of the last array's first axis in its place.
  std::vector<Layout> unstack() {
    const bool is_input = count_ == input_count_;
    Array& last = count_ <= kFew ? few_[count_ - 1] : more_.back();
    const Tensor whole = last.view;
    Layout slice(whole.dtype, Shape({whole.shape.begin() + 1, whole.shape.end()}),
                 Strides({whole.strides.begin() + 1, whole.strides.end()}));
    slice.device = whole.device;
    for (std::int64_t i = 0; i < whole.shape[0]; ++i) {
      const std::int64_t offset =
          whole.data == nullptr ? 0 : i * whole.strides[0] * bits(whole.dtype) / 8;
      (i == 0 ? last : add()).view = {static_cast<std::byte*>(whole.data) + offset, slice};
    }
    if (is_input) input_count_ = count_;
    return {static_cast<std::size_t>(whole.shape[0]), slice};
  }

  /// For an operator that TF32 would change. Reading the setting is too slow for every call.
  void follow_tf32_setting() { allow_tf32_ = gpu_ != kNoGpu && front_.allows_tf32(); }

  template <class MakePlan>
  void run(const MakePlan& make_plan) const {
    if (!front_.has_data()) return;
    std::optional<cuda::Scope> scope;
    if (gpu_ == kNoGpu) {
      front_.before_run_on_cpu();
    } else {
      scope.emplace(cuda::Settings{front_.current_stream(gpu_), gpu_, allow_tf32_});
    }
    run_plan(make_plan());
  }

 private:
  static constexpr std::size_t kFew = 6;

  Array& add() { return count_++ < kFew ? few_[count_ - 1] : more_.emplace_back(); }

  static std::string device_name(int gpu) {
    return gpu == kNoGpu ? "cpu" : fmt::format("cuda:{}", gpu);
  }

  /// The first array fixes the call's device. The core cannot tell one GPU from another.
  void check_device(const Argument& named, const Array& array) {
    if (first_name_.empty()) {
      first_name_ = named.name;
      gpu_ = array.gpu;
    } else if (array.gpu != gpu_) {
      named.refuse(Error::Kind::value, "is on device {}, but must be on {}, as {} is",
                   device_name(array.gpu), device_name(gpu_), first_name_);
    }
  }

  template <class Visit>
  void for_each_array(const Visit& visit) const {
    for (std::size_t i = 0; i < std::min(count_, kFew); ++i) visit(few_[i], i);
    for (std::size_t i = kFew; const Array& array : more_) visit(array, i++);
  }

  void run_plan(const Plan& plan) const {
    // Below this a call takes a few microseconds, and getting the GIL back could take far longer.
    constexpr std::int64_t kLongCallBytes = 250'000;
    std::array<void*, kFew> few_addresses{};
    std::vector<void*> all_addresses(more_.empty() ? 0 : count_);
    void** const addresses = more_.empty() ? few_addresses.data() : all_addresses.data();
    const std::size_t workspace_bytes = plan.workspace_bytes();
    auto bytes = static_cast<std::int64_t>(workspace_bytes);
    for_each_array([&](const Array& array, std::size_t i) {
      addresses[i] = array.view.data;
      const Extent extent = plan.extent(i);
      bytes += extent.end - extent.begin;
    });
    const Plan::Inputs inputs(addresses, input_count_);
    const Plan::Outputs outputs(addresses + input_count_, count_ - input_count_);
    const auto run_with = [&](std::span<std::byte> workspace) {
      std::optional<nb::gil_scoped_release> released;
      if (bytes >= kLongCallBytes) released.emplace();
      plan.run(inputs, outputs, workspace);
    };
    if (gpu_ == kNoGpu || workspace_bytes == 0) {
      run_with(Workspace(workspace_bytes));
    } else {
      // The front's allocator reuses memory in the stream's order, so this may go once queued.
      Array workspace;
      workspace.gpu = gpu_;
      front_.allocate({DType::u8, {static_cast<std::int64_t>(workspace_bytes)}}, nullptr,
                      workspace);
      run_with({static_cast<std::byte*>(workspace.view.data), workspace_bytes});
    }
    for_each_array([&](const Array& array, std::size_t /*i*/) {
      if (array.is_given) front_.after_write(array.object);
    });
  }

  const Front& front_;
  std::string_view op_;
  std::array<Array, kFew> few_;
  std::list<Array> more_;
  std::size_t input_count_ = 0;
  std::size_t count_ = 0;
  std::string_view first_name_;
  int gpu_ = kNoGpu;
  bool allow_tf32_ = false;
};

template <class... Handles>
void bind_function(nb::module_& scope, const Front& front, const char* name,
                   const std::function<nb::object(Call&, Handles...)>& function) {
  const auto call_it = [&front, name, function](Handles... arguments) -> nb::object {
    const std::array objects{arguments.ptr()...};
    if (!front.accepts(objects)) return nb::none();
    try {
      Call call(front, name);  // NOLINT(misc-const-correctness): the function changes it.
      return function(call, arguments...);
    } catch (const Error&) {
      if (!front.defers(objects)) throw;
      return nb::none();
    }
  };
  scope.def(name, call_it, (static_cast<void>(sizeof(Handles)), nb::arg().none())...);
}

/// Adds an operator to `scope`, as a function whose last parameter is `out`.
template <class Function>
void bind(nb::module_& scope, const Front& front, const char* name, Function function) {
  bind_function(scope, front, name, std::function(function));
}

}  // namespace foothill::python
