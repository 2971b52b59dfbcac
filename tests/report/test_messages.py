"""Each file in messages/ starts with a command, which must print what the .out beside it has.

After a change of wording, run with LLPOISON_UPDATE=1 and read the difference.
"""

import os
import re
import shlex
from pathlib import Path

import pytest

FILES = sorted(Path(__file__).with_name("messages").glob("*.ll"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_message(file, llpoison):
    command = shlex.split(file.read_text().splitlines()[0].removeprefix(";"))
    result = llpoison(*command, file.name)
    said = re.sub(r"(?m)^(  tried: ).*", r"\1...", result.output) + f"exit {result.exit_code}\n"
    if os.environ.get("LLPOISON_UPDATE"):
        file.with_suffix(".out").write_text(said)
    assert said == file.with_suffix(".out").read_text()
    assert max(map(len, said.splitlines())) <= 100
