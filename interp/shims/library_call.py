"""One call of a C function: its arguments, its result, and its checked accesses to memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

from interp.ir import CallSite, Function, GlobalRef, Instruction, Local, Parameter
from interp.machine.access import check_access, read, write
from interp.machine.call_site import Call
from interp.machine.loads import decoded, store_value
from interp.machine.machine import Machine
from interp.machine.pointers import address_in, allocation_id, pointees
from interp.shims.process import Process
from interp.shims.signatures import Signature
from memory.access import Access
from memory.planes import FRAGMENT, LINKED, Planes
from semantics.bytes import read_uninit
from semantics.encoding import encode, plain
from semantics.terms import FALSE, TRUE, UNDEF, Term, any_of, const, substitute
from semantics.types import I32, PTR, VOID, IntType, PointerType, StructType, Type
from semantics.undef import fill_undefs
from semantics.values import NO_PROVENANCE, Bytes, Scalar, Value

_DEFINED_FLAGS = bytes([0, FRAGMENT, LINKED])  # the bytes of a pointer read as its address
Typed = tuple[Type, Value]


class Declined(Exception):
    """The shim lacks a constant, and has changed nothing. So the call is an external one."""


class Entered(Exception):
    """The shim has gone on in a function of the program, and will not return."""


class Moved:
    """The result of a function that moved control itself."""


MOVED = Moved()


class LibraryCall:
    __slots__ = ("_process", "call", "machine", "name", "space")

    def __init__(self, machine: Machine, call: Call, process: Process | None) -> None:
        self.machine, self.call, self._process, self.name = machine, call, process, call.name
        self.space = 0
        for operand in call.instruction.operands:
            if isinstance(operand.type, PointerType):
                self.space = operand.type.space

    @property
    def has_process(self) -> bool:
        return self._process is not None

    @property
    def process(self) -> Process:
        if self._process is None:
            raise Declined
        return self._process

    @property
    def word(self) -> int:
        """The size of a pointer, and of a long."""
        return self.machine.layout.pointer_bits(0) // 8

    @property
    def null(self) -> Scalar:
        return Scalar(const(self.machine.layout.pointer_bits(self.space), 0), FALSE, NO_PROVENANCE)

    def undefined(self, reason: str) -> NoReturn:
        self.machine.stop("ub", f"@{self.name} {reason}")

    def ub_if(self, condition: Term, reason: str) -> None:
        self.machine.ub_if(condition, f"@{self.name} {reason}")

    # Arguments and results.

    def arguments(self, signature: Signature, as_integers: bool) -> list[Any]:
        found: list[Any] = []
        for formal, value in zip(signature.parameters, self.call.arguments, strict=False):
            if formal.type == "ptr" and not as_integers:
                found.append(self._one_constant(value))  # it need be defined only if it is used
                continue
            scalar = self.defined(value)
            bits = scalar.bits
            if formal.type == "ptr":
                found.append(scalar)
            elif as_integers:
                found.append(bits.ones if formal.is_unsigned else bits.signed)
            else:
                found.append(
                    bits.resize(self.machine.offset_bits) if formal.type == "size" else bits
                )
        return found

    def _one_constant(self, pointer: Value) -> Value:
        """Splits the path on a choice between constant objects, whose bytes are then known."""
        assert isinstance(pointer, Scalar) and pointer.provenance is not None
        while pointer.bits.op == "ite" and not pointer.bits.kinds & UNDEF:
            cases = self.machine.state.memory.lookup(allocation_id(pointer))
            if any(each.writable is not FALSE or not each.contents.planes for _, each in cases):
                break
            condition, *arms = pointer.bits.args
            holds = self.machine.decide(condition)
            [provenance] = substitute([pointer.provenance], {condition: const(1, holds)})
            pointer = Scalar(arms[not holds], pointer.poison, provenance)
            assert pointer.provenance is not None
        return pointer

    @property
    def typed_arguments(self) -> list[Typed]:
        return [(self.call.type_of(at), each) for at, each in enumerate(self.call.arguments)]

    def defined(self, value: Value) -> Scalar:
        return self.machine.require_noundef(value, f"an argument of @{self.name}")

    def result(self, given: Any, type: Type | None = None) -> Value:
        """From a value, a term or an integer, or a tuple for a struct. None is void or null."""
        type = type or self.call.instruction.type
        if type is VOID:
            return ()
        if isinstance(type, StructType):
            return tuple(map(self.result, given, type.fields))
        if isinstance(given, int):
            return Scalar(const(self.machine.layout.bits(type), given))
        if isinstance(given, Term):
            return Scalar(given.resize(self.machine.layout.bits(type)))
        value: Value = given or self.null
        return value

    def other_call(self, name: str, result: Type, arguments: Sequence[Typed]) -> Call:
        """A call that this one makes, or stands for."""
        parameters = [Parameter(type, str(at)) for at, (type, _) in enumerate(arguments)]
        callee = Function(name, result, parameters)
        site = CallSite(GlobalRef(PTR, name), callee.signature, [{} for _ in arguments])
        instruction = Instruction(
            "call", result, [Local(each.type, each.name) for each in parameters], call=site
        )
        return Call(instruction, site, callee, [value for _, value in arguments])

    # Memory, whatever it holds.

    def access(
        self, pointer: Scalar, count: Term | int, writing: bool = False, when: Term = TRUE
    ) -> list[Access]:
        """A length of zero does nothing, whatever the pointer."""
        when &= count != 0 if isinstance(count, int) else count.any()
        what = f"the {'write' if writing else 'read'} of @{self.name}"
        return check_access(self.machine, pointer, self.space, count, what, writing, when=when)

    def byte(self, accesses: list[Access]) -> Bytes:
        machine = self.machine
        data = read_uninit(read(machine, accesses, 1), machine.model, machine.choices)
        return machine.choices.use(data)

    def decided(self, fact: Term, byte: Bytes, accesses: list[Access], when: Term = TRUE) -> Term:
        """The byte, or whether it is zero, which must be one value for the function to go by."""
        is_undef = self.machine.choices.may_be_undef(fact)
        for word, fault in ("poison", byte.poison.any()), ("undef", is_undef):
            if fault is not FALSE:
                reason = f"@{self.name} reads a byte that is {word}"
                self.machine.ub_if(when & fault, reason, accesses[0] if accesses else None)
        return fill_undefs([fact])[0]

    def store(self, pointer: Scalar, data: bytes | Term, when: Term = TRUE) -> None:
        if isinstance(data, bytes):
            if not data:
                return
            data = const(8 * len(data), int.from_bytes(data, "little"))
        accesses = self.access(pointer, data.width // 8, True, when)
        write(self.machine, accesses, plain(data), when)

    def store_integer(self, pointer: Scalar, number: int, size: int) -> None:
        self.store(pointer, self.encoded(number, size))

    def store_value(self, pointer: Scalar, value: Value, type: Type = PTR) -> None:
        store_value(self.machine, pointer, value, type, f"the write of @{self.name}")

    def load(self, pointer: Scalar, type: Type = PTR) -> Scalar:
        machine, size = self.machine, self.machine.layout.store_size(type)
        value = decoded(machine, read(machine, self.access(pointer, size), size), type)
        return machine.require_noundef(value, f"a value that @{self.name} reads")

    def load_integer(self, pointer: Scalar, size: int) -> int:
        return self.load(pointer, IntType(8 * size)).bits.signed

    def encoded(self, number: int, size: int) -> bytes:
        order = "big" if self.machine.layout.big_endian else "little"
        return (number & (1 << 8 * size) - 1).to_bytes(size, order)  # type: ignore[arg-type]

    def require_apart(self, written: list[Access], read: list[Access]) -> None:
        starts = [
            a.when & b.when & a.allocation.number.eq(b.allocation.number) & a.offset.eq(b.offset)
            for a in written
            for b in read
        ]
        for fault in overlap_in_part(written, read), any_of(starts):
            self.ub_if(fault, "is given ranges that overlap")

    def set_errno(self, number: int | Term, when: Term = TRUE) -> None:
        if when is FALSE:
            return
        value = Scalar(const(32, number) if isinstance(number, int) else number)
        if self._process is not None:
            self._process.poke(self._process.kept(errno_variable), value)
        elif (errno := self.machine.host.errno_location(when)) is not None:
            data = encode(value, I32, self.machine.layout, self.machine.choices)
            assert data is not None
            write(self.machine, self.access(errno, 4, True, when), data, when)

    # Memory that holds constants, which can be searched without a term for each byte.

    def planes_at(self, pointer: Scalar) -> tuple[Planes, int] | None:
        """With the offset. Nothing is checked yet, and any byte may be stale."""
        machine, number = self.machine, allocation_id(pointer)
        if pointer.poison is not FALSE or number.value is None:
            return None
        address = address_in(machine, pointer, self.space)
        cases = pointees(machine, number, address)
        if not cases or cases[0][0] is not TRUE or cases[0][1].in_lifetime is not TRUE:
            return None
        planes, start = cases[0][1].contents.planes, cases[0][1].offset_of(address).value
        return None if planes is None or start is None or start > planes.size else (planes, start)

    def has_read(self, pointer: Scalar, planes: Planes, start: int, count: int) -> bool:
        """Makes the access, if the planes have these bytes and all of them are defined."""
        flags = planes.flags[start : start + count].tobytes()
        if len(flags) < count or flags.translate(None, _DEFINED_FLAGS):
            return False
        masks = (
            watcher.poisoned_bits(access, count)
            for access in self.access(pointer, count)
            for watcher in self.machine.watchers
        )
        return all(mask is None or mask.value == 0 for mask in masks)


def overlap_in_part(written: list[Access], read: list[Access]) -> Term:
    """Without starting at the same byte, which memcpy allows."""
    pairs = ((a, b) for a in written for b in read)
    return any_of([a.extent(a.offset.ne(b.offset)).meets(b.extent(TRUE)) for a, b in pairs])


def errno_variable(process: Process) -> Scalar:
    return process.static("errno", bytes(4))


def after(pointer: Scalar, distance: Term | int) -> Scalar:
    if isinstance(distance, Term):
        distance = distance.resize(pointer.bits.width)
    return Scalar(pointer.bits + distance, pointer.poison, pointer.provenance)


def is_null(pointer: Scalar) -> bool:
    return pointer.bits.value == 0


def known(term: Term) -> int:
    if term.value is None:
        raise Declined
    return term.value
