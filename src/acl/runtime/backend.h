#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "foothill/cuda.h"
#include "foothill/tensor.h"

// What stands for the NPU: the CPU, which works at launch, or a GPU.

namespace foothill::acl {

enum class Place : std::uint8_t { device, pinned_host };

/// A point in a queue's work.
class Marker {
 public:
  Marker() = default;
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;
  virtual ~Marker() = default;

  virtual bool is_reached() const = 0;
  virtual void wait() const = 0;

  /// Both must have been reached.
  virtual float milliseconds_since(const Marker& start) const = 0;
};

class Queue {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  virtual bool is_idle() const = 0;
  virtual void wait() const = 0;

  virtual std::shared_ptr<const Marker> mark() = 0;
  virtual void follow(const Marker& marker) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void fill(void* to, int value, std::size_t bytes) = 0;

  /// With which plans run on it.
  virtual cuda::Settings settings() const = 0;
};

class Backend {
 public:
  struct Memory {
    std::size_t free;
    std::size_t total;
  };

  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual Device device() const = 0;
  virtual std::unique_ptr<Queue> make_queue() const = 0;

  /// Waits for every queue.
  virtual void wait() const = 0;

  /// `held` is what the program has allocated and not freed.
  virtual Memory memory(Place place, std::size_t held) const = 0;

  /// Null if there is no room. It adds to `bytes` whatever it must for them to be a block of their
  /// own.
  virtual std::byte* allocate(std::size_t& bytes, Place place) const = 0;

  /// Gives back what it can of a freed block, while keeping its addresses.
  virtual void retire(std::byte* address, std::size_t bytes) const = 0;
  virtual void release(std::byte* address, std::size_t bytes, Place place) const noexcept = 0;

  /// How many bytes may be retired and not yet released.
  virtual std::size_t most_retired_bytes() const = 0;
};

const Backend& cpu_backend();

/// Only a CUDA build defines it.
const Backend& gpu_backend();

}  // namespace foothill::acl
