"""Fills torch.compile's cache on disk from several processes, before the race."""

import multiprocessing
import os
import time
import warnings
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import torch

from race import gpu
from race.contestants import Field
from race.programme import programme


def _compile(name: str, field: Field, seed: int | None, threads: int) -> None:
    warnings.simplefilter("ignore")  # The race itself gives each once.
    # Both are part of the cache's key.
    gpu.allow_tf32(False)
    torch.set_num_threads(threads)
    programme(field.device, seed)[name](replace(field, has_graph_runtimes=False)).calls["compile"]()
    if field.device == "cuda":
        gpu.recover()


def warm_up(names: Iterable[str], field: Field, seed: int | None, workers: int) -> None:
    # Sinkhorn takes much the longest, so its rows start first.
    compiled = sorted(
        (name for name in names if not name.startswith("gru")),
        key=lambda name: (
            not name.startswith(("mhc_pre", "mhc_block", "mhc_post_pre", "mhc_sinkhorn")),
            not name.endswith("train"),
        ),
    )
    # Otherwise each worker starts a compiler on every core.
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    start = time.perf_counter()
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        jobs = [
            pool.submit(_compile, name, field, seed, torch.get_num_threads()) for name in compiled
        ]
    # A row that failed here is compiled again in the race, which reports it.
    errors = [error for job in jobs if (error := job.exception())]
    done = len(jobs) - len(errors)
    print(f"Compiled {done} of {len(jobs)} rows in {time.perf_counter() - start:.0f} s", flush=True)
    if errors:
        print(f"The first that failed: {errors[0]!r:.300}", flush=True)
