"""The cheap encodings of memory, held against the plain one on random pairs."""

import random

import pytest

from interp.check import CheckOptions, attempt, check_pair
from interp.check.pairs import pairs_in
from interp.check.refinement.query import RefinementQuery
from interp.ir import parse_module
from interp.machine import loads
from memory import allocation, memory
from semantics.models import MODELS
from semantics.terms import TRUE

TAGS = """
!0 = !{!"root"}
!1 = !{!"a", !0, i64 0}
!2 = !{!"b", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
"""
OPTIONS = CheckOptions(timeout=None, work=4_000_000, explain=False, only_proves=True)


def access(rng, number):
    type, pointer = rng.choice(["i8", "i16"]), rng.choice(["%p", "%q", "%next", "%either"])
    tail = ", align 1" + rng.choice(["", ", !tbaa !3", ", !tbaa !4"])
    if rng.random() < 0.5:
        return f"store {type} {rng.choice(['1', '2', 'undef'])}, ptr {pointer}{tail}"
    return f"%v{number} = load {type}, ptr {pointer}{tail}\nstore {type} %v{number}, ptr %q{tail}"


def random_pair(rng):
    before = [access(rng, number) for number in range(2)]
    after = rng.choice([before[::-1], before[1:], [before[0], access(rng, 2)]])
    functions = (
        f"define void @{name}(ptr noundef %p, ptr noundef %q, i1 noundef %c) {{\n"
        "%next = getelementptr i8, ptr %p, i64 1\n%either = select i1 %c, ptr %q, ptr null\n"
        + "\n".join(body)
        + "\nret void\n}\n"
        for name, body in (("src", before), ("tgt", after))
    )
    return pairs_in(parse_module("".join(functions) + TAGS))[0]


@pytest.mark.parametrize("model", ["llvm", "bitwise-poison"])
def test_no_verdict_differs_from_that_of_plain_bytes(model, monkeypatch):
    pairs = [random_pair(random.Random(f"{model} {seed}")) for seed in range(16)]

    def verdicts():
        return [check_pair(pair, MODELS[model], OPTIONS).verdict for pair in pairs]

    monkeypatch.setattr(attempt, "_FEW_ACCESSES", 0)
    cheap = verdicts()
    monkeypatch.setattr(attempt.Attempts, "_by_word", lambda *_: None)
    monkeypatch.setattr(RefinementQuery, "instantiated", lambda *_: TRUE)
    monkeypatch.setattr(loads, "with_alias_class", lambda _, __, accesses: accesses)
    for module in (allocation, memory):
        monkeypatch.setattr(module, "by_cases", lambda _, terms, compute, **__: compute(*terms))
    decided = [both for both in zip(cheap, verdicts(), strict=True) if "unknown" not in both]
    assert set(decided) == {("holds", "holds"), ("refuted", "refuted")}
    assert len(decided) > 10


def test_reads_of_two_lengths_still_agree(monkeypatch):
    """By word they need not, so the proof has to come from bytes."""
    monkeypatch.setattr(attempt, "_FEW_ACCESSES", 0)
    text = """
define i8 @src(ptr %p) {\n%w = load i16, ptr %p\n%v = trunc i16 %w to i8\nret i8 %v\n}
define i8 @tgt(ptr %p) {\n%v = load i8, ptr %p\nret i8 %v\n}"""
    assert check_pair(pairs_in(parse_module(text))[0], MODELS["llvm"], OPTIONS).complete
