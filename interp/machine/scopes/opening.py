"""Which scopes the attributes of a call need."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from interp.ir import Attributes
from interp.machine.access import check_accessible
from interp.machine.call_site import Call
from interp.machine.effects import Effect, Use, permitted, permitted_through
from interp.machine.enforcing import of_argument
from interp.machine.frame import Activation, Frame
from interp.machine.machine import Machine
from interp.machine.pointers import space_of
from interp.machine.scopes.captures import CaptureScope, HiddenAddressScope
from interp.machine.scopes.function import FunctionScope, tells_arguments_apart
from interp.machine.scopes.initializes import InitializesScope
from interp.machine.scopes.noalias import NoAliasScope
from interp.machine.scopes.parameter import DeadScope, ModRefScope, PointerParameter, TagScope
from interp.machine.scopes.results import ReturnedScope, result_scopes
from interp.machine.scopes.write_only import WriteOnlyScope
from interp.machine.watching import Scope
from semantics.errors import LimitReached
from semantics.terms import TRUE
from semantics.types import PointerType
from semantics.values import Scalar

# The parameter attributes that `_parameter_scopes` knows.
_OF_POINTERS = frozenset(
    {"noalias", "readonly", "writeonly", "readnone", "nofree", "captures"}
    | {"dead_on_return", "dead_on_unwind", "initializes", "writable"}
)
# External code is never made to do what its declaration rules out, so that needs no check. These
# say more than that, and do.
_ALWAYS_CHECKED = frozenset(
    {"noalias", "dead_on_return", "dead_on_unwind", "initializes", "writable"}
    | {"allocsize", "allocalign", "nocreateundeforpoison"}
)
_ENDINGS = Effect.RETURN | Effect.UNWIND  # which are checked where the call ends


def open_scopes(machine: Machine, call: Call, activation: Activation, is_external: bool) -> None:
    """Retags the pointers in `call.arguments`, as Miri does, where a scope has to follow them."""
    has_body = isinstance(activation, Frame)
    if not machine.host.needs_watching(call):
        return
    checks_callee = has_body or not call.is_intrinsic and not machine.host.trusts_declaration(call)

    def to_check(of_callee: Attributes, of_site: Attributes) -> list[Attributes]:
        """A shim is its own truth, so nothing on its declaration counts."""
        if not checks_callee:
            names = of_callee.keys() & _ALWAYS_CHECKED if is_external else ()
            of_callee = {name: of_callee[name] for name in names}
        return [each for each in (of_callee, of_site) if each]

    of_function = to_check(*call.function_attributes)
    of_arguments = [to_check(*call.argument_attributes(at)) for at in range(len(call.arguments))]
    scopes = list(result_scopes(machine, call, of_function, of_arguments))
    if not (of_function or scopes or any(of_arguments)):
        return
    possible = Effect.ALL if has_body else machine.host.effects_of(call)
    effects = permitted(*of_function) | _ENDINGS | ~possible
    is_convergent = any("convergent" in each for each in call.function_attributes)
    if has_body and not effects & (Effect.READ | Effect.WRITE) and not is_convergent:
        effects &= ~Effect.SYNC  # it has no memory through which to reach another thread
    if has_body and call.callee and call.callee.linkage in ("internal", "private"):
        effects |= Effect.RECURSE  # external code can only call what it can name
    tags, pointers, writable = [], [], []
    for index, attributes in enumerate(of_arguments):
        name = _name(call, index, has_body)
        if any("returned" in each for each in attributes):
            scopes.insert(0, ReturnedScope(machine, call, index, name))
        pointer, type = call.arguments[index], call.type_of(index)
        if not isinstance(type, PointerType) or not isinstance(pointer, Scalar):
            continue
        if tells_arguments_apart(effects):
            pointer, tag = machine.tags.derive(pointer)
            tags.append(tag)
        if any(not _OF_POINTERS.isdisjoint(each) for each in attributes):
            pointer, tag = machine.tags.derive(pointer)
            parameter = PointerParameter(machine, name, pointer, tag, space_of(type))
            of_parameter = list(_parameter_scopes(call, index, parameter, attributes))
            scopes += of_parameter
            if any("writable" in each for each in attributes):
                writable.append((index, parameter, of_parameter))
        call.arguments[index] = pointer
        pointers.append(pointer)
    if effects != Effect.ALL:
        scopes += _function_scopes(machine, call, activation, effects, tags, pointers)
    activation.own_scopes = tuple(scopes)
    activation.scopes += tuple(each for each in scopes if each.is_watching)
    for index, parameter, of_parameter in writable:
        _store_back(call, index, parameter, of_parameter)


def _name(call: Call, index: int, has_body: bool) -> str:
    parameters = call.callee.parameters if call.callee and has_body else []
    if index < len(parameters):
        return f"%{parameters[index].name}"
    return f"argument {index + 1} of {call.label}"


def _function_scopes(
    machine: Machine,
    call: Call,
    activation: Activation,
    effects: Effect,
    tags: list[int],
    pointers: list[Scalar],
) -> Iterator[Scope]:
    """LangRef counts a byval copy as the caller's, so it is argument memory."""
    scope = FunctionScope(machine, call.label, effects, tags)
    activation.scopes = tuple(  # so that recursion stays linear
        each
        for each in activation.scopes
        if not (isinstance(each, FunctionScope) and each.is_implied_by(scope, pointers))
    )
    yield scope
    if scope.write_only:
        yield WriteOnlyScope(machine, f"memory of {call.label}", scope.is_write_only)


