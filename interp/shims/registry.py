"""The one table of intrinsics and library functions, and the three ways to write an entry."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any, TypeVar

from interp.ir import Verbatim
from interp.machine.call_site import Call
from interp.machine.machine import Machine
from interp.shims.files import Failure
from interp.shims.library_call import MOVED, Declined, Entered, LibraryCall, Typed
from interp.shims.process import Process
from interp.shims.signatures import Signature
from semantics.rules import intrinsic_base
from semantics.terms import Term
from semantics.types import PointerType, Type
from semantics.values import Value

F = TypeVar("F", bound=Callable[..., Any])
Run = Callable[[Machine, Call], "Value | None"]  # gives None if it moved control itself

_RUST_PREFIX = re.compile(r"^_RNvC\w+_7___rustc\d+_")  # differs from one rustc to the next
_EMPTY_ASSEMBLY = re.compile(r'asm[a-z ]*""\s*,\s*"(=[rx],0(?=[,"]))?')


@dataclass(frozen=True)
class Shim:
    notation: str
    run: Run
    checks_arguments: bool = False  # it holds its arguments to their attributes itself
    needs_process: bool = False
    is_c_function: bool = False  # all its pointers are in one address space

    @cached_property
    def signature(self) -> Signature:
        return Signature.parse(self.notation)


SHIMS: dict[str, list[Shim]] = {}
# What the library's own global variables hold at the start.
VARIABLES: dict[str, Callable[[Process], Value]] = {}
# Functions that call back into the program are written in IR. By name, the file that has one.
DEFINITIONS: dict[str, str] = {}


def define(notation: str, *names: str, checks_arguments: bool = False) -> Callable[[F], F]:
    """For a function of the machine and the call."""
    return _adding(names, lambda run: Shim(notation, run, checks_arguments))


def over_terms(notation: str, *names: str) -> Callable[[F], F]:
    """For a function of a `LibraryCall` and the arguments, with a defined term for each number."""
    return _adding(names, partial(_c_function, notation, False))


def in_process(notation: str, *names: str) -> Callable[[F], F]:
    """The same with Python's integers, for one that is only there if the host has a process."""
    return _adding(names, partial(_c_function, notation, True))


def _adding(names: tuple[str, ...], make: Callable[[F], Shim]) -> Callable[[F], F]:
    def add(function: F) -> F:
        shim = make(function)
        for name in names:
            SHIMS.setdefault(name, []).append(shim)
        return function

    return add


def _c_function(notation: str, needs_process: bool, function: Callable[..., Any]) -> Shim:
    def run(machine: Machine, call: Call) -> Value | None:
        c = LibraryCall(machine, call, process_of(machine))
        try:
            result = function(c, *c.arguments(shim.signature, needs_process))
            return None if result is MOVED else c.result(result)
        except Declined:
            return machine.host.call_external(call)
        except Entered:
            return None
        except Failure as failure:
            c.set_errno(failure.number)
            return c.result(None if shim.signature.result == "ptr" else -1)

    shim = Shim(notation, run, needs_process=needs_process, is_c_function=True)
    return shim


class Library:
    """The shims as one host has them."""

    def __init__(self) -> None:
        self.process: Process | None = None

    def find(self, call: Call) -> Shim | None:
        instruction = call.instruction
        types = [operand.type for operand in instruction.operands]
        name = call.name or _assembly_name(call)
        return _find(name, self.process is not None, instruction.type, *types)


def _assembly_name(call: Call) -> str:
    """Inline assembly without instructions only hides something from the optimiser."""
    callee = call.site.callee
    found = isinstance(callee, Verbatim) and _EMPTY_ASSEMBLY.match(callee.text)
    return f'asm "{found[1] or ""}"' if found else ""


@lru_cache(maxsize=1024)
def _find(name: str, has_process: bool, result: Type, *arguments: Type) -> Shim | None:
    spaces = {type.space for type in (result, *arguments) if isinstance(type, PointerType)}
    for shim in SHIMS.get(name) or SHIMS.get(plain_name(name), []):
        is_there = (has_process or not shim.needs_process) and not (
            shim.is_c_function and len(spaces) > 1
        )
        if is_there and shim.signature.fits(result, arguments):
            return shim
    return None


def is_provided(name: str) -> bool:
    """Whether a process has a function or a variable of that name, without any module."""
    return plain_name(name) in SHIMS or name in VARIABLES


def process_of(machine: Machine) -> Process | None:
    return machine.library.process if isinstance(machine.library, Library) else None


def call_library(c: LibraryCall, name: str, result: Type, *arguments: Typed) -> Value | None:
    """One function of the library calls another."""
    machine, call = c.machine, c.other_call(name, result, arguments)
    shim = machine.library.find(call)
    return machine.host.call_external(call) if shim is None else shim.run(machine, call)


def plain_name(name: str) -> str:
    """Without an intrinsic's types, the mangling of Rust's allocator, or Darwin's suffix."""
    return intrinsic_base(_RUST_PREFIX.sub("", name).removesuffix("$UNIX2003"))


def integer(machine: Machine, call: Call, index: int) -> Term:
    """An argument that must be one defined value."""
    return machine.require_noundef(
        call.arguments[index], f"argument {index + 1} of @{call.name}"
    ).bits
