"""Large inputs cost no more than their size calls for. Work is counted, and never timed."""

import pytest

from interp import run
from interp.check import CheckOptions, check_pair
from interp.check.inputs.caller import Caller
from interp.check.pairs import pairs_in
from interp.ir import parse_module
from memory.contents import Contents
from semantics.choices import Choices
from semantics.errors import Undecided
from semantics.models import MODELS
from semantics.solver import budget as budgets
from semantics.solver.pipeline import Budget
from semantics.terms import variable
from tests.run.calls import answer


def counting(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(None) or original(*given))
    return calls


def sum_of_unwritten(count, step):
    lines = [f"%a = alloca [{count} x i32]", "%s = alloca i32", "store i32 0, ptr %s"]
    lines.append("%t0 = add i32 0, 0")
    for n in range(count):
        lines.append(f"%p{n} = getelementptr i32, ptr %a, i64 {n}")
        lines += step.format(n=n, next=n + 1).split("; ")
    return "define i32 @f() {\n" + "\n".join(lines) + f"\nret i32 %t{count}\n}}"


IN_A_SLOT = (
    "%v{n} = load i32, ptr %p{n}; %s{n} = load i32, ptr %s; "
    "%t{next} = add FLAG i32 %s{n}, %v{n}; store i32 %t{next}, ptr %s"
)
SUMS = {
    "words": ("%v{n} = load i32, ptr %p{n}; %t{next} = add i32 %t{n}, %v{n}", "undef"),
    "bytes": (
        "%b{n} = load i8, ptr %p{n}; %v{n} = zext i8 %b{n} to i32; %t{next} = add i32 %t{n}, %v{n}",
        "undef",
    ),
    "in a slot": (IN_A_SLOT.replace("FLAG", ""), "undef"),
    "in a slot, with nsw": (IN_A_SLOT.replace("FLAG", "nsw"), "poison"),
}


@pytest.mark.parametrize(("step", "kind"), SUMS.values(), ids=SUMS)
def test_a_sum_of_undefs_makes_no_more_of_them_than_it_is_long(step, kind, monkeypatch):
    made, counts = counting(monkeypatch, Choices, "_variable"), []
    for length in (40, 120):
        made.clear()
        assert run(sum_of_unwritten(length, step)).kind == kind
        counts.append(len(made))
    assert counts[1] < 4 * counts[0]


@pytest.mark.parametrize(
    "body",
    [
        "%x = add i8 undef, 0; %r = sub i8 %x, %x",
        "%x = add i8 undef, 0; %y = add i8 %x, 1; %r = sub i8 %y, %x",
        "%x = add i8 undef, 0; store i8 %x, ptr %p; %y = load i8, ptr %p; %r = sub i8 %x, %y",
        "%x = add i8 undef, 0; br label %b; b:; %y = phi i8 [%x, %0]; %r = sub i8 %x, %y",
    ],
)
def test_two_uses_of_a_result_still_choose_apart(body):
    text = "define i8 @f() {\n%p = alloca i8\n" + body.replace("; ", "\n") + "\nret i8 %r\n}"
    assert answer(run(text)) == "undef"


def table_pair(type, members):
    load = "%p = getelementptr i32, ptr @t, i64 19999\n%v = load i32, ptr %p\nret i32 %v"
    text = f"""@t = constant [{len(members)} x {type}] [{", ".join(members)}]
define i32 @src() {{\n{load}\n}}
define i32 @tgt() {{\nret i32 19999\n}}"""
    return pairs_in(parse_module(text))[0]


def test_a_large_table_is_no_log_of_writes(monkeypatch):
    logged = counting(monkeypatch, Contents, "append")
    pair = table_pair("i32", [f"i32 {n}" for n in range(20000)])
    verdict = check_pair(pair, MODELS["llvm"], CheckOptions(timeout=None))
    assert (verdict.verdict, len(logged)) == ("holds", 0)


def test_no_term_is_built_long_after_the_deadline(monkeypatch):
    built = [variable("x", 32)]
    monkeypatch.setattr(budgets, "monotonic", lambda: len(built))
    with pytest.raises(Undecided), Budget(100).enforced():
        while len(built) < 20_000:
            built.append(built[-1] * built[0])
    assert len(built) > 100


def test_a_check_of_many_pointers_stops_at_its_limit(monkeypatch):
    """Saying that 40 blocks lie apart takes far more nodes than running either side does."""
    loads = "\n".join(f"%p{n + 1} = load ptr, ptr %p{n}" for n in range(40))
    text = "".join(
        f"define ptr @{name}(ptr %p0) {{\n{loads}\nret ptr %p{last}\n}}\n"
        for name, last in (("src", 40), ("tgt", 39))
    )
    ticks, late = [], []
    separate = Caller._separate

    def run_out(caller):
        ticks.append(None)
        late.append(separate(caller))
        return late[-1]

    monkeypatch.setattr(budgets, "monotonic", lambda: 100 * len(ticks))
    monkeypatch.setattr(Caller, "_separate", run_out)
    options = CheckOptions(("pointers",), only_proves=True)
    verdict = check_pair(pairs_in(parse_module(text))[0], MODELS["llvm"], options)
    assert (verdict.verdict, bool(ticks), late) == ("unknown", True, [])
