"""What a function may do with a pointer parameter, and to other memory, found without running it.

A body is looked at only if a question leads to it. A call through a pointer may do anything.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias, TypeVar

from interp.analysis.code import Code, callee_name
from interp.analysis.escapes import is_private
from interp.ir import Expression, Function, GlobalRef, Instruction, Keyword, Local, Number, Operand
from interp.machine.call_site import Call
from interp.machine.effects import Effect, Use, permitted
from interp.machine.machine import Machine
from interp.shims import Library
from interp.shims.signatures import Signature
from semantics.rules import is_pure_intrinsic
from semantics.types import ByteType, PointerType, Type

T = TypeVar("T")
# Where a pointer comes from: the parameter of that number, or one of these.
LOCAL, GLOBAL, CONSTANT, LOADED = range(-4, 0)  # local: allocated during the call
Roots: TypeAlias = frozenset[int]

_ON_OPERANDS = {
    "load": [Use.READ],
    "store": [Use.CAPTURE, Use.WRITE],
    "atomicrmw": [Use.READ | Use.WRITE, Use.CAPTURE],
    "cmpxchg": [Use.READ | Use.WRITE, Use.NONE, Use.CAPTURE],
    "va_arg": [Use.READ | Use.WRITE],
    "ptrtoint": [Use.ADDRESS | Use.READ_PROVENANCE],
    "resume": [Use.ALL],
}
_LOADS = ("load", "inttoptr", "atomicrmw", "cmpxchg", "va_arg", "landingpad")


@dataclass(frozen=True, slots=True)
class Flow:
    """What becomes of a pointer. Once it is captured, loaded pointers may be copies of it."""

    uses: Use = Use.NONE
    is_returned: bool = False


@dataclass(frozen=True, slots=True)
class Summary:
    """What a function does other than through its parameters."""

    to_globals: Use = Use.NONE
    to_constants: Use = Use.NONE
    to_loaded: Use = Use.NONE
    effects: Effect = Effect.NONE  # those that are no access to the program's memory
    returns: Roots = frozenset()


_HIDDEN = Effect.WRITE_ERRNO | Effect.WRITE_INACCESSIBLE | Effect.SYNC
_OF_VOLATILE = Effect.READ_INACCESSIBLE | Effect.WRITE_INACCESSIBLE | Effect.SYNC
_ANY_FLOW = Flow(Use.ALL, True)
_ANY_SUMMARY = Summary(
    Use.ACCESS, Use.ACCESS, Use.ACCESS, _HIDDEN | _OF_VOLATILE, frozenset({LOADED})
)


class Summaries:
    def __init__(self, machine: Machine, library: Library) -> None:
        self.machine, self.module, self.library = machine, machine.module, library
        self.private_slots = cache(_private_slots)
        self._known: dict[Hashable, Any] = {}
        self._readers: dict[Hashable, dict[Hashable, Callable[[], object]]] = {}
        self._pending: dict[Hashable, Callable[[], object]] = {}
        self._running: tuple[Hashable, Callable[[], object]] | None = None

    def of_parameter(self, function: Function, index: int) -> Flow:
        def compute() -> Flow:
            uses, is_returned = Use.NONE, False
            for user, use in self.uses(
                self.machine.code(function), function.parameters[index].name
            ):
                uses, is_returned = uses | use, is_returned or user.opcode == "ret"
            return Flow(uses, is_returned)

        return self._solve((function, index), Flow(), compute)

    def of_function(self, function: Function) -> Summary:
        return self._solve(
            function, Summary(), lambda: self._summarise(self.machine.code(function))
        )

    def uses(self, code: Code, pointer: str) -> Iterator[tuple[Instruction, Use]]:
        """Each instruction that is given a pointer based on that one, and what it does with it."""
        names, slots = [pointer], self.private_slots(code)
        seen = set(names)
        for name in names:
            for user in dict.fromkeys(code.users.get(name, ())):
                for at, operand in enumerate(user.operands):
                    if type(operand) is not Local or operand.name != name:
                        continue
                    derived: list[str | None] = []
                    if (
                        user.opcode == "store"
                        and not at
                        and (slot := _slot(slots, user.operands[1]))
                    ):
                        derived = [each.name for each in code.users[slot] if each.opcode == "load"]
                    else:
                        flow = self.of_operand(user, at)
                        yield user, flow.uses
                        derived = [user.name] * flow.is_returned
                    fresh = [each for each in derived if each is not None and each not in seen]
                    seen.update(fresh)
                    names += fresh

    def of_operand(self, user: Instruction, index: int) -> Flow:
        """`is_returned` says that the instruction's result may be based on it."""
        if not _may_point(user.operands[index].type):
            return Flow()
        if user.call is None:
            if user.opcode in _ON_OPERANDS:
                uses = _ON_OPERANDS[user.opcode][index]
                return Flow(uses | Use.ADDRESS if _is_volatile(user) else uses)
            return Flow(Use.NONE, _may_point(user.type))
        callee = self._callee(user)
        if "byval" in user.call.argument_attributes[index]:
            return Flow(Use.READ)
        if callee is not None and callee.blocks:
            if index >= len(callee.parameters):
                return Flow(Use.CAPTURE)
            is_copied = "byval" in callee.parameters[index].attributes
            return Flow(Use.READ) if is_copied else self.of_parameter(callee, index)
        if (signature := self.signature(user)) is not None:
            formal = signature.parameter(index, len(user.operands))
            uses = formal.uses | (Use.WRITE if Use.FREE in formal.uses else Use.NONE)
            uses &= Use.ALL if _may_keep(user, signature) else Use.ACCESS
            return Flow(uses | Use.ADDRESS if _is_volatile(user) else uses, formal.is_returned)
        return Flow(Use.NONE, True) if is_pure_intrinsic(callee_name(user)) else _ANY_FLOW

    def of_call(self, call: Instruction) -> Summary:
        assert call.call is not None
        callee = self._callee(call)
        if callee is not None and callee.blocks:
            return self.of_function(callee)
        if callee is None or (signature := self.signature(call)) is None:
            return Summary() if is_pure_intrinsic(callee_name(call)) else _ANY_SUMMARY
        effects = signature.effects
        if "allocates" not in signature.words and Effect.FREE not in effects:
            effects &= permitted(callee.attributes, call.call.attributes)  # which are trusted
        loaded = Use.READ | Use.WRITE if "indirect" in signature.words else Use.NONE
        loaded |= Use.FREE if "frees" in signature.words else Use.NONE
        is_derived = any(each.is_returned for each in signature.parameters) and not loaded
        returns = [LOCAL] if "allocates" in signature.words else [] if is_derived else [LOADED]
        return Summary(to_loaded=loaded, effects=effects & _HIDDEN, returns=frozenset(returns))

    def signature(self, call: Instruction) -> Signature | None:
        """That of the shim which runs the call, if one does."""
        assert call.call is not None
        callee = self._callee(call)
        if callee is None or callee.blocks:
            return None
        made = Call(call, call.call, callee, [])
        shim = self.library.find(made) if self.machine.host.is_builtin(made) else None
        return shim.signature if shim else None

    def _callee(self, call: Instruction) -> Function | None:
        return self.module.functions.get(callee_name(call))

    def _solve(self, key: Hashable, least: T, compute: Callable[[], T]) -> T:
        """Each answer starts at its least, and is worked out again when one that it read grows."""
        if key not in self._known:
            self._known[key], self._pending[key] = least, compute
        if self._running is not None:
            self._readers.setdefault(key, {})[self._running[0]] = self._running[1]
        else:
            while self._pending:
                self._running = each, again = self._pending.popitem()
                if (found := again()) != self._known[each]:
                    self._known[each] = found
                    self._pending = self._readers.get(each, {}) | self._pending
            self._running, self._readers = None, {}
        answer: T = self._known[key]
        return answer

    def _summarise(self, code: Code) -> Summary:
        roots, done = self._roots(code), dict.fromkeys((GLOBAL, CONSTANT, LOADED), Use.NONE)
        effects, returns = Effect.NONE, set()
        for each in code.function.instructions():
            for at, operand in enumerate(each.operands):
                for root in self._roots_of(operand, roots) & done.keys():
                    done[root] |= self.of_operand(each, at).uses & Use.ACCESS
            if _is_volatile(each):
                effects |= Effect.SYNC if each.call else _OF_VOLATILE
            if not {"unordered", "monotonic"}.issuperset(each.orderings):
                effects |= Effect.NONE if each.syncscope == "singlethread" else Effect.SYNC
            if each.call is not None:
                inner = self.of_call(each)
                done[GLOBAL] |= inner.to_globals
                done[CONSTANT] |= inner.to_constants
                done[LOADED] |= inner.to_loaded
                effects |= inner.effects
            elif each.opcode == "va_arg":
                done[LOADED] |= Use.READ
            elif each.opcode == "ret" and each.operands:
                returns |= {root for root in self._roots_of(each.operands[0], roots) if root < 0}
        return Summary(done[GLOBAL], done[CONSTANT], done[LOADED], effects, frozenset(returns))

    def _roots(self, code: Code) -> dict[str, Roots]:
        function, slots = code.function, self.private_slots(code)
        roots = {each.name: frozenset([at]) for at, each in enumerate(function.parameters)}
        makers = [each for each in function.instructions() if each.name and _may_point(each.type)]
        for each in makers:
            name, made = each.name or "", set[int]()
            if each.opcode == "load" and (slot := _slot(slots, each.operands[0])):
                for store in (user for user in code.users[slot] if user.opcode == "store"):
                    given = store.operands[0]
                    made |= self._roots_of(given, roots) if _may_point(given.type) else {LOADED}
            elif each.opcode == "alloca" or each.opcode in _LOADS:
                made = {LOCAL if each.opcode == "alloca" else LOADED}
            else:
                made = set(self.of_call(each).returns if each.call else ())
                for at, operand in enumerate(each.operands):
                    made |= (
                        self._roots_of(operand, roots)
                        if self.of_operand(each, at).is_returned
                        else set()
                    )
            if not made <= (old := roots.get(name, frozenset())):
                roots[name] = old | made
                for user in code.users.get(name, ()):
                    if user.opcode == "store" and (slot := _slot(slots, user.operands[1])):
                        makers += [load for load in code.users[slot] if _may_point(load.type)]
                    elif user.name and _may_point(user.type):
                        makers.append(user)
        return roots

    def _roots_of(self, operand: Operand, roots: dict[str, Roots]) -> Roots:
        if isinstance(operand, Keyword) or not _may_point(operand.type):
            return frozenset()
        if isinstance(operand, Local):
            return roots.get(operand.name, frozenset())
        if isinstance(operand, Expression) and operand.instruction.opcode == "getelementptr":
            return self._roots_of(operand.instruction.operands[0], roots)
        if not isinstance(operand, GlobalRef):
            return frozenset({LOADED})
        variable = self.module.variables.get(operand.name)
        return frozenset({CONSTANT if variable is not None and variable.constant else GLOBAL})


