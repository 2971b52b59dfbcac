import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
from click.testing import CliRunner

from interp.cli import main

MESSAGES = Path(__file__).with_name("messages")


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    """Each test starts among copies of the pairs in messages/, with `llpoison` on PATH."""
    for file in MESSAGES.glob("*.ll"):
        shutil.copy(file, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)


@pytest.fixture
def llpoison():
    """Runs a command in this process. No verdict is to depend on the machine's load."""

    def invoke(command, *words, stdin=None):
        patience = ["--timeout", "300"] * (command in ("check", "matrix"))
        words = [command, *patience, *map(str, words)]
        return CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)

    return invoke


@pytest.fixture
def shell():
    def run(command):
        return subprocess.run(["bash", "-c", command], capture_output=True, text=True, timeout=300)

    return run


@pytest.fixture
def odd_name():
    """Markup to HTML and Markdown, a formula to a spreadsheet, and a command to a shell."""
    return "=1+1;<img src=x>&amp;|`touch made`$(touch made)'*_"


@pytest.fixture
def odd_file(odd_name):
    """A refuted pair in which the file, the functions and the values all have that name."""
    text = (MESSAGES / "memcpy.ll").read_text()
    for name in ("@src", "@tgt", "%to", "%v"):
        text = text.replace(name, f'{name[0]}"{name[1:]}{odd_name}"')
    Path(f"{odd_name}.ll").write_text(text)
    return f"{odd_name}.ll"
