"""Times a new operator project: its build, and its calls beside the built-in LeakyReLU."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np

import foothill


def main() -> None:
    subprocess.run([sys.executable, "-m", "foothill", "op", "new", "Leakyrelu"], check=True)
    start = time.perf_counter()
    custom = foothill.load_op("Leakyrelu")
    print(f"build: {time.perf_counter() - start:.1f} s")
    for dtype in (np.float32, np.float16):
        for shape, rounds in (((8, 2048), 2000), ((1 << 24,), 50)):
            x = np.random.default_rng(0).standard_normal(shape).astype(dtype)
            out = np.empty_like(x)
            np.testing.assert_allclose(custom(x), foothill.leaky_relu(x), rtol=2e-3, atol=1e-7)
            calls = [partial(each, x, out=out) for each in (custom, foothill.leaky_relu)]
            times: list[list[float]] = [[], []]
            for _ in range(rounds):
                for call, own in zip(calls, times, strict=True):
                    start = time.perf_counter()
                    call()
                    own.append(time.perf_counter() - start)
            kit, built_in = (1e6 * statistics.median(each) for each in times)
            print(
                f"{x.dtype}{list(shape)}: {kit:.1f} us, {kit / built_in:.1f}x the built-in's time"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
