#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "acl/runtime/stream.h"

// Every function here needs the Lock.

namespace foothill::acl {

/// Bytes that a call is about to touch, and the words that a message needs.
struct Access {
  std::string_view call;
  std::string_view argument;
  const void* address;
  std::size_t bytes;
};

/// A block from aclrtMalloc or aclrtMallocHost. Its pages are mapped for as long as this lives.
class FOOTHILL_API Allocation {
 public:
  Allocation(std::size_t size, Place place);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  std::byte* address() const { return address_; }
  std::size_t size() const { return size_; }
  std::size_t mapped_bytes() const { return mapped_bytes_; }
  Place place() const { return place_; }
  bool freed() const { return freed_; }

  /// Returns what memory it can and keeps the addresses, so that a later use can be named.
  void free();

  /// Fails with `status` if the memory is freed, or the access passes its end and the NPU's slack.
  void check(const Access& access, int status) const;

  /// Remembers that the stream's latest launch writes these bytes.
  void note_write(const Access& access, const Stream& stream);

  /// Warns if the bytes hold a result that neither the host nor `reader`, if any, has waited for.
  void check_read(const Access& access, const Stream* reader) const;

 private:
  struct Write {
    std::size_t begin;
    std::size_t end;
    std::string_view call;
    std::shared_ptr<Timeline> timeline;
    std::uint64_t launch;
  };

  std::size_t offset_of(const Access& access) const;

  std::size_t size_;
  std::size_t usable_bytes_;
  std::size_t mapped_bytes_;
  std::byte* address_;
  Place place_;
  bool freed_ = false;
  std::vector<Write> recent_writes_;
};

/// The allocation, live or lately freed, that holds an address. Null for ordinary host memory.
std::shared_ptr<Allocation> find_allocation(const void* address);

/// The live device allocation that holds all of an access to `base` or beyond, or a Failure.
FOOTHILL_API std::shared_ptr<Allocation> device_allocation(const void* base, const Access& access,
                                                           int status);

}  // namespace foothill::acl
