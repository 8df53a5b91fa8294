#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstring>

#include "acl/runtime/backend.h"
#include "acl/runtime/lock.h"

namespace foothill::acl {
namespace {

std::size_t page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

class CpuMarker final : public Marker {
 public:
  bool is_reached() const override { return true; }
  void wait() const override {}
  float milliseconds_since(const Marker& start) const override {
    return std::chrono::duration<float, std::milli>(time_ -
                                                    static_cast<const CpuMarker&>(start).time_)
        .count();
  }

 private:
  std::chrono::steady_clock::time_point time_ = std::chrono::steady_clock::now();
};

class CpuQueue final : public Queue {
 public:
  bool is_idle() const override { return true; }
  void wait() const override {}
  std::shared_ptr<const Marker> mark() override { return std::make_shared<CpuMarker>(); }
  void follow(const Marker& /*marker*/) override {}
  void copy(void* to, const void* from, std::size_t bytes) override {
    std::memmove(to, from, bytes);
  }
  void fill(void* to, int value, std::size_t bytes) override { std::memset(to, value, bytes); }
  cuda::Settings settings() const override { return {}; }
};

class CpuBackend final : public Backend {
 public:
  Device device() const override { return Device::cpu; }
  std::unique_ptr<Queue> make_queue() const override { return std::make_unique<CpuQueue>(); }
  void wait() const override {}

  Memory memory(Place /*place*/, std::size_t held) const override {
    const std::size_t total = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * page_bytes();
    return {total - held, total};
  }

  std::byte* allocate(std::size_t& bytes, Place /*place*/) const override {
    bytes = (bytes + page_bytes() - 1) / page_bytes() * page_bytes();
    void* const pages =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return nullptr;
    madvise(pages, bytes, MADV_HUGEPAGE);
    return static_cast<std::byte*>(pages);
  }

  void retire(std::byte* address, std::size_t bytes) const override {
    madvise(address, bytes, MADV_DONTNEED);
  }
  void release(std::byte* address, std::size_t bytes, Place /*place*/) const noexcept override {
    munmap(address, bytes);
  }
  std::size_t most_retired_bytes() const override { return std::size_t{4} << 30; }
};

}  // namespace

const Backend& cpu_backend() { return immortal<CpuBackend>(); }

}  // namespace foothill::acl
