"""Where the two sides look alike, the question shrinks. That must change no verdict."""

import random

import pytest

from interp import check_refinement
from interp.check import CheckOptions, check_pair
from interp.check.pairs import pairs_in
from interp.ir import parse_module
from semantics.models import MODELS
from semantics.order import Order

VALUES = [
    "or i8 %x, 0",
    "or i8 %y, 0",
    "or i8 undef, 0",
    "or i8 poison, 0",
    "add i8 %x, %x",
    "shl i8 %x, 1",
    "add nsw i8 %x, %x",
    "freeze i8 %x",
    "load i8, ptr %p",
]


def branching(name, one, other):
    return f"""
define void @{name}(ptr noalias writable dereferenceable(1) %p, i1 noundef %c, i8 %x, i8 %y) {{
  br i1 %c, label %one, label %other
one:
  {one and f"%a = {one} store i8 %a, ptr %p"}
  br label %done
other:
  {other and f"%b = {other} store i8 %b, ptr %p"}
  br label %done
done:
  ret void
}}"""


def verdict_of(text, model, **options):
    (pair,) = pairs_in(parse_module(text))
    return check_pair(pair, MODELS[model], CheckOptions(explain=False, **options)).verdict


@pytest.mark.parametrize("model", MODELS)
def test_an_arm_that_agrees_hides_no_fault_in_the_other(model, monkeypatch):
    rng, texts = random.Random(model), []
    for _ in range(12):
        shared, before, after = (rng.choice([*VALUES, ""]) for _ in range(3))
        order = rng.choice([1, -1])
        texts.append(
            branching("src", *(shared, before)[::order])
            + branching("tgt", *(shared, after)[::order])
        )
    quick = [verdict_of(text, model) for text in texts]
    monkeypatch.setattr(Order, "_is_copy", lambda *_: False)
    assert quick == [verdict_of(text, model) for text in texts]
    assert set(quick) == {"holds", "refuted"}


@pytest.mark.parametrize(
    ("source", "target", "verdict"),
    [
        ("%v = mul i64 %x, 3", "%v = mul i64 %x, 3\n%unused = add i64 %x, 1", "holds"),
        ("%v = mul i64 %x, 2", "%v = add i64 %x, %x", "refuted"),
        ("%v = mul i64 %x, 3", "%v = mul i64 %y, 3", "refuted"),
        ("%f = freeze i64 %x\n%v = mul i64 %f, 3", "%v = mul i64 %x, 3", "refuted"),
    ],
)
def test_only_the_same_use_of_undef_is_a_copy(source, target, verdict):
    text = "".join(
        f"define i64 @{name}(i64 %x, i64 %y) {{\n{body}\nret i64 %v\n}}\n"
        for name, body in (("src", source), ("tgt", target))
    )
    (found,) = check_refinement(text, inputs=["values", "undef"], timeout=30)
    assert found.verdict == verdict


@pytest.mark.parametrize(
    ("promise", "verdict"),
    [
        ("dereferenceable(8) align 8", "holds"),
        ("dereferenceable(7) align 8", "refuted"),
        ("dereferenceable(8) align 2", "refuted"),
    ],
)
def test_a_load_within_what_is_promised_needs_no_solver(promise, verdict):
    text = f"""
define void @src(ptr {promise} %p) {{
  ret void
}}
define void @tgt(ptr {promise} %p) {{
  %q = getelementptr i8, ptr %p, i64 4
  %v = load i32, ptr %q, align 4
  ret void
}}"""
    assert verdict_of(text, "llvm", solver=False) == verdict
