"""The part of an invariant for stores that the target has sunk out of its loop.

The target leaves those bytes as they were. After an iteration, the source's hold a variable.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from interp.analysis.loops import Loop
from interp.check.loops.conjuncts import Conjunct
from interp.check.loops.loads import place_at
from interp.check.loops.pairing import LoopPair
from interp.check.loops.states import Arrival, Values, Variable, variables_of
from interp.check.refinement.encoding import Encoding, Side
from interp.ir import GlobalRef, Instruction, Local
from interp.machine.operands import value_of
from memory.contents import Place
from memory.memory import Memory
from semantics.encoding import encode
from semantics.order import Order
from semantics.terms import TRUE, Term
from semantics.types import FloatType, IntType


class SunkStores:
    def __init__(self, source: Loop, target: Loop | None, variables: Sequence[Variable]) -> None:
        self.stores: dict[Variable, Instruction] = {}  # by the variable that has what was stored
        self._places: dict[Variable, Place] = {}
        if target is None:
            return
        staying = [each.operands[0].type for each in _fixed_stores(target)]
        promoted = [v for v in variables if not v.is_source and _starts_as_load(v, target)]
        for store in (e for e in _fixed_stores(source) if e.operands[0].type not in staying):
            own = (v for v in variables if v.is_source and _goes_on_as(v, store, source))
            alike = (v for v in (*own, *promoted) if v.type == store.operands[0].type)
            if (variable := next((v for v in alike if v not in self.stores), None)) is not None:
                self.stores[variable] = store

    def restore(self, side: Side, entry: Arrival, values: Values, counter: Term) -> None:
        """Once memory is arbitrary."""
        machine, state = side.machine, side.machine.state
        for variable, store in self.stores.items():
            if side.host.is_source:
                pointer = value_of(machine, store.operands[1])
                self._places[variable] = place_at(machine, state.memory, pointer, variable.type)
        for place in self._places.values():
            data = entry.memory.non_local.read(place, side.choices)
            state.memory.non_local.write(place, data, TRUE, state.guard, side.choices)
        if side.host.is_source:
            self._write(side, state.memory, values, counter.any(), state.guard)

    def caught_up(self, target: Side, memory: Memory, values: Values) -> Memory:
        """The target's memory at the end of an iteration, if it made the stores now."""
        self._write(target, memory := memory.fork(), values, TRUE, TRUE)
        return memory

    def conjuncts(
        self, encoding: Encoding, entry: Arrival, end: Arrival, counter: Term
    ) -> Iterator[Conjunct]:
        """Of the target's iteration."""
        choices = encoding.source.choices, encoding.target.choices
        order = Order(encoding.models[0], *choices, Term.eq, by_word=True)
        for place in self._places.values():
            was, now = (each.memory.non_local.read(place, choices[1]) for each in (entry, end))
            yield Conjunct(counter.any() & order.bytes_refine(was, now))

    def _write(self, side: Side, memory: Memory, values: Values, when: Term, guard: Term) -> None:
        for variable, place in self._places.items():
            value = side.choices.use(values[variable])
            data = encode(value, variable.type, side.machine.layout, side.choices)
            assert data is not None
            memory.non_local.write(place, data, when, guard, side.choices)


def has_sunk_stores(pair: LoopPair) -> bool:
    if pair.target is None or not any(_fixed_stores(pair.source)):
        return False
    ours = variables_of(pair.source, pair.source.header, True)
    theirs = variables_of(pair.target, pair.target.header, False)
    return bool(SunkStores(pair.source, pair.target, ours + theirs).stores)


def _fixed_stores(loop: Loop) -> Iterator[Instruction]:
    """Of a number, always to one place that is no stack slot."""
    definitions = {each.name: each for each in loop.code.function.instructions()}
    for each in (e for e in loop.instructions if e.opcode == "store" and not e.flags):
        value, pointer = each.operands
        origin = definitions.get(pointer.name) if isinstance(pointer, Local) else None
        is_fixed = origin is None or origin not in loop.instructions and origin.opcode != "alloca"
        is_named = isinstance(pointer, Local | GlobalRef)
        if is_fixed and is_named and isinstance(value.type, IntType | FloatType):
            yield each


def _incoming(variable: Variable, loop: Loop, from_inside: bool) -> set[str]:
    phis = loop.code.blocks[loop.header].instructions
    return {
        operand.name
        for phi in phis
        if phi.opcode == "phi" and phi.name == variable.name and not variable.is_lane
        for operand, label in zip(phi.operands, phi.labels, strict=True)
        if isinstance(operand, Local) and (label in loop.body) == from_inside
    }


def _goes_on_as(variable: Variable, store: Instruction, loop: Loop) -> bool:
    value = store.operands[0]
    return isinstance(value, Local) and value.name in _incoming(variable, loop, True)


def _starts_as_load(variable: Variable, loop: Loop) -> bool:
    firsts = _incoming(variable, loop, False)
    return any(e.opcode == "load" and e.name in firsts for e in loop.code.function.instructions())
