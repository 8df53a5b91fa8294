import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_python_snippets_run(page):
    snippets = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert snippets
    for snippet in snippets:
        assert subprocess.run([sys.executable, "-c", snippet], check=False).returncode == 0, snippet


def test_the_gru_follows_the_loss_curve_of_nn_gru():
    example = ROOT / "examples/gru_training.py"
    assert subprocess.run([sys.executable, example], check=False).returncode == 0
