import argparse
import dataclasses
import json
import os
import re
from pathlib import Path
from typing import Any

import torch

from race import cpu, gpu
from race.contestants import FRONTS, Field
from race.programme import Prepare, programme
from race.report import Result, draw_chart, summary
from race.warm_up import warm_up


def _parser() -> argparse.ArgumentParser:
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
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--seed", type=int, help="draw fresh shapes")
    parser.add_argument("--alone", action="store_true", help="time only Foothill")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument(
        "--workers",
        type=int,
        default=min(os.cpu_count() or 1, 12),
        help="processes that compile ahead of the race; 0 if the cache is warm",
    )
    parser.add_argument("--list", action="store_true", help="only name the rows")
    parser.add_argument("--json", type=Path, default=Path("build/race.json"))
    parser.add_argument("--chart", type=Path, default=Path("build/race.svg"))
    return parser


def _race(name: str, prepare: Prepare, field: Field) -> tuple[Result, str | None]:
    """A row that fails its check is still timed, and comes with the fault."""
    heat, fault = prepare(field), None
    if field.device == "cuda":
        gpu.allow_tf32(heat.precision == "tf32")
    try:
        heat.check()
    except AssertionError as error:
        fault = str(error)
    calls = {name: call for name, call in heat.calls.items() if name in FRONTS or not field.alone}
    times = (gpu if field.device == "cuda" else cpu).measure(heat, calls)
    return Result(name, heat.family, heat.bytes_read + heat.bytes_written, *times), fault


def _race_all(
    rows: dict[str, Prepare], field: Field, setup: dict[str, Any], path: Path
) -> tuple[list[Result], dict[str, str]]:
    """Returns the rows that are right, and what is wrong with the others."""
    results: list[Result] = []
    failures: dict[str, str] = {}
    for name, prepare in rows.items():
        try:
            result, fault = _race(name, prepare, field)
            print(result.line(), flush=True)
            if fault is None:
                results.append(result)
        except Exception as error:
            fault = f"{type(error).__name__}: {error}"
        if fault is not None:
            failures[name] = fault
            print(f"FAILED {name}: {' '.join(fault.split())[:120]}", flush=True)
        timed = [dataclasses.asdict(each) for each in results]
        path.write_text(json.dumps({"setup": setup, "rows": timed, "failures": failures}, indent=1))
        if field.device == "cuda" and not gpu.recover():
            raise SystemExit(f"{name} left the GPU unusable, so the rows after it cannot run")
    return results, failures


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    field = Field(
        arguments.device, arguments.alone, arguments.device == "cpu" and not arguments.alone
    )
    rows = {
        name: prepare
        for name, prepare in programme(field.device, arguments.seed).items()
        if arguments.filter.search(name)
    }
    if not rows:
        parser.error("no row matches the filter; --list names them")
    if arguments.list:
        print("\n".join(rows))
        return

    for path in (arguments.json, arguments.chart):
        path.parent.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(arguments.seed or 0)
    machine = gpu if field.device == "cuda" else cpu
    setup = machine.set_up() | {"seed": arguments.seed}
    print(setup, flush=True)
    if not field.alone and arguments.workers > 0:
        warm_up(rows, field, arguments.seed, arguments.workers)
    if field.device == "cuda":
        print(gpu.LEGEND, flush=True)
    results, failures = _race_all(rows, field, setup, arguments.json)
    print(f"Wrote {arguments.json}", flush=True)
    if results and not field.alone:
        print(summary(results), flush=True)
        draw_chart(results, machine.caption(setup), arguments.chart)
        print(f"Wrote {arguments.chart}")
    if failures:
        raise SystemExit(f"{len(failures)} of {len(rows)} rows failed")


if __name__ == "__main__":
    main()
