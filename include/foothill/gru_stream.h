#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "foothill/gru.h"

namespace foothill {

/// A GRU that advances a frame at a time. It owns a packed copy of the weights, and the state.
///
/// Only the constructor and a refusal allocate. Nothing else takes a lock or makes a system call,
/// and all work is on the caller's thread, so an audio callback may use it. One thread at a time.
class FOOTHILL_API GruStream {
 public:
  /// The state starts as zeros. `options` may not be bidirectional.
  explicit GruStream(std::span<const ConstTensor> params, std::int64_t batch = 1,
                     const GruOptions& options = {});
  GruStream(const GruStream&) = delete;
  GruStream& operator=(const GruStream&) = delete;
  ~GruStream();

  /// [batch, hidden]
  TensorSpec output_spec() const;
  /// [layers, batch, hidden]
  TensorSpec state_spec() const;

  /// Takes x[batch, input], and gives the last layer's new state. `output` may share x's memory.
  void step(const ConstTensor& x, const Tensor& output);

  /// Sets the state, to zeros if `hx` is left out.
  void reset(const ConstTensor& hx = {});

  void read_state(const Tensor& hy) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace foothill
