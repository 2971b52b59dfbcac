"""The part of an invariant that accounts for loads which the target has moved or merged."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from interp.analysis.loops import Loop
from interp.check.loops.conjuncts import Conjunct, Evaluate
from interp.check.loops.states import Arrival, Values, Variable, held_in
from interp.check.refinement.encoding import Encoding, Side
from interp.ir import Local
from interp.machine.machine import Machine
from interp.machine.pointers import allocation_id
from memory.contents import Place
from memory.memory import Memory
from memory.provenance import NUMBER_BITS, block_in
from semantics.choices import terms_of
from semantics.order import Order
from semantics.terms import FALSE, TRUE, Term, const, postorder, same
from semantics.types import Type
from semantics.undef import fill_undefs
from semantics.values import NO_PROVENANCE, Scalar, Value

_MOST_KEPT = 8


class LoadInvariant:
    """Bytes that the loop leaves alone, and phis of the target's that hold what memory does."""

    def __init__(self, on_release: Callable[[Variable], None]) -> None:
        self.kept: list[Place] = []
        self.loaded: dict[Variable, Variable | str] = {}  # with the pointer
        self._on_release = on_release
        self._in_force: list[Place] = []  # those of `kept` that are the same in each iteration

    def look_for_loaded(
        self, loop: Loop, variables: Sequence[Variable], free: Sequence[Variable]
    ) -> None:
        """A phi that starts as a load follows the pointer of that load, or the phi that does."""
        definitions = {each.name: each for each in loop.code.function.instructions()}
        firsts = {
            each: operand
            for each in variables
            if not each.is_slot and not each.is_lane
            for phi in [definitions[each.name]]
            for operand, label in zip(phi.operands, phi.labels, strict=False)
            if label not in loop.body
        }
        for each, first in firsts.items():
            load = definitions.get(first.name) if isinstance(first, Local) else None
            if each not in free or load is None or load.opcode != "load":
                continue
            if isinstance(pointer := load.operands[0], Local):
                moving = (
                    v
                    for v, own in firsts.items()
                    if isinstance(own, Local) and own.name == pointer.name
                )
                self.loaded[each] = next(moving, pointer.name)

        for each in [v for v, origin in self.loaded.items() if origin in self.loaded]:
            del self.loaded[each]  # one that follows from memory cannot give another's pointer

    def look_for_kept(self, reads: Sequence[Place], entry: Arrival) -> None:
        for place in _invariant(reads, entry):
            if len(self.kept) < _MOST_KEPT and not any(_is_same(place, e) for e in self.kept):
                self.kept.append(place)

    def restore(self, side: Side, entry: Arrival, values: Values) -> Values:
        """Once memory is arbitrary. Gives the variables that follow from it."""
        state, choices = side.machine.state, side.choices
        if side.host.is_source:
            self._in_force = _invariant(self.kept, entry)
        for place in self._in_force:
            data = entry.memory.non_local.read(place, choices)
            state.memory.non_local.write(place, data, TRUE, state.guard, choices)
        own = (each for each in self.loaded if each in values)
        return {each: self._held(side, each, entry, values, state.memory) for each in own}

    def conjuncts(
        self, encoding: Encoding, entries: list[Arrival], now: list[Arrival], built: Values
    ) -> Iterator[Conjunct]:
        source, target = encoding.source, encoding.target
        order = Order(encoding.models[0], source.choices, target.choices, Term.eq, by_word=True)
        for each in self.loaded:
            held = self._held(target, each, entries[-1], built, now[-1].memory)
            yield Conjunct(
                order.value_refines(held, now[-1].values[each]), partial(self._free, each)
            )
        for side, first, last in zip((source, target), entries, now, strict=False):
            for place in self._in_force if first is not last else ():
                was, real = (e.memory.non_local.read(place, side.choices) for e in (first, last))
                holds = order.bytes_refine(*((real, was) if side is source else (was, real)))
                yield Conjunct(holds, partial(self._unkeep, place))

    def _held(
        self, side: Side, variable: Variable, entry: Arrival, values: Values, memory: Memory
    ) -> Scalar:
        machine, origin = side.machine, self.loaded[variable]
        pointer = values[origin] if isinstance(origin, Variable) else entry.registers.get(origin)
        place = place_at(machine, memory, pointer, variable.type)
        return held_in(machine, memory.non_local.read(place, side.choices), variable.type)

    def _free(self, variable: Variable, _: Evaluate) -> None:
        del self.loaded[variable]
        self._on_release(variable)

    def _unkeep(self, place: Place, _: Evaluate) -> None:
        self.kept = [each for each in self.kept if each is not place]


def place_at(machine: Machine, memory: Memory, pointer: Value | None, type: Type) -> Place:
    """A guess at where it points in the caller's memory."""
    if not isinstance(pointer, Scalar):  # The register has died, so any guess will do.
        pointer = Scalar(const(machine.offset_bits, 0), FALSE, NO_PROVENANCE)
    number, address = fill_undefs(
        [allocation_id(pointer), pointer.bits.resize(machine.offset_bits)]
    )
    block = memory.non_local_allocation(block_in(number).zext(NUMBER_BITS))
    return Place(block.number, block.offset_of(address), machine.layout.store_size(type))


def _invariant(places: Sequence[Place], entry: Arrival) -> list[Place]:
    """Those that are made only of what was known before the loop."""
    known = set(postorder(terms_of(tuple(entry.registers.values()))))
    return [
        place
        for place in places
        if all(
            term in known
            for term in postorder([place.number, place.offset])
            if term.op in ("var", "apply")
        )
    ]


def _is_same(one: Place, other: Place) -> bool:
    is_there = same(one.number, other.number) and same(one.offset, other.offset)
    return is_there and one.count == other.count
