"""Every row of a device's race, by its name."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from race import gpu_rows, hyper, recurrent, rows, streaming
from race.contestants import Field, Heat

Prepare = Callable[[Field], Heat]


def programme(device: str, seed: int | None) -> dict[str, Prepare]:
    on_cpu = device == "cpu"
    groups: list[tuple[Callable[[int | None], Iterable[Any]], Callable[[Any, Field], Heat]]] = [
        (rows.all_rows if on_cpu else gpu_rows.streaming_rows, streaming.prepare),
        (recurrent.all_rows if on_cpu else gpu_rows.recurrent_rows, recurrent.prepare),
        (hyper.all_rows if on_cpu else gpu_rows.hyper_rows, hyper.prepare),
    ]
    return {row.name: partial(prepare, row) for group, prepare in groups for row in group(seed)}
