import json
import os
import sysconfig

import pytest
from click.testing import CliRunner

from interp.cli import main


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)


@pytest.fixture
def llpoison():
    """Runs a command in this process, and reads its JSON lines into `records`."""

    def invoke(command, *words):
        patience = ["--timeout", "300", "-j1"] * (command in ("check", "matrix", "speculate"))
        words = [command, *patience, *map(str, words)]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        if "--json" in words:
            result.records = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return invoke
