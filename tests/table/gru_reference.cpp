// Each sample by itself, a step at a time, straight from the formulas.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "table/gru.h"

namespace foothill::testing {
namespace {

enum Saved : std::uint8_t { kR, kZ, kN, kHn, kH };

class Model {
 public:
  Model(const GruConfig& given, const Arrays& arrays) : config(given) {
    for (const Array& array : arrays) tensors.push_back(array.values());
    rows = config.batch_sizes.empty()
               ? config.steps * config.batch
               : std::reduce(config.batch_sizes.begin(), config.batch_sizes.end());
  }

  /// The time-major rows of a sample, in the order that a slot takes them.
  std::vector<Index> rows_of(Index slot, Index sample) const {
    std::vector<Index> own;
    for (Index t = 0, first = 0; t < config.steps; ++t) {
      const Index samples = config.batch_sizes.empty() ? config.batch : config.batch_sizes[t];
      if (sample < samples) own.push_back(first + sample);
      first += samples;
    }
    if (slot % config.directions() == 1) std::ranges::reverse(own);
    return own;
  }

  /// From the caller's order of steps and samples to time-major, or back.
  Values reorder(const Values& from, bool to_time_major) const {
    if (!config.options.batch_first || !config.batch_sizes.empty() || from.empty()) return from;
    const Index width = std::ssize(from) / rows;
    Values to(from.size());
    for (Index row = 0; row < rows; ++row) {
      const Index other = row % config.batch * config.steps + row / config.batch;
      std::copy_n(from.begin() + (to_time_major ? other : row) * width, width,
                  to.begin() + (to_time_major ? row : other) * width);
    }
    return to;
  }

  /// Zeros if the tensor is left out.
  Values state(Index tensor, Index slot, Index sample) const {
    if (tensors[tensor].empty()) return Values(config.hidden);
    const auto first = tensors[tensor].begin() + (slot * config.batch + sample) * config.hidden;
    return {first, first + config.hidden};
  }

  Index param(Index slot, Index which) const { return slot * config.params_per_slot() + which; }

  /// `which` is 0 for the input's weights and 1 for the state's.
  Values project(Index slot, Index which, const double* vector, Index width) const {
    Values sums =
        config.options.bias ? tensors[1 + param(slot, 2 + which)] : Values(3 * config.hidden);
    for (Index m = 0; m < 3 * config.hidden; ++m)
      sums[m] = std::inner_product(vector, vector + width,
                                   tensors[1 + param(slot, which)].data() + m * width, sums[m]);
    return sums;
  }

  const GruConfig& config;
  std::vector<Values> tensors;
  Index rows;
  Index hx = 1 + config.params();
};

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

void forward_sample(const Model& model, Index slot, Index sample, const Values& x,
                    std::vector<Values>& results) {
  const GruConfig& config = model.config;
  const Index hidden = config.hidden;
  const Index width = config.input_of(slot / config.directions());
  Values h = model.state(model.hx, slot, sample);
  for (const Index row : model.rows_of(slot, sample)) {
    const Values a = model.project(slot, 0, x.data() + row * width, width);
    const Values c = model.project(slot, 1, h.data(), hidden);
    for (Index j = 0; j < hidden; ++j) {
      const double r = sigmoid(a[j] + c[j]);
      const double z = sigmoid(a[hidden + j] + c[hidden + j]);
      const double n = std::tanh(a[2 * hidden + j] + r * c[2 * hidden + j]);
      h[j] = (1 - z) * n + z * h[j];
      results[0][(row * config.directions() + slot % config.directions()) * hidden + j] = h[j];
      for (Index kind = 0; const double value : {r, z, n, c[2 * hidden + j], h[j]})
        results[2 + kind++ * config.slots() + slot][row * hidden + j] = value;
    }
  }
  std::ranges::copy(h, results[1].begin() + (slot * config.batch + sample) * hidden);
}

class Backward : public Model {
 public:
  Backward(const GruConfig& given, const Arrays& arrays) : Model(given, arrays), results_(2) {
    results_[1].resize(config.slots() * config.batch * config.hidden);
    for (Index i = 0; i < config.params(); ++i) results_.emplace_back(tensors[1 + i].size());
  }

