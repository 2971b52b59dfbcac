"""Finding what a call goes to: a body, an intrinsic, a library function or unknown code."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from interp.analysis.code import callee_name
from interp.ir import Attributes, CallSite, Function, Instruction, MetadataOperand, Verbatim
from interp.machine.frames import enter
from interp.machine.operations import rule_of
from interp.machine.pointers import address_in, number_of, space_of, targets
from interp.machine.value_attributes import enforce, result_attributes_of, value_attributes
from semantics.errors import Unsupported
from semantics.terms import FALSE
from semantics.types import FunctionType, IntType, Type
from semantics.value_attributes import ValueAttributes
from semantics.values import Scalar, Value

if TYPE_CHECKING:
    from interp.machine.machine import Machine

_HARMLESS_BUNDLES = frozenset({"funclet", "kcfi", "cfguardtarget"})


@dataclass(frozen=True, slots=True)
class Call:
    """A call to something without a body. `callee` is None if only its address is known."""

    instruction: Instruction
    site: CallSite
    callee: Function | None
    arguments: list[Value]
    address: Scalar | None = None

    @property
    def name(self) -> str:
        return self.callee.name if self.callee else ""

    def type_of(self, index: int) -> Type:
        return self.instruction.operands[index].type

    def declared(self, index: int) -> Attributes:
        parameters = self.callee.parameters if self.callee else []
        return parameters[index].attributes if index < len(parameters) else {}

    def claims(self, index: int) -> Attributes:
        return self.declared(index) | self.site.argument_attributes[index]

    def marks(self, index: int) -> ValueAttributes:
        return value_attributes(self.declared(index), self.site.argument_attributes[index])


def call(machine: Machine, instruction: Instruction) -> Value | None:
    site = instruction.call
    assert site is not None
    callee, address = machine.module.functions.get(callee_name(instruction)), None
    if callee is None:
        callee, address = _find_callee(machine, site)
        if "callees" in instruction.metadata and machine.environment is None:
            machine.unchecked("!callees")
    is_intrinsic = callee is not None and callee.name.startswith("llvm.")
    if callee is not None and not is_intrinsic:
        _check_signature(machine, site, callee)
    for bundle, _ in site.bundles:
        if bundle not in _HARMLESS_BUNDLES and callee_name(instruction) != "llvm.assume":
            raise Unsupported(f'the operand bundle "{bundle}"')
    arguments = [
        () if isinstance(operand, MetadataOperand) else machine.operand(operand)
        for operand in instruction.operands
    ]
    if callee is not None and callee.blocks:
        enter(machine, callee, arguments, instruction)
        return None
    return _call_without_body(machine, Call(instruction, site, callee, arguments, address))


def _call_without_body(machine: Machine, call: Call) -> Value | None:
    instruction, name = call.instruction, call.name
    label = f"@{name}" if name else "an indirect call"
    builtin = machine.library.find(call)
    if builtin is None or not builtin.checks_arguments:
        for index, argument in enumerate(call.arguments):
            what = f"argument {index + 1} of {label}"
            call.arguments[index] = enforce(
                machine, argument, call.type_of(index), call.marks(index), what
            )
    result: Value | None
    if builtin is not None:
        result = builtin.run(machine, call)
    elif name.startswith("llvm."):
        rule = machine.rules.get(instruction) or rule_of(machine, instruction, name)
        if rule is None:
            raise Unsupported(f"the intrinsic {label}")
        result = rule(machine, call.arguments)
    elif machine.environment is not None:
        result = machine.environment.call(call)
    else:
        result = machine.world.call_unknown(machine, call)
    if result is None:
        return None
    if "noreturn" in call.site.attributes and machine.environment is None:
        machine.stop("ub", f"{label} returns, against noreturn")
    marks = result_attributes_of(machine, instruction, call.callee, call.arguments)
    return enforce(machine, result, instruction.type, marks, f"the result of {label}")


def _find_callee(machine: Machine, site: CallSite) -> tuple[Function | None, Scalar]:
    if isinstance(site.callee, Verbatim):
        raise Unsupported(site.callee.what)
    pointer = machine.definite(machine.operand(site.callee), "the called pointer")
    address = address_in(machine, pointer, space_of(site.callee.type))
    is_code = FALSE
    for when, allocation in targets(machine, number_of(pointer), address):
        hit = when & allocation.executable & allocation.offset_of(address).eq(0)
        function = machine.module.functions.get(allocation.name.removeprefix("@"))
        if allocation.kind != "function" or function is None:
            is_code |= hit
        elif machine.decide(hit):
            return function, pointer
    machine.ub_if(~is_code, "the called pointer is not a function")
    return None, pointer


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


def _check_signature(machine: Machine, site: CallSite, callee: Function) -> None:
    called, declared = site.signature, callee.signature
    if called != declared:
        # C's `f()` without a prototype is called as if it were variadic, or the other way round.
        passed = FunctionType(called.result, called.params[: len(declared.params)])
        is_complete = declared.variadic or len(site.argument_attributes) == len(declared.params)
        if not is_complete or passed != FunctionType(declared.result, declared.params):
            mismatch = f"@{callee.name} has type {declared} but is called as {called}"
            if machine.environment is not None or not _is_harmless(machine, called, callee):
                machine.stop("ub", mismatch)
            machine.note(f"{mismatch}; it uses no argument that differs, so the call is allowed")
    if (site.convention or "ccc") != (callee.convention or "ccc"):
        machine.stop("ub", f"@{callee.name} is called with another calling convention than its own")
