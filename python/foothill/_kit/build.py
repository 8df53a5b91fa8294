"""Builds an operator project, through the kit's CMake functions."""

import fcntl
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from foothill._sdk import SDK


class ProjectError(RuntimeError):
    """A project that cannot be made, built or tested. The message says why."""


@dataclass(frozen=True)
class Program:
    kind: str  # example, host, kernel, or skipped for want of GoogleTest
    target: str
    source: Path


class Build:
    """A project's build folder. All that the kit writes or deletes is in two folders of it."""

    def __init__(self, project: Path, folder: Path | None = None) -> None:
        self.project = project.resolve()
        self.folder = (folder or project / "build").resolve()
        self.work = self.folder / "foothill"
        self._lock = self.folder / "foothill.lock"
        for part in ("op_host", "op_kernel"):
            if not (self.project / part).is_dir():
                raise ProjectError(f"{project} has no folder {part}, so it is no operator project")
        for path in (self.project, self.folder):
            if found := re.search(r'[;"\\$|,:#%?*\[\]<>\n\t]', str(path)):
                raise ProjectError(f"{path} holds {found[0]!r}, which CMake cannot build under")

    @property
    def library(self) -> Path:
        return Path(os.fsdecode((self.work / "library.txt").read_bytes()))

    @property
    def programs(self) -> list[Program]:
        lines = os.fsdecode((self.work / "operator.dir/programs.tsv").read_bytes()).splitlines()
        fields = (line.split("\t") for line in lines)
        return [Program(kind, target, Path(source)) for kind, target, source in fields]

    def executable(self, program: Program) -> Path:
        return self.work / "operator.dir/bin" / program.target

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Another process may be building or testing the same project."""
        if self.folder.is_file():
            raise ProjectError(f"{self.folder} is a file, but must be a folder to build in")
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._lock.open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                yield
            finally:
                self._lock.touch()  # Nothing that is built is newer.

    def make_library(self) -> str:
        """Gives the compiler's warnings."""
        self._configure()
        return self.make("operator")

    def make(self, *targets: str) -> str:
        jobs = len(os.sched_getaffinity(0))
        return self._cmake("--build", self.work, "--parallel", str(jobs), "--target", *targets)

    def _sources(self) -> dict[str, int]:
        """Each source's time of writing, by a text that any change to it changes."""
        folders = (
            self.project / name for name in ("op_host", "op_kernel", "examples", "samples", "tests")
        )
        paths = (path for folder in folders for path in folder.rglob("*.[ch]*") if path.is_file())
        stats = {path: path.stat() for path in paths if self.folder not in path.parents}
        return {
            ascii((path, each.st_ino, each.st_ctime_ns)): each.st_mtime_ns
            for path, each in stats.items()
        }

    def _configure(self) -> None:
        # CMake's cache holds on to all of these, and a project is often copied with its build.
        flags = (os.environ.get(name) for name in ("CXX", "CXXFLAGS", "LDFLAGS"))
        settings = ascii([self.project, self.work, SDK, *flags])
        sources = self._sources()
        record = self.work / "record.txt"
        if record.exists():
            known, *versions = record.read_text().splitlines() or [""]
            # Make would miss a file that was moved or restored with its old time.
            changed = (sources[version] for version in sources.keys() - set(versions))
            if known != settings or any(time <= self._lock.stat().st_mtime_ns for time in changed):
                shutil.rmtree(self.work)
        elif self.work.exists() and (self.work.is_file() or any(self.work.iterdir())):
            raise ProjectError(f"{self.work} is not the kit's, so name another folder to build in")
        self.work.mkdir(exist_ok=True)
        record.write_text("\n".join([settings, *sources]))
        self._cmake(
            "-GUnix Makefiles",  # Ninja 1.11 loses track of headers under a path that holds ' or &.
            f"-S{SDK}/lib/cmake/foothill/project",
            f"-B{self.work}",
            f"-DDIRECTORY={self.project}",
            f"-DPACKAGES={self.folder}/packages",
            "--log-level=WARNING",
        )

    def _cmake(self, *arguments: str | Path) -> str:
        if not shutil.which("cmake"):
            raise ProjectError("building a project needs CMake: pip install cmake")
        done = subprocess.run(
            ["cmake", *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            stdin=subprocess.DEVNULL,
            text=True,
            errors="replace",
            check=False,
        )
        said = "\n".join(line for line in done.stdout.splitlines() if not _PROGRESS.match(line))
        if done.returncode != 0:
            raise ProjectError(f"{self.project} does not build:\n{said}")
        return said


_PROGRESS = re.compile(r"\[ *\d+%\] |-- |g?make(\[\d+\])?: (?!\*\*\* No rule)|$")
