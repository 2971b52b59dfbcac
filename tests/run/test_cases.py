"""The calls in tests/cases/run, each under the default six models and any that it names."""

import re
import shlex
from pathlib import Path

import pytest

from interp.ir import read_module
from interp.machine.starting import choose_function
from interp.run.running import run_function
from semantics.models import DEFAULT_COLUMNS, MODELS

CALL = re.compile(r"^; CALL (.+)\n((?:; GIVES .+\n)+)", re.MULTILINE)
FILES = sorted((Path(__file__).parents[1] / "cases" / "run").glob("*.ll"))
CASES = [
    pytest.param(path, words, gives, id=f"{path.stem} {words}")
    for path in FILES
    for words, gives in CALL.findall(path.read_text())
]


def test_no_directive_is_passed_over():
    assert len(CASES) == sum(path.read_text().count("; CALL") for path in FILES) > 0


@pytest.mark.parametrize(("path", "words", "gives"), CASES)
def test_call(path, words, gives):
    stated = {
        name: result
        for names, result in re.findall(r"; GIVES (.+): (.+)", gives)
        for name in names.split()
    }
    module = read_module(path)
    name, *arguments = shlex.split(words)
    function = choose_function(module, name)
    rest = stated.pop("all", None) or stated.pop("others", None)
    expected = (dict.fromkeys(DEFAULT_COLUMNS, rest) if rest else {}) | stated
    results = {key: run_function(module, function, arguments, MODELS[key]) for key in expected}
    assert {key: each.value or each.kind for key, each in results.items()} == expected
