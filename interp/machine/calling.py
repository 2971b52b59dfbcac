"""The one path of a call: find the callee, pass the arguments, run it, and take its result."""

from __future__ import annotations

from collections.abc import Sequence

from interp.analysis.code import callee_name, listed_callees
from interp.ir import (
    CallSite,
    Function,
    GlobalRef,
    Instruction,
    MetadataOperand,
    Verbatim,
)
from interp.machine.access import check_access, copy
from interp.machine.allocating import allocate, release_slots
from interp.machine.call_site import Call
from interp.machine.control import jump
from interp.machine.effects import Effect, permitted
from interp.machine.enforcing import enforce, of_argument, of_result
from interp.machine.floats import relaxed_argument, relaxed_result, relaxes_floats
from interp.machine.frame import Activation, Frame
from interp.machine.machine import Machine, Runnable
from interp.machine.operands import value_of
from interp.machine.operations import rule_of
from interp.machine.pointers import address_in, allocation_id, pointees, pointer_to, space_of
from interp.machine.scopes.opening import open_scopes
from semantics.errors import LimitReached, Unsupported
from semantics.terms import FALSE, TRUE, any_of, const
from semantics.types import FunctionType, IntType, StructType, Type
from semantics.values import Scalar, Value

_HARMLESS_BUNDLES = frozenset({"funclet", "kcfi", "cfguardtarget"})
_UNSUPPORTED_PARAMETERS = frozenset({"inalloca", "preallocated", "swifterror"})


def call(machine: Machine, instruction: Instruction) -> Value | None:
    """`call` and `invoke`. A body gets a frame, and gives its result later, in `ret`."""
    resolved = _resolve(machine, instruction)
    if machine.host.has_body(resolved):
        _push_frame(machine, resolved, is_outermost=False)
        return None
    shim = machine.library.find(resolved) if machine.host.is_builtin(resolved) else None
    activation = Activation()
    if shim is None or not shim.checks_arguments:
        _pass_arguments(machine, resolved, activation)
    machine.callee = activation
    try:
        _begin(
            machine, resolved, activation, is_external=shim is None and not resolved.is_intrinsic
        )
        if (result := _run_without_body(machine, resolved, shim)) is None:
            return None
        if resolved.is_intrinsic and isinstance(result, tuple) and _is_rebuilt(instruction):
            result = tuple(map(machine.choices.use, result))
        return _finish(machine, activation, resolved.label, result, instruction.type)
    finally:
        machine.callee = None


def enter(machine: Machine, function: Function, arguments: Sequence[Value]) -> None:
    """Calls a function from outside the program."""
    for watcher in machine.global_watchers:
        arguments = [watcher.given(each) for each in arguments]
    _push_frame(machine, Call.from_outside(function, list(arguments)), is_outermost=True)


def ret(machine: Machine, instruction: Instruction) -> None:
    state = machine.state
    frame = state.frames[-1]
    function = frame.code.function
    value = value_of(machine, instruction.operands[0]) if instruction.operands else ()
    value = _finish(machine, frame, f"@{function.name}", value, function.result_type)
    if machine.observer is not None:
        machine.observer.returned(instruction, value)
    for watcher in machine.global_watchers if len(state.frames) == 1 else ():
        watcher.finished()
    state.frames.pop()
    if not state.frames:
        state.results = (value,)
        return
    caller = state.frames[-1]
    call_inst = caller.block.instructions[caller.index]
    if call_inst.name is not None:
        caller.registers[call_inst.name] = value
    if call_inst.opcode == "invoke":
        jump(machine, call_inst.labels[0])
    else:
        caller.index += 1


def _resolve(machine: Machine, instruction: Instruction) -> Call:
    site = instruction.call
    assert site is not None
    callee, address = machine.module.functions.get(callee_name(instruction)), None
    if callee is None and not _is_assembly(site):
        address = machine.require_noundef(value_of(machine, site.callee), "the called pointer")
        callee = _function_at(machine, address, space_of(site.callee.type))
        _check_callees(machine, instruction, address)
    if callee is not None and not callee.name.startswith("llvm."):
        _check_signature(machine, site, callee)
    for bundle, _ in site.bundles:
        if bundle not in _HARMLESS_BUNDLES and callee_name(instruction) != "llvm.assume":
            raise Unsupported(f'the operand bundle "{bundle}"')
    arguments = [
        () if isinstance(operand, MetadataOperand) else value_of(machine, operand)
        for operand in instruction.operands
    ]
    return Call(instruction, site, callee, arguments, address)


