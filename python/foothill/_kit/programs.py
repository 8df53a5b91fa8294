"""Runs a project's own examples, samples and GoogleTest files."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from foothill._kit.build import Build, Program, ProjectError
from foothill._kit.report import Outcome, Report, how_it_ended, last_printed, ran_out_of_time


def _run(command: list[str | Path], folder: Path, build: Build, seconds: float) -> Outcome:
    environment = os.environ | {
        "ASCEND_CUSTOM_OPP_PATH": str(build.library.parents[2]),
        "SAMPLE_DIR": str(folder),
        "FOOTHILL_DEVICE": "cpu",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    with (
        tempfile.TemporaryFile(dir=build.work) as log,
        subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as process,
    ):
        try:
            fault = how_it_ended(code) if (code := process.wait(seconds)) else ""
        except subprocess.TimeoutExpired:
            fault = ran_out_of_time(seconds)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        printed = last_printed(log)
    # Many examples print a status and return 0.
    if not fault and "foothill: error: " in printed and command[1:2] == [folder]:
        fault = "a call failed"
    return Outcome("FAIL" if fault else "pass", fault, printed)


def _run_program(program: Program, build: Build, seconds: float, report: Report) -> None:
    subject = str(program.source.relative_to(build.project))
    sample = build.project / "samples/sample.py"
    uses_sample = sample.exists() and program.kind != "host"
    with tempfile.TemporaryDirectory(dir=build.work) as name:
        folder = Path(name)

        def run_sample(step: str) -> Outcome:
            return _run(
                [sys.executable, sample, step, "--directory", folder], folder, build, seconds
            )

        if uses_sample and (made := run_sample("generate")).status == "FAIL":
            return report.add("samples/sample.py generate", made)
        (folder / "output").mkdir(exist_ok=True)
        arguments: list[str | Path] = [folder, "0"] if program.kind == "example" else []
        ran = _run([build.executable(program), *arguments], folder, build, seconds)
        report.add(subject, ran)
        if uses_sample and ran.status == "pass":
            wrote = any((folder / "output").iterdir())
            verified = run_sample("verify") if wrote else Outcome("skip", "it wrote no output")
            report.add(f"samples/sample.py verify, after {subject}", verified)


def run_programs(build: Build, seconds: float, report: Report) -> None:
    are_built = False
    with suppress(ProjectError):  # If any fails, each then answers for itself.
        build.make("all")
        are_built = True
    has_own_entry = any((build.project / path).is_dir() for path in ("op_api", "op_host/op_api"))
    for program in build.programs:
        subject = str(program.source.relative_to(build.project))
        if program.kind == "skipped":
            report.add(subject, Outcome("skip", "GoogleTest is not installed"))
            continue
        try:
            if not are_built:
                build.make(program.target)
        except ProjectError as error:
            if has_own_entry and program.kind == "example":
                report.add(
                    subject,
                    Outcome("skip", "it needs the project's own op_api, which is not built"),
                )
            else:
                said = str(error).splitlines()[1:41]
                report.add(subject, Outcome("FAIL", "it does not build", "\n".join(said)))
        else:
            _run_program(program, build, seconds, report)
