"""Which heap allocations fail, and the functions that `allockind` makes allocators."""

from __future__ import annotations

from interp.check.calls.callees import allocation_kinds
from interp.check.calls.environment import Environment
from interp.check.inputs.unknowns import EITHER, SOMETIMES
from interp.ir import Attributes
from interp.machine.call_site import Call
from interp.machine.effects import Effect
from interp.machine.scopes.results import allocation_size
from interp.shims import heap
from interp.shims.registry import integer
from memory.allocation import ANY_FAMILY, family
from memory.contents import Contents
from memory.junk import Junk
from semantics.terms import FALSE, Term
from semantics.types import PTR, VOID
from semantics.values import Scalar, Value

_ORDINAL_BITS = 16


class Allocators:
    """An allocation that both sides make fails on both or neither.

    Where they make the same ones, the n-th of one is the n-th of the other. Otherwise the source
    may choose which of its own fail, but only among those of a size at which the target's can.
    """

    def __init__(self, environment: Environment) -> None:
        self.environment, self.inputs = environment, environment.inputs
        self.machine, self.callees = environment.machine, environment.callees

    def fails(self, call: Call, size: Term) -> Term:
        machine, get = self.machine, self.inputs.get
        ours, theirs = self.callees.allocations
        if not theirs:
            return FALSE
        is_reordered = ours != theirs and sorted(ours) == sorted(theirs)
        if len(ours) == len(theirs) and not is_reordered:
            ordinal = machine.state.count("heap allocations", _ORDINAL_BITS)
            fails = get("an allocation fails", 1, [ordinal], SOMETIMES)
        else:
            # Counting by size makes the source's usual choice, zero, the likely one.
            ordinal = machine.state.count(f"heap allocations of {size.value}", _ORDINAL_BITS)
            size = machine.choices.freeze(Scalar(size.resize(machine.offset_bits))).bits
            fails = get("an allocation of its size fails", 1, [size, ordinal], SOMETIMES)
            if self.environment.is_source:
                fails ^= machine.frozen(1, "allocation fails")
            fails &= get("memory runs out", 1, [size], EITHER)
        self.environment.side_effects.append(
            self.environment.side_effect(call.label, "fails", fails)
        )
        return fails

    def bad_alloc(self) -> Scalar:
        exception = self.inputs.value(PTR, "operator new throws", (), True)
        assert isinstance(exception, Scalar)
        return exception

    def call(self, call: Call) -> Value | None:
        """None unless the call is to an allocator and has no other effects that matter.

        LLVM drops such calls whatever else they may do, but moves nothing past those that stay.
        """
        declaration = self.callees.declaration(call.name)
        attributes = declaration.attributes if declaration else {}
        kinds = allocation_kinds(attributes)
        has_effects = self.callees.possible(call.name) & (Effect.READ_OTHER | Effect.WRITE_OTHER)
        if declaration is None or has_effects and not self.callees.is_dropped(call.name):
            return None
        marked = {
            name: index
            for index, parameter in enumerate(declaration.parameters)
            for name in parameter.attributes
        }
        name = attributes.get('"alloc-family"')
        own = ANY_FAMILY if name is None else family(str(name).strip('"'))
        machine, pointer = self.machine, marked.get("allocptr")
        if "free" in kinds and pointer is not None and call.instruction.type is VOID:
            return heap.dispose(machine, heap.owned(machine, call, pointer, own))
        if "allocsize" not in attributes or not kinds & {"alloc", "realloc"}:
            return None
        request = self._request(call, attributes, marked.get("allocalign"), own, "zeroed" in kinds)
        if "realloc" in kinds and pointer is not None:
            return heap.reallocate(machine, call, heap.owned(machine, call, pointer, own), request)
        result = heap.allocate_or_null(machine, call, request)
        if not kinds & {"zeroed", "uninitialized"}:
            block = machine.state.memory.allocations[machine.next_number - 1]
            block.contents = Contents(Junk(machine.choices))
        return result

    def _request(
        self, call: Call, attributes: Attributes, align_at: int | None, own: Term, zero: bool
    ) -> heap.Request:
        """The attributes of the result, such as `align`, say the rest."""
        machine = self.machine
        size, is_known = allocation_size(machine, call, attributes["allocsize"])
        machine.ub_if(~is_known, f"the size passed to {call.label} is undef or poison")
        request = heap.Request(size, own, zero=zero, is_natural=False)
        if align_at is None:
            return request
        align = integer(machine, call, align_at)
        machine.host.out_of_range(~heap.is_power_of_two(align), "allocalign is no power of two")
        return heap.Request(size, own, align, zero, is_natural=False)
