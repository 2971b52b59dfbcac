"""Calls without a body in `run`, where nothing stands in for the code that is missing."""

from __future__ import annotations

from interp.machine.approximations import Approximation
from interp.machine.call_site import Call
from interp.machine.effects import Effect, is_observable, permitted
from interp.machine.enforcing import is_undef_or_poison
from interp.machine.machine import Machine
from memory.provenance import number_in
from semantics.encoding import build, leaf_of
from semantics.errors import Unsupported
from semantics.terms import FALSE, Term, apply
from semantics.types import VOID, PointerType, Type
from semantics.undef import fill_undefs
from semantics.values import Bytes, Scalar, Value, leaves

_TRAPS = ("llvm.trap", "llvm.debugtrap", "llvm.ubsantrap")


def call_without_effects(machine: Machine, call: Call) -> Value:
    """An arbitrary result that depends on the arguments alone, if the attributes say so."""
    if call.name in _TRAPS:
        raise Unsupported(f"the program traps, by calling @{call.name}")
    if call.callee is None:
        raise Unsupported(without_name(call))
    attributes = call.callee.attributes, call.site.attributes
    effects = permitted(attributes[0]) & permitted(attributes[1])
    refusal = f"a call to @{call.name}, which has no body"
    if is_observable(effects):
        raise Unsupported(refusal)
    if call.instruction.type == VOID:
        machine.approximate(
            Approximation(f"@{call.name} has no body, and its attributes leave it nothing to do")
        )
        return ()
    if effects & Effect.READ:
        raise Unsupported(f"{refusal} and whose result may depend on memory")
    if machine.state.warp is not None and any("convergent" in each for each in attributes):
        raise Unsupported(f"{refusal} and whose result may depend on other threads")
    for index, argument in enumerate(call.arguments):
        if "returned" in call.attributes_of(index):
            return argument
    key = _key(machine, call, refusal)
    machine.approximate(
        Approximation(
            f"@{call.name} has no body, so its result is arbitrary, but fixed by its arguments"
        )
    )
    made: list[Term] = []

    def arbitrary(type: Type) -> Scalar | Bytes:
        if isinstance(type, PointerType):
            raise Unsupported(f"{refusal} and returns a pointer")
        shape = ",".join(str(term.width) for term in key)
        made.append(apply(f"@{call.name}({shape})#{len(made)}", machine.layout.bits(type), key))
        return leaf_of(type, made[-1])

    machine.admit(call.instruction.type)
    return build(call.instruction.type, arbitrary)


def without_name(call: Call) -> str:
    return (
        call.label
        if call.address is None
        else "a call to a function of which only the address is known"
    )


def _key(machine: Machine, call: Call, refusal: str) -> list[Term]:
    arguments = tuple(call.arguments)
    indefinite = is_undef_or_poison(machine, arguments)
    machine.stop_if("unsupported", indefinite, f"{refusal} and is given poison or undef")
    key = [FALSE]
    for leaf in leaves(arguments):
        key.append(leaf.bits)
        if isinstance(leaf, Scalar) and leaf.provenance is not None:
            key.append(number_in(leaf.provenance))
    return fill_undefs(key)
