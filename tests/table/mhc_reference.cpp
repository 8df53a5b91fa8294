// The hyper-connections in float64, a token at a time.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "table/mhc.h"

namespace foothill::testing {
namespace {

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// Where an element lies in a row, or on odd steps in a column.
Index cell(Index step, Index n, Index line, Index i) {
  return step % 2 == 1 ? i * n + line : line * n + i;
}

/// A tensor that is left out is all `otherwise`.
class Numbers {
 public:
  Numbers(const Array& array, double otherwise = 0)
      : values_(array.values()), otherwise_(otherwise) {}

  bool present() const { return !values_.empty(); }
  double operator[](Index i) const { return present() ? values_[i] : otherwise_; }
  Doubles run(Index number, Index length) const {
    Doubles some(length);
    for (Index i = 0; i < length; ++i) some[i] = (*this)[number * length + i];
    return some;
  }

 private:
  Doubles values_;
  double otherwise_;
};

struct Pre {
  Pre(const MhcPreConfig& config, std::span<const Array> t)
      : tokens(element_count(config.tokens)),
        n(config.n),
        width(config.width),
        all(n * width),
        rows(config.projections()),
        eps(config.options().hc_eps),
        post_eps(config.parts == 2 ? eps : 0),
        x(t[0]),
        phi(t[1]),
        alpha(t[2]),
        bias(t[3]),
        gamma(t[4], 1),
        premix(t[5]) {}

  Index part(Index f) const { return std::min<Index>(f / n, 2); }

  Doubles affine(const Doubles& h_mix, double inv_rms) const {
    Doubles u(rows);
    for (Index f = 0; f < rows; ++f) u[f] = alpha[part(f)] * h_mix[f] * inv_rms + bias[f];
    return u;
  }

