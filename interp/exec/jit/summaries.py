"""All that a function may do to memory, and through which pointers, found without running it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from interp.analysis.code import all_operands, callee_name
from interp.ir import (
    Aggregate,
    Expression,
    Function,
    GlobalRef,
    Instruction,
    Keyword,
    Local,
    Module,
    Operand,
    Splat,
)
from interp.machine.calls import Call
from interp.machine.effects import Effect, Use
from interp.shims import Library
from interp.shims.registry import SHIMS, plain_name
from semantics.rules import is_pure_intrinsic
from semantics.types import ByteType, IntType, PointerType, Type

# Where a pointer comes from: the parameter of that number, or one of these.
STACK, HEAP, GLOBAL, CONSTANT, LOADED = range(-5, 0)  # the heap is that of this call
Roots: TypeAlias = frozenset[int]
# A verb and a root. `keeps` is storing the pointer itself, and `shows` is taking its address.
Deed: TypeAlias = tuple[str, int]
ACCESSES = ("reads", "writes", "frees")

_ANYTHING = (*ACCESSES, "keeps", "shows", "returns")
_VERBS = {
    Use.READ: ["reads"],
    Use.WRITE: ["writes"],
    Use.FREE: ["writes", "frees"],
    Use.CAPTURE: ["keeps"],
}
_NOTHING: Roots = frozenset()


class Summaries:
    def __init__(self, module: Module, library: Library) -> None:
        self.module, self.library = module, library
        # None stands for any function that is pointed at.
        self._deeds: dict[Function | None, set[Deed]] = {}
        self._roots: dict[Function, dict[str, Roots]] = {}
        self._pointed_at: list[Function] | None = None

    def of(self, function: Function) -> set[Deed]:
        """Each summary starts empty and grows until none changes."""
        if function not in self._deeds:
            callers: dict[Function | None, set[Function | None]] = {function: set()}
            order: list[Function | None] = [function]
            for each in order:
                self._deeds[each] = set()
                for callee in self._callees(each):
                    if callee not in callers and callee not in self._deeds:
                        order.append(callee)
                    callers.setdefault(callee, set()).add(each)
            pending = dict.fromkeys(order)
            while pending:
                each = pending.popitem()[0]
                found = self._summarise(each) if each else self._summarise_unknown()
                if found != self._deeds[each]:
                    self._deeds[each] = found
                    pending |= dict.fromkeys(callers[each])
        return self._deeds[function]

    def roots(self, function: Function, operand: Operand) -> Roots:
        if isinstance(operand, Local):
            return self._roots[function].get(operand.name, _NOTHING)
        if isinstance(operand, Keyword) or not _may_point(operand.type):
            return _NOTHING
        if isinstance(operand, Expression) and operand.instruction.opcode == "getelementptr":
            return self.roots(function, operand.instruction.operands[0])
        if not isinstance(operand, GlobalRef):
            return frozenset({LOADED})
        variable = self.module.variables.get(operand.name)
        return frozenset({CONSTANT if variable is not None and variable.constant else GLOBAL})

    def deeds(self, function: Function, instruction: Instruction) -> Iterator[Deed]:
        """Of one instruction. For a call, `returns` says where its result may come from."""
        opcode, operands = instruction.opcode, instruction.operands
        verbs: Iterable[tuple[str, ...]] = ()
        if instruction.call is not None:
            for verb, root in self._call(instruction):
                roots = self.roots(function, operands[root]) if root >= 0 else [root]
                yield from ((verb, each) for each in roots)
        elif opcode in ("load", "ptrtoint", "ptrtoaddr"):
            verbs = [("reads",) if opcode == "load" else ("shows",)]
        elif opcode == "store":
            verbs = [("keeps",), ("writes",)]
        elif opcode in ("atomicrmw", "cmpxchg", "va_arg"):
            verbs = [("reads", "writes"), ("keeps",), ("keeps",)]
            yield from [("reads", LOADED)] * (opcode == "va_arg")
        for operand, some in zip(operands, verbs, strict=False):
            yield from ((verb, root) for root in self.roots(function, operand) for verb in some)

    def _callee(self, call: Instruction) -> Function | None:
        return self.module.functions.get(callee_name(call))

    def _callees(self, function: Function | None) -> set[Function | None]:
        if function is None:
            return {each for each in self._functions_pointed_at() if each.blocks}
        callees = {self._callee(each) for each in function.instructions() if each.call}
        return {each for each in callees if each is None or each.blocks}

    def _functions_pointed_at(self) -> list[Function]:
        if self._pointed_at is None:
            module = self.module
            used = [each.target for each in module.aliases.values()]
            used += [each.initializer for each in module.variables.values() if each.initializer]
            for function in module.functions.values():
                for each in function.instructions():
                    used += all_operands(each)[: len(each.operands) if each.call else None]
            names = _named(used)
            self._pointed_at = [each for each in module.functions.values() if each.name in names]
        return self._pointed_at

    def _summarise_unknown(self) -> set[Deed]:
        found: set[Deed] = set()
        for each in self._functions_pointed_at():
            if each.blocks:
                found |= self._outward(each)
            elif shims := SHIMS.get(plain_name(each.name)):
                frees = any(Effect.FREE in shim.signature.effects for shim in shims)
                roots = [LOADED, *range(len(each.parameters) + _MOST_EXTRA * each.variadic)]
                found |= {(v, root) for v in _ANYTHING for root in roots if v != "frees" or frees}
        return found

    def _outward(self, callee: Function) -> set[Deed]:
        """What its caller sees of a function."""
        copies = [at for at, each in enumerate(callee.parameters) if "byval" in each.attributes]
        found = {("reads", at) for at in copies} | {
            (verb, HEAP if root == STACK or root in copies else root)
            for verb, root in self._deeds[callee]
        }
        if callee.variadic:
            first = len(callee.parameters)
            found |= {("keeps", at) for at in range(first, first + _MOST_EXTRA)}
        return found

    def _call(self, call: Instruction) -> set[Deed]:
        """With the numbers of arguments for roots."""
        assert call.call is not None
        callee, count = self._callee(call), len(call.operands)
        if callee is None or callee.blocks:
            found = self._outward(callee) if callee else self._deeds[None]
            found = found | {("keeps", at) for at in range(_MOST_EXTRA, count)}
            claims = enumerate(call.call.argument_attributes)
            found |= {("reads", at) for at, each in claims if "byval" in each}
            return {(verb, root) for verb, root in found if root < count}
        shim = self.library.find(Call(call, call.call, callee, []))
        if shim is None:
            verbs = ("returns",) if is_pure_intrinsic(callee.name) else _ANYTHING
            return {(verb, root) for verb in verbs for root in (LOADED, *range(count))}
        signature, found = shim.signature, set()
        for at in range(count):
            uses = signature.parameter(at, count).uses
            found |= {(v, at) for use, verbs in _VERBS.items() if use in uses for v in verbs}
            found |= {("returns", at)} if signature.parameter(at, count).is_returned else set()
        if "indirect" in signature.words:
            found |= {("reads", LOADED), ("writes", LOADED)}
        if "frees" in signature.words:
            found.add(("frees", LOADED))
        return found | {("returns", HEAP if "allocates" in signature.words else LOADED)}

    def _summarise(self, function: Function) -> set[Deed]:
        roots = self._roots.setdefault(function, {})
        for index, parameter in enumerate(function.parameters):
            roots[parameter.name] = frozenset([index] * _may_point(parameter.type))
        makers = [each for each in function.instructions() if each.name and _may_point(each.type)]
        users: dict[str, list[Instruction]] = {}
        for each in makers:
            for operand in each.operands:
                if isinstance(operand, Local):
                    users.setdefault(operand.name, []).append(each)
        for each in makers:
            name = each.name or ""
            if not (made := self._made(function, each)) <= roots.get(name, _NOTHING):
                roots[name] = made | roots.get(name, _NOTHING)
                makers += users.get(name, ())
        found: set[Deed] = set()
        for each in function.instructions():
            found.update(deed for deed in self.deeds(function, each) if deed[0] != "returns")
            if each.opcode == "ret" and each.operands:
                found.update(("returns", root) for root in self.roots(function, each.operands[0]))
        # A parameter that was stored may be the pointer that is loaded.
        kept = [root for verb, root in found if verb == "keeps" and root >= 0]
        return found | {(verb, each) for verb, root in found if root == LOADED for each in kept}

    def _made(self, function: Function, instruction: Instruction) -> Roots:
        if instruction.call is not None:
            deeds = self.deeds(function, instruction)
            return frozenset(root for verb, root in deeds if verb == "returns")
        if instruction.opcode == "alloca":
            return frozenset({STACK})
        if instruction.opcode in ("load", "inttoptr", "atomicrmw", "cmpxchg", "va_arg"):
            return frozenset({LOADED})
        return _NOTHING.union(*(self.roots(function, each) for each in instruction.operands))


_MOST_EXTRA = 16  # arguments; any after these count as stored


def _may_point(type: Type) -> bool:
    if isinstance(type, IntType):
        return False
    members = getattr(type, "fields", None) or [getattr(type, "element", None)]
    return isinstance(type, PointerType | ByteType) or any(map(_may_point, filter(None, members)))


def _named(operands: list[Operand]) -> set[str]:
    names = set()
    while operands:
        operand = operands.pop()
        if isinstance(operand, GlobalRef):
            names.add(operand.name)
        elif isinstance(operand, Expression):
            operands += operand.instruction.operands
        elif isinstance(operand, Aggregate):
            operands += operand.members
        elif isinstance(operand, Splat):
            operands.append(operand.member)
    return names
