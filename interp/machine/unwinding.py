"""Exceptions: leaving frames until a landing pad takes one, and `resume`.

An exception is the pointer that a landing pad gives. Whether it has a clause's type is for the
personality routine to say, so the host is asked.
"""

from __future__ import annotations

from collections.abc import Iterator

from interp.ir import Aggregate, Instruction, Operand
from interp.machine.allocating import release_slots
from interp.machine.approximations import of_source
from interp.machine.control import jump
from interp.machine.effects import Effect
from interp.machine.frame import Activation
from interp.machine.machine import Machine, PathEnded
from interp.machine.operands import value_of
from interp.machine.pointers import allocation_id
from semantics.errors import Unsupported
from semantics.terms import FALSE, TRUE, Term, any_of, const, ite
from semantics.types import ArrayType, IntType, PointerType, StructType
from semantics.values import Scalar, Value

_SELECTOR_BITS = 32
# "Restrictions" in LLVM's ExceptionHandling.rst: after inlining, a pad also gets its caller's.
_UNPREPARED_PAD = of_source(
    "an exception passes a landing pad that does not test its selector, and LLVM may enter it"
)


def throw_if(machine: Machine, when: Term, exception: Scalar) -> None:
    """The callee without a body that is running unwinds, on a path of its own."""
    if when is TRUE:
        throw(machine, exception)
        machine.forks.append(machine.state)
        raise PathEnded
    if when is not FALSE:
        with machine.forked(when):
            throw(machine, exception)


def throw(machine: Machine, exception: Scalar) -> None:
    """Unwinds from the current instruction, and leaves the path at the landing pad."""
    callee, machine.callee = machine.callee, None
    instruction = machine.instruction
    try:
        if callee is not None:
            _leave(machine, callee, "the callee")
        _unwind(machine, exception)
    finally:
        machine.callee, machine.instruction = callee, instruction


def resume(machine: Machine, instruction: Instruction) -> None:
    value = value_of(machine, instruction.operands[0])
    exception = value[0] if isinstance(value, tuple) and value else value
    if not isinstance(exception, Scalar) or exception.provenance is None:
        raise Unsupported(f"resume of {instruction.operands[0].type}")
    _unwind(machine, machine.require_noundef(exception, "the exception of resume"))


def type_id(type_info: Scalar) -> Term:
    """The selector of a `catch` clause, as `llvm.eh.typeid.for` gives it."""
    return allocation_id(type_info).resize(_SELECTOR_BITS) + 1


def select_clause(machine: Machine, pad: Instruction, exception: Scalar) -> tuple[Term, Term]:
    """Whether a `catch` or `filter` clause takes the exception, and the selector."""
    is_taken, selector = FALSE, const(_SELECTOR_BITS, 0)
    for kind, operand in zip(pad.clauses, pad.operands, strict=True):
        types = list(_type_infos(machine, operand))
        matches = any_of([_matches(machine, exception, each) for each in types])
        if kind == "catch":
            takes, own = matches, type_id(types[0])
        else:
            takes, own = ~matches, const(_SELECTOR_BITS, -1)
        selector, is_taken = ite(~is_taken & takes, own, selector), is_taken | takes
        if is_taken is TRUE:
            break
    return is_taken, selector


def landing_pad(machine: Machine, invoke: Instruction, depth: int = -1) -> Instruction:
    """That of an `invoke` in the frame at that depth."""
    block = machine.state.frames[depth].code.blocks[invoke.labels[1]]
    pad = next(each for each in block.instructions if each.opcode != "phi")
    if pad.opcode != "landingpad":
        raise Unsupported(f"unwinding to a {pad.opcode}")
    return pad


def _unwind(machine: Machine, exception: Scalar) -> None:
    frames = machine.state.frames
    while frames:
        frame = frames[-1]
        machine.instruction = instruction = frame.block.instructions[frame.index]
        if instruction.opcode == "invoke":
            pad = landing_pad(machine, instruction)
            is_taken, selector = select_clause(machine, pad, exception)
            if is_taken is TRUE or "cleanup" in pad.flags:
                _land(machine, instruction, pad, exception, selector)
                return
            if is_taken is not FALSE:
                with machine.forked(is_taken):
                    _land(machine, instruction, pad, exception, selector)
            if not frame.code.tests_selector:
                machine.approximate(_UNPREPARED_PAD)
        _leave(machine, frame, f"@{frame.code.function.name}")
        if len(frames) == 1:
            machine.host.uncaught(exception)
            break
        frames.pop()
    raise PathEnded


def _leave(machine: Machine, activation: Activation, label: str) -> None:
    if Effect.UNWIND not in activation.effects:
        machine.stop("ub", f"{label} unwinds, against nounwind")
    release_slots(machine, activation)
    for scope in activation.own_scopes:
        scope.unwound()


def _land(
    machine: Machine, invoke: Instruction, pad: Instruction, exception: Scalar, selector: Term
) -> None:
    match pad.type:
        case StructType(fields=(PointerType(space=0), IntType(bits))):
            value: Value = exception, Scalar(selector.sext(_SELECTOR_BITS + bits).trunc(bits))
        case _:
            raise Unsupported(f"a landing pad of type {pad.type}")
    jump(machine, invoke.labels[1])
    frame = machine.state.frames[-1]
    if machine.observer is not None:
        machine.observer.executed(pad, value)
    frame.registers[pad.name or ""] = value
    frame.index += 1


def _type_infos(machine: Machine, clause: Operand) -> Iterator[Scalar]:
    if isinstance(clause, Aggregate):
        values: Value = tuple(value_of(machine, each) for each in clause.members)
    else:
        values = value_of(machine, clause)
    for each in values if isinstance(clause.type, ArrayType) else [values]:  # type: ignore[union-attr]
        if not isinstance(each, Scalar) or each.provenance is None:
            raise Unsupported(f"a landing pad clause of type {clause.type}")
        yield machine.require_noundef(each, "the type of a landing pad clause")


def _matches(machine: Machine, exception: Scalar, type_info: Scalar) -> Term:
    return TRUE if type_info.bits.value == 0 else machine.host.catches(exception, type_info)
