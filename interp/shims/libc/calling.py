"""How libc is declared and called. Its functions take and give plain values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from interp.exec.plain import Box, Leave, Loose, assemble, float_of, is_real, tighten
from interp.exec.process import Process
from interp.exec.regions import Pointer
from interp.ir import Instruction
from interp.machine import varargs
from interp.shims import STANDARD, Builtin, Library
from semantics.encoding import leaf_types, poison_value
from semantics.errors import Unsupported
from semantics.rules import intrinsic_base
from semantics.terms import FALSE, TRUE
from semantics.types import I64, PTR, VOID, IntType, StructType, Type
from semantics.values import Value, leaves

if TYPE_CHECKING:
    from interp.machine.calls import Call
    from interp.machine.machine import Machine

F = TypeVar("F", bound=Callable[..., Any])

POINTER_LETTERS = "prwmka"


@dataclass(frozen=True, slots=True)
class Routine:
    """`signature` has a letter for the result, a colon, and one for each parameter.

    v is void, i a signed integer, u an unsigned one, and f a float or a double. A pointer is r if
    it is read through, w if written, m if both, p if neither, k if read and perhaps stored in the
    next argument, and a if anything may happen. After `...` comes the letter of the pointers there.
    The result t is a struct of two numbers.

    One that raises `Leave` is replaced by the machine's own function of that name.
    """

    run: Callable[..., Any]
    signature: str
    is_pure: bool  # it takes no process

    @property
    def parameters(self) -> str:
        return self.signature[2:].partition("...")[0]

    @property
    def rest(self) -> str:
        return self.signature.partition("...")[2]

    @property
    def is_pair(self) -> bool:
        return self.signature[0] == "t"

    def fits(self, call: Instruction) -> bool:
        types = [call.type, *(operand.type for operand in call.operands)]
        letters = self.signature[0] + self.parameters
        is_complete = len(types) == len(letters) or bool(self.rest) and len(types) > len(letters)
        return is_complete and all(map(_fits, letters, types))


ROUTINES: dict[str, Routine] = {}


def define(signature: str, *names: str, pure: bool = False) -> Callable[[F], F]:
    def register(run: F) -> F:
        ROUTINES.update(dict.fromkeys(names, Routine(run, signature, pure)))
        return run

    return register


def routine_for(name: str, call: Instruction) -> Routine | None:
    routine = ROUTINES.get(intrinsic_base(name))
    return routine if routine is not None and routine.fits(call) else None


def _fits(letter: str, type: Type) -> bool:
    if letter in POINTER_LETTERS:
        return type is PTR
    if letter in "iu":
        return isinstance(type, IntType)
    if letter == "t":
        fields = type.fields if isinstance(type, StructType) else ()
        return len(fields) == 2 and all(is_real(each) or each is I64 for each in fields)
    return is_real(type) if letter == "f" else type is VOID


class Arguments:
    """Those that `...` took."""

    def __init__(self, process: Process, types: Sequence[Type], values: Sequence[Loose]) -> None:
        self.process, self._pending = process, zip(types, values, strict=True)
        self.strings: list[tuple[Pointer, int]] = []  # that were read, with their lengths

    def take(self, type: Type) -> Loose:
        given, value = next(self._pending, (None, None))
        if given is None:
            self.process.undefined("has fewer arguments than its format asks for")
        if given is not type:
            self.process.undefined(f"is given {given} where its format asks for {type}")
        return _defined(self.process, value.leaf, type) if isinstance(value, Box) else value


class ListedArguments(Arguments):
    """Those of a `va_list`."""

    def __init__(self, process: Process, list: Pointer) -> None:
        super().__init__(process, (), ())
        self._cursor = varargs.cursor_of(process.machine, process.value(list))

    def take(self, type: Type) -> Loose:
        value, self._cursor = varargs.argument_at(self.process.machine, self._cursor, type)
        return _defined(self.process, value, type)


def library_for(process: Process) -> Library:
    """Each routine as a built-in function of the machine."""
    library = Library()
    library.update(dict.fromkeys(ROUTINES, Builtin(partial(_call, process), ".*")))
    return library


def _call(process: Process, machine: Machine, call: Call) -> Value | None:
    routine, result_type = routine_for(call.name, call.instruction), call.instruction.type
    if routine is None:
        raise Unsupported(f"a call to @{call.name} with the type {call.site.signature}")
    process.calling = call.name
    if call.name.startswith("llvm.") and _has_poison(machine, call):
        return poison_value(result_type, machine.layout)
    types = [operand.type for operand in call.instruction.operands]
    arguments: list[Any] = [] if routine.is_pure else [process]
    for letter, value, type in zip(routine.parameters, call.arguments, types, strict=False):
        given = _defined(process, value, type)
        arguments.append(given & (1 << machine.layout.bits(type)) - 1 if letter == "u" else given)
    if routine.rest:
        count = len(routine.parameters)
        boxes = [Box(next(leaves(value), None)) for value in call.arguments[count:]]
        arguments.append(Arguments(process, types[count:], boxes))
    try:
        result = routine.run(*arguments)
    except Leave:
        return STANDARD[call.name].run(machine, call)
    results = zip(result if routine.is_pair else [result], leaf_types(result_type), strict=False)
    found = [tighten(each, type, machine.layout.bits(type)) for each, type in results]
    return assemble(result_type, found)


def _has_poison(machine: Machine, call: Call) -> bool:
    """An intrinsic passes poison on, where a function would have undefined behaviour."""
    given = list(leaves(tuple(call.arguments)))
    if any(leaf.poison.any() is TRUE for leaf in given):
        return True
    if any(leaf.poison is not FALSE or leaf.bits.value is None for leaf in given):
        raise Unsupported(f"@{call.name} of undef")
    return False


def _defined(process: Process, value: Value | None, type: Type) -> Loose:
    what = f"an argument of @{process.calling}"
    if value is None:
        value = poison_value(type, process.machine.layout)
    if type is PTR:
        return process.pointer(value, what)
    bits = process.machine.definite(value, what).bits
    return float_of(bits.ones, bits.width) if is_real(type) else bits.signed
