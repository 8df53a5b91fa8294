#include "support/array.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <numeric>

#include "support/ascend.h"
#include "support/formats.h"

namespace foothill::testing {
namespace {

constexpr std::byte kPoison{0xCD};
constexpr Index kLine = 64;

Strides strides_of(const TensorSpec& spec, View view) {
  const int rank = spec.shape.rank();
  std::vector<int> inner_first(rank);
  std::ranges::iota(inner_first.rbegin(), inner_first.rend(), 0);
  if (view == View::transposed && rank >= 2) std::swap(inner_first[0], inner_first[1]);
  if (view == View::column_major) std::ranges::reverse(inner_first);

  Strides strides = spec.shape;
  Index step = view == View::every_other ? 2 : (view == View::every_fifth ? 5 : 1);
  for (const int axis : inner_first) {
    const bool is_last = axis == rank - 1;
    if (view == (is_last ? View::broadcast_columns : View::broadcast_rows)) {
      strides[axis] = 0;
      continue;
    }
    strides[axis] = view == View::reversed ? -step : step;
    step *= std::max<Index>(spec.shape[axis], 1);
    if (is_last && view == View::padded) step += spec.dtype == DType::i4 ? 6 : 3;
    if (is_last && view == View::line_padded) step = round_up(step, 2 * kLine);
  }
  return strides;
}

double special_value(DType dtype, Random& random) {
  constexpr double kInf = std::numeric_limits<double>::infinity();
  const double huge = largest_finite(dtype);
  const double tiny = ulp(dtype, 0);
  const std::array values{std::numeric_limits<double>::quiet_NaN(),
                          kInf,
                          -kInf,
                          0.0,
                          -0.0,
                          tiny,
                          -3 * tiny,
                          huge / 2,
                          -huge / 2,
                          20.0,
                          -20.0};
  return values[random() % values.size()];
}

}  // namespace

std::shared_ptr<std::byte> guarded_memory(std::size_t bytes) {
  const Index page = sysconf(_SC_PAGESIZE);
  const Index usable = round_up(static_cast<Index>(bytes), page);
  auto* const pages = static_cast<std::byte*>(
      mmap(nullptr, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (pages == MAP_FAILED || mprotect(pages + usable, page, PROT_NONE) != 0) throw std::bad_alloc();
  return {pages + usable - bytes, [=](std::byte*) { munmap(pages, usable + page); }};
}

std::string_view name(View view) {
  constexpr std::array kNames{"dense",       "misaligned",     "padded",           "line_padded",
                              "every_other", "every_fifth",    "transposed",       "column_major",
                              "reversed",    "broadcast_rows", "broadcast_columns"};
  return kNames.at(static_cast<std::size_t>(view));
}

Array::Array(const TensorSpec& spec, View view, Memory memory) {
  if (!spec.present()) return;
  if (spec.dtype == DType::i4 && view > View::line_padded) view = View::padded;
  view_ = Tensor(nullptr, spec.dtype, spec.shape, strides_of(spec, view));
  Index span = 1;
  for (int axis = 0; axis < shape().rank(); ++axis)
    span += (shape()[axis] - 1) * std::abs(view_.strides[axis]);
  const Index width = std::max<Index>(bytes_of(1, dtype()), 1);
  const Index used = size() == 0 ? 0 : ceil_div(span * bits(dtype()), 8);
  const Index before = kLine + (view == View::misaligned ? width : 0);
  const bool placed = view == View::misaligned || view == View::line_padded;
  bytes_ = placed ? round_up(before + used, kLine) : before + used;
  view_.device = test_device();
  const bool on_gpu = view_.device == Device::cuda;
  memory_ = memory == Memory::guarded || on_gpu ? guarded_memory(bytes_) : device_memory(bytes_);
  if (on_gpu)
    mirror_ = std::make_shared<Mirror>(
        storage(), memory == Memory::guarded ? gpu_memory(bytes_) : device_memory(bytes_));
  poison();
  view_.data = memory_.get() + before + (view == View::reversed && used > 0 ? used - width : 0);
}

Array::Array(const TensorSpec& spec, const std::vector<double>& values, Memory memory)
    : Array(spec, View::dense, memory) {
  for (Index i = 0; i < size(); ++i) set(i, values.at(i));
}

void* Array::data() const {
  return mirror_ ? mirror_->on_gpu() + (static_cast<std::byte*>(view_.data) - memory_.get())
                 : view_.data;
}

std::span<std::byte> Array::storage() const {
  if (mirror_) mirror_->bring_home();
  return {memory_.get(), bytes_};
}

std::byte* Array::on_host() const {
  if (mirror_) mirror_->bring_home();
  return static_cast<std::byte*>(view_.data);
}

Index Array::bit_offset(Index i, int part) const {
  Index element = 0;
  for (int axis = shape().rank() - 1; axis > 0; --axis) {
    element += i % shape()[axis] * view_.strides[axis];
    i /= shape()[axis];
  }
  if (shape().rank() > 0) element += i * view_.strides[0];
  return element * bits(dtype()) + Index{part} * bits(real_dtype(dtype()));
}

std::uint64_t Array::code(Index i, int part) const {
  const Index offset = bit_offset(i, part);
  std::uint64_t code = 0;
  std::memcpy(&code, on_host() + (offset >> 3), ceil_div(bits(real_dtype(dtype())), 8));
  return dtype() == DType::i4 ? (code >> (offset % 8)) & 0xF : code;
}

void Array::set_code(Index i, std::uint64_t code, int part) const {
  const Index offset = bit_offset(i, part);
  std::byte* const address = on_host() + (offset >> 3);
  if (dtype() == DType::i4) {
    code = (code & 0xF) << (offset % 8) |
           (std::to_integer<unsigned>(*address) & (0xF0U >> (offset % 8)));
  }
  std::memcpy(address, &code, ceil_div(bits(real_dtype(dtype())), 8));
}

double Array::operator[](Index i) const { return decode(real_dtype(dtype()), code(i)); }

void Array::set(Index i, double value) const { set_code(i, encode(dtype(), value)); }

std::vector<double> Array::values() const {
  std::vector<double> all(size());
  for (Index i = 0; i < size(); ++i) all[i] = (*this)[i];
  return all;
}

double Array::broadcast_to(const Shape& larger, Index i) const {
  Index own = 0;
  Index weight = 1;
  for (int back = 1; back <= shape().rank(); ++back) {
    const Index length = shape()[shape().rank() - back];
    if (length > 1) own += i % length * weight;
    weight *= length;
    i /= larger[larger.rank() - back];
  }
  return (*this)[own];
}

void Array::randomize(Random& random, double special) const {
  std::normal_distribution<double> normal(0, 2);
  std::bernoulli_distribution is_special(special);
  // A large tensor repeats itself, with a period that no shape shares.
  constexpr Index kPeriodBytes = Index{100003} * 16;
  const Index dense_bytes = bytes_of(size(), dtype());
  const bool repeats = dense_bytes > 4 * kPeriodBytes && view_.strides == dense_strides(shape());
  const Index count = repeats ? kPeriodBytes * 8 / bits(dtype()) : size();
  for (Index i = 0; i < count; ++i) {
    if (is_float(dtype()) && bits(dtype()) > 8) {
      set(i, special > 0 && is_special(random) ? special_value(dtype(), random) : normal(random));
    } else {
      set_code(i, random());
      if (real_dtype(dtype()) != dtype()) set_code(i, random(), 1);
    }
  }
  auto* const first = on_host();
  for (Index at = kPeriodBytes; repeats && at < dense_bytes; at += kPeriodBytes) {
    std::copy_n(first, std::min(kPeriodBytes, dense_bytes - at), first + at);
  }
}

void Array::poison() const { std::ranges::fill(storage(), kPoison); }

bool Array::margins_intact() const {
  std::vector<std::byte> rest(storage().begin(), storage().end());
  const Index start = on_host() - memory_.get();
  for (Index i = 0; i < size(); ++i) {
    std::fill_n(rest.begin() + start + (bit_offset(i, 0) >> 3), ceil_div(bits(dtype()), 8),
                kPoison);
  }
  return std::ranges::count(rest, kPoison) == std::ssize(rest);
}

}  // namespace foothill::testing