def _is_assembly(site: CallSite) -> bool:
    return isinstance(site.callee, Verbatim) and site.callee.text.startswith("asm")


def _function_at(machine: Machine, pointer: Scalar, space: int) -> Function | None:
    address, is_code = address_in(machine, pointer, space), FALSE
    for when, allocation in pointees(machine, allocation_id(pointer), address):
        hit = when & allocation.executable & allocation.offset_of(address).eq(0)
        function = machine.module.functions.get(allocation.name.removeprefix("@"))
        if allocation.kind != "function" or function is None:
            is_code |= hit
        elif machine.decide(hit):
            return function
    machine.ub_if(~is_code, "the called pointer is not a function")
    return None


def _check_callees(machine: Machine, instruction: Instruction, pointer: Scalar) -> None:
    listed: list[GlobalRef] = listed_callees(instruction, machine.module)
    if listed:
        addresses = [
            machine.require_noundef(value_of(machine, each), "a callee").bits for each in listed
        ]
        is_listed = any_of([pointer.bits.eq(each) for each in addresses])
        machine.ub_if(~is_listed, "the callee is not one of those that !callees lists")


def _check_signature(machine: Machine, site: CallSite, callee: Function) -> None:
    called, declared = site.signature, callee.signature
    if called != declared:
        # C's `f()` without a prototype is called as if it were variadic, or the other way round.
        passed = FunctionType(called.result, called.params[: len(declared.params)])
        is_complete = declared.variadic or len(site.argument_attributes) == len(declared.params)
        if not is_complete or passed != FunctionType(declared.result, declared.params):
            reason = f"@{callee.name} has type {declared} but is called as {called}"
            machine.host.mismatched_call(reason, _is_harmless(machine, called, callee))
    if (site.convention or "ccc") != (callee.convention or "ccc"):
        machine.stop("ub", f"@{callee.name} is called with another calling convention than its own")


def _is_harmless(machine: Machine, called: FunctionType, callee: Function) -> bool:
    """LangRef leaves a mismatch to the target. None minds a number that the callee ignores."""
    if not callee.blocks or callee.variadic or called.result != callee.result_type:
        return False
    users = machine.code(callee).users
    return len(called.params) >= len(callee.parameters) and all(
        passed == parameter.type
        or all(isinstance(type, IntType) and type.bits <= 64 for type in (passed, parameter.type))
        and not (parameter.attributes or parameter.name in users)
        for passed, parameter in zip(called.params, callee.parameters, strict=False)
    )


def _push_frame(machine: Machine, call: Call, is_outermost: bool) -> None:
    state, function = machine.state, call.callee
    assert function is not None
    if len(state.frames) >= machine.limits.depth:
        raise LimitReached(f"calls nest more than {machine.limits.depth} deep (--max-depth)")
    if "naked" in function.attributes:
        raise Unsupported("a naked function")
    caller = None if is_outermost else machine.site
    frame = Frame(machine.code(function), function.blocks[0], {}, caller)
    if state.frames:
        _check_recursion(machine, frame)
    _pass_arguments(machine, call, frame)
    if machine.observer is not None:
        call_inst = None if is_outermost else call.instruction
        machine.observer.entered(function, call_inst, call.arguments)
    frame.scopes = state.frames[-1].scopes if state.frames else ()
    state.frames.append(frame)
    machine.instruction = None
    _begin(machine, call, frame, is_external=False)
    named = len(function.parameters)
    frame.registers = dict(zip((p.name for p in function.parameters), call.arguments, strict=False))
    frame.extra_arguments = tuple(
        (call.type_of(index), call.arguments[index]) for index in range(named, len(call.arguments))
    )


