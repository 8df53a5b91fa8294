#pragma once

#include <optional>
#include <stdexcept>

#include "foothill/export.h"

struct CUstream_st;

/// The CUDA back end. This header needs no toolkit, and a build without one has these names too.
namespace foothill::cuda {

/// The same type as cudaStream_t.
using Stream = CUstream_st*;

/// CUDA itself has failed, or there is no GPU to use.
class FOOTHILL_API Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Whether this build has the back end.
FOOTHILL_API bool is_built();

/// The major release of CUDA that it was built with, or 0.
FOOTHILL_API int toolkit_release();

/// Zero without the back end, a driver or a GPU.
FOOTHILL_API int device_count();

/// Throws a Failure that says why, if device_count() is zero.
FOOTHILL_API void require_device();

struct Settings {
  static constexpr int kCurrentDevice = -1;

  Stream stream = nullptr;
  int device = kCurrentDevice;
  bool allow_tf32 = false;  ///< In the GRU's products of f32 matrices.
};

/// While it lives, this thread plans and runs with these settings in place of the defaults.
class FOOTHILL_API Scope {
 public:
  explicit Scope(const Settings& settings);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  Settings outer_;
  std::optional<void*> outer_context_;  // The driver's, if the device was changed.
};

}  // namespace foothill::cuda
