#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>

#include "table/table.h"

namespace foothill::testing {

/// Reads a fuzzer's bytes as choices. Zeros, and so the end of the bytes, give a valid call.
class Choices {
 public:
  explicit Choices(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  bool has_more() const { return !bytes_.empty(); }

  std::size_t below(std::size_t count) {
    if (bytes_.empty()) return 0;
    const std::size_t byte = bytes_.front();
    bytes_ = bytes_.subspan(1);
    return byte % count;
  }

  bool flag() { return below(2) == 1; }
  bool rarely() { return below(16) == 15; }

  template <class Values>
  auto one_of(const Values& values) {
    return *(std::begin(values) + below(std::size(values)));
  }

  /// Small, or at the edge of some type.
  Index number() {
    constexpr Index kMost = std::numeric_limits<Index>::max();
    constexpr std::array<Index, 16> kEdges{-1,
                                           -2,
                                           -3,
                                           -kMost - 1,
                                           -1879048192,
                                           64,
                                           100,
                                           1025,
                                           65536,
                                           (Index{1} << 31) - 1,
                                           Index{1} << 31,
                                           Index{1} << 32,
                                           Index{1} << 52,
                                           Index{1} << 62,
                                           kMost - 1,
                                           kMost};
    const std::size_t choice = below(64);
    return choice < 48 ? static_cast<Index>(choice) : kEdges.at(choice - 48);
  }

  double real() {
    using Limits = std::numeric_limits<double>;
    return one_of(std::array{1e-6, 0.0, 1.0, -1.0, 0.5, 1e300, 1e-300, Limits::infinity(),
                             Limits::quiet_NaN()});
  }

  std::vector<Index> numbers() {
    std::vector<Index> all(below(10));
    for (Index& each : all) each = number();
    return all;
  }

  DType dtype() { return static_cast<DType>(below(static_cast<std::size_t>(DType::c128) + 2)); }

  /// Rarely changes a length or the rank.
  void disturb(std::vector<Index>& lengths) {
    while (rarely()) {
      const auto at = lengths.begin() + static_cast<Index>(below(lengths.size() + 1));
      if (at == lengths.end()) {
        lengths.push_back(number());
      } else if (rarely()) {
        lengths.erase(at);
      } else {
        *at = number();
      }
    }
  }

  /// A small call of some operator.
  Case valid_call() {
    const Operator& row = operators()[below(operators().size())];
    Shape shape;
    for (auto rank = 2 + below(3); rank > 0; --rank)
      shape.push_back(1 + static_cast<Index>(below(rank == 1 ? 70 : 4)));
    return one_of(row.cases(shape));
  }

 private:
  std::span<const std::uint8_t> bytes_;
};

// Each throws if the library breaks a promise, and gives how many of its calls were accepted.

int fuzz_inference(Choices choices);
int fuzz_entries(Choices choices);
int fuzz_runtime(Choices choices);

}  // namespace foothill::testing
