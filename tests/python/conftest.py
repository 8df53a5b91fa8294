import sys

import pytest

from foothill.__main__ import main


@pytest.fixture
def run(monkeypatch, capsys):
    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["foothill", *map(str, arguments)])
        return main(), "".join(capsys.readouterr())

    return run_command
