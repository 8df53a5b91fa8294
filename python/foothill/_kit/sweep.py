"""Sweeps an operator's dtypes over awkward sizes."""

from collections import defaultdict
from contextlib import closing
from pathlib import Path

from foothill._kit.build import Build
from foothill._kit.cases import Sweep
from foothill._kit.report import Outcome, Report
from foothill._kit.worker import Worker

# After these, more of one column's failures would say little, and each may take the time limit.
MOST_FAILURES = 3


def _sweep_column(sweep: Sweep, dtypes: tuple[str, ...], worker: Worker, report: Report) -> None:
    types = (
        dtypes[0]
        if len(set(dtypes)) == 1
        else " ".join(
            f"{each.name}:{dtype}" for each, dtype in zip(sweep.tensors, dtypes, strict=True)
        )
    )
    subject = f"sweep {types}"
    if obstacle := sweep.obstacle(dtypes):
        return report.add(subject, Outcome("skip", obstacle))
    trials = list(sweep.trials(dtypes))
    seen: dict[str, list[tuple[str, Outcome]]] = defaultdict(list)
    for done, trial in enumerate(trials, 1):
        outcome = worker.run(trial)
        seen[outcome.status].append((trial.label, outcome))
        if outcome.status != "FAIL":
            report.warn_of(outcome.printed)
            continue
        report.add(f"{subject}, {trial.label}", outcome)
        if len(seen["FAIL"]) == MOST_FAILURES and (left := len(trials) - done):
            report.add(subject, Outcome("skip", f"{left} cases after those failures"), left)
            break
    if seen["skip"] and not seen["FAIL"] and all(each.is_trivial for _, each in seen["pass"]):
        seen["skip"] += seen.pop("pass")
        report.warn(
            f"{subject}: no case ran the kernel; foothill.json or --shape can give shapes that do"
        )
    if skipped := seen["skip"]:
        label, first = skipped[0]
        others = f" and {len(skipped) - 1} more" if len(skipped) > 1 else ""
        report.add(f"{subject}, {label}{others}", Outcome("skip", first.detail), len(skipped))
    if passed := seen["pass"]:
        report.add(
            subject, Outcome("pass", f"{len(passed)} case{'s' * (len(passed) > 1)}"), len(passed)
        )


def run_sweep(
    sweep: Sweep, build: Build, reference: Path | None, seconds: float, report: Report
) -> None:
    if sweep.assumed:
        names = ", ".join(dict.fromkeys(sweep.assumed))
        report.note(
            f"assuming the shape [n] for {names}: foothill.json or --shape can give another"
        )
    if absent := [each.name for each in sweep.operator.inputs if each.name not in sweep.inputs]:
        report.note(f"leaving out the optional {', '.join(absent)}")
    if reference is None:
        report.note(
            "with no samples/reference.py, the sweep runs the checker and compares no values"
        )
    with closing(Worker(build, reference, seconds)) as worker:
        for dtypes in dict.fromkeys(sweep.operator.dtypes):
            _sweep_column(sweep, dtypes, worker, report)
