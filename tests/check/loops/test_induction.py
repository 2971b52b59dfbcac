"""Induction proves right changes of loops, and no wrong one. The verdicts are model-labelled.

It is asked alone, so that a refutation by unrolling cannot hide a false proof.
"""

import re
from contextlib import suppress
from random import Random

import pytest

from interp import check_refinement, run
from interp.check import CLASSES, CheckOptions
from interp.check.attempt import Attempts
from interp.check.pairs import pairs_in
from interp.check.refinement.encoding import InputSpace, Problem
from interp.ir import parse_module
from semantics.errors import InputError
from semantics.models import MODELS
from semantics.solver.pipeline import Budget

DECLARATIONS = """
declare void @tick(i8)
declare void @keep(ptr)
declare void @llvm.sideeffect()
!0 = !{!"root"}
!1 = !{!"one", !0}
!2 = !{!"other", !0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!6 = distinct !{!6}
!7 = distinct !{!7, !6}
"""
PARAMETERS = "ptr noundef %a, i8 noundef %n, i1 noundef %c"
SOON = 3  # seconds. A false proof would come as soon as the right ones, which take less than one.


def function(name, body, parameters=PARAMETERS, attributes=""):
    return f"define i8 @{name}({parameters}) {attributes} {{\n{body}\n}}\n"


SPACE = InputSpace(frozenset(CLASSES), 4, 12)


def attempts_at(source, target, parameters=(PARAMETERS,) * 2, attributes=("", ""), model="llvm"):
    sides = zip(("src", "tgt"), (source, target), parameters, attributes, strict=True)
    (pair,) = pairs_in(parse_module("".join(function(*each) for each in sides) + DECLARATIONS))
    return Attempts(Problem(pair, CheckOptions()), (MODELS[model],) * 2, Budget(600))


def is_proved(*pair, seconds=600, **options):
    return attempts_at(*pair, **options).by_induction(SPACE, Budget(seconds)) is not None


def loop(body, before="", phis="", after="ret i8 0", test="icmp ult i8 %j, %n"):
    return f"""entry:
      {before}
      br label %loop
    loop:
      %i = phi i8 [ 0, %entry ], [ %j, %loop ]
      {phis}
      {body}
      %j = add i8 %i, 1
      %go = {test}
      br i1 %go, label %loop, label %exit
    exit:
      {after}"""


AT = "%w = zext i8 %i to i64\n%at = getelementptr inbounds i8, ptr %a, i64 %w\n"
SUM = "%sum = phi i8 [ 0, %entry ], [ %more, %loop ]"
SUMMING = loop(AT + "%v = load i8, ptr %at\n%more = add i8 %sum, %v", "", SUM, "ret i8 %more")
DOUBLING = loop(AT + "%v = load i8, ptr %at\n%d = shl i8 %v, 1\nstore i8 %d, ptr %at")
GUARDED = "%any = icmp ne i8 %n, 0\nbr i1 %any, label %loop, label %exit"

LOAD, STORE = "%v = load i8, ptr %a, !tbaa !3\n", "store i8 %v, ptr %to, !tbaa !4"
BEHIND = AT + "%to = getelementptr i8, ptr %at, i64 1\n"
HOISTED = loop(BEHIND + LOAD + STORE), loop(BEHIND + STORE, LOAD)
CARRIED = (
    loop("%v = load i8, ptr %a\n%d = xor i8 %v, %i\nstore i8 %d, ptr %a"),
    loop(
        "%d = xor i8 %v, %i\nstore i8 %d, ptr %a",
        "%first = load i8, ptr %a",
        "%v = phi i8 [ %first, %entry ], [ %d, %loop ]",
    ),
)

SUNK = (
    loop("%v = load i8, ptr %a\n%d = xor i8 %v, %i\nstore i8 %d, ptr %a"),
    loop(
        "%d = xor i8 %v, %i",
        "%first = load i8, ptr %a",
        "%v = phi i8 [ %first, %entry ], [ %d, %loop ]",
        "store i8 %d, ptr %a\nret i8 0",
    ),
)

