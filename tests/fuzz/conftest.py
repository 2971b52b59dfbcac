import json
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner

from interp.cli import main
from interp.fuzz.folder import read_campaign

PATIENCE = 240  # seconds, which only a failing test uses up


@dataclass
class Ran:
    status: int
    findings: list
    summary: dict
    errors: str


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture(scope="session")
def llpoison():
    def run(words):
        words = shlex.split(words.removeprefix("llpoison "))
        return CliRunner().invoke(main, words, catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def fuzz(llpoison):
    """Runs a campaign in this process, unless the words ask for workers."""

    def run(words):
        jobs = "" if "--jobs" in words or "--cluster" in words else "--jobs 1"
        result = llpoison(f"fuzz {words} {jobs} --json")
        lines = [json.loads(line) for line in result.stdout.splitlines()]
        return Ran(result.exit_code, lines[:-1], lines[-1] if lines else {}, result.stderr)

    return run


@pytest.fixture(scope="session")
def contents():
    """All that a campaign's folder says, but for the time that it took."""

    def read(folder):
        record = asdict(read_campaign(folder))
        del record["totals"]["seconds"]
        return record, {path.name: path.read_text() for path in Path(folder).glob("*/*.ll")}

    return read


@pytest.fixture
def start():
    """Starts `python -m ...`, which does not outlive the test."""
    started = []

    def begin(*words, **options):
        started.append(subprocess.Popen([sys.executable, "-m", *map(str, words)], **options))
        return started[-1]

    yield begin
    for process in started:
        process.kill()
        with suppress(ValueError):  # Its pipes have been read.
            process.communicate(timeout=PATIENCE)


@pytest.fixture(scope="session")
def until():
    def wait(condition):
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.05)
        return found

    return wait
