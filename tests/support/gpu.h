#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "foothill/tensor.h"

// Running the same tests on a GPU, or on its stand-in.

namespace foothill::testing {

inline constexpr std::string_view kGpuTarget = "cuda";

/// The SIMD targets, and kGpuTarget if there is a GPU.
std::vector<std::string_view> all_targets();

/// Where new Arrays are. It starts as FOOTHILL_DEVICE says, as the acl runtime does.
Device& test_device();

/// It starts as NaNs.
std::shared_ptr<std::byte> gpu_memory(std::size_t bytes);

/// Waits for the GPU before and after.
void gpu_copy(void* to, const void* from, std::size_t bytes);

/// A copy on the GPU of some host memory. The bytes move to whichever side is asked for.
class Mirror {
 public:
  Mirror(std::span<std::byte> host, std::shared_ptr<std::byte> gpu)
      : host_(host), gpu_(std::move(gpu)) {}

  std::byte* on_gpu() {
    if (!is_on_gpu_) gpu_copy(gpu_.get(), host_.data(), host_.size());
    is_on_gpu_ = true;
    return gpu_.get();
  }

  void bring_home() {
    if (is_on_gpu_) gpu_copy(host_.data(), gpu_.get(), host_.size());
    is_on_gpu_ = false;
  }

 private:
  std::span<std::byte> host_;
  std::shared_ptr<std::byte> gpu_;
  bool is_on_gpu_ = false;
};

}  // namespace foothill::testing
