"""`foothill op`."""

import argparse
import sys
from pathlib import Path

from foothill._case import CaseError, read_json
from foothill._kit.build import Build, ProjectError
from foothill._kit.cases import Overrides, Sweep
from foothill._kit.new import new_project
from foothill._kit.operator import CustomOperator
from foothill._kit.programs import run_programs
from foothill._kit.report import Report
from foothill._kit.sweep import run_sweep


def _new(arguments: argparse.Namespace) -> bool:
    project = new_project(arguments.name, Path())
    print(f"Wrote {project}. Try: foothill op test {project}")
    return True


def _build(arguments: argparse.Namespace) -> bool:
    build = Build(arguments.project, arguments.build_dir)
    with build.locked():
        if warnings := build.make_library():
            print(warnings, file=sys.stderr)
        print(build.library)
    return True


def _test(arguments: argparse.Namespace) -> bool:
    build = Build(arguments.project, arguments.build_dir)
    case_file = build.project / "foothill.json"
    reference = build.project / "samples/reference.py"
    flags = Overrides(dict(arguments.shape))
    for name, value in arguments.attribute:
        flags.attributes.setdefault(name, []).append(value)
    report = Report()
    try:
        described = read_json(case_file) if case_file.exists() else {}
        with build.locked():
            if warnings := build.make_library():
                print(warnings, file=sys.stderr)
            sweep = Sweep(CustomOperator(build.library), described, flags)
            if arguments.only != "sweep":
                run_programs(build, arguments.timeout, report)
            if arguments.only != "programs":
                run_sweep(
                    sweep,
                    build,
                    reference if reference.exists() else None,
                    arguments.timeout,
                    report,
                )
    except CaseError as error:
        raise ProjectError(f"{case_file}, with the options given: {error}") from error
    return report.finish(arguments.strict)


def _run(arguments: argparse.Namespace) -> int:
    try:
        return 0 if arguments.step(arguments) else 1
    except BrokenPipeError:
        return 1
    except (OSError, ProjectError) as error:
        print(f"foothill op: {error}", file=sys.stderr)
        return 2


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} must be NAME=VALUE")
    return name, value


def _shape(text: str) -> tuple[str, list[int | str]]:
    name, value = _assignment(text)
    lengths = [each.strip() for each in value.strip("[]").split(",") if each.strip()]
    return name, [int(each) if each.isdecimal() else each for each in lengths]


def _seconds(text: str) -> float:
    if not 0 < float(text) <= 86400:
        raise argparse.ArgumentTypeError(f"{text} must be above 0, and at most 86400")
    return float(text)


def add_commands(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=_run)
    steps = parser.add_subparsers(required=True, metavar="COMMAND")
    new = steps.add_parser("new", help="write a small project in a folder of that name")
    new.add_argument("name", metavar="NAME", help="the operator's type, such as Leakyrelu")
    new.set_defaults(step=_new)

    build = steps.add_parser(
        "build", help="build libcust_opapi.so and its header, and print its path"
    )
    build.set_defaults(step=_build)
    test = steps.add_parser("test", help="build, run the project's programs, and sweep sizes")
    test.set_defaults(step=_test)
    for each in (build, test):
        each.add_argument("project", type=Path, metavar="DIR")
        each.add_argument("--build-dir", type=Path, metavar="FOLDER", help="in place of DIR/build")
    test.add_argument(
        "--shape",
        type=_shape,
        action="append",
        default=[],
        metavar="INPUT=rows,n",
        help="an input's lengths; each name is swept",
    )
    test.add_argument(
        "--attribute",
        type=_assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="repeat it to try several values",
    )
    test.add_argument("--only", choices=["programs", "sweep"], help="run one half")
    test.add_argument("--strict", action="store_true", help="fail on the checker's warnings too")
    test.add_argument(
        "--timeout",
        type=_seconds,
        default=30.0,
        metavar="SECONDS",
        help="for each program and case; 30 by default",
    )
