// Sinkhorn, and the mix of permutations.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "aclnnop/aclnn_mhc_sinkhorn.h"
#include "aclnnop/aclnn_mhc_sinkhorn_backward.h"
#include "table/mhc.h"

namespace foothill::testing {
namespace {

using enum DType;
using enum Error::Kind;

constexpr float kEps = 1e-3F;

struct Config {
  Shape tokens{3};
  Index n = 4;
  Index iters = 2;
  bool saves = true;

  Index count() const { return element_count(tokens); }
  TensorSpec matrices() const { return per_token(f32, tokens, {n, n}); }
  TensorSpec logits() const { return per_token(f32, tokens, {std::lround(std::tgamma(n + 1))}); }
  TensorSpec steps(Index rows) const {
    return saves ? TensorSpec{f32, {count() * 2 * iters * rows * 8}} : TensorSpec{};
  }
  std::string label() const {
    return fmt::format("n{}/iters{}{}", n, iters, saves ? "/saves" : "");
  }

  /// Where element i of a step's matrix, or of its one row of sums, is saved.
  Index place(Index token, Index step, Index rows, Index i) const {
    return ((token * 2 * iters + step) * rows + i / n) * 8 + i % n;
  }
};

Doubles of_token(const Array& array, Index token, Index size) {
  Doubles own(size);
  for (Index i = 0; i < size; ++i) own[i] = array[token * size + i];
  return own;
}

void expect_each_token(const Config& c, const Array& output,
                       const std::function<Doubles(Index)>& reference) {
  Doubles all;
  for (Index token = 0; token < c.count(); ++token)
    std::ranges::copy(reference(token), std::back_inserter(all));
  expect_mhc_near(output, all);
}

Case sinkhorn(const Config& c) {
  return {
      c.label(),
      {c.matrices()},
      {c.matrices(), c.steps(c.n), c.steps(1)},
      [c](const Layouts& t) {
        return plan_mhc_sinkhorn(t[0], t[1], {t[2], t[3]}, {c.iters, kEps});
      },
      [c](const Arrays& t, Index) {
        expect_each_token(c, t[1], [&](Index token) {
          const Steps steps =
              sinkhorn_reference(of_token(t[0], token, c.n * c.n), c.n, c.iters, kEps);
          for (Index step = 0; c.saves && step < 2 * c.iters; ++step) {
            for (Index i = 0; i < c.n * c.n; ++i)
              expect_element(t[2], c.place(token, step, c.n, i), steps.norms[step][i], {1, 1e-5});
            for (Index i = 0; i < c.n; ++i)
              expect_element(t[3], c.place(token, step, 1, i), steps.sums[step][i], {1, 1e-5});
          }
          return steps.norms.back();
        });
      },
      {[c](aclTensor* const* t, auto... tail) {
         return aclnnMhcSinkhornGetWorkspaceSize(t[0], kEps, c.iters, t[1], t[2], t[3], tail...);
       },
       aclnnMhcSinkhorn}};
}

Steps given_steps(const Config& c, const Arrays& t, Index token) {
  if (!c.saves) {
    const Doubles logits = of_token(t[1], token, c.n * c.n);
    Steps steps = sinkhorn_reference(logits, c.n, c.iters, kEps);
    steps.norms[0] = softmax_reference(logits, c.n);
    return steps;
  }
  Steps steps{std::vector<Doubles>(2 * c.iters), std::vector<Doubles>(2 * c.iters)};
  for (Index step = 0; step < 2 * c.iters; ++step) {
    for (Index i = 0; i < c.n * c.n; ++i)
      steps.norms[step].push_back(t[2][c.place(token, step, c.n, i)]);
    for (Index i = 0; i < c.n; ++i) steps.sums[step].push_back(t[3][c.place(token, step, 1, i)]);
  }
  return steps;
}

Case sinkhorn_backward(const Config& c) {
  Case call{c.label(),
            {c.matrices(), c.saves ? TensorSpec{} : c.matrices(), c.steps(c.n), c.steps(1)},
            {c.matrices()},
            [c](const Layouts& t) {
              return plan_mhc_sinkhorn_backward(t[0], t[1], {t[2], t[3]}, t[4], {c.iters, kEps});
            },
            [c](const Arrays& t, Index) {
              expect_each_token(c, t[4], [&](Index token) {
                return sinkhorn_backward_reference(of_token(t[0], token, c.n * c.n),
                                                   given_steps(c, t, token), c.n);
              });
            }};
  call.prepare = [](const Arrays& t, Random&) {
    squash(t[0], 1);
    squash(t[2], 0.2, 0.25);
    squash(t[3], 0.5, 1);
  };
  if (!c.saves) return call;
  call.aclnn = {[](aclTensor* const* t, auto... tail) {
                  return aclnnMhcSinkhornBackwardGetWorkspaceSize(t[0], t[2], t[3], t[4], tail...);
                },
                aclnnMhcSinkhornBackward};
  return call;
}

/// The cells that hold a 1, for each permutation. Its digits in the factorial base choose them.
std::vector<std::vector<Index>> ones(const Config& c) {
  std::vector<std::vector<Index>> all(c.logits().shape.back());
  for (Index p = 0; p < std::ssize(all); ++p) {
    std::vector<Index> unused(c.n);
    std::ranges::iota(unused, 0);
    for (Index row = 0, place = std::ssize(all); row < c.n; ++row) {
      place /= c.n - row;
      const auto chosen = unused.begin() + p / place % (c.n - row);
      all[p].push_back(row * c.n + *chosen);
      unused.erase(chosen);
    }
  }
  return all;
}

Case permutations(const Config& c) {
  return {c.label(),
          {c.logits()},
          {c.matrices()},
          [](const Layouts& t) { return plan_mhc_permutations(t[0], t[1]); },
          [c](const Arrays& t, Index) {
            expect_each_token(c, t[1], [&, cells = ones(c)](Index token) {
              const Doubles shares =
                  softmax_reference(of_token(t[0], token, std::ssize(cells)), std::ssize(cells));
              Doubles matrix(c.n * c.n);
              for (std::size_t p = 0; p < cells.size(); ++p) {
                for (const Index cell : cells[p]) matrix[cell] += shares[p];
              }
              return matrix;
            });
          }};
}

Case permutations_backward(const Config& c) {
  return {c.label(),
          {c.matrices(), c.logits()},
          {c.logits()},
          [](const Layouts& t) { return plan_mhc_permutations_backward(t[0], t[1], t[2]); },
          [c](const Arrays& t, Index) {
            expect_each_token(c, t[2], [&, cells = ones(c)](Index token) {
              const Doubles shares =
                  softmax_reference(of_token(t[1], token, std::ssize(cells)), std::ssize(cells));
              Doubles gradient(cells.size());
              for (std::size_t p = 0; p < cells.size(); ++p) {
                for (const Index cell : cells[p]) gradient[p] += t[0][token * c.n * c.n + cell];
              }
              const double mean =
                  std::transform_reduce(shares.begin(), shares.end(), gradient.begin(), 0.0);
              for (std::size_t p = 0; p < cells.size(); ++p)
                gradient[p] = (gradient[p] - mean) * shares[p];
              return gradient;
            });
          },
          {},
          [](const Arrays& t, Random&) { squash(t[0], 1); }};
}

template <Case (*Make)(const Config&), Index MostStreams>
std::vector<Case> cases(const Shape& shape) {
  const Shape tokens = few_tokens_of(shape);
  const Index n = (shape.back() + shape[0]) % MostStreams + 1;
  return {Make({tokens, 4, 20, false}), Make({tokens, n, 3, true}),
          Make({tokens, MostStreams + 1 - n, 1, false})};
}

std::vector<Refusal> sinkhorn_refusals() {
  const Case good = sinkhorn({});
  return {
      {with_tensor(good, 0, {f16, {3, 4, 4}}), dtype,
       "logits is f16[3, 4, 4], but its dtype must be f32"},
      {with_tensor(good, 0, {f32, {3, 4, 5}}), value,
       "logits is f32[3, 4, 5], but its shape must be [3, 4, 4]"},
      {with_tensor(good, 2, {f32, {192}}), value, "norms is f32[192], but its shape must be [384]"},
      {with_tensor(good, 3, {}), value, "only norms is given, but norms and sums go together"},
      {sinkhorn({{3}, 4, 0, false}), value, "iters is 0, but must be 1 to 1000"}};
}

std::vector<Refusal> sinkhorn_backward_refusals() {
  const Case good = sinkhorn_backward({});
  return {
      {with_tensor(good, 3, {f32, {97}}), value,
       "sums is f32[97], but must have 48 elements for each of 1 to 1000 iterations"},
      {with_tensor(good, 3, {f32, {48}}), value, "norms is f32[384], but its shape must be [192]"},
      {with_tensor(good, 2, {}), missing, "norms is left out, but is required"}};
}

template <Case (*Make)(const Config&), std::size_t Logits>
std::vector<Refusal> permutations_refusals() {
  return {{with_tensor(Make({}), Logits, {f32, {3, 16}}), value,
           "logits is f32[3, 16], but its last length must be n! for an n of 1 to 8"}};
}

const Row sinkhorn_row({"mhc_sinkhorn", cases<sinkhorn, 8>, sinkhorn_refusals, false, false});
const Row sinkhorn_backward_row({"mhc_sinkhorn_backward", cases<sinkhorn_backward, 8>,
                                 sinkhorn_backward_refusals, false, false});
const Row permutations_row({"mhc_permutations", cases<permutations, 5>,
                            permutations_refusals<permutations, 0>, false, false});
const Row permutations_backward_row({"mhc_permutations_backward", cases<permutations_backward, 5>,
                                     permutations_refusals<permutations_backward, 1>, false,
                                     false});

}  // namespace
}  // namespace foothill::testing
