"""The attributes that tie a result to the arguments or to memory, checked at the return."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from interp.ir import Attributes
from interp.machine.access import check_accessible
from interp.machine.call_site import Call
from interp.machine.enforcing import is_undef_or_poison
from interp.machine.machine import Machine
from interp.machine.pointers import allocation_id, space_of
from interp.machine.watching import Scope
from memory.provenance import is_wildcard
from semantics.terms import TRUE, Term
from semantics.types import PointerType
from semantics.undef import fill_undefs
from semantics.values import Scalar, Value, leaves


class ResultScope(Scope):
    is_watching = False

    def __init__(self, machine: Machine, call: Call) -> None:
        self.machine, self.call = machine, call


class ReturnedScope(ResultScope):
    def __init__(self, machine: Machine, call: Call, index: int, name: str) -> None:
        super().__init__(machine, call)
        self.argument, self.name = call.arguments[index], name

    def returned(self, value: Value) -> Value:
        for given, got in zip(leaves(self.argument), leaves(value), strict=False):
            before, after = fill_undefs([given.bits, got.bits])
            differs = got.poison.any() | before.ne(after)
            if isinstance(given, Scalar) and isinstance(got, Scalar) and got.provenance is not None:
                own, other = fill_undefs([allocation_id(given), allocation_id(got)])
                differs |= own.any() & own.ne(other) & ~is_wildcard(own) & ~is_wildcard(other)
            is_one_value = ~given.poison.any() & ~self.machine.choices.may_be_undef(given.bits)
            self.machine.ub_if(is_one_value & differs, f"{self.name} is not what is returned")
        return value


class DefinedResultScope(ResultScope):
    """`nocreateundeforpoison`."""

    def __init__(self, machine: Machine, call: Call) -> None:
        super().__init__(machine, call)
        self.arguments = tuple(call.arguments)

    def returned(self, value: Value) -> Value:
        machine = self.machine
        # Whether a value has several members must not depend on which one a use picks.
        (is_given,) = fill_undefs([is_undef_or_poison(machine, self.arguments)])
        reason = f"{self.call.label} makes undef or poison, against nocreateundeforpoison"
        machine.ub_if(~is_given & is_undef_or_poison(machine, value), reason)
        return value


class AllocatorScope(ResultScope):
    """`allocsize` and `allocalign`: the result is null, or that large and that aligned."""

    def __init__(self, machine: Machine, call: Call, sizes: list[Any], aligns: list[int]) -> None:
        super().__init__(machine, call)
        self.sizes, self.aligns = sizes, aligns

    def returned(self, value: Value) -> Value:
        machine, call = self.machine, self.call
        assert isinstance(value, Scalar)
        is_given = fill_undefs([~value.is_poison & value.bits.any()])[0]
        for factors in self.sizes:
            size, is_known = allocation_size(machine, call, factors)
            what, space = f"allocsize on {call.label}", space_of(call.instruction.type)
            check_accessible(
                machine, value, space, size, what, when=is_given & is_known & size.any()
            )
        for index in self.aligns:
            align, is_known = _number(machine, call, index)
            align = align.resize(value.bits.width)
            is_wrong = (value.bits & align - 1).any() | (align & align - 1).any()
            reason = f"the result of {call.label} is not aligned as allocalign says"
            machine.ub_if(is_given & is_known & is_wrong, reason)
        return value


class FreshResultScope(ResultScope):
    """`noalias` on a result: it is null, or an allocation that the call made."""

    def __init__(self, machine: Machine, call: Call) -> None:
        super().__init__(machine, call)
        self.first_own = machine.next_number

    def returned(self, value: Value) -> Value:
        assert isinstance(value, Scalar)
        number = allocation_id(value)
        is_older = ~value.is_poison & number.any() & number.ult(self.first_own)
        reason = f"{self.call.label} returns a pointer that others may have, against noalias"
        self.machine.ub_if(is_older, reason)
        return value


def result_scopes(
    machine: Machine, call: Call, function: list[Attributes], arguments: list[list[Attributes]]
) -> Iterator[Scope]:
    """For those attributes of the function, and of each argument, that have to be checked."""
    if any("nocreateundeforpoison" in each for each in function):
        yield DefinedResultScope(machine, call)
    if not isinstance(call.instruction.type, PointerType):
        return
    sizes = list({each["allocsize"]: None for each in function if "allocsize" in each})
    aligns = [at for at, sets in enumerate(arguments) if any("allocalign" in s for s in sets)]
    if sizes or aligns:
        yield AllocatorScope(machine, call, sizes, aligns)
    is_noalias = any("noalias" in each for each in call.result_attributes)
    if is_noalias and machine.host.must_justify(call, None, "noalias"):
        yield FreshResultScope(machine, call)


def allocation_size(machine: Machine, call: Call, factors: Any) -> tuple[Term, Term]:
    """The product that `allocsize` names, without wrapping, and whether its factors are defined."""
    size, is_known = _number(machine, call, factors[0])
    if factors[1] is not None:
        count, also = _number(machine, call, factors[1])
        width = size.width + count.width
        size, is_known = size.zext(width) * count.zext(width), is_known & also
    return size, is_known


def _number(machine: Machine, call: Call, index: int) -> tuple[Term, Term]:
    value = call.arguments[index] if index < len(call.arguments) else ()
    if not isinstance(value, Scalar):
        return TRUE, ~TRUE
    bits, is_unknown = fill_undefs([value.bits, is_undef_or_poison(machine, value)])
    return bits, ~is_unknown
