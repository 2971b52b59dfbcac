"""One iteration of the source's loop, run aside to find what in it has a closed form."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from interp.analysis.loops import Loop
from interp.check.loops.contents import MemoryInvariant, same_allocations
from interp.check.loops.ranges import limits_of
from interp.check.loops.states import Values, Variable, arrival, assign, variables_of
from interp.ir import Instruction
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
    apply,
    const,
    ite,
    postorder,
    same,
    substitute,
    variable,
)
from semantics.undef import fill_undefs
from semantics.values import NO_FRAGMENT, Bytes, Scalar

BITS = 64  # of the number of an iteration


@dataclass(slots=True)
class MadeAccess:
    access: Access
    instruction: Instruction | None
    guard: Term
    data: Bytes | None = None


class IterationAside(Explorer, Watcher):
    """It leaves no trace in the machine. Without the other watchers, it only has less UB."""

    def __init__(self, machine: Machine, loop: Loop, name: str) -> None:
        super().__init__(machine)
        self.loop, self.name = loop, name
        self.accesses: list[MadeAccess] = []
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
            if self.is_invariant(after - before):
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
        self.accesses.append(MadeAccess(access, self.machine.instruction, self.machine.state.guard))

    def storing(self, access: Access, data: Bytes, when: Term) -> None:
        if self.accesses and self.accesses[-1].access.offset is access.offset:
            self.accesses[-1].data = data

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

    def is_invariant(self, *terms: Term) -> bool:
        return all(self._is_made_of(each, set()) for each in terms)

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
                    yield from ((count + more).resize(BITS) for more in (-1, 0, 1))
                elif abs(step.signed).bit_count() == 1:
                    yield from ((count + more).resize(BITS) for more in (-1, 0))
        offsets = list(filter(self.is_closed, (each.access.offset for each in self.accesses)))
        first, second = (self.at(const(BITS, each), *offsets) for each in (0, 1))
        moves = [step for step in map(Term.__sub__, second, first) if step.value]
        for step in (*moves, *steps.values()):
            yield const(BITS, -(-(1 << min(step.width, BITS) - 1) // abs(step.signed)))
