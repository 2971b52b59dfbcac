"""Masked and predicated vector accesses, each as one conditional access for each lane."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from interp.ir import Number
from interp.machine.access import check_access, read
from interp.machine.call_site import Call
from interp.machine.enforcing import assume_noundef, enforce
from interp.machine.loads import decoded, write_value
from interp.machine.machine import Machine
from interp.machine.pointers import space_of
from interp.shims.registry import define
from memory.access import Access
from semantics.context import Guarded
from semantics.encoding import poison_value
from semantics.errors import Unsupported
from semantics.rules import Operation, intrinsic_base, rule_for, select
from semantics.rules.lanes import as_lanes, as_scalar
from semantics.rules.predicated import enabled_lanes
from semantics.terms import Term, const
from semantics.types import I1, I32, PointerType, Type, VectorType, lane_type
from semantics.value_attributes import ValueAttributes
from semantics.values import Scalar, Value, leaves

_HISTOGRAM = "llvm.experimental.vector.histogram."


# Before LLVM 22 the alignment was an argument, after the pointer.
@define("vector(ptr read, iN?, vector, vector)", "llvm.masked.load", "llvm.masked.expandload")
@define("vector(vector read, iN?, vector, vector)", "llvm.masked.gather")
def _masked_load(machine: Machine, call: Call) -> Value:
    last = len(call.arguments) - 1
    if call.type_of(last) is not call.instruction.type:
        raise _refusal(call)
    return _Lanes(machine, call, call.instruction.type, 0, last - 1).load(call.arguments[last])


@define(
    "void(vector captures, ptr write, iN?, vector)",
    "llvm.masked.store",
    "llvm.masked.compressstore",
)
@define("void(vector captures, vector write, iN?, vector)", "llvm.masked.scatter")
def _masked_store(machine: Machine, call: Call) -> Value:
    return _Lanes(machine, call, call.type_of(0), 1, len(call.arguments) - 1).store()


@define("vector(ptr read, vector, iN)", "llvm.vp.load")
@define("vector(vector read, vector, iN)", "llvm.vp.gather")
@define("vector(ptr read, iN, vector, iN)", "llvm.experimental.vp.strided.load")
def _predicated_load(machine: Machine, call: Call) -> Value:
    type = call.instruction.type
    lanes = _Lanes(machine, call, type, 0, len(call.arguments) - 2)
    return lanes.load(poison_value(type, machine.layout))


@define("void(vector captures, ptr write, vector, iN)", "llvm.vp.store")
@define("void(vector captures, vector write, vector, iN)", "llvm.vp.scatter")
@define("void(vector captures, ptr write, iN, vector, iN)", "llvm.experimental.vp.strided.store")
def _predicated_store(machine: Machine, call: Call) -> Value:
    return _Lanes(machine, call, call.type_of(0), 1, len(call.arguments) - 2).store()


@define(
    "void(vector read write, iN, vector)",
    *(_HISTOGRAM + name for name in ("add", "uadd.sat", "umax", "umin")),
)
def _histogram(machine: Machine, call: Call) -> Value:
    pointers, type = call.type_of(0), call.type_of(1)
    name = intrinsic_base(call.name).removeprefix(_HISTOGRAM)
    operation = Operation(name if name == "add" else f"llvm.{name}", type, (type, type))
    update = rule_for(operation, machine.model, machine.layout)
    if update is None or not isinstance(pointers, VectorType):
        raise _refusal(call)
    lanes = _Lanes(machine, call, VectorType(pointers.count, type), 0, 2)
    for (on, sources), (_, targets) in zip(lanes.each(False), lanes.each(True), strict=True):
        old = decoded(machine, read(machine, sources, lanes.size), type)
        new = update(Guarded(machine, on), (old, machine.choices.use(call.arguments[1])))
        write_value(machine, targets, new, type, on)
    return ()


class _Lanes:
    """Where the lanes of one call lie, and which of them are switched on."""

    def __init__(
        self, machine: Machine, call: Call, vector: Type, pointer_at: int, mask_at: int
    ) -> None:
        self.machine, self.call, self.pointer_at = machine, call, pointer_at
        self.pointer_type = call.type_of(pointer_at)
        if (
            not isinstance(vector, VectorType)
            or vector.scalable
            or call.type_of(mask_at) is not VectorType(vector.count, I1)
            or not isinstance(lane := lane_type(self.pointer_type), PointerType)
            or self.pointer_type not in (lane, VectorType(vector.count, lane))
        ):
            raise _refusal(call)
        machine.admit(vector)
        self.type = vector.element
        self.size, spare = divmod(machine.layout.bits(self.type), 8)
        if spare:
            raise Unsupported(f"@{call.name} on lanes that are not whole bytes")
        self.enabled = self._enabled(mask_at)
        align = ValueAttributes(align=self._alignment(vector, mask_at))
        pointers = call.arguments[pointer_at]
        self.pointers = enforce(machine, pointers, self.pointer_type, align, "the pointer")

    def load(self, otherwise: Value) -> Value:
        machine = self.machine
        return tuple(
            select(on, decoded(machine, read(machine, accesses, self.size), self.type), passed)
            for (on, accesses), passed in zip(self.each(False), leaves(otherwise), strict=True)
        )

    def store(self) -> Value:
        values = leaves(self.call.arguments[0])
        for (on, accesses), value in zip(self.each(True), values, strict=True):
            write_value(self.machine, accesses, value, self.type, on)
        return ()

    def each(self, writing: bool) -> Iterator[tuple[Term, list[Access]]]:
        space = space_of(self.pointer_type)
        for index, (on, at) in enumerate(zip(self.enabled, self._addresses(), strict=True)):
            what = f"lane {index} of the masked {'store' if writing else 'load'}"
            yield on, check_access(self.machine, at, space, self.size, what, writing, when=on)

    def _addresses(self) -> Iterator[Scalar]:
        if isinstance(self.pointers, tuple):
            yield from as_lanes(self.pointers)
            return
        pointer, name = as_scalar(self.pointers), self.call.name
        width = pointer.bits.width
        stride = Scalar(const(width, self.size))
        if "strided" in name:
            stride = as_scalar(self.call.arguments[self.pointer_at + 1])
        step = stride.bits.sext(stride.bits.width + width).trunc(width)
        for on in self.enabled:
            yield pointer
            moves = on.sext(width) if "expand" in name or "compress" in name else -1
            poison = pointer.is_poison | stride.is_poison
            pointer = replace(pointer, bits=pointer.bits + (step & moves), poison=poison)

    def _enabled(self, mask_at: int) -> list[Term]:
        machine, call = self.machine, self.call
        mask: Sequence[Scalar] = as_lanes(call.arguments[mask_at])
        if ".vp." in call.name:
            if call.type_of(mask_at + 1) is not I32:
                raise _refusal(call)
            mask = enabled_lanes(machine, mask, call.arguments[mask_at + 1])
        for flag in mask:
            reason = f"@{call.name} with poison or undef in its mask"
            machine.stop_if("unsupported", machine.choices.is_undef_or_poison(flag), reason)
        return [each.bits for each in leaves(assume_noundef(tuple(mask)))]

    def _alignment(self, vector: VectorType, mask_at: int) -> int:
        """What the pointers need besides their `align` attribute."""
        call, layout = self.call, self.machine.layout
        if ".vp." in call.name:
            if "align" in call.attributes_of(self.pointer_at):
                return 1
            is_whole = isinstance(self.pointer_type, PointerType) and "strided" not in call.name
            return layout.alignment(vector if is_whole else self.type)
        if ".masked." not in call.name or mask_at == self.pointer_at + 1:
            return 1
        align = call.instruction.operands[self.pointer_at + 1]
        if not isinstance(align, Number) or align.bits.bit_count() > 1:
            raise _refusal(call)
        return align.bits or layout.alignment(self.type)


def _refusal(call: Call) -> Unsupported:
    return Unsupported(f"@{call.name} at these types")
