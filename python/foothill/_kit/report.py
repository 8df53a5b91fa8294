"""What `foothill op test` prints."""

import os
import signal
import textwrap
from collections import Counter
from dataclasses import dataclass
from typing import IO, Literal

Status = Literal["pass", "FAIL", "skip"]

MOST_PRINTED_BYTES = 1 << 20


@dataclass(frozen=True)
class Outcome:
    status: Status
    detail: str = ""
    printed: str = ""  # By the project's code and the checker.
    is_trivial: bool = False  # Whether it passed with no code of the project's having run.


def last_printed(log: IO[bytes]) -> str:
    log.seek(max(log.seek(0, os.SEEK_END) - MOST_PRINTED_BYTES, 0))
    return log.read().decode(errors="replace")


def how_it_ended(code: int) -> str:
    if code >= 0:
        return f"it exited with status {code}"
    return f"it crashed: {signal.strsignal(-code)}"


def ran_out_of_time(seconds: float) -> str:
    return f"it was stopped after {seconds:g} s; --timeout allows longer"


class Report:
    def __init__(self) -> None:
        self.counts: Counter[Status] = Counter()
        self.warnings: set[str] = set()

    def note(self, text: str) -> None:
        print(f"note  {text}", flush=True)

    def warn(self, text: str) -> None:
        """Only the first is shown of those that start with one place."""
        if (place := text.partition(": ")[0]) not in self.warnings:
            self.warnings.add(place)
            print(f"warn  {text}", flush=True)

    def add(self, subject: str, outcome: Outcome, count: int = 1) -> None:
        self.counts[outcome.status] += count
        print(
            f"{outcome.status}  {subject}{': ' if outcome.detail else ''}{outcome.detail}",
            flush=True,
        )
        if outcome.status == "FAIL" and outcome.printed.strip():
            lines = outcome.printed.strip().splitlines()
            print(textwrap.indent("\n".join(lines[-40:]), "        "), flush=True)
        else:
            self.warn_of(outcome.printed)

    def warn_of(self, printed: str) -> None:
        """Shows the checker's warnings and any plans."""
        for line in printed.splitlines():
            if not line.startswith("foothill: "):
                continue
            level, _, text = line.removeprefix("foothill: ").partition(": ")
            if level == "warning":
                self.warn(text)
            elif level != "error":
                self.note(line.removeprefix("foothill: "))

    def finish(self, strict: bool) -> bool:
        counts = self.counts
        passed = counts["pass"] > 0 and counts["FAIL"] == 0 and not (strict and self.warnings)
        print(
            f"{'PASS' if passed else 'FAIL'}: {counts['pass']} passed, {counts['FAIL']} failed, "
            f"{counts['skip']} skipped, {len(self.warnings)} warnings"
        )
        return passed
