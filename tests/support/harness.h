#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <string>

#include "table/table.h"

namespace foothill::testing {

/// Fixed, unless FOOTHILL_TEST_SEED names another. A failure prints it.
inline std::uint64_t seed() {
  const char* const chosen = std::getenv("FOOTHILL_TEST_SEED");  // NOLINT(concurrency-mt-unsafe)
  return chosen == nullptr ? 1 : std::stoull(chosen);
}

/// Puts the settings back when it goes.
class Settings {
 public:
  Settings() = default;
  Settings(const Settings&) = delete;
  Settings& operator=(const Settings&) = delete;
  ~Settings() {
    test_device() = device_;
    cpu::set_num_threads(0);
    cpu::set_simd_target(target_);
    cpu::set_streaming_threshold(threshold_);
  }

  /// Takes one of all_targets().
  static void use(std::string_view target) {
    test_device() = target == kGpuTarget ? Device::cuda : Device::cpu;
    if (target != kGpuTarget) cpu::set_simd_target(target);
  }

  void stream_always(bool always) const { cpu::set_streaming_threshold(always ? 0 : threshold_); }

 private:
  Device device_ = test_device();
  std::string_view target_ = cpu::simd_target();
  Index threshold_ = cpu::streaming_threshold();
};

/// Runs each test once for every SIMD target, and on any GPU.
class EveryTarget : public ::testing::TestWithParam<std::string_view> {
 protected:
  void SetUp() override { Settings::use(GetParam()); }

  Settings settings;
  Random random{seed()};
};

#define FOOTHILL_ON_TARGETS(Suite, targets)                         \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::ValuesIn(targets), \
                           [](const auto& target) { return std::string(target.param); })
#define FOOTHILL_ON_EVERY_TARGET(Suite) FOOTHILL_ON_TARGETS(Suite, all_targets())

#define FOOTHILL_SKIP_WITHOUT(device) \
  if ((device) == Device::cuda && cuda::device_count() == 0) GTEST_SKIP() << "there is no GPU"

/// Each bit pattern of a dtype of at most 16 bits.
inline Array every_code(DType dtype) {
  Array all({dtype, {Index{1} << bits(dtype)}});
  for (Index i = 0; i < all.size(); ++i) all.set_code(i, i);
  return all;
}

/// The message of the Error that `call` throws.
inline std::string error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

inline ::testing::AssertionResult contains(std::string_view text, std::string_view part) {
  if (text.contains(part)) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << '"' << text << "\" lacks \"" << part << '"';
}

/// Whether the outputs match the reference, with no byte around them touched.
inline ::testing::AssertionResult is_right(const Case& call, const Arrays& arrays) {
  try {
    call.verify(arrays, 1);
    for (const Array& output : std::span(arrays).subspan(call.inputs.size())) {
      if (output.present() && !output.margins_intact())
        throw Mismatch("a byte outside an output was written");
    }
    return ::testing::AssertionSuccess();
  } catch (const Mismatch& mismatch) {
    auto failure = ::testing::AssertionFailure()
                   << call.label << ": " << mismatch.what() << " (seed " << seed() << ")";
    for (const Array& array : arrays) {
      failure << "\n  " << to_string(array.layout()) << " strides "
              << to_string(array.layout().strides);
    }
    return failure;
  }
}

inline ::testing::AssertionResult runs_right(const Case& call, const Arrays& arrays) {
  BoundCall(call, arrays).run();
  return is_right(call, arrays);
}

}  // namespace foothill::testing
