"""Times contestants on the CPU in turn, each from a quiet machine and a warm allocator."""

import ctypes
import os
import resource
import statistics
import time
import timeit
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

import foothill
from race.contestants import FRONTS, Call, Heat
from race.report import Times

ROUNDS = 5
SAMPLE_SECONDS = 0.01

# PyTorch reads its limit as it loads, and the others follow it.
HELD_TO_AVX2 = os.environ.get("ATEN_CPU_CAPABILITY") == "avx2"


def _let_threads_sleep() -> None:
    """Wait until the last contestant's threads stop spinning."""
    for _ in range(200):
        before = time.process_time()
        time.sleep(0.005)
        if time.process_time() - before < 0.001:
            return


def _warm_up(call: Call) -> None:
    """Run until the clock has sped up and page faults have stopped."""
    start = time.perf_counter()
    for _ in range(10_000):
        faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        call()
        elapsed = time.perf_counter() - start
        settled = resource.getrusage(resource.RUSAGE_SELF).ru_minflt - faults < 8
        if elapsed > (SAMPLE_SECONDS / 2 if settled else 1):
            return


def _median_seconds(calls: dict[str, Call]) -> dict[str, float]:
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for round_number in range(ROUNDS):
        for name, call in calls.items():
            # One that is far behind after two rounds cannot be the fastest peer.
            peers = [
                min(times) for other, times in samples.items() if other not in FRONTS and times
            ]
            if round_number >= 2 and name not in FRONTS and min(samples[name]) > 2 * min(peers):
                continue
            _let_threads_sleep()
            _warm_up(call)
            count = max(1, int(SAMPLE_SECONDS / timeit.timeit(call, number=1)))
            samples[name].append(timeit.timeit(call, number=count) / count)
    return {name: statistics.median(times) for name, times in samples.items()}


def _measure(function: str, *arguments: float) -> float:
    library = ctypes.CDLL(str(Path(__file__).parents[2] / "build/lib/libfoothill_floors.so"))
    library_function = getattr(library, function)
    library_function.restype = ctypes.c_double
    return float(library_function(*map(ctypes.c_double, arguments)))


def _floor_seconds(bytes_read: int, bytes_written: int) -> float:
    """The least time in which this machine's memory could move them."""
    return _measure("foothill_floor_seconds", bytes_read, bytes_written)


def _fma_peak() -> float:
    """In f32 operations per second."""
    return _measure("foothill_fma_peak")


def set_up() -> dict[str, Any]:
    """Returns what the figures depend on."""
    import torch._inductor.cpu_vec_isa as vec_isa

    if HELD_TO_AVX2:
        foothill.set_simd_target("AVX2")
        os.environ |= dict.fromkeys(["ONEDNN_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS"], "AVX2")
    # torch.compile silently makes scalar code when its probe fails.
    isa = vec_isa.pick_vec_isa()
    if isa is vec_isa.invalid_vec_isa:
        raise SystemExit("torch.compile found no vector instructions, so the race would be unfair")
    _floor_seconds(1 << 26, 1 << 26)  # New threads take a while to find their cores.
    return {
        "simd": foothill.simd_target(),
        "compile_simd": str(isa),
        "threads": torch.get_num_threads(),
        "huge_pages": Path("/sys/kernel/mm/transparent_hugepage/enabled").read_text().strip(),
        **{name: version(name) for name in ("torch", "onnxruntime", "openvino")},
    }


def caption(setup: dict[str, Any]) -> str:
    return (
        f"{setup['simd']}, {setup['threads']} threads. Peers: PyTorch eager;"
        " torch.compile, except for GRU; ONNX Runtime and OpenVINO, for dense inference but mHC."
    )


def measure(heat: Heat, calls: dict[str, Call]) -> Times:
    floor = heat.flops / _fma_peak() if heat.flops else 0
    if heat.precision is None:
        floor = max(floor, _floor_seconds(heat.bytes_read, heat.bytes_written))
    return Times(floor, _median_seconds(calls), None)