def _check_recursion(machine: Machine, frame: Frame) -> None:
    """Holds the functions of a cycle to `norecurse`, and the cycle to the unroll bound."""
    frames, guard, function = machine.state.frames, machine.state.guard, frame.code.function
    below, running = frames[-1].callers, frames[-1].code.function
    frame.callers = below if running in below else below | {running}
    frame.recursion = 0, guard
    if function not in frame.callers:
        return
    for outer in reversed(frames):
        if "norecurse" in outer.code.function.attributes:
            machine.stop("ub", f"@{outer.code.function.name} recurses, against norecurse")
        if outer.code is frame.code:
            break
    depth, outer_guard = outer.recursion
    is_narrower = guard is not TRUE and outer_guard is not guard
    frame.recursion = depth + is_narrower, guard
    if is_narrower and not machine.may_iterate(depth + 1, "a recursion"):
        machine.leave_if(TRUE)


def _pass_arguments(machine: Machine, call: Call, activation: Activation) -> None:
    if relaxes_floats(call.instruction):
        activation.relaxing = call.instruction
        for index, value in enumerate(call.arguments):
            type = call.type_of(index)
            call.arguments[index] = relaxed_argument(machine, call.instruction, value, type)
    for index, value in enumerate(call.arguments):
        if not any(call.argument_attributes(index)):
            continue
        attributes, what = call.attributes_of(index), f"argument {index + 1} of {call.label}"
        for name in attributes.keys() & _UNSUPPORTED_PARAMETERS:
            raise Unsupported(f"the attribute {name}")
        value = enforce(
            machine, value, call.type_of(index), of_argument(machine, call, index), what
        )
        if "byval" in attributes:
            value = _copy_by_value(machine, call, index, value, what)
            activation.slots.append(allocation_id(value).ones)
        call.arguments[index] = value


def _copy_by_value(machine: Machine, call: Call, index: int, pointer: Value, what: str) -> Scalar:
    attributes, space = call.attributes_of(index), space_of(call.type_of(index))
    copied, align = attributes["byval"], attributes.get("align")
    assert isinstance(copied, Type)
    size = const(machine.offset_bits, machine.layout.alloc_size(copied))
    align = align if isinstance(align, int) else machine.layout.alignment(copied)
    source = check_access(machine, pointer, space, size, f"the copy of {what}", when=size.any())
    own = pointer_to(machine, allocate(machine, "byval", what, size, align, space), space)
    to = check_access(machine, own, space, size, what, writing=True, when=size.any())
    copy(machine, to, source)
    return own


def _begin(machine: Machine, call: Call, activation: Activation, is_external: bool) -> None:
    """Puts the attributes of the call in force."""
    of_callee, of_site = call.function_attributes
    activation.effects = permitted({} if call.is_intrinsic else of_callee, of_site)
    activation.result_attributes = of_result(machine, call)
    if not isinstance(activation, Frame):
        activation.scopes = machine.state.frames[-1].scopes
    open_scopes(machine, call, activation, is_external)


def _run_without_body(machine: Machine, call: Call, shim: Runnable | None) -> Value | None:
    if shim is not None:
        return shim.run(machine, call)
    if not call.is_intrinsic:
        return machine.host.call_external(call)
    rule = machine.rules.get(call.instruction) or rule_of(machine, call.instruction, call.name)
    if rule is None:
        raise Unsupported(f"the intrinsic {call.label}")
    return rule(machine, call.arguments)


def _is_rebuilt(call: Instruction) -> bool:
    """LLVM's reader makes an old intrinsic's named struct from a literal one, a use per member."""
    type = call.type
    is_old = isinstance(type, StructType) and (type.packed or type.name is not None)
    return is_old and all(each.type != type for each in call.operands)


def _finish(
    machine: Machine, activation: Activation, label: str, value: Value, type: Type
) -> Value:
    """The callee returns: its slots end, and its result is held to the attributes."""
    release_slots(machine, activation)
    if Effect.RETURN not in activation.effects:
        machine.stop("ub", f"{label} returns, against noreturn")
    for scope in activation.own_scopes:
        value = scope.returned(value)
    if activation.relaxing is not None:
        value = relaxed_result(machine, activation.relaxing, value, isinstance(activation, Frame))
    return enforce(machine, value, type, activation.result_attributes, f"the result of {label}")
