#pragma once

#include <atomic>
#include <numeric>
#include <vector>

#include "support/harness.h"
#include "tikicpulib.h"

namespace foothill::testing {

using namespace AscendC;

/// Global memory that holds some values.
template <class T>
class Gm : public GlobalTensor<T> {
 public:
  explicit Gm(const std::vector<T>& values)
      : memory_(static_cast<T*>(GmAlloc(values.size() * sizeof(T))), GmFree) {
    std::ranges::copy(values, memory_.get());
    this->SetGlobalBuffer(memory_.get(), values.size());
  }
  explicit Gm(std::size_t count, T value = T(-77)) : Gm(std::vector<T>(count, value)) {}

  std::vector<T> values() const { return {memory_.get(), memory_.get() + this->GetSize()}; }

 private:
  std::shared_ptr<T> memory_;
};

template <class T>
std::vector<T> counting(std::size_t count, int first = 0) {
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(first++);
  return values;
}

/// A pipe whose tensors take one line to make.
class Scratch : public TPipe {
 public:
  template <class T = float>
  LocalTensor<T> blank(std::uint32_t count = 64) {
    TBuf<> buffer;
    InitBuffer(buffer, count * sizeof(T));
    return buffer.Get<T>();
  }

  template <class T>
  LocalTensor<T> holding(const std::vector<T>& values) {
    const LocalTensor<T> tensor = blank<T>(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) tensor.SetValue(i, values[i]);
    PipeBarrier<PIPE_ALL>();
    return tensor;
  }

  template <class T = float>
  LocalTensor<T> filled(std::uint32_t count = 64, int value = 1) {
    return holding(std::vector<T>(count, static_cast<T>(value)));
  }
};

template <class As = double, class T>
std::vector<As> values_of(const LocalTensor<T>& tensor, std::size_t count) {
  PipeBarrier<PIPE_ALL>();
  std::vector<As> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<As>(+tensor.GetValue(i));
  PipeBarrier<PIPE_ALL>();
  return values;
}

/// Gives the warnings.
inline std::vector<std::string> run(const std::function<void(Scratch&)>& kernel, Index cores = 1) {
  return kit::run_from_test(cores,
                            [&] {
                              Scratch pipe;
                              kernel(pipe);
                            })
      .warnings;
}

inline void expect_clean(const std::function<void(Scratch&)>& kernel, Index cores = 1) {
  EXPECT_EQ(run(kernel, cores), std::vector<std::string>());
}

}  // namespace foothill::testing
