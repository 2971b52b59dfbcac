"""What a loop's later iterations say of the inputs, given that the source has no UB.

A target computes its trip count, and checks its pointers, before the loop. Where that goes wrong,
the source has UB only in some late iteration. So one iteration is run aside. Its variables that
only add a stride have a closed form, and so has each condition that depends on those alone.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from interp.analysis.code import callee_name
from interp.analysis.loops import Loop, is_progress
from interp.check.loops.contents import MemoryInvariant, same_allocations
from interp.check.loops.ranges import limits_of
from interp.check.loops.solving import CachingSolver
from interp.check.loops.states import Values, Variable, arrival, assign, variables_of
from interp.machine.explorer import Explorer
from interp.machine.machine import Machine
from interp.machine.outcome import Stop
from interp.machine.scopes.captures import HiddenAddressScope
from interp.machine.state import State
from interp.machine.watching import Watcher
from memory.access import Access
from memory.contents import Contents, Place
from semantics.choices import number_of
from semantics.terms import (
    CHOICE,
    TRUE,
    Term,
    all_of,
    any_of,
    apply,
    const,
    implies,
    ite,
    postorder,
    same,
    substitute,
    variable,
)
from semantics.terms.compare import greatest
from semantics.terms.logic import conjuncts
from semantics.terms.walk import substitute_along
from semantics.undef import fill_undefs
from semantics.values import NO_FRAGMENT, Bytes, Scalar

_BITS = 64
_NEVER = (1 << _BITS) - 1
_MOST_POINTS = 10


@dataclass(frozen=True, slots=True)
class Lookahead:
    """`last` is the first iteration that does not go on, or all ones if none before that is."""

    last: Term
    most: int  # that it can be
    facts: Term
    stops: int  # how many the run had when it came to the loop

    def has_made(self, iterations: Term, each: int) -> Term:
        """True of a loop that is at its header after `iterations` times `each`."""
        width = _BITS + each.bit_length()
        return self.last.all() | (iterations.zext(width) * each).ule(self.last.zext(width))


def look_ahead(
    machine: Machine, loop: Loop, must_end: bool, name: str, solver: CachingSolver
) -> Lookahead | None:
    """For a path that has just come to an innermost loop. `name` starts those of its unknowns."""
    calls = (callee_name(each) for each in loop.instructions if each.call)
    if any(map(is_progress, loop.instructions)) or not all(c.startswith("llvm.") for c in calls):
        return None
    if any(each.kind in ("unsupported", "limit", "race") for each in machine.outcome.stops):
        return None  # what follows one of those is no real UB
    run = _IterationAside(machine, loop, f"{name} ahead")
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
    (starts,) = run.at(const(_BITS, 0), is_defined & run.entry.guard)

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
    last = variable(f"{name}: last of {width} bits", width, hint=(0, 1, 7, 16, most)).zext(_BITS)
    ends, defined_last = run.at(last, ~goes_on, is_defined)
    # Variables of no more bits than `last` have repeated by then.
    must_end &= all(each.width <= _BITS for each in run.strides.values())
    facts = [
        last.ule(most),
        ends if must_end or most < _NEVER else last.all() | ends,
        defined_last,
        *run.at(last & 0, is_defined),
    ]
    facts += map(last.ule, bounds)
    goes, defined = run.at(last - 1, goes_on, is_defined)
    facts += (implies(last.any(), each) for each in (goes, *conjuncts(defined)))
    return Lookahead(last, most, all_of(facts), run.entry.stops)


def _without(tautologies: list[Term], terms: list[Term]) -> list[Term]:
    known = {~e if e.op == "not" else e: const(1, e.op != "not") for e in tautologies}
    changed = substitute_along(postorder(terms), known)
    return [changed.get(each, each) for each in terms]


class _IterationAside(Explorer, Watcher):
    """It leaves no trace in the machine. Without the other watchers, it only has less UB."""

    def __init__(self, machine: Machine, loop: Loop, name: str) -> None:
        super().__init__(machine)
        self.loop, self.name = loop, name
        self.accesses: list[Access] = []
        self._back: list[State] = []
        own = variables_of(loop, loop.header, True)
        self.entry = arrival(machine, own)
        kept = machine.state, machine.global_watchers, machine.forks, machine.instruction
        machine.state, machine.global_watchers, machine.forks = kept[0].fork(TRUE), [self], []
        try:
            self._iterate(own)
        finally:
            machine.state, machine.global_watchers, machine.forks, machine.instruction = kept
        self.stops: list[Stop] = machine.outcome.stops[self.entry.stops :]
        del machine.outcome.stops[self.entry.stops :]
        self.strides: dict[Variable, Term] = {}
        for each in self.start.values.keys() & self.end.values.keys():
            before, after = fill_undefs([self.start.values[each].bits, self.end.values[each].bits])
            if self._is_made_of(after - before, set()):
                self.strides[each] = after - before
        self.strides = {each: self.strides[each] for each in own if each in self.strides}

    def _iterate(self, own: list[Variable]) -> None:
        machine, state = self.machine, self.machine.state
        frame = state.frames[0]
        frame.scopes = tuple(each for each in frame.scopes if isinstance(each, HiddenAddressScope))
        state.memory.non_local = Contents(self._any_bytes)
        assign(machine, self._any_values(), {})
        self.start = self.end = arrival(machine, own)
        with machine.path_may_end():
            self._advance(state)
            self._schedule(state)
        while machine.forks:
            self._schedule(machine.forks.pop())
        self.finish()
        if self._back:
            machine.state = self._back.pop()
            for other in self._back:
                machine.state.merge(other, machine.choices)
            self.end = arrival(machine, own)

    def _schedule(self, state: State, has_stepped: bool = True) -> None:
        frame = state.frames[0]
        if frame.block.name == self.loop.header and frame.came_back_from is not None:
            self._back.append(state)
        elif frame.block.name in self.loop.body:
            super()._schedule(state, has_stepped)

    def accessed(self, access: Access) -> None:
        self.accesses.append(access)

    def _any_values(self) -> Values:
        """Only one that adds a stride is sure to stay as poisonous or undef as it starts."""
        values = {}
        for each, first in self.entry.values.items():
            distance, stays = self._unknowns(each)
            values[each] = Scalar(
                ite(stays, first.bits, self._first(each)) + distance,
                first.poison & stays.sext(first.poison.width),
                None if first.provenance is None else fill_undefs([first.provenance])[0],
            )
        return values

    def _unknowns(self, each: Variable) -> tuple[Term, Term]:
        name = f"{self.name}: {'slot ' * each.is_slot}%{each.name} in lane {each.lane}"
        width = self.entry.values[each].bits.width
        return variable(f"{name} has moved", width), variable(f"{name} stays", 1)

    def _any_bytes(self, place: Place) -> Bytes:
        def get(what: str, width: int) -> Term:
            return apply(
                f"{self.name}: {what} of {width} bits", width, [place.number, place.offset]
            )

        planes = (get(each, 8 * place.count) for each in ("data", "poison", "uninit"))
        fragments = (get(f"fragment {at}", NO_FRAGMENT.width) for at in range(place.count))
        return Bytes(next(planes), next(planes), next(planes), tuple(fragments))

    def is_plain(self) -> bool:
        """Whether it changes nothing but the variables' bits and what the caller's memory holds."""
        start, end, changes = self.start, self.end, MemoryInvariant(self.name)
        if start is end or start.values.keys() != end.values.keys():
            return False
        changes.widen(start, end)
        origins = ((each.provenance, end.values[v].provenance) for v, each in start.values.items())
        return (
            not (changes.listed or changes.facts)
            and same_allocations(start.memory, end.memory) is TRUE
            and start.counts.keys() == end.counts.keys()
            and all(same(each, end.counts[name]) for name, each in start.counts.items())
            and all(one is None or other is not None and same(one, other) for one, other in origins)
            and all(each.kind in ("ub", "excluded") for each in self.stops)
        )

    def is_closed(self, term: Term) -> bool:
        return self._is_made_of(term, {u for each in self.strides for u in self._unknowns(each)})

    def _is_made_of(self, term: Term, allowed: set[Term]) -> bool:
        """And of what was known before the loop."""
        return not any(
            each.name.startswith(self.name)
            or each.op == "var"
            and each.kinds == CHOICE
            and number_of(each) > self.entry.choices
            for each in postorder([term])
            if each.op in ("var", "apply") and each not in allowed
        )

    def at(self, iteration: Term, *terms: Term) -> list[Term]:
        closed: dict[Term, Term] = {}
        for each, step in self.strides.items():
            distance, stays = self._unknowns(each)
            closed |= {distance: iteration.resize(step.width) * step, stays: TRUE}
        return substitute(terms, closed)

    def _first(self, variable: Variable) -> Term:
        return fill_undefs([self.entry.values[variable].bits])[0]

    def points(self) -> Iterator[Term]:
        """Iterations that a loop is unlikely to get past: at a limit, or out of any object."""
        steps = {each: step for each, step in self.strides.items() if step.value}
        for each, step in steps.items():
            for limit in limits_of(self.loop, self.entry, True, only_exits=True).values():
                if limit.width != step.width:
                    continue
                distance = (limit - self._first(each)) * (1 if step.signed > 0 else -1)
                count = distance.udiv(abs(step.signed))
                if count.value is not None:
                    yield from ((count + more).resize(_BITS) for more in (-1, 0, 1))
                elif abs(step.signed).bit_count() == 1:
                    yield from ((count + more).resize(_BITS) for more in (-1, 0))
        offsets = [each.offset for each in self.accesses if self.is_closed(each.offset)]
        first, second = (self.at(const(_BITS, each), *offsets) for each in (0, 1))
        moves = [step for step in map(Term.__sub__, second, first) if step.value]
        for step in (*moves, *steps.values()):
            yield const(_BITS, -(-(1 << min(step.width, _BITS) - 1) // abs(step.signed)))
