"""The `foothill` command."""

import argparse
import shlex
import sys
from pathlib import Path

import foothill
from foothill._case import CaseError, read_case
from foothill._kit import command
from foothill._sdk import SDK
from foothill._verify import verify


def _env(_: argparse.Namespace) -> int:
    print(f"export ASCEND_HOME_PATH={shlex.quote(str(SDK))}")
    print(f"export ASCEND_TOOLKIT_HOME={shlex.quote(str(SDK))}")
    print(f"export ASCEND_OPP_PATH={shlex.quote(str(SDK / 'opp'))}")
    for name, folders in {
        "LD_LIBRARY_PATH": [SDK / "lib64", SDK / "lib"],
        "CMAKE_PREFIX_PATH": [SDK],
        "PKG_CONFIG_PATH": [SDK / "lib/pkgconfig"],
    }.items():
        print(f'export {name}={shlex.quote(":".join(map(str, folders)))}"${{{name}:+:${name}}}"')
    return 0


def _info(_: argparse.Namespace) -> int:
    print(f"version: {foothill.__version__}")
    print(f"simd:    {foothill.simd_target()} (of {', '.join(foothill.simd_targets())})")
    print(f"threads: {foothill.num_threads()}")
    print(f"cuda:    {'built' if foothill.cuda_is_built() else 'not built'}")
    print(f"devices: cpu, and {foothill.cuda_device_count()} of CUDA")
    print(f"sdk:     {SDK}")
    return 0


def _verify(arguments: argparse.Namespace) -> int:
    try:
        return 0 if verify(read_case(arguments.case)) else 1
    except CaseError as error:
        print(f"{arguments.case}: {error}", file=sys.stderr)
        return 2


def main() -> int:
    parser = argparse.ArgumentParser(prog="foothill", description="Fused neural-network operators.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    env = commands.add_parser(
        "env", help='print the settings for C++ and Ascend builds: eval "$(foothill env)"'
    )
    env.set_defaults(run=_env)
    commands.add_parser("info", help="print the SIMD target, threads and devices").set_defaults(
        run=_info
    )
    check = commands.add_parser("verify", help="run a case file against a float64 reference")
    check.add_argument("case", type=Path, metavar="CASE.json")
    check.set_defaults(run=_verify)
    command.add_commands(commands.add_parser("op", help="work on an Ascend C operator project"))
    arguments = parser.parse_args()
    status: int = arguments.run(arguments)
    return status


if __name__ == "__main__":
    sys.exit(main())
