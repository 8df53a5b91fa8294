#include "core/contract.h"

#include <algorithm>
#include <vector>

namespace foothill {
namespace {

// Leaves room to count a tensor's size in bits, and to add a few such sizes, in 64 bits.
constexpr Index kMaxElements = Index{1} << 52;

bool agree(Index a, Index b) { return a == b || a == kUnknown || b == kUnknown; }

}  // namespace

std::string DTypeSet::to_string() const {
  std::vector<std::string_view> names;
  for (int code = 0; code <= static_cast<int>(DType::c128); ++code) {
    if (contains(static_cast<DType>(code))) names.push_back(name(static_cast<DType>(code)));
  }
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i > 0) text += i + 1 == names.size() ? " or " : ", ";
    text += names[i];
  }
  return text;
}

void Contract::raise(Error::Kind kind, fmt::string_view format, fmt::format_args args) const {
  throw Error(kind, fmt::format("{}: {}", op_, fmt::vformat(format, args)));
}

void Contract::expect(std::string_view argument, const TensorSpec& spec, DTypeSet dtypes) const {
  if (!spec.present()) refuse(Error::Kind::missing, "{} is left out, but is required", argument);
  if (!dtypes.contains(spec.dtype)) {
    refuse(Error::Kind::dtype, "{} is {}, but its dtype must be {}", argument, to_string(spec),
           dtypes.to_string());
  }
  Index count = 1;
  for (const Index length : spec.shape) {
    if (length < kUnknown) {
      refuse("{} is {}, but no length may be negative", argument, to_string(spec));
    }
    count = checked_multiply(count, std::max<Index>(length, 1)).value_or(kMaxElements + 1);
    if (count > kMaxElements) {
      refuse("{} is {}, but its lengths may multiply to at most 2^52", argument, to_string(spec));
    }
  }
}

void Contract::expect(std::string_view argument, const TensorSpec& spec,
                      const TensorSpec& wanted) const {
  expect(argument, spec, DTypeSet{wanted.dtype});
  expect_shape(argument, spec, wanted.shape);
}

void Contract::expect_dtype(std::string_view argument, DType dtype, DTypeSet dtypes) const {
  if (!dtypes.contains(dtype)) {
    refuse(Error::Kind::dtype, "the dtype of {} is {}, but must be {}", argument, name(dtype),
           dtypes.to_string());
  }
}

void Contract::expect_shape(std::string_view argument, const TensorSpec& spec,
                            const Shape& wanted) const {
  if (spec.shape.has_rank() && wanted.has_rank() &&
      !std::ranges::equal(spec.shape, wanted, agree)) {
    refuse("{} is {}, but its shape must be {}", argument, to_string(spec), to_string(wanted));
  }
}

void Contract::expect_min_rank(std::string_view argument, const TensorSpec& spec, int rank) const {
  if (spec.shape.has_rank() && spec.shape.rank() < rank) {
    refuse("{} is {}, but its rank must be {} to {}", argument, to_string(spec), rank, kMaxRank);
  }
}

void Contract::expect_multiple(std::string_view argument, const TensorSpec& spec, int axis,
                               Index factor) const {
  const Index length = spec.shape[axis];
  if (length != kUnknown && length % factor != 0) {
    refuse("{0} has length {1} on axis {2}, which must be {3} ({0} is {4})", argument, length, axis,
           factor == 2 ? "even" : fmt::format("a multiple of {}", factor), to_string(spec));
  }
}

int Contract::axis(Index dim, std::string_view argument, const TensorSpec& spec) const {
  const int rank = spec.shape.rank();
  if (dim < -rank || dim >= rank) {
    refuse("dim is {}, but must be {} to {} ({} is {})", dim, -rank, rank - 1, argument,
           to_string(spec));
  }
  return static_cast<int>(dim < 0 ? dim + rank : dim);
}

Shape Contract::broadcast(std::string_view a_name, const TensorSpec& a, std::string_view b_name,
                          const TensorSpec& b) const {
  if (!a.shape.has_rank() || !b.shape.has_rank()) return Shape::unknown_rank();
  const auto from_end = [](const Shape& shape, int back) {
    return back <= shape.rank() ? shape[shape.rank() - back] : 1;
  };
  Shape result;
  for (int back = std::max(a.shape.rank(), b.shape.rank()); back > 0; --back) {
    const Index first = from_end(a.shape, back);
    const Index second = from_end(b.shape, back);
    if (first != 1 && second != 1 && !agree(first, second)) {
      refuse("{} is {} and {} is {}, but lengths {} and {} must be equal or 1 to broadcast", a_name,
             to_string(a), b_name, to_string(b), first, second);
    }
    result.push_back(first == 1 || (first == kUnknown && second != 1) ? second : first);
  }
  return result;
}

}  // namespace foothill