  std::vector<Values> run() {
    results_[0] = reorder(tensors[hx + 1], true);
    for (Index layer = config.options.num_layers - 1; layer >= 0; --layer) {
      const Values x = input_of(layer);
      const Values dy = std::exchange(results_[0], Values(x.size()));
      for (Index direction = 0; direction < config.directions(); ++direction) {
        for (Index sample = 0; sample < config.batch; ++sample)
          run_sample(layer * config.directions() + direction, sample, x, dy);
      }
    }
    results_[0] = reorder(results_[0], false);
    return results_;
  }

 private:
  const double* saved(Saved kind, Index slot, Index row) const {
    return tensors[hx + 3 + kind * config.slots() + slot].data() + row * config.hidden;
  }

  Values input_of(Index layer) const {
    if (layer == 0) return reorder(tensors[0], true);
    Values x;
    for (Index i = 0; i < rows * config.directions(); ++i) {
      const double* const h = saved(kH, (layer - 1) * config.directions() + i % config.directions(),
                                    i / config.directions());
      x.insert(x.end(), h, h + config.hidden);
    }
    return x;
  }

  /// The reverse of project().
  void distribute(Index slot, Index which, const Values& gradient, const double* vector,
                  double* grad_vector, Index width) {
    for (Index m = 0; m < 3 * config.hidden; ++m) {
      if (config.options.bias) results_[2 + param(slot, 2 + which)][m] += gradient[m];
      for (Index k = 0; k < width; ++k) {
        results_[2 + param(slot, which)][m * width + k] += gradient[m] * vector[k];
        grad_vector[k] += gradient[m] * tensors[1 + param(slot, which)][m * width + k];
      }
    }
  }

  void run_sample(Index slot, Index sample, const Values& x, const Values& dy) {
    const Index hidden = config.hidden;
    const Index width = config.input_of(slot / config.directions());
    const Values first = state(hx, slot, sample);
    const std::vector<Index> own = rows_of(slot, sample);
    Values carry = state(hx + 2, slot, sample);
    for (Index i = std::ssize(own) - 1; i >= 0; --i) {
      const Index row = own[i];
      const double* const previous = i == 0 ? first.data() : saved(kH, slot, own[i - 1]);
      Values da(3 * hidden);
      Values dc(3 * hidden);
      for (Index j = 0; j < hidden; ++j) {
        const double r = saved(kR, slot, row)[j];
        const double z = saved(kZ, slot, row)[j];
        const double n = saved(kN, slot, row)[j];
        const double g =
            dy[(row * config.directions() + slot % config.directions()) * hidden + j] + carry[j];
        const double dn = g * (1 - z) * (1 - n * n);
        da[j] = dc[j] = dn * saved(kHn, slot, row)[j] * r * (1 - r);
        da[hidden + j] = dc[hidden + j] = g * (previous[j] - n) * z * (1 - z);
        da[2 * hidden + j] = dn;
        dc[2 * hidden + j] = dn * r;
        carry[j] = g * z;
      }
      distribute(slot, 0, da, x.data() + row * width, results_[0].data() + row * width, width);
      distribute(slot, 1, dc, previous, carry.data(), hidden);
    }
    std::ranges::copy(carry, results_[1].begin() + (slot * config.batch + sample) * hidden);
  }

  std::vector<Values> results_;
};

}  // namespace

std::vector<Values> gru_reference(const GruConfig& config, const Arrays& arrays) {
  const Model model(config, arrays);
  std::vector<Values> results(2 + 5 * config.slots(), Values(model.rows * config.hidden));
  results[0] = model.reorder(model.tensors[0], true);
  results[1].resize(config.slots() * config.batch * config.hidden);
  for (Index layer = 0; layer < config.options.num_layers; ++layer) {
    const Values x =
        std::exchange(results[0], Values(model.rows * config.directions() * config.hidden));
    for (Index direction = 0; direction < config.directions(); ++direction) {
      for (Index sample = 0; sample < config.batch; ++sample)
        forward_sample(model, layer * config.directions() + direction, sample, x, results);
    }
  }
  results[0] = model.reorder(results[0], false);
  return results;
}

std::vector<Values> gru_backward_reference(const GruConfig& config, const Arrays& arrays) {
  return Backward(config, arrays).run();
}

}  // namespace foothill::testing
