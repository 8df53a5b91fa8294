import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from foothill._sdk import SDK

ROOT = Path(__file__).parents[2]
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if re.search("```(sh|python|cmake)", page.read_text())
]

# These build or install Foothill itself, as CI has done by now, or need the CUDA toolkit.
ELSEWHERE = re.compile(r"^(\./dev|pip install|cmake --install|nvcc) .*\n", re.MULTILINE)

CMAKE_PROJECT = """cmake_minimum_required(VERSION 4.4)
project(snippet CXX)
file(WRITE main.cpp "int main() {}")
add_executable(app main.cpp)
"""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_snippets_of_a_page_run_in_order(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    prefix = tmp_path / "home/foothill"
    prefix.parent.mkdir()
    prefix.symlink_to(SDK)
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {
        "PATH": path,
        "HOME": str(prefix.parent),
        "ASCEND_HOME_PATH": str(SDK),
        "CMAKE_PREFIX_PATH": str(SDK),
    }
    for language, code in re.findall(
        r"```(sh|python|cmake)\n(.*?)```", page.read_text(), re.DOTALL
    ):
        if language == "cmake":
            (tmp_path / "CMakeLists.txt").write_text(CMAKE_PROJECT + code)
        command = {
            "sh": ["bash", "-ec", ELSEWHERE.sub("", code)],
            "python": [sys.executable, "-c", code],
            "cmake": ["sh", "-ec", "cmake -B b; cmake --build b -j 2 --target app; b/app"],
        }[language]
        assert (
            subprocess.run(command, cwd=tmp_path, env=environment, check=False).returncode == 0
        ), code


def test_the_gru_follows_the_loss_curve_of_nn_gru():
    example = ROOT / "examples/gru_training.py"
    assert subprocess.run([sys.executable, example], check=False).returncode == 0
