"""The pairs in tests/cases and examples/speculation, against the verdicts written in them."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

import pytest

from interp import Settings, speculate
from interp.check import CLASSES, CheckOptions, Pair, check_pair, classify
from interp.check.pairs import pairs_in
from interp.ir import read_module
from interp.rewrites import BUILT_IN
from semantics.models import MODELS

CASES = Path(__file__).parents[1] / "cases"
HAZARDS = sorted((CASES.parents[1] / "examples" / "speculation").glob("*.ll"))
FILES = [*sorted(CASES.glob("check/*.ll")), *sorted(CASES.glob("reports/*.ll")), *HAZARDS]
# A directive is about the next source in its file. XFAIL ends one that is not decided yet.
EXPECT = re.compile(r"^; EXPECT (\S+?)( .+)?: (.+)\n(?=(?s:.*?)^define .*?@(src[^(]*))", re.M)
PATIENCE = 30  # seconds, so that a busy machine gives the same verdicts
UNSUPPORTED = {
    *("src.assembly", "masked", "relative"),
    *("first", "variadic", "too_few_arguments"),  # variable arguments
}

read = cache(read_module)
EXPECTATIONS = [
    pytest.param(path, *found, id=f"{path.stem} {found[3]} {found[0]}{found[1]}")
    for path in FILES
    for found in EXPECT.findall(path.read_text())
]


def options_of(text, **more):
    given = dict(re.findall(r"--(\S+) (\S+)", text))
    numbers = {name: int(given.pop(name)) for name in ("threads", "loop-bound") if name in given}
    options = CheckOptions(
        tuple(given.pop("inputs", ",".join(CLASSES)).split(",")),
        loop_bound=numbers.get("loop-bound"),
        settings=Settings(given.pop("target", None), numbers.get("threads")),
        **more,
    )
    assert not given
    return options


def test_no_directive_is_passed_over():
    assert len(EXPECTATIONS) == sum(path.read_text().count("; EXPECT") for path in FILES) > 0


@pytest.mark.parametrize(("path", "model", "flags", "verdicts", "source"), EXPECTATIONS)
def test_verdict(path, model, flags, verdicts, source):
    (pair,) = (each for each in pairs_in(read(path)) if each.source.name == source)
    verdict, is_xfail, _ = verdicts.partition(" XFAIL")
    found = check_pair(pair, MODELS[model], options_of(flags, timeout=2 if is_xfail else PATIENCE))
    if is_xfail and found.verdict == "unknown":
        pytest.xfail(found.reason)
    assert found.verdict == verdict, found
    assert (found.counterexample is not None) == (found.verdict == "refuted")
    if found.counterexample is not None:
        assert any(each.source != each.target for each in found.counterexample.differences)
    assert found.source_defined is not False


@pytest.mark.parametrize(
    "path", [each for each in HAZARDS if "; HOIST" in each.read_text()], ids=lambda path: path.stem
)
def test_what_may_be_hoisted(path):
    stated = dict(re.findall(r"^; HOIST (.+): (.+)", path.read_text(), re.M))
    found = {each.instruction: each.hoist for each in speculate(path, function="src")}
    assert len(stated) == path.read_text().count("; HOIST")
    assert {name: found[name] for name in stated} == stated


@pytest.mark.parametrize("path", sorted(CASES.glob("matrix/*.ll")), ids=lambda path: path.stem)
def test_the_built_in_row_breaks_as_the_written_pair_does(path):
    (written,) = pairs_in(read(path))
    (built_in,) = (each.pair() for each in BUILT_IN if each.name == path.stem)
    stated = {
        model: set(classes.split()) - {"none"}
        for model, classes in re.findall(r"; BREAKS (.+): (.+)", path.read_text())
    }
    options = CheckOptions(explain=False, timeout=PATIENCE)
    for pair in (written, built_in):
        assert {n: set(classify(pair, m, options).breaks) for n, m in MODELS.items()} == stated


@pytest.mark.parametrize("path", sorted(CASES.glob("*/*.ll")) + HAZARDS, ids=lambda path: path.stem)
def test_each_function_refines_itself(path):
    """Both sides are really run: the short cut for unchanged code needs two modules.

    Each function gets three of the models.
    """
    module = read(path)
    options = CheckOptions(loop_bound=2)
    for name, function in module.definitions().items():
        for model in Random(name).sample(list(MODELS.values()), 3):
            pair = Pair(name, module, function, module, function)
            found = check_pair(pair, model, options)
            if name == "tail_far_above":  # every input within the bound is UB, so that is vacuous
                assert found.verdict == "unknown", found
                continue
            if found.verdict == "unknown":  # a slow machine must not fail the test
                found = check_pair(pair, model, replace(options, timeout=120))
            assert found.verdict == ("unsupported" if name in UNSUPPORTED else "holds"), found
