#include "cpu/line_writer.h"

#include <algorithm>

#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/line_writer.cpp"
#include <hwy/foreach_target.h>

#include "cpu/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace foothill::HWY_NAMESPACE {

void stream_lines(std::byte* destination, const std::byte* source, Index bytes) {
  for (Index at = 0; at < bytes; at += kVectorBytes) {
    store_vector(load_vector(Tag<std::uint8_t>(), source + at), destination + at, true);
  }
}

}  // namespace foothill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include <hwy/cache_control.h>

namespace foothill {

HWY_EXPORT(stream_lines);

void cpu::LineWriter::write(std::byte* destination, const std::byte* source, Index bytes) {
  const auto stream = HWY_DYNAMIC_DISPATCH(stream_lines);
  if (destination != line_address_ + waiting_) flush();

  const Index head = std::min(bytes, (kLineBytes - offset_in_line(destination)) % kLineBytes);
  if (waiting_ == 0) {
    std::copy_n(source, head, destination);
  } else {
    std::copy_n(source, head, line_.begin() + waiting_);
    waiting_ += head;
    if (waiting_ < kLineBytes) return;
    stream(line_address_, line_.data(), kLineBytes);
  }

  waiting_ = (bytes - head) % kLineBytes;
  const Index body_end = bytes - waiting_;
  stream(destination + head, source + head, body_end - head);
  line_address_ = destination + body_end;
  std::copy_n(source + body_end, waiting_, line_.begin());
}

void cpu::LineWriter::flush() {
  std::copy_n(line_.begin(), waiting_, line_address_);
  waiting_ = 0;
}

void cpu::end_streaming() { hwy::FlushStream(); }

}  // namespace foothill
#endif