RIGHT = {
    "a store that is sunk": SUNK,
    "rotated": (
        f"""entry:
          br label %head
        head:
          %i = phi i8 [ 0, %entry ], [ %j, %loop ]
          {SUM}
          %go = icmp ult i8 %i, %n
          br i1 %go, label %loop, label %exit
        loop:
          {AT}
          %v = load i8, ptr %at
          %more = add i8 %sum, %v
          %j = add i8 %i, 1
          br label %head
        exit:
          ret i8 %sum""",
        SUMMING.replace("br label %loop", GUARDED).replace(
            "ret i8 %more", "%r = phi i8 [ 0, %entry ], [ %more, %loop ]\nret i8 %r"
        ),
    ),
    "strength-reduced": (
        DOUBLING,
        loop(
            "%v = load i8, ptr %at\n%d = shl i8 %v, 1\nstore i8 %d, ptr %at\n"
            "%to = getelementptr i8, ptr %at, i64 1",
            phis="%at = phi ptr [ %a, %entry ], [ %to, %loop ]",
        ),
    ),
    "promoted": (
        loop(
            AT + "%v = load i8, ptr %at\n%sum = load i8, ptr %slot\n%more = add i8 %sum, %v\n"
            "store i8 %more, ptr %slot",
            "%slot = alloca i8\nstore i8 0, ptr %slot",
            after="%r = load i8, ptr %slot\nret i8 %r",
        ),
        SUMMING,
    ),
    "unswitched": (
        loop(AT + "%v = select i1 %c, i8 %i, i8 7\nstore i8 %v, ptr %at"),
        "entry:\nbr i1 %c, label %loop, label %loop2\n"
        + loop(AT + "store i8 %i, ptr %at").partition("br label %loop")[2].partition("exit:")[0]
        + re.sub(
            r"(%(?:i|j|w|at|go|loop)\b|\bloop(?=:))",
            r"\g<0>2",
            loop(AT + "store i8 7, ptr %at").partition("br label %loop")[2],
        ),
    ),
    "unrolled": (
        loop(AT + "store i8 %i, ptr %at", "%m = and i8 %n, 62", test="icmp ule i8 %i, %m"),
        loop(
            AT + "store i8 %i, ptr %at\n%k = add i8 %i, 1\n"
            "%to = getelementptr i8, ptr %at, i64 1\nstore i8 %k, ptr %to",
            "%m = and i8 %n, 62",
            test="icmp ule i8 %k, %m",
        ).replace("add i8 %i, 1\n      %go", "add i8 %i, 2\n      %go"),
    ),
    "deleted": (
        loop("", after="ret i8 %j"),
        "%r = call i8 @llvm.umax.i8(i8 %n, i8 1)\nret i8 %r",
    ),
    "a load hoisted past stores of another type": HOISTED,
    "a load carried in a phi": CARRIED,
    "with a call": (
        loop("%v = mul i8 %i, 2\ncall void @tick(i8 %v)"),
        loop("%v = shl i8 %i, 1\ncall void @tick(i8 %v)"),
    ),
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_change_is_proved(name):
    assert is_proved(*RIGHT[name])


@pytest.mark.parametrize("model", [name for name in MODELS if name != "llvm"])
def test_under_every_model(model):
    assert is_proved(*RIGHT["rotated"], model=model)


LATE = "%late = icmp eq i8 %i, 200\n"
PEEK = """%p = getelementptr i8, ptr %a, i64 %o
  %seen = load i8, ptr %p
  %wide = zext i8 %seen to i16
  %out = getelementptr i8, ptr %a, i64 2
  store i16 %wide, ptr %out, align 1"""
PREVIOUS = "%last = phi i8 [ 0, %entry ], [ %v, %loop ]"
WRONG = {
    "a store that is sunk past a late load of it": tuple(
        each.replace("%j = add", f"{LATE}%o = select i1 %late, i64 0, i64 1\n{PEEK}\n%j = add")
        for each in SUNK
    ),
    "a sunk store of the value before": (SUNK[0], SUNK[1].replace("store i8 %d", "store i8 %v")),
    "a late store": (
        loop(AT + "store i8 0, ptr %at"),
        loop(AT + LATE + "%v = zext i1 %late to i8\nstore i8 %v, ptr %at"),
    ),
    "a late argument": (
        loop("call void @tick(i8 0)"),
        loop(LATE + "%v = zext i1 %late to i8\ncall void @tick(i8 %v)"),
    ),
    "late poison": (SUMMING, SUMMING.replace("%j = add", "%j = add nsw")),
    "a store that only the source has": (loop(AT + "store i8 0, ptr %at"), "ret i8 0"),
    "a freeze that is sunk": (
        loop("call void @tick(i8 %v)", "%v = freeze i8 poison"),
        loop("%v = freeze i8 poison\ncall void @tick(i8 %v)"),
    ),
    "an undef that is used twice": (
        loop("%v = select i1 %c, i8 undef, i8 1", "", PREVIOUS, "%r = mul i8 %last, 2\nret i8 %r"),
        loop(
            "%v = select i1 %c, i8 undef, i8 1", "", PREVIOUS, "%r = add i8 %last, %last\nret i8 %r"
        ),
    ),
    "a set that is no mask": (
        loop("%u = and i8 undef, 1\n%v = mul i8 %u, 3", "", PREVIOUS, "ret i8 %last"),
        loop(
            "%u = and i8 undef, 1\n%v = mul i8 %u, 3",
            "",
            PREVIOUS,
            "%low = and i8 %last, 1\n%high = and i8 %last, -2\n%r = or i8 %low, %high\nret i8 %r",
        ),
    ),
    "a guess that would give the source UB": (
        loop(
            "%d = sub i8 %x, %y\n%v = udiv i8 1, %d\n%z = xor i8 %x, 2\n%t = xor i8 %y, 2",
            "",
            "%x = phi i8 [ 0, %entry ], [ %z, %loop ]\n%y = phi i8 [ 1, %entry ], [ %t, %loop ]",
        ),
        loop("", after="ret i8 1"),
    ),
    "a pointer to a slot, left in memory": tuple(
        loop(
            f"%p = load ptr, ptr %a\nstore i8 {stored}, ptr %p\nstore ptr %slot, ptr %a",
            "%slot = alloca i8\nstore i8 0, ptr %slot",
            after=f"%r = load i8, ptr %slot\nstore ptr null, ptr %a\nret i8 {result}",
        )
        for stored, result in ((1, "%r"), (1, "0"))
    ),
    "a slot that a callee kept in an earlier iteration": tuple(
        loop(
            "store i8 0, ptr %slot\ncall void @tick(i8 0)\n%r = load i8, ptr %slot\n"
            "call void @keep(ptr %slot)",
            "%slot = alloca i8",
            after=f"ret i8 {result}",
        )
        for result in ("%r", "0")
    ),
    "!tbaa that is wrong across iterations": tuple(
        loop(
            AT + f"%to = getelementptr i8, ptr %at, i64 1\n%v = load i8, ptr %at, !tbaa {tag}\n"
            "store i8 0, ptr %to, !tbaa !3"
        )
        for tag in ("!3", "!4")
    ),
    "a load hoisted past a store that reaches it": tuple(
        re.sub(", !tbaa !.", "", each)
        .replace("i64 1", "i64 -9")
        .replace("i8 %v, ptr %to", "i8 %i, ptr %to")
        .replace("ret i8 0", "ret i8 %v")
        for each in HOISTED
    ),
    "a phi that loses track of memory": tuple(
        each.replace("%j = add", f"{AT}store i8 0, ptr %at\n%j = add").replace(
            "ret i8 0", "ret i8 %d"
        )
        for each in CARRIED
    ),
    "an endless loop that is deleted": (loop("", test="icmp ne i8 %n, 0"), "ret i8 0"),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_change_is_not(name):
    assert not is_proved(*WRONG[name], seconds=SOON)


def test_check_proves_a_walk_that_only_stored_pointers_make_long():
    walk = loop(
        "%next = load ptr, ptr %at",
        phis="%at = phi ptr [ %a, %entry ], [ %next, %loop ]",
        after="ret i8 %j",
        test="icmp ne ptr %next, null",
    )
    changed = walk.replace("ret i8 %j", "%r = sub i8 %i, -1\nret i8 %r")
    (found,) = check_refinement(
        function("src", walk) + function("tgt", changed), inputs=["pointers"], timeout=60
    )
    assert found.complete and "induction" in found.tried


def test_noalias_holds_across_iterations():
    body = loop(
        AT + "%to = getelementptr i8, ptr %b, i64 %w\n%v = load i8, ptr %at\nstore i8 %v, ptr %to"
    )
    plain, apart = f"{PARAMETERS}, ptr %b", f"{PARAMETERS}, ptr noalias %b"
    assert is_proved(body, body, (apart, apart))
    assert not is_proved(body, body, (plain, apart))


@pytest.mark.parametrize("attribute", ["mustprogress", "willreturn"])
def test_a_loop_that_has_to_end_is_shown_to(attribute):
    assert is_proved(SUMMING, SUMMING, attributes=("", attribute))
    endless = loop("", test="icmp ne i8 %n, 0")
    assert not is_proved(endless, endless, attributes=("", attribute))


def test_progress_may_not_be_dropped():
    busy, idle = (
        loop(each, test="icmp ne i8 %n, 0") for each in ("call void @llvm.sideeffect()", "")
    )
    assert is_proved(busy, idle)
    assert not is_proved(busy, idle, attributes=("mustprogress",) * 2)


FAULTS = [
    (
        r"(?<= )\d+\b",
        lambda old, random: str(int(old) + random.choice((-1, 1, 2))),
    ),
    (r"(?<== )(add|shl)\b", lambda old, random: f"{old} {random.choice(('nsw', 'nuw'))}"),
    (r"\b(ult|ule|ne)\b", lambda old, random: random.choice(("slt", "ule", "ult", "ne", "sle"))),
    (r"\bzext\b", lambda old, random: "sext"),
    (r"store i8 [^\n]*", lambda old, random: ""),
]


def outcome(body, arguments):
    result = run(function("f", body), *arguments)
    return result.kind, result.values, result.memory


@pytest.mark.parametrize("name", ["rotated", "promoted", "unswitched", "unrolled", "deleted"])
def test_no_planted_fault_is_proved(name):
    """Of the faults that a concrete run shows, on counts up to 255."""
    (source, target), random, planted = RIGHT[name], Random(name), set()
    buffer = f"[{' '.join(f'{random.getrandbits(8):02x}' for _ in range(256))}]"
    inputs = [(buffer, str(n), c) for n, c in ((0, "true"), (5, "false"), (200, "true"))]
    expected = [outcome(source, each) for each in inputs]
    assert all(kind == "value" for kind, *_ in expected)
    for _ in range(40):
        pattern, change = random.choice(FAULTS)
        if len(planted) == 2 or not (places := list(re.finditer(pattern, target))):
            continue
        at = random.choice(places)
        faulty = target[: at.start()] + change(at[0], random) + target[at.end() :]
        with suppress(InputError):
            shows = (outcome(faulty, each) != e for each, e in zip(inputs, expected, strict=True))
            if faulty not in planted and any(shows):
                planted.add(faulty)
                assert not is_proved(source, faulty, seconds=SOON), faulty
    assert planted
