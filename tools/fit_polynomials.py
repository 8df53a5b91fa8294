"""Fit the polynomials of src/cpu/math-inl.h and src/ops/geglu/coefficients.h.

Run it with NumPy and SciPy installed, and paste what it prints. Each fit is a linear program that
minimises the worst error as a share of the error allowed at each point. The lowest degree whose
share is at most 1 is kept.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import NDArray
from scipy.optimize import brentq, linprog
from scipy.special import expit, ndtr

Array = NDArray[np.float64]
Curve = Callable[[Array], Array]

# 2^p is built from its exponent field, which is zero at this p.
ZERO_EXPONENT = -127.0
FARTHEST_CLAMP = 24.0
SQRT_2_OVER_PI = float(np.sqrt(2 / np.pi))


@dataclass(frozen=True)
class Accuracy:
    name: str
    exp2: float
    relative: float
    absolute: float


ACCURACIES = [
    Accuracy("f32", exp2=1e-7, relative=1e-7, absolute=1.5e-8),
    Accuracy("f16", exp2=5e-6, relative=1.5e-4, absolute=5e-8),
    Accuracy("bf16", exp2=1.1e-4, relative=1e-3, absolute=5e-8),
]


def fit(
    x: Array, y: Array, allowed: Array, at_zero: float, degree: int, falls_over: Array | None
) -> tuple[Polynomial, float]:
    """Return the best polynomial with p(0) = at_zero, and its worst share of the allowed error."""
    domain = [x.min(), x.max()]
    basis = [
        Polynomial([0, 1]) * Chebyshev.basis(k, domain).convert(kind=Polynomial)
        for k in range(degree)
    ]
    terms = np.stack([b(x) / allowed for b in basis], axis=1)
    # Solving for a correction to least squares keeps the program well scaled.
    start = np.linalg.lstsq(terms, (y - at_zero) / allowed, rcond=None)[0]
    residual = (y - at_zero) / allowed - terms @ start
    unit = 1 / np.abs(terms).max(axis=0)
    ones = np.ones((len(x), 1))
    rows = [np.hstack([terms * unit, -ones]), np.hstack([-terms * unit, -ones])]
    limits = [residual, -residual]
    if falls_over is not None:
        slopes = np.stack([b.deriv()(falls_over) for b in basis], axis=1)
        norm = np.abs(slopes * unit).max(axis=1)
        rows.append(np.hstack([slopes * unit / norm[:, None], np.zeros((len(norm), 1))]))
        limits.append((-7 - slopes @ start) / norm)
    solved = linprog([0] * degree + [1], np.vstack(rows), np.hstack(limits), bounds=(None, None))
    if solved.x is None:
        return Polynomial([at_zero]), np.inf
    weights = start + solved.x[:-1] * unit
    total = sum((w * b for w, b in zip(weights, basis, strict=True)), Polynomial([at_zero]))
    return total, float(solved.x[-1])


def shortest_fit(
    x: Array, y: Array, allowed: Array, at_zero: float, falls_over: Array | None = None
) -> Polynomial:
    for degree in range(2, 16):
        polynomial, share = fit(x, y, allowed, at_zero, degree, falls_over)
        if share <= 1:
            return polynomial
    raise ValueError("no polynomial of degree 15 or less is exact enough")


def tanh_tail(t: Array) -> Array:
    return expit(-2 * SQRT_2_OVER_PI * (t + 0.044715 * t**3))


def tanh_density(t: Array) -> Array:
    tail = tanh_tail(t)
    return tail * (1 - tail) * 2 * SQRT_2_OVER_PI * (1 + 3 * 0.044715 * t**2)


FORMS: dict[str, tuple[Curve, Curve]] = {
    "erf": (lambda t: ndtr(-t), lambda t: np.exp(-(t**2) / 2) / np.sqrt(2 * np.pi)),
    "tanh": (tanh_tail, tanh_density),
}


def literal(polynomial: Polynomial) -> str:
    return "{" + ", ".join(f"{np.float32(c)!s}F" for c in polynomial.coef) + "}"


def print_gelu(form: str, accuracy: Accuracy) -> None:
    tail, density = FORMS[form]
    t = np.linspace(1e-3, 7, 3000)
    t = t[t * tail(t) > accuracy.absolute]
    allowed = np.maximum(accuracy.relative, accuracy.absolute / (np.maximum(t, 1) * tail(t)))
    beyond = np.linspace(t[-1], FARTHEST_CLAMP, 200)
    log_tail = shortest_fit(t, np.log2(tail(t)), np.log2(1 + allowed), -1, beyond)
    clamp = brentq(lambda v: log_tail(v) - ZERO_EXPONENT, t[-1], FARTHEST_CLAMP)

    # Dividing by the fitted tail lets this fit cancel that one's error.
    t = np.sort(np.append(t, brentq(lambda v: tail(v) - v * density(v), 0.5, 1)))
    slope, fitted_tail = tail(t) - t * density(t), np.exp2(log_tail(t))
    allowed = np.maximum(accuracy.relative * np.abs(slope), 2 * accuracy.absolute) / fitted_tail
    slope_factor = shortest_fit(t, slope / fitted_tail, allowed, 1)

    print(f"{form}, {accuracy.name}\n  kClamp = {np.float32(clamp)!s}F")
    print(f"  kLogTail{literal(log_tail)}\n  kSlopeFactor{literal(slope_factor)}")


def main() -> None:
    fraction = np.linspace(-0.5, 0.5, 2000)
    for accuracy in ACCURACIES:
        power = np.exp2(fraction)
        exp2 = shortest_fit(fraction, power, accuracy.exp2 * power, 1)
        print(f"exp2, {accuracy.name}\n  {literal(exp2)}")
        for form in FORMS:
            print_gelu(form, accuracy)


if __name__ == "__main__":
    main()
