"""Keeps a sweep's cases in a child process, which may crash or loop."""

import ctypes
import multiprocessing
import os
import signal
import tempfile
from dataclasses import replace
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

from foothill._case import CaseError
from foothill._kit.build import Build
from foothill._kit.cases import Trial
from foothill._kit.report import Outcome, how_it_ended, last_printed, ran_out_of_time
from foothill._kit.trial import Runner

PR_SET_PDEATHSIG = 1


def _serve(
    pipe: Connection, log: str, library: Path, project: Path, reference: Path | None
) -> None:
    libc = ctypes.CDLL(None)
    libc.prctl(
        PR_SET_PDEATHSIG, signal.SIGKILL
    )  # A kernel that loops must not outlive the command.
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    runner = Runner(library, project, reference)
    pipe.send(None)
    while True:
        outcome = runner.run(pipe.recv())
        libc.fflush(None)
        pipe.send(outcome)


class Worker:
    """One process serves until a case fails, since a reference may take seconds to import."""

    def __init__(self, build: Build, reference: Path | None, seconds: float) -> None:
        self._log = tempfile.NamedTemporaryFile(dir=build.work)  # noqa: SIM115
        self._arguments = (self._log.name, build.library, build.project, reference)
        self._seconds = seconds
        self._child: tuple[BaseProcess, Connection] | None = None

    def run(self, trial: Trial) -> Outcome:
        outcome = self._ask(trial)
        if isinstance(outcome, CaseError):
            raise outcome
        if outcome.status == "FAIL":
            self._stop()  # It may have written anywhere.
        printed = last_printed(self._log)
        self._log.truncate(0)
        return replace(outcome, printed=printed + outcome.printed)

    def close(self) -> None:
        self._stop()
        self._log.close()

    def _ask(self, trial: Trial) -> Outcome | CaseError:
        is_new = self._child is None
        process, pipe = self._child = self._child or self._start()
        try:
            if is_new:
                pipe.recv()  # Starting is not the case's time.
            pipe.send(trial)
            if not pipe.poll(self._seconds):
                return Outcome("FAIL", ran_out_of_time(self._seconds))
            outcome: Outcome | CaseError = pipe.recv()
        except (ConnectionError, EOFError):
            process.join()
            return Outcome("FAIL", how_it_ended(process.exitcode or 0))
        return outcome

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, *self._arguments), daemon=True)
        process.start()
        theirs.close()
        return process, ours

    def _stop(self) -> None:
        if self._child is not None:
            process, pipe = self._child
            process.kill()
            process.join()
            pipe.close()
            self._child = None
