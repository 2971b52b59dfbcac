"""What a loop's later iterations say of the inputs, given that the source has no UB.

A target computes its trip count, and checks its pointers, before the loop. Where that goes wrong,
the source has UB only in some late iteration. So one iteration is run aside. Its variables that
only add a stride have a closed form, and so has each condition that depends on those alone.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from interp.analysis.code import callee_name
from interp.analysis.loops import Loop, is_progress
from interp.check.loops.aside import BITS, IterationAside
from interp.check.loops.solving import CachingSolver
from interp.check.loops.streams import Stream
from interp.machine.machine import Machine
from semantics.choices import terms_of
from semantics.terms import (
    TRUE,
    Term,
    all_of,
    any_of,
    const,
    implies,
    postorder,
    variable,
)
from semantics.terms.compare import greatest
from semantics.terms.logic import conjuncts
from semantics.terms.walk import substitute_along
from semantics.undef import fill_undefs

_NEVER = (1 << BITS) - 1
_MOST_POINTS = 10


@dataclass(frozen=True, slots=True)
class Lookahead:
    """`last` is the first iteration that does not go on, or all ones if none before that is."""

    last: Term
    most: int  # that it can be
    facts: Term
    stops: int  # how many the run had when it came to the loop
    streams: Sequence[Stream] = ()

    def has_made(self, iterations: Term, each: int) -> Term:
        """True of a loop that is at its header after `iterations` times `each`."""
        width = BITS + each.bit_length()
        return self.last.all() | (iterations.zext(width) * each).ule(self.last.zext(width))


def look_ahead(
    machine: Machine,
    loop: Loop,
    must_end: bool,
    name: str,
    solver: CachingSolver,
    with_streams: bool,
) -> Lookahead | None:
    """For a path that has just come to an innermost loop. `name` starts those of its unknowns."""
    calls = (callee_name(each) for each in loop.instructions if each.call)
    if any(map(is_progress, loop.instructions)) or not all(c.startswith("llvm.") for c in calls):
        return None
    if any(each.kind in ("unsupported", "limit", "race") for each in machine.outcome.stops):
        return None  # what follows one of those is no real UB
    run = IterationAside(machine, loop, f"{name} ahead")
    if not run.is_plain():
        return None
    # Where paths have met again, the guard may not show that one of them is always taken.
    joins = [each for each in conjuncts(run.end.guard) if not run.is_closed(each)]
    if not all(solver.rule_out(~each, machine.budget) for each in joins):
        return None
    goes_on, *faults = _without(
        joins, [run.end.guard, *(e.when for e in run.stops if e.kind == "ub")]
    )
    if not run.is_closed(goes_on):
        return None
    is_defined = ~any_of(filter(run.is_closed, faults))
    (starts,) = run.at(const(BITS, 0), is_defined & run.entry.guard)

    def is_never(condition: Term) -> bool:
        return solver.rule_out(fill_undefs([starts & condition])[0], machine.budget)

    most, bounds = _NEVER, list[Term]()
    for point in list(run.points())[:_MOST_POINTS]:
        is_known = point.value is not None and point.value >= most or point.value is None and bounds
        passed = [point, point - 1] if point.value else [point]
        if not is_known and is_never(
            all_of(c for at in passed for c in run.at(at, goes_on, is_defined))
        ):
            bounds += [point] * (point.value is None)
            least = min(greatest(point), greatest(point + 1))
            most = min(most, least if is_never(point.ugt(least)) else greatest(point))
    width = most.bit_length() or 1
    last = variable(f"{name}: last of {width} bits", width, hint=(0, 1, 7, 16, most)).zext(BITS)
    ends, defined_last = run.at(last, ~goes_on, is_defined)
    # Variables of no more bits than `last` have repeated by then.
    must_end &= all(each.width <= BITS for each in run.strides.values())
    facts = [
        last.ule(most),
        ends if must_end or most < _NEVER else last.all() | ends,
        defined_last,
        *run.at(last & 0, is_defined),
    ]
    facts += map(last.ule, bounds)
    goes, defined = run.at(last - 1, goes_on, is_defined)
    facts += (implies(last.any(), each) for each in (goes, *conjuncts(defined)))
    found = Lookahead(last, most, all_of(facts), run.entry.stops)
    if with_streams:
        return replace(found, streams=list(_streams(run, found, goes_on, solver)))
    return found


def _streams(
    run: IterationAside, ahead: Lookahead, goes_on: Term, solver: CachingSolver
) -> Iterator[Stream]:
    now, budget = variable(f"{run.name}: iteration", BITS), run.machine.budget
    for made in run.accesses:
        access, size = made.access, made.access.count.value
        is_plain = made.instruction is not None and made.instruction.opcode in ("load", "store")
        if made.instruction is None or not (is_plain and size and access.allocation.is_symbolic):
            continue
        is_closed = run.is_closed(access.offset) and run.is_closed(made.guard)
        if not (is_closed and run.is_invariant(access.when, access.provenance)):
            continue
        first, second, later = (
            run.at(at, access.offset)[0] for at in (now & 0, (now & 0) + 1, now)
        )
        strays = now.ule(ahead.last) & run.at(now, made.guard)[0]
        for step in (size, -size)[:: -1 if (second - first).sign() is TRUE else 1]:
            strays_so = strays & later.ne(first + now.resize(first.width) * step)
            (goal,) = fill_undefs([ahead.facts & strays_so | goes_on & ~made.guard])
            if solver.rule_out(goal, budget):
                total = ahead.last + run.at(ahead.last, made.guard)[0].zext(BITS)
                is_fixed = made.data is not None and run.is_invariant(*terms_of(made.data))
                data = made.data if is_fixed else None
                yield Stream(made.instruction, replace(access, offset=first), step < 0, total, data)
                break


def _without(tautologies: list[Term], terms: list[Term]) -> list[Term]:
    known = {~e if e.op == "not" else e: const(1, e.op != "not") for e in tautologies}
    changed = substitute_along(postorder(terms), known)
    return [changed.get(each, each) for each in terms]
