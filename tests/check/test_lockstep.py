"""The proof by lockstep, against the plain search."""

import pytest

from interp.check import CheckOptions, Pair, check_pair, search
from interp.check.opt import run_opt
from interp.check.refinement.lockstep import runs_in_lockstep
from interp.fuzz.generator import EVERYTHING, generate
from interp.fuzz.mutations import mutate
from interp.fuzz.randomness import RandomSource
from interp.ir import parse_module, print_module
from semantics.models import MODELS

LOOP = """
declare void @use(i8)
define i8 @src(i8 %n, ptr %p) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %old = phi i8 [ 0, %entry ], [ %v, %body ]
  %more = icmp ult i8 %i, %n
  br i1 %more, label %body, label %exit
body:
  %v = load i8, ptr %p
  %k = mul i8 %n, 3
  %sum = add i8 %old, %k
  call void @use(i8 %sum)
  %next = add i8 %i, 1
  br label %head
exit:
  ret i8 %old
}
"""
ROTATED = """
declare void @use(i8)
define i8 @src(i8 %n, ptr %p) {
entry:
  %k = mul i8 3, %n
  %any = icmp ult i8 0, %n
  br i1 %any, label %body, label %exit
body:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %old = phi i8 [ 0, %entry ], [ %v, %body ]
  %v = load i8, ptr %p
  %sum = add i8 %old, %k
  tail call void @use(i8 %sum)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %body, label %exit
exit:
  %last = phi i8 [ 0, %entry ], [ %v, %body ]
  ret i8 %last
}
"""


def pair(source, target):
    before, after = (parse_module(x) if isinstance(x, str) else x for x in (source, target))
    return Pair("", before, before.functions["src"], after, after.functions["src"])


def test_a_rotated_loop_is_proved_without_a_bound():
    assert runs_in_lockstep(pair(LOOP, ROTATED))
    assert check_pair(pair(LOOP, ROTATED), MODELS["freezing-load"]).complete


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("%sum = add i8 %old", "%sum = add i8 %v"),  # this iteration's for the last one's
        ("%last = phi i8 [ 0, %entry ], [ %v", "%last = phi i8 [ 0, %entry ], [ %old"),
        ("%i = phi i8 [ 0", "%i = phi i8 [ 1"),
        ("ult i8 %next", "ult i8 %i"),
        ("add i8 %i", "add nsw i8 %i"),
        ("%any, label %body, label %exit", "%any, label %exit, label %body"),
        ("ptr %p\n", "ptr %p, !noundef !{}\n"),
        ("load i8", "load volatile i8"),
        ("(i8 %sum)", "(i8 noundef %sum)"),
        ("@use(i8)", "@use(i8) willreturn"),
        ("i8 %n, ptr", "i8 noundef %n, ptr"),
        (
            "%more, label %body, label %exit",
            '%more, label %body, label %exit, !llvm.loop !{!{!"llvm.loop.mustprogress"}}',
        ),
    ],
)
def test_each_other_change_is_left_to_the_search(old, new):
    assert old in ROTATED
    assert not runs_in_lockstep(pair(LOOP, ROTATED.replace(old, new)))


def test_tail_is_not_passed_over_where_there_are_stack_slots():
    def with_slot(text):
        return text.replace("entry:", "entry:\n  %slot = alloca i8")

    assert not runs_in_lockstep(pair(with_slot(LOOP), with_slot(ROTATED)))


def test_a_nondeterministic_instruction_is_not_duplicated():
    text = """define i8 @src(i8 %x) {
      %a = freeze i8 %x
      %b = freeze i8 %x
      %r = sub i8 %a, %_
      ret i8 %r
    }"""
    assert not runs_in_lockstep(pair(text.replace("%_", "%a"), text.replace("%_", "%b")))


def test_the_search_refutes_nothing_that_runs_in_lockstep(llvm_tool, monkeypatch):
    monkeypatch.setattr(search, "runs_in_lockstep", lambda pair: False)
    opt = f"{llvm_tool('opt')} -passes=loop(loop-rotate),lcssa,break-crit-edges,sink,dce"
    options = CheckOptions(timeout=None, work=60_000, solver=False, explain=False, loop_bound=4)
    models, proved, refuted = list(MODELS.values()), 0, 0
    for seed in range(12):
        rng = RandomSource.seeded(seed)
        source = generate(rng, EVERYTHING, proposals=False)
        moved = parse_module(print_module(run_opt(opt, source)))
        for target in (moved, mutate(rng, moved), mutate(rng, moved)):
            both = pair(source, target)
            is_refuted = check_pair(both, rng.pick(models), options).verdict == "refuted"
            assert not (is_refuted and runs_in_lockstep(both)), print_module(target)
            proved, refuted = proved + runs_in_lockstep(both), refuted + is_refuted
    assert proved >= 4 and refuted >= 4
