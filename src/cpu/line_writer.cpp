#include "cpu/line_writer.h"

#include <algorithm>

#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/line_writer.cpp"
#include <hwy/foreach_target.h>

#include "cpu/traffic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

void clear_backlog(cpu::Backlog backlog) {
  while (backlog.done < backlog.bytes) work_off<cpu::kLineBytes>(&backlog);
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include <hwy/cache_control.h>

namespace foothill {

HWY_EXPORT(clear_backlog);

void cpu::Backlog::clear() {
  if (done < bytes) HWY_DYNAMIC_DISPATCH(clear_backlog)(*this);
  done = bytes;
}

cpu::Backlog cpu::LineWriter::write(std::byte* destination, const std::byte* source, Index bytes) {
  if (destination != line_address_ + waiting_) flush();

  const Index head = std::min(bytes, (kLineBytes - offset_in_line(destination)) % kLineBytes);
  if (waiting_ == 0) {
    std::copy_n(source, head, destination);
  } else {
    std::copy_n(source, head, line_.begin() + waiting_);
    waiting_ += head;
    if (waiting_ < kLineBytes) return {};
    Backlog{line_address_, line_.data(), kLineBytes}.clear();
  }

  waiting_ = (bytes - head) % kLineBytes;
  const Index body_end = bytes - waiting_;
  line_address_ = destination + body_end;
  std::copy_n(source + body_end, waiting_, line_.begin());
  return {destination + head, source + head, body_end - head};
}

void cpu::LineWriter::flush() {
  std::copy_n(line_.begin(), waiting_, line_address_);
  waiting_ = 0;
}

void cpu::end_streaming() { hwy::FlushStream(); }

}  // namespace foothill
#endif