  Index tokens, n, width, all, rows;
  double eps, post_eps;
  Numbers x, phi, alpha, bias, gamma, premix;
};

void append(Doubles& to, const Doubles& more) { to.insert(to.end(), more.begin(), more.end()); }

/// The gradient of one token's projections after their alpha and bias. It also gives `mixing`.
Doubles gate_gradients(const MhcPreConfig& c, const Pre& p, std::span<const Numbers> in,
                       Index token, Doubles& mixing, Doubles& grad_premix) {
  const auto& [grad_in, grad_post, grad_res, grad_pre] = std::tie(in[0], in[1], in[2], in[3]);
  const auto& [h_pre, h_post, norms, sums] = std::tie(in[7], in[8], in[9], in[10]);
  const Index n = p.n;
  const Doubles u = p.affine(in[5].run(token, p.rows), in[6][token]);
  Doubles du;
  for (Index i = 0; i < n; ++i) {
    double dot = 0;
    for (Index d = 0; d < p.width; ++d)
      dot += grad_in[token * p.width + d] * p.x[token * p.all + i * p.width + d];
    const double s = h_pre.present() ? h_pre[token * n + i] - p.eps : sigmoid(u[i]);
    du.push_back(((c.premix ? 0 : dot) + grad_pre[token * n + i]) * s * (1 - s));
    mixing.push_back(c.premix ? p.premix[token * n + i] : s + p.eps);
    grad_premix.push_back(c.premix ? dot : 0);
  }
  for (Index i = 0; c.parts > 1 && i < n; ++i) {
    const double h = h_post.present() ? h_post[token * n + i] - p.post_eps : 2 * sigmoid(u[n + i]);
    du.push_back(grad_post[token * n + i] * h * (1 - h / 2));
  }
  const Doubles of_res = grad_res.run(token, p.rows - std::ssize(du));
  Steps steps;
  if (c.iters && !norms.present()) {
    const Doubles logits(u.begin() + 2 * n, u.end());
    steps = sinkhorn_reference(logits, n, *c.iters, p.eps);
    steps.norms[0] = softmax_reference(logits, n);
  }
  for (Index t = 0; c.iters && norms.present() && t < 2 * *c.iters; ++t) {
    steps.norms.push_back(norms.run(t * p.tokens + token, n * n));
    steps.sums.push_back(sums.run(t * p.tokens + token, n));
  }
  append(du, c.iters ? sinkhorn_backward_reference(of_res, steps, n) : of_res);
  return du;
}

}  // namespace

Doubles softmax_reference(const Doubles& logits, Index size, Doubles* sums) {
  Doubles shares = logits;
  for (auto row = shares.begin(); row != shares.end(); row += size) {
    const double most = *std::max_element(row, row + size);
    std::for_each(row, row + size, [=](double& x) { x = std::exp(x - most + 0 * x); });
    const double sum = std::reduce(row, row + size);
    std::for_each(row, row + size, [=](double& x) { x /= sum; });
    if (sums != nullptr) sums->push_back(sum);
  }
  return shares;
}

Steps sinkhorn_reference(const Doubles& logits, Index n, Index iters, double eps) {
  Doubles sums;
  Doubles matrix = softmax_reference(logits, n, &sums);
  for (double& x : matrix) x += eps;
  for (double& sum : sums) sum += eps;
  Steps steps{{matrix}, {sums}};
  for (Index step = 1; step < 2 * iters; ++step) {
    for (Index line = 0; line < n; ++line) {
      sums[line] = eps;
      for (Index i = 0; i < n; ++i) sums[line] += matrix[cell(step, n, line, i)];
      for (Index i = 0; i < n; ++i) matrix[cell(step, n, line, i)] /= sums[line];
    }
    steps.norms.push_back(matrix);
    steps.sums.push_back(sums);
  }
  return steps;
}

Doubles sinkhorn_backward_reference(Doubles gradient, const Steps& steps, Index n) {
  for (Index step = std::ssize(steps.norms) - 1; step >= 0; --step) {
    const Doubles& matrix = steps.norms[step];
    for (Index line = 0; line < n; ++line) {
      double mean = 0;
      for (Index i = 0; i < n; ++i)
        mean += gradient[cell(step, n, line, i)] * matrix[cell(step, n, line, i)];
      for (Index i = 0; i < n; ++i) {
        const Index k = cell(step, n, line, i);
        gradient[k] = (gradient[k] - mean) * (step == 0 ? matrix[k] : 1 / steps.sums[step][line]);
      }
    }
  }
  return gradient;
}

void expect_mhc_near(const Array& output, const Doubles& wanted) {
  double largest = 1;
  for (const double value : wanted) largest = std::fmax(largest, std::abs(value));
  for (Index i = 0; i < output.size(); ++i)
    expect_element(output, i, wanted.at(i), {1, 1e-5 * largest});
}

std::vector<Doubles> mhc_pre_reference(const MhcPreConfig& config, std::span<const Array> t) {
  const Pre p(config, t);
  const Index n = p.n;
  Doubles h_in, h_post, h_res, h_pre, h_mix, inv_rms;  // NOLINT(readability-isolate-declaration)
  std::vector<Steps> steps;
  for (Index token = 0; token < p.tokens; ++token) {
    const Doubles x = p.x.run(token, p.all);
    const double squares = std::transform_reduce(x.begin(), x.end(), x.begin(), 0.0);
    const auto count = static_cast<double>(std::max<Index>(p.all, 1));
    inv_rms.push_back(1 / std::sqrt(squares / count + config.options().norm_eps));
    Doubles mix(p.rows);
    for (Index f = 0; f < p.rows; ++f) {
      for (Index k = 0; k < p.all; ++k) mix[f] += x[k] * p.gamma[k] * p.phi[f * p.all + k];
    }
    append(h_mix, mix);
    const Doubles u = p.affine(mix, inv_rms.back());
    for (Index i = 0; i < n; ++i) h_pre.push_back(sigmoid(u[i]) + p.eps);
    for (Index i = 0; config.parts > 1 && i < n; ++i)
      h_post.push_back(2 * sigmoid(u[n + i]) + p.post_eps);
    const Doubles logits(u.begin() + std::min(2 * n, p.rows), u.end());
    if (config.iters) steps.push_back(sinkhorn_reference(logits, n, *config.iters, p.eps));
    append(h_res, config.iters ? steps.back().norms.back() : logits);
    for (Index d = 0; d < p.width; ++d) {
      double& sum = h_in.emplace_back();
      for (Index i = 0; i < n; ++i)
        sum +=
            (config.premix ? p.premix[token * n + i] : h_pre[token * n + i]) * x[i * p.width + d];
    }
  }
  Doubles norms;
  Doubles sums;
  for (Index step = 0; step < 2 * config.iters.value_or(0); ++step) {
    for (const Steps& own : steps) {
      append(norms, own.norms[step]);
      append(sums, own.sums[step]);
    }
  }
  return {h_in, h_post, h_res, h_pre, h_mix, inv_rms, norms, sums};
}

std::vector<Doubles> mhc_pre_backward_reference(const MhcPreConfig& config,
                                                std::span<const Array> t) {
  const Pre p(config, t);
  const std::vector<Numbers> in(t.begin() + 6, t.begin() + 17);
  const auto& [grad_in, grad_x_post, h_mix, inv_rms] = std::tie(in[0], in[4], in[5], in[6]);
  Doubles x;
  Doubles phi(p.rows * p.all);
  Doubles alpha(3);
  Doubles bias(p.rows);
  Doubles gamma(p.all);
  Doubles premix;
  for (Index token = 0; token < p.tokens; ++token) {
    Doubles mixing;
    const Doubles du = gate_gradients(config, p, in, token, mixing, premix);
    const double inv = inv_rms[token];
    double of_inv = 0;
    Doubles through_phi(p.all);
    for (Index f = 0; f < p.rows; ++f) {
      bias[f] += du[f];
      alpha[p.part(f)] += du[f] * h_mix[token * p.rows + f] * inv;
      const double scaled = p.alpha[p.part(f)] * du[f];
      of_inv += scaled * h_mix[token * p.rows + f];
      for (Index k = 0; k < p.all; ++k) {
        through_phi[k] += scaled * inv * p.phi[f * p.all + k];
        phi[f * p.all + k] += scaled * inv * p.x[token * p.all + k] * p.gamma[k];
      }
    }
    for (Index k = 0; k < p.all; ++k) {
      const double own = p.x[token * p.all + k];
      gamma[k] += own * through_phi[k];
      x.push_back(through_phi[k] * p.gamma[k] -
                  of_inv * inv * inv * inv * own / static_cast<double>(p.all) +
                  mixing[k / p.width] * grad_in[token * p.width + k % p.width] +
                  grad_x_post[token * p.all + k]);
    }
  }
  return {x, phi, alpha, bias, gamma, premix};
}

}  // namespace foothill::testing
