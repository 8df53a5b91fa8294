#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <string_view>
#include <vector>

#include "core/arithmetic.h"
#include "foothill/tensor.h"
#include "support/gpu.h"

namespace foothill::testing {

using Random = std::mt19937_64;

/// How a test tensor lies in memory.
enum class View : std::uint8_t {
  dense,
  misaligned,   ///< Dense, one element past a cache line.
  padded,       ///< Three elements between rows.
  line_padded,  ///< Every row starts a cache line.
  every_other,
  every_fifth,
  transposed,  ///< The last two axes are swapped in memory.
  column_major,
  reversed,        ///< Negative strides.
  broadcast_rows,  ///< Inputs only, as is the next.
  broadcast_columns,
};

std::string_view name(View view);

enum class Memory : std::uint8_t {
  guarded,  ///< Ends at an inaccessible page wherever its alignment allows.
  device,   ///< From aclrtMalloc.
};

/// Host memory that ends at an inaccessible page.
std::shared_ptr<std::byte> guarded_memory(std::size_t bytes);

/// A tensor on the test_device() that owns poisoned memory. Elements are numbered in row-major
/// order.
class Array {
 public:
  Array() = default;
  explicit Array(const TensorSpec& spec, View view = View::dense, Memory memory = Memory::guarded);
  Array(const TensorSpec& spec, const std::vector<double>& values, Memory memory = Memory::guarded);

  const Layout& layout() const { return view_; }
  const Shape& shape() const { return view_.shape; }
  DType dtype() const { return view_.dtype; }
  bool present() const { return view_.present(); }
  Index size() const { return present() ? element_count(shape()) : 0; }

  /// On a GPU, the address holds the latest values only until the host next looks at any.
  void* data() const;
  operator Tensor() const { return {data(), view_}; }
  operator ConstTensor() const { return {data(), view_}; }

  /// The bits of an element; for a complex one, of one part.
  std::uint64_t code(Index i, int part = 0) const;
  void set_code(Index i, std::uint64_t code, int part = 0) const;

  double operator[](Index i) const;
  void set(Index i, double value) const;
  std::vector<double> values() const;

  /// The element that element `i` of a larger shape is broadcast from.
  double broadcast_to(const Shape& larger, Index i) const;

  /// Normal values for floats and any bits for the rest. `special` mixes in the awkward floats.
  void randomize(Random& random, double special = 0) const;

  /// All of the memory, the gaps and margins too.
  std::span<std::byte> storage() const;

  void poison() const;

  /// Whether every byte outside the elements still holds the poison.
  bool margins_intact() const;

 private:
  Index bit_offset(Index i, int part) const;

  std::byte* on_host() const;

  Tensor view_;  // Of the host's memory.
  std::shared_ptr<std::byte> memory_;
  std::size_t bytes_ = 0;
  std::shared_ptr<Mirror> mirror_;
};

using Bytes = std::vector<std::vector<std::byte>>;

inline Bytes snapshot(std::span<const Array> arrays) {
  Bytes all;
  for (const Array& array : arrays)
    all.emplace_back(array.storage().begin(), array.storage().end());
  return all;
}

}  // namespace foothill::testing
