"""All that a module does with the address of one of its globals."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from interp.analysis.code import Code, all_operands, callee_name
from interp.analysis.linkage import is_final, is_local, symbol_of
from interp.ir import (
    Aggregate,
    BlockAddress,
    Expression,
    Function,
    GlobalRef,
    Instruction,
    Local,
    Module,
    Operand,
    Splat,
)
from semantics.types import PointerType

_SAME_OBJECT = ("getelementptr", "bitcast", "addrspacecast", "freeze", "phi", "select")
_COPIES = ("llvm.memcpy.", "llvm.memmove.")
_NO_ACCESS = ("llvm.lifetime.", "llvm.objectsize.", "llvm.prefetch")

Site = tuple[Function, Instruction]


@dataclass(slots=True)
class Usage:
    """Errs towards more use. Once the address escapes, the other facts are incomplete."""

    escapes: bool = False
    is_compared: bool = False
    is_direct: bool = True  # only by name, in plain loads and stores or as the callee
    derives: bool = False  # whether a register ever holds it
    reads: list[Site] = field(default_factory=list)
    writes: list[Site] = field(default_factory=list)
    calls: list[Site] = field(default_factory=list)
    receivers: set[str] = field(default_factory=set)  # the functions that get it as an argument


class Usages:
    def __init__(self, module: Module) -> None:
        self.module = module
        self._codes: dict[Function, Code] = {}
        self._found: dict[str, Usage] = {}
        self._sites: dict[str, list[tuple[Site, int]]] | None = None
        self._in_data: set[str] = set()

    def of(self, name: str) -> Usage:
        """What other modules do with an exported symbol is left out."""
        if name not in self._found:
            self._found[name] = self._follow(name)
        return self._found[name]

    def is_private(self, name: str) -> bool:
        """Whether this module's instructions are all that can get at it."""
        symbol = symbol_of(self.module, name)
        if symbol is None or not is_local(symbol):
            return False
        # The linker's symbols for the ends of a section lead to the data in it.
        is_listed = "section" in symbol.properties and not isinstance(symbol, Function)
        return not is_listed and not self.of(name).escapes

    def code(self, function: Function) -> Code:
        return self._codes.setdefault(function, Code(function))

    def slot_accesses(self, function: Function, pointer: Operand) -> list[Instruction] | None:
        """Its loads and stores, if it is a stack slot that is used in no other way."""
        code = self.code(function)
        slot = code.definitions.get(pointer.name) if isinstance(pointer, Local) else None
        if slot is None or slot.opcode != "alloca":
            return None
        users = code.users[slot.name or ""]
        users = [each for each in users if not callee_name(each).startswith("llvm.lifetime.")]
        is_plain = all(
            each.opcode == "load" or each.opcode == "store" and each.operands[0] != pointer
            for each in users
        )
        return users if is_plain else None

    def _index(self) -> dict[str, list[tuple[Site, int]]]:
        if self._sites is None:
            module, self._sites = self.module, defaultdict(list)
            data = [each.initializer for each in module.variables.values()]
            data += [each.target for each in module.aliases.values()]
            for function in module.functions.values():
                data += function.constants.values()
                for instruction in function.instructions():
                    for index, operand in enumerate(all_operands(instruction)):
                        base, rest = (None, []) if isinstance(operand, Local) else _split(operand)
                        data += rest
                        if base is not None:
                            self._sites[base].append(((function, instruction), index))
            self._in_data = {name for each in data if each for name in names_in(each)}
        return self._sites

    def _follow(self, name: str) -> Usage:
        module, pending = self.module, list(self._index().get(name, ()))
        is_in_text = any(name in line for line in module.assembly)
        is_partial = bool(module.unreadable or module.dump and module.dump.omitted)
        usage = Usage(escapes=name in self._in_data or is_in_text or is_partial)
        usage.is_direct = all(_is_direct(each, index) for (_, each), index in pending)
        seen: set[tuple[Function, str]] = set()
        while pending and not usage.escapes:
            for function, register in self._use(usage, *pending.pop()):
                if (function, register) not in seen:
                    seen.add((function, register))
                    pending += [
                        ((function, user), index)
                        for user in self.code(function).users.get(register, ())
                        for index, each in enumerate(all_operands(user))
                        if isinstance(each, Local) and each.name == register
                    ]
        usage.derives = bool(seen)
        return usage

    def _use(self, usage: Usage, site: Site, index: int) -> list[tuple[Function, str]]:
        """Records one use. Gives the registers that it may put the address in."""
        function, user = site
        if user.call is not None:
            return self._pass(usage, site, index)
        # Through a register, an atomic instruction may also synchronise on other objects.
        if "volatile" in user.flags or user.orderings and isinstance(user.operands[index], Local):
            usage.escapes = True
        elif user.opcode in _SAME_OBJECT and isinstance(user.type, PointerType):
            return [(function, user.name or "")]
        elif user.opcode == "icmp":
            usage.is_compared = True
        elif user.opcode == "store" and index == 0:
            accesses = self.slot_accesses(function, user.operands[1])
            loads = [each for each in accesses or () if each.opcode == "load"]
            usage.escapes = accesses is None or any(e.type != user.operands[0].type for e in loads)
            return [(function, each.name or "") for each in loads]
        elif user.opcode == "store":
            usage.writes.append(site)
        elif user.opcode in ("load", "atomicrmw", "cmpxchg") and index == 0:
            usage.reads.append(site)
            usage.writes += [site] * (user.opcode != "load")
        else:
            usage.escapes = True
        return []

    def _pass(self, usage: Usage, site: Site, index: int) -> list[tuple[Function, str]]:
        function, call = site
        name = callee_name(call)
        callee = self.module.functions.get(name)
        is_plain = getattr(call.operands[-1], "bits", None) == 0 if call.operands else False
        if index == len(call.operands):
            usage.calls.append(site)
        elif index > len(call.operands):
            usage.escapes = True
        elif name.startswith((*_COPIES, "llvm.memset.")) and is_plain:
            (usage.reads if index else usage.writes).append(site)
        elif name.startswith("llvm.threadlocal.address"):
            return [(function, call.name or "")]
        elif callee and is_final(callee) and call.call and call.call.signature == callee.signature:
            usage.escapes = index >= len(callee.parameters)
            usage.receivers.add(name)
            usage.reads += [site] * any("byval" in each.attributes for each in callee.parameters)
            return [(callee, each.name) for each in callee.parameters[index : index + 1]]
        else:
            usage.escapes = not name.startswith(_NO_ACCESS)
        return []