def _parameter_scopes(
    call: Call, index: int, parameter: PointerParameter, sets: list[Attributes]
) -> Iterator[Scope]:
    machine, allowed = parameter.machine, permitted_through(*sets)
    attributes: dict[str, Any] = {name: value for each in sets for name, value in each.items()}
    ranges: Any = [each.get("initializes", ()) for each in sets]
    for low, high in dict.fromkeys(one for each in ranges for one in each):
        if high - low > machine.limits.memory:
            raise LimitReached("initializes has more bytes than there may be (--max-memory)")
        yield InitializesScope(parameter, low, high)
    if Use.WRITE not in allowed or Use.FREE not in allowed:
        yield ModRefScope(parameter, allowed)
    if Use.WRITE in allowed and Use.READ not in allowed:
        yield WriteOnlyScope(machine, parameter.name, lambda a: parameter.is_base_of(a.provenance))
    if "noalias" in attributes:
        yield NoAliasScope(parameter, Use.WRITE not in allowed)
    if Use.CAPTURE not in allowed:
        is_new = machine.host.must_justify(call, index, "captures")
        yield CaptureScope(parameter, allowed, permitted_through(*sets, by_return=True), is_new)
    if Use.ADDRESS not in allowed and machine.host.must_justify(call, index, "captures"):
        known = of_argument(machine, call, index)
        is_tested = known.nonnull or known.dereferenceable or known.dereferenceable_or_null
        yield HiddenAddressScope(
            parameter, known.align, Use.ADDRESS_IS_NULL in allowed or bool(is_tested)
        )
    if "dead_on_return" in attributes or "dead_on_unwind" in attributes:
        limit = attributes.get("dead_on_return")
        yield DeadScope(parameter, "dead_on_return" in attributes, limit and int(limit))
    yield TagScope(parameter)


def _store_back(call: Call, index: int, parameter: PointerParameter, scopes: list[Scope]) -> None:
    """`writable` loads the bytes that are known to be dereferenceable, and stores them back."""
    machine, pointer = parameter.machine, parameter.pointer
    known = of_argument(machine, call, index)
    counts = (known.dereferenceable, TRUE), (known.dereferenceable_or_null, pointer.bits.any())
    for count, when in counts:
        if not count:
            continue
        for access in check_accessible(
            machine, pointer, parameter.space, count, "writable", True, when=when
        ):
            for watcher in machine.global_watchers:
                watcher.stored_back(access)
            for scope in scopes:
                if isinstance(scope, NoAliasScope | DeadScope):
                    scope.accessed(access)
