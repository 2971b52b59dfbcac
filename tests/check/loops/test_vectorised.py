"""Induction over vector loops, and a wrong twin for each shortcut. Verdicts are model-labelled."""

import re
from random import Random

import pytest

from interp.check.loops.conjuncts import with_flat_reductions
from semantics.solver.pipeline import Budget
from semantics.terms import Assignment, Term, const, evaluate, ite, variable
from tests.check.loops.test_induction import SOON, SPACE, attempts_at, is_proved

PLAIN = "ptr %a, ptr %b, i64 %n"
APART = "ptr noalias %a, ptr %b, i64 %n"
SCOPES = ", !alias.scope !{!7}", ", !noalias !{!7}"


def scalar(first="[ 0, %entry ]", exit_test="icmp eq i64 %j, %n"):
    return f"""loop:
      %i = phi i64 {first}, [ %j, %loop ]
      %from = getelementptr inbounds i16, ptr %b, i64 %i
      %v = load i16, ptr %from
      %w = add i16 %v, 1
      %to = getelementptr inbounds i16, ptr %a, i64 %i
      store i16 %w, ptr %to
      %j = add i64 %i, 1
      %done = {exit_test}
      br i1 %done, label %exit, label %loop
    exit:
      ret i8 0"""


SOURCE = "entry:\nbr label %loop\n" + scalar()


def vectorised(check="%bad = or i1 false, false", scopes=("", ""), whole="and i64 %n, -2"):
    return f"""entry:
      {check}
      %few = icmp ult i64 %n, 2
      %skip = or i1 %few, %bad
      %whole = {whole}
      br i1 %skip, label %rest, label %body
    body:
      %k = phi i64 [ 0, %entry ], [ %next, %body ]
      %froms = getelementptr inbounds i16, ptr %b, i64 %k
      %vs = load <2 x i16>, ptr %froms, align 2{scopes[0]}
      %ws = add <2 x i16> %vs, splat (i16 1)
      %tos = getelementptr inbounds i16, ptr %a, i64 %k
      store <2 x i16> %ws, ptr %tos, align 2{scopes[1]}
      %next = add nuw i64 %k, 2
      %last = icmp eq i64 %next, %whole
      br i1 %last, label %middle, label %body
    middle:
      %all = icmp uge i64 %whole, %n
      br i1 %all, label %exit, label %rest
    rest:
      %resume = phi i64 [ 0, %entry ], [ %whole, %middle ]
      br label %loop
    {scalar("[ %resume, %rest ]")}"""


def overlap(bytes_checked):
    return f"""%size = {bytes_checked}
      %a.end = getelementptr i8, ptr %a, i64 %size
      %b.end = getelementptr i8, ptr %b, i64 %size
      %one = icmp ult ptr %a, %b.end
      %other = icmp ult ptr %b, %a.end
      %bad = and i1 %one, %other"""


CLOSE = """%x = ptrtoint ptr %a to i64
  %y = ptrtoint ptr %b to i64
  %distance = sub i64 %x, %y
  %bad = icmp ult i64 %distance, 4"""

PREDICATED = """entry:
      br label %body
    body:
      %k = phi i64 [ 0, %entry ], [ %next, %body ]
      %left = phi i64 [ %n, %entry ], [ %less, %body ]
      %evl = call i32 @llvm.experimental.get.vector.length.i64(i64 %left, i32 4, i1 false)
      %froms = getelementptr inbounds i16, ptr %b, i64 %k
      %vs = call <4 x i16> @llvm.vp.load.v4i16.p0(ptr align 2 %froms, <4 x i1> splat (i1 true), i32 %evl)
      %ws = add <4 x i16> %vs, splat (i16 1)
      %tos = getelementptr inbounds i16, ptr %a, i64 %k
      call void @llvm.vp.store.v4i16.p0(<4 x i16> %ws, ptr align 2 %tos, <4 x i1> splat (i1 true), i32 %evl)
      %step = zext i32 %evl to i64
      %next = add nuw i64 %k, %step
      %less = sub nuw i64 %left, %step
      %last = icmp eq i64 %less, 0
      br i1 %last, label %exit, label %body
    exit:
      ret i8 0"""  # noqa: E501

RIGHT = {
    "with noalias": (APART, vectorised()),
    "behind a check of the distance": (PLAIN, vectorised(CLOSE)),
    "behind a check of the ranges": (PLAIN, vectorised(overlap("shl i64 %n, 1"), SCOPES)),
    "with an explicit vector length": (APART, PREDICATED),
}
WRONG = {
    "pointers that may overlap": (PLAIN, vectorised()),
    "a lane past the last iteration": (
        APART,
        vectorised("%bad = or i1 false, false\n%up = add i64 %n, 1", whole="and i64 %up, -2"),
    ),
    "alias scopes that hold only within an iteration": (
        PLAIN,
        vectorised(overlap("add i64 4, 0"), SCOPES),
    ),
    "a vector length that is taken to be the greatest": (
        APART,
        PREDICATED.replace("%k, %step", "%k, 4"),
    ),
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_vectorised_loop_is_proved(name):
    parameters, target = RIGHT[name]
    assert is_proved(SOURCE, target, (parameters,) * 2)


@pytest.mark.parametrize("name", WRONG)
def test_a_wrongly_vectorised_loop_is_not(name):
    parameters, target = WRONG[name]
    assert not is_proved(SOURCE, target, (parameters,) * 2, seconds=SOON / 3)


def test_an_undef_count_is_ruled_out_only_if_it_gives_the_source_ub():
    """With `| 1`, the source ends alike for {2, 3}."""
    source = "entry:\n%m = or i64 %n, 1\nbr label %loop\n" + scalar(exit_test="icmp eq i64 %j, %m")
    target = source.replace(
        "br label %loop", "%odd = trunc i64 %n to i1\nbr i1 %odd, label %loop, label %loop"
    )
    target = target.replace("[ 0, %entry ]", "[ 0, %entry ], [ 0, %entry ]")
    assert not is_proved(source, target, (APART,) * 2, seconds=SOON / 3)


def test_a_check_of_an_unused_pointer_is_refuted():
    source = SOURCE.replace("%j, %n", "%j, 300").replace("store i16 %w, ptr %to", "")
    target = re.sub(r"%n\b", "300", vectorised(CLOSE))
    target = re.sub(r"store .*", "", target)
    attempts = attempts_at(source, target, (PLAIN,) * 2)
    assert attempts.by_induction(SPACE, Budget(600)) is None
    assert attempts.follow_lead(SPACE, Budget(600)).verdict == "refuted"


def test_reductions_in_another_order_keep_their_value():
    rng, leaves = Random(0), [variable(name, 4) for name in "abcd"] + [const(4, 9)]
    operators = [Term.__add__] + [
        lambda a, b, less=less, swap=swap: ite(less(a, b), *(a, b)[::swap])
        for less in (Term.ult, Term.slt)
        for swap in (1, -1)
    ]
    for _ in range(200):
        term, usual = rng.choice(leaves), rng.choice(operators)
        for each in rng.choices(leaves, k=4):
            term = rng.choice([usual, usual, *operators[:3]])(*rng.sample([term, each], 2))
        given = Assignment({name: rng.randrange(16) for name in "abcd"})
        assert evaluate([term], given) == evaluate([with_flat_reductions(term)], given)
