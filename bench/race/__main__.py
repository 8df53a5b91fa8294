import argparse
import dataclasses
import json
import re
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

import foothill
from race import hyper, recurrent, streaming, timing
from race.contestants import check_setup
from race.report import Result, draw_chart, summary
from race.rows import all_rows


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="./dev bench race", description="Race foothill.torch against its peers."
    )
    parser.add_argument(
        "filter",
        nargs="?",
        default="",
        type=re.compile,
        help="a regular expression for the rows' names",
    )
    parser.add_argument("--seed", type=int, help="draw fresh shapes")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--list", action="store_true", help="only name the rows")
    parser.add_argument("--json", type=Path, default=Path("build/race.json"))
    parser.add_argument("--chart", type=Path, default=Path("build/race.svg"))
    arguments = parser.parse_args()
    groups: list[tuple[Iterable[Any], Callable[[Any], Result]]] = [
        (all_rows(arguments.seed), streaming.race),
        (recurrent.all_rows(arguments.seed), recurrent.race),
        (hyper.all_rows(arguments.seed), hyper.race),
    ]
    rows = [
        (row, race) for group, race in groups for row in group if arguments.filter.search(row.name)
    ]
    if not rows:
        parser.error("no row matches the filter; --list names them")
    if arguments.list:
        print("\n".join(row.name for row, _ in rows))
        return

    torch.set_num_threads(arguments.threads)
    torch.manual_seed(arguments.seed or 0)
    timing.keep_freed_memory()
    peers = {name: version(name) for name in ("torch", "onnxruntime", "openvino")}
    setup = {
        "simd": foothill.simd_target(),
        "compile_simd": check_setup(),
        "threads": arguments.threads,
        "seed": arguments.seed,
        "huge_pages": Path("/sys/kernel/mm/transparent_hugepage/enabled").read_text().strip(),
        **peers,
    }
    print(setup)
    timing.floor_seconds(1 << 26, 1 << 26)  # New threads take a while to find their cores.
    results = []
    for number, (row, race) in enumerate(rows, 1):
        results.append(race(row))
        print(f"[{number:>3}/{len(rows)}] {results[-1].line()}", flush=True)
        record = {"setup": setup, "rows": [dataclasses.asdict(result) for result in results]}
        arguments.json.write_text(json.dumps(record, indent=1))
    print(summary(results))
    caption = f"{setup['simd']}, {arguments.threads} threads. Peers: PyTorch eager;"
    caption += (
        " torch.compile, except for GRU; ONNX Runtime and OpenVINO, for dense inference but mHC."
    )
    draw_chart(results, caption, arguments.chart)
    print(f"Wrote {arguments.json} and {arguments.chart}")


if __name__ == "__main__":
    main()