def _is_volatile(access: Instruction) -> bool:
    if callee_name(access).startswith(("llvm.memcpy", "llvm.memmove", "llvm.memset")):
        return not isinstance(flag := access.operands[-1], Number) or flag.bits != 0
    return "volatile" in access.flags


def _may_keep(call: Instruction, signature: Signature) -> bool:
    """As `strtol` cannot, when it is given nowhere to store a pointer."""
    count = len(call.operands)
    return not signature.words.isdisjoint(("state", "indirect", "io")) or any(
        Use.WRITE in signature.parameter(at, count).uses and not isinstance(each, Keyword)
        for at, each in enumerate(call.operands)
    )


def _private_slots(code: Code) -> frozenset[str]:
    """Those that are only loaded and stored whole, so that a load gives what some store wrote."""
    return frozenset(
        each.name
        for each in code.function.blocks[0].instructions
        if each.opcode == "alloca"
        and each.name is not None
        and all(user.opcode in ("load", "store") for user in code.users.get(each.name, ()))
        and is_private(code, each)
    )


def _slot(slots: frozenset[str], pointer: Operand) -> str | None:
    return pointer.name if type(pointer) is Local and pointer.name in slots else None


def _may_point(type: Type) -> bool:
    members = getattr(type, "fields", None) or [getattr(type, "element", None)]
    return isinstance(type, PointerType | ByteType) or any(map(_may_point, filter(None, members)))
