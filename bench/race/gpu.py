"""Times contestants on a GPU in turn: in a loop of Python, and replayed from a CUDA graph."""

import statistics
import time
from functools import cache
from typing import Any

import torch

import foothill
from race.contestants import Call, Heat
from race.report import Times
from race.rows import DTYPES

ROUNDS = 5
SAMPLE_SECONDS = 0.008
# A graph holds several short calls, so that its own launch does not count.
GRAPH_SECONDS = 0.001
MOST_CALLS_IN_A_GRAPH = 20

LEGEND = "Per call in a loop, over the fastest peer | the same in a CUDA graph, share of the floor"


def allow_tf32(allowed: bool) -> None:
    torch.backends.cuda.matmul.allow_tf32 = allowed
    torch.backends.cudnn.allow_tf32 = allowed


def _seconds_each(call: Call, count: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(count):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / count


def _estimate(call: Call) -> float:
    call()
    once = _seconds_each(call, 1)
    return once if once > GRAPH_SECONDS else _seconds_each(call, 10)


def _median_seconds(calls: list[Call]) -> list[float]:
    counts = [max(1, round(SAMPLE_SECONDS / _estimate(call))) for call in calls]
    rounds = [list(map(_seconds_each, calls, counts)) for _ in range(ROUNDS)]
    return [statistics.median(samples) for samples in zip(*rounds, strict=True)]


def _capture(call: Call, count: int) -> torch.cuda.CUDAGraph:
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin()
    try:
        for _ in range(count):
            call()
    finally:
        graph.capture_end()
    return graph


def _graphs(calls: dict[str, Call]) -> dict[str, tuple[Call, int]]:
    """For each contestant that can be captured, a replay and the number of calls in it."""
    graphs: dict[str, tuple[Call, int]] = {}
    for name, call in calls.items():
        count = max(1, min(round(GRAPH_SECONDS / _estimate(call)), MOST_CALLS_IN_A_GRAPH))
        try:
            graphs[name] = _capture(call, count).replay, count
        except RuntimeError as error:
            print(f"{name} has no graph: {str(error)[:60]!r}", flush=True)
            # PyTorch's random generator stays in capture mode until a capture succeeds.
            _capture(lambda: torch.zeros(1, device="cuda"), 1)
    return graphs


@cache
def _copy_bandwidth() -> float:
    """In bytes per second, counting those read and those written."""
    source, target = (torch.ones(1 << 28, device="cuda") for _ in range(2))
    return 2 * source.nbytes / _median_seconds([lambda: target.copy_(source)])[0]


@cache
def _product_rate(precision: str) -> float:
    """In operations per second. The row that asks has set whether TF32 is allowed."""
    side = 4096
    matrix = torch.randn(side, side, device="cuda", dtype=DTYPES.get(precision, torch.float32))
    return 2 * side**3 / _median_seconds([lambda: matrix @ matrix.T])[0]


def set_up() -> dict[str, Any]:
    """Returns what the figures depend on."""
    if foothill.cuda_device_count() == 0 or not torch.cuda.is_available():
        raise SystemExit("--device cuda needs a GPU, and builds of Foothill and PyTorch with CUDA")
    # The default stream cannot be captured, and autograd returns to the stream of a leaf.
    torch.cuda.set_stream(torch.cuda.Stream())
    # cuDNN takes bfloat16, but nn.GRU would not flatten such weights, and copy them at each call.
    torch.backends.cudnn.CUDNN_TENSOR_DTYPES.add(torch.bfloat16)
    return {
        "gpu": torch.cuda.get_device_name(),
        "copy_bytes_per_second": round(_copy_bandwidth()),
        "torch": torch.__version__,
        "cudnn": torch.backends.cudnn.version(),
    }


def caption(setup: dict[str, Any]) -> str:
    return f"{setup['gpu']}. Peers: PyTorch eager, with cuDNN; torch.compile, except for GRU."


def measure(heat: Heat, calls: dict[str, Call]) -> Times:
    if heat.precision is None:
        floor = (heat.bytes_read + heat.bytes_written) / _copy_bandwidth()
    else:
        floor = heat.flops / _product_rate(heat.precision)
    graphs = _graphs(calls)
    medians = iter(_median_seconds([*calls.values(), *(replay for replay, _ in graphs.values())]))
    seconds = {name: next(medians) for name in calls}
    return Times(floor, seconds, {name: next(medians) / n for name, (_, n) in graphs.items()})


def recover() -> bool:
    """Free the last row's memory, which graphs hold on to. False if a fault has ended CUDA."""
    try:
        torch.cuda.synchronize()
        torch.cuda.empty_cache()
    except RuntimeError:
        return False
    return True
