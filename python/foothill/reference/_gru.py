"""The GRU, on whole steps of a padded batch."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from foothill._types import GruGradients
from foothill.reference._streaming import Floats, _wide


def _sigmoid(x: Floats) -> Floats:
    result: Floats = (1 + np.tanh(x / 2)) / 2
    return result


class _Pass:
    """A forward pass. Sequences are held as `[rows, width]`, step after step."""

    def __init__(
        self,
        x: ArrayLike,
        params: Sequence[ArrayLike],
        hx: ArrayLike | None = None,
        batch_sizes: ArrayLike | None = None,
        *,
        num_layers: int = 1,
        bias: bool = True,
        bidirectional: bool = False,
        batch_first: bool = False,
    ) -> None:
        self.swapped = batch_first and batch_sizes is None
        shape = np.shape(x)
        self.outer = shape[1::-1] if self.swapped else shape[:-1]
        self.counts = (
            [self.outer[1]] * self.outer[0]
            if batch_sizes is None
            else np.asarray(batch_sizes).tolist()
        )
        self.directions, self.per_slot = 1 + bidirectional, 4 if bias else 2
        self.params = [_wide(param) for param in params]
        self.hidden = self.params[1].shape[1]
        batch = self.outer[1] if batch_sizes is None else max(self.counts, default=0)
        slots = num_layers * self.directions
        self.hy = np.zeros((slots, batch, self.hidden)) if hx is None else _wide(hx)
        self.inputs = [self.flatten(x)]
        # r, z, n, hn, h and the previous h
        self.saved = np.empty((6, slots, sum(self.counts), self.hidden))
        for slot in range(slots):
            self._run(slot)
            if (slot + 1) % self.directions == 0:
                self.inputs.append(
                    np.hstack(list(self.saved[4, slot + 1 - self.directions : slot + 1]))
                )

    def flatten(self, sequence: ArrayLike) -> Floats:
        wide = _wide(sequence).swapaxes(0, 1) if self.swapped else _wide(sequence)
        return wide.reshape(sum(self.counts), wide.shape[-1])

    def restore(self, rows: Floats) -> Floats:
        sequence = rows.reshape(*self.outer, rows.shape[-1])
        return sequence.swapaxes(0, 1) if self.swapped else sequence

    def steps(self, backwards: bool) -> Iterator[tuple[slice, int]]:
        steps = [
            (slice(end - n, end), n)
            for end, n in zip(np.cumsum(self.counts), self.counts, strict=True)
        ]
        return reversed(steps) if backwards else iter(steps)

    def _run(self, slot: int) -> None:
        w_ih, w_hh, *biases = self.params[slot * self.per_slot : (slot + 1) * self.per_slot]
        b_ih, b_hh = biases or np.zeros(2)
        x = self.inputs[slot // self.directions]
        for rows, count in self.steps(slot % self.directions == 1):
            previous = self.hy[slot, :count]
            a_r, a_z, a_n = np.hsplit(x[rows] @ w_ih.T + b_ih, 3)
            c_r, c_z, hn = np.hsplit(previous @ w_hh.T + b_hh, 3)
            r, z = _sigmoid(a_r + c_r), _sigmoid(a_z + c_z)
            n = np.tanh(a_n + r * hn)
            self.saved[:, slot, rows] = r, z, n, hn, (1 - z) * n + z * previous, previous
            self.hy[slot, :count] = self.saved[4, slot, rows]

    def differentiate(self, slot: int, dy: Floats, carry: Floats) -> tuple[Floats, list[Floats]]:
        """Give the gradients of a slot's input and parameters, and leave its state's in `carry`."""
        w_ih, w_hh = self.params[slot * self.per_slot : slot * self.per_slot + 2]
        da, dc = np.empty((2, len(dy), 3 * self.hidden))
        for rows, count in self.steps(slot % self.directions == 0):
            r, z, n, hn, _, previous = self.saved[:, slot, rows]
            g = dy[rows] + carry[:count]
            dn = g * (1 - z) * (1 - n**2)
            shared = [dn * hn * r * (1 - r), g * (previous - n) * z * (1 - z)]
            da[rows], dc[rows] = np.hstack([*shared, dn]), np.hstack([*shared, dn * r])
            carry[:count] = g * z + dc[rows] @ w_hh
        x = self.inputs[slot // self.directions]
        return da @ w_ih, [da.T @ x, dc.T @ self.saved[5, slot], da.sum(0), dc.sum(0)][
            : self.per_slot
        ]


def gru(*arguments: Any, **options: Any) -> tuple[Floats, Floats]:
    return gru_train(*arguments, **options)[:2]


def gru_train(*arguments: Any, **options: Any) -> tuple[Floats, Floats, Floats]:
    run = _Pass(*arguments, **options)
    return (
        run.restore(run.inputs[-1]),
        run.hy,
        run.saved[:5].reshape(5 * len(run.hy), *run.outer, run.hidden),
    )


def gru_backward(
    grad_output: ArrayLike,
    x: ArrayLike,
    params: Sequence[ArrayLike],
    hx: ArrayLike | None = None,
    batch_sizes: ArrayLike | None = None,
    *,
    grad_hy: ArrayLike | None = None,
    **options: Any,
) -> GruGradients[Floats]:
    run = _Pass(x, params, hx, batch_sizes, **options)
    carry = np.zeros_like(run.hy) if grad_hy is None else _wide(grad_hy)
    grad = run.flatten(grad_output)
    grad_params: list[Floats] = []
    for first in reversed(range(0, len(carry), run.directions)):
        slots = [
            run.differentiate(slot, dy, carry[slot])
            for slot, dy in enumerate(np.hsplit(grad, run.directions), first)
        ]
        grad = np.sum([grad_x for grad_x, _ in slots], 0)
        grad_params[:0] = [param for _, own in slots for param in own]
    return GruGradients(run.restore(grad), None if hx is None else carry, grad_params)