def names_in(constant: Operand) -> Iterator[str]:
    """The globals that it names itself."""
    for each in _symbols_in([constant]):
        yield each.name if isinstance(each, GlobalRef) else each.function


def address_taken(module: Module, function: str) -> set[str]:
    """The blocks of the function for which the module has a `blockaddress`."""
    constants = [each.initializer for each in module.variables.values() if each.initializer]
    for user in (each for body in module.functions.values() for each in body.instructions()):
        constants += all_operands(user)
    found = (each for each in _symbols_in(constants) if isinstance(each, BlockAddress))
    return {each.block for each in found if each.function == function}


def _symbols_in(pending: list[Operand]) -> Iterator[GlobalRef | BlockAddress]:
    while pending:
        match pending.pop():
            case GlobalRef() | BlockAddress() as symbol:
                yield symbol
            case Aggregate(members=members):
                pending += members
            case Splat(member=member):
                pending.append(member)
            case Expression(instruction=instruction):
                pending += instruction.operands


def _is_direct(user: Instruction, index: int) -> bool:
    place = len(user.operands) if user.call else {"load": 0, "store": 1}.get(user.opcode)
    return index == place and isinstance(all_operands(user)[index], GlobalRef)


def _split(operand: Operand) -> tuple[str | None, list[Operand]]:
    """The global that a constant pointer is based on, and the other constants in it."""
    rest: list[Operand] = []
    while isinstance(operand, Expression) and isinstance(operand.type, PointerType):
        if operand.instruction.opcode not in ("getelementptr", "bitcast", "addrspacecast"):
            break
        operand, *indices = operand.instruction.operands
        rest += indices
    return (operand.name, rest) if isinstance(operand, GlobalRef) else (None, [*rest, operand])
