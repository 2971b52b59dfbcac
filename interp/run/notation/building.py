"""Turning what was read into values and bytes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from interp.ir import GlobalRef, Operand
from interp.machine.approximations import Approximation
from interp.machine.machine import Machine
from interp.machine.operands import value_of
from interp.machine.pointers import allocation_id, make_pointer
from interp.run.notation.syntax import ANY_EXPOSED, Argument, Pattern, Reference, Run
from memory.allocation import Allocation
from memory.contents import Contents, Place, Sweep
from memory.provenance import CAPABILITY_TAG, EXPOSED, NUMBER_BITS
from semantics.bytes import as_bytes, join_bytes, narrow_mask
from semantics.encoding import in_value_order, leaf_of
from semantics.errors import LimitReached
from semantics.terms import TRUE, Term, concat, const
from semantics.types import PTR, ByteType, Type, member_types
from semantics.values import POSITION_BITS, PROVENANCE_BITS, Bytes, Scalar, Value

_LONGEST_WRITE = 4096  # bytes in one entry of a log
_MOST_TERMS = 1 << 16  # repetitions of something that no plane can hold


class ValueBuilder:
    def __init__(self, machine: Machine, buffers: Mapping[str, Allocation]) -> None:
        self.machine, self.buffers = machine, buffers

    def value(self, argument: Argument, type: Type) -> Value:
        machine = self.machine
        machine.admit(type)
        if isinstance(argument, Operand):
            return value_of(machine, argument)
        if isinstance(argument, Reference):
            return self._pointer(argument)
        if isinstance(argument, tuple):
            return tuple(map(self.value, argument, member_types(type)))
        if isinstance(argument, list):
            return in_value_order(self._joined(argument), machine.layout)
        data = self._bits(argument)
        if isinstance(type, ByteType):
            return data
        poison = narrow_mask(data.poison)
        if poison.width > 1 and not machine.model.has_partial_poison:
            machine.approximate(
                Approximation("a partly poison argument is wholly poison unless load=keep")
            )
            poison = TRUE
        return leaf_of(type, data.bits, poison)

    def locate(self, name: str) -> tuple[Term, Term]:
        """The address and the allocation number of a buffer or a global."""
        if name in self.buffers:
            return self.buffers[name].base, self.buffers[name].number
        pointer = value_of(self.machine, GlobalRef(PTR, name[1:]))
        assert isinstance(pointer, Scalar)
        return pointer.bits, allocation_id(pointer)

    def fill(self, contents: Contents, number: Term, runs: Sequence[Run]) -> None:
        """Writes from the first byte on."""
        at, planes = 0, contents.writable_planes()
        pending: list[Run] = []  # a log is quicker to read if its writes are few
        for run in runs:
            size = run.size * run.repeats
            if planes is None and size <= _LONGEST_WRITE:
                pending.append(run)
            else:
                self._write(contents, number, at, pending)
                pending = []
                self._repeat(contents, number, at, run)
            at += size
        self._write(contents, number, at, pending)

    def _repeat(self, contents: Contents, number: Term, at: int, run: Run) -> None:
        choices, planes, content = self.machine.choices, contents.writable_planes(), run.content
        if isinstance(content, Reference) or self._arbitrary(content) or content.unwritten % 0xFF:
            if run.repeats > _MOST_TERMS:
                raise LimitReached(f"a pointer or such a byte is repeated over {_MOST_TERMS} times")
            for index in range(1, run.repeats + 1):
                once = Run(content, run.size, 1, run.fragment)
                self._write(contents, number, at + index * run.size, [once])
        elif planes is not None:
            planes.fill(at, run.repeats, self._once(run), choices)
        else:

            def covers(place: Place) -> Term:
                return place.number.eq(number) & (place.offset - at).ult(run.repeats)

            contents.append(Sweep(covers, lambda _: self._once(run)), TRUE)

    def _write(self, contents: Contents, number: Term, end: int, runs: Sequence[Run]) -> None:
        if runs:
            data = self._joined(runs)
            count = data.bits.width // 8
            place = Place(number, const(self.machine.offset_bits, end - count), count)
            contents.write(place, data, TRUE, TRUE, self.machine.choices)

    def _joined(self, runs: Sequence[Run]) -> Bytes:
        return join_bytes([self._once(run) for run in runs for _ in range(run.repeats)])

    def _once(self, run: Run) -> Bytes:
        if isinstance(run.content, Reference):
            return in_value_order(as_bytes(self._pointer(run.content)), self.machine.layout)
        data = self._bits(run.content)
        if fragment := run.fragment:
            is_wild = fragment.name == ANY_EXPOSED
            number = const(NUMBER_BITS, EXPOSED) if is_wild else self.locate(fragment.name)[1]
            provenance = number.zext(PROVENANCE_BITS) | CAPABILITY_TAG * fragment.tagged
            data.fragments = (concat([const(POSITION_BITS, fragment.position), provenance]),)
        return data

    def _pointer(self, reference: Reference) -> Scalar:
        base, number = self.locate(reference.name)
        address = base.resize(self.machine.offset_bits) + reference.offset
        pointer = make_pointer(self.machine, address, number, reference.space)
        # What is too much for an offset goes into the bits above the address, if there are any.
        width = self.machine.layout.index_bits(reference.space)
        high = reference.offset + (1 << width - 1) >> width << width
        return Scalar(pointer.bits | high, pointer.poison, pointer.provenance)

    def _arbitrary(self, pattern: Pattern) -> int:
        return pattern.arbitrary | pattern.unwritten * self.machine.model.fills_new_memory

    def _bits(self, pattern: Pattern) -> Bytes:
        width, choices = pattern.width, self.machine.choices
        bits = const(width, pattern.ones)
        if pattern.undef:
            bits |= choices.undef(width) & pattern.undef
        if arbitrary := self._arbitrary(pattern):
            bits |= choices.frozen(width, "input") & arbitrary
        return Bytes(bits, const(width, pattern.poison), const(width, pattern.unwritten))
