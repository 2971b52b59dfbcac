"""Putting a new frame's promises in force."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from interp.ir import Attributes, CallSite, Parameter
from interp.machine.access import validate
from interp.machine.effects import EVERYTHING, permitted
from interp.machine.pointers import space_of
from interp.machine.scopes import FunctionScope, InitialisesScope, ParameterScope, ReturnedScope
from interp.machine.state import Frame
from interp.machine.watching import Scope
from interp.machine.write_only import WriteOnlyScope
from semantics.errors import LimitReached
from semantics.types import PointerType
from semantics.value_attributes import apply_attributes
from semantics.values import Scalar

if TYPE_CHECKING:
    from interp.machine.machine import Machine

_SCOPED = frozenset(
    {"noalias", "readonly", "writeonly", "readnone", "nofree", "captures"}
    | {"dead_on_return", "initializes", "writable"}
)


def open_scopes(machine: Machine, frame: Frame, site: CallSite | None) -> None:
    function = frame.code.function
    effects = permitted(function.attributes) & permitted(site.attributes if site else {})
    by_origin = any(
        (f"{v} arguments" in effects) != (f"{v} elsewhere" in effects) for v in ("reads", "writes")
    )
    scopes: list[Scope] = []
    tags, pointers = [], []
    for index, parameter in enumerate(function.parameters):
        claims = parameter.attributes | (site.argument_attributes[index] if site else {})
        pointer = frame.registers[parameter.name]
        if "returned" in claims:
            # The result's own attributes may make poison of it, and that breaks no promise.
            marked = apply_attributes(pointer, parameter.type, frame.result_attributes)
            scopes.append(ReturnedScope(f"%{parameter.name}", marked))
        if not isinstance(parameter.type, PointerType) or not isinstance(pointer, Scalar):
            continue
        if by_origin:
            pointer, tag = machine.tags.derive(pointer)
            tags.append(tag)
        if not _SCOPED.isdisjoint(claims):
            pointer, tag = machine.tags.derive(pointer)
            scopes += _parameter_scopes(machine, parameter, claims, pointer, tag)
        frame.registers[parameter.name] = pointer
        pointers.append((pointer, space_of(parameter.type), claims))
    if effects != EVERYTHING:
        # LangRef counts a byval copy as the caller's, so it is argument memory.
        own = FunctionScope(function.name, effects, machine.next_number, tags)
        scopes.append(own)
        if own.write_only:
            scopes.append(WriteOnlyScope(f"memory of @{function.name}", own.is_write_only))
        given = [pointer for pointer, _, _ in pointers]
        frame.scopes = tuple(  # so that recursion stays linear
            each
            for each in frame.scopes
            if not (isinstance(each, FunctionScope) and each.is_implied_by(own, machine, given))
        )
    frame.own_scopes = tuple(scopes)
    frame.scopes += frame.own_scopes
    for pointer, space, claims in pointers:
        if "writable" in claims and isinstance(count := claims.get("dereferenceable"), int):
            _check_writable(machine, frame, pointer, space, count)


def _parameter_scopes(
    machine: Machine, parameter: Parameter, claims: Attributes, pointer: Scalar, tag: int
) -> list[Scope]:
    ranges: Any = claims.get("initializes", ())
    if any(high - low > machine.limits.memory for low, high in ranges):
        raise LimitReached("initializes has more bytes than there may be (--max-memory)")
    name, space = f"%{parameter.name}", space_of(parameter.type)
    own = ParameterScope(name, pointer, tag, claims, machine.next_number)
    scopes: list[Scope] = [*(InitialisesScope(pointer, space, tag, *each) for each in ranges), own]
    if own.allowed & {"reads", "writes"} == {"writes"}:
        scopes.append(WriteOnlyScope(name, own.is_write_only))
    return scopes


def _check_writable(
    machine: Machine, frame: Frame, pointer: Scalar, space: int, count: int
) -> None:
    for access in validate(machine, pointer, space, count, "writable", writing=True):
        for scope in frame.own_scopes:
            if isinstance(scope, ParameterScope) and "noalias" in scope.claims:
                scope.accessed(machine, access)
