"""One instruction as Python: the quick way, and a detour through the machine where it is needed."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from interp.analysis.code import all_operands, callee_name
from interp.exec.jit.accesses import Accesses
from interp.exec.jit.calls import Calls
from interp.exec.jit.computing import compute, spreads_poison
from interp.exec.jit.handover import Detour
from interp.exec.jit.pointers import Pointers
from interp.exec.jit.symbols import Int, NotCompiled, Opaque, Ptr, Symbol, Symbols, packed
from interp.exec.jit.values import Values
from interp.exec.plain import POISON, UNSET
from interp.ir import Instruction, Local, Operand
from interp.machine.value_attributes import metadata_attributes
from semantics.encoding import leaf_types
from semantics.types import I1, PTR

if TYPE_CHECKING:
    from interp.exec.jit.tier import Tier

_LONGEST = 200  # characters of an expression that is written where it is used
_NEED_A_FRAME = ("llvm.stacksave", "llvm.stackrestore", "llvm.va_start")
_NOT_RULES = frozenset({"atomicrmw", "cmpxchg", "fence", "va_arg", "addrspacecast"})


def needs_frame(instruction: Instruction, is_at_entry: bool) -> bool:
    """Whether compiled code must always hand over at it."""
    if instruction.opcode == "alloca":
        return not is_at_entry or bool(instruction.operands) or instruction.type is not PTR
    is_exotic = instruction.opcode in (
        "indirectbr",
        "callbr",
        "unreachable",
        "landingpad",
        "resume",
    )
    return is_exotic or callee_name(instruction).startswith(_NEED_A_FRAME)


class Instructions:
    def __init__(self, values: Values, tier: Tier) -> None:
        self.values, self.source, self.profile = values, values.source, values.profile
        self.pointers = Pointers(values)
        self.accesses, self.calls = Accesses(self.pointers), Calls(self.pointers, tier)
        self.slots: dict[str, Symbol] = {}  # replaced on each change, since points keep it
        self.owned: list[str] = []  # the regions that end with the call
        self.tier = tier

    def write(self, instruction: Instruction) -> None:
        source, name = self.source, instruction.name
        if instruction.opcode == "alloca":
            self._alloca(instruction)
            return
        if instruction.opcode == "store" and self._store_slot(instruction):
            return
        if instruction.call is not None:
            self.calls.watch_targets(instruction)
        try:
            with source.undone_on_failure():
                if self._is_doubtful(instruction):
                    symbols = self._guarded(instruction)
                else:
                    symbols = self._quick(instruction, None)
        except NotCompiled:
            result = source.named(self._detour(instruction))
            source.facts.close()
            symbols = self._spread(result, instruction)
        if name is None:
            return
        point, types = source.point, list(leaf_types(instruction.type))
        if name not in self.profile.odd and any(map(_may_be_box, symbols)):
            source.point = replace(
                point,
                index=point.index + 1,
                unchecked={name: symbols},
                prepaid=max(point.prepaid - 1, 0),
            )
            symbols = [
                self.values.settled(name, type, each) if _may_be_box(each) else each
                for each, type in zip(symbols, types, strict=True)
            ]
        is_fleeting = self._has_one_use_here(instruction)
        self.values.registers[name] = [
            each
            if is_fleeting and len(packed(each)) < _LONGEST
            else self.values.kept(each, type, name)
            for each, type in zip(symbols, types, strict=True)
        ]

    def _has_one_use_here(self, instruction: Instruction) -> bool:
        users = self.profile.code.users.get(instruction.name or "", [])
        block = self.source.point.block.name
        return (
            len(users) == 1
            and self.profile.homes[users[0]] == block
            and users[0].opcode not in ("phi", "shufflevector")
        )

    def _inputs(self, instruction: Instruction) -> dict[Operand, Symbols]:
        slot, registers = self.profile.slot_of(instruction), self.values.registers
        return {
            each: [self.slots[slot]] if each.name == slot else registers[each.name]
            for each in all_operands(instruction)
            if isinstance(each, Local)
        }

    def _is_doubtful(self, instruction: Instruction) -> bool:
        """Whether it should be ready for values that are not plain."""
        if instruction in self.profile.failed:
            return True
        inputs = [each for symbols in self._inputs(instruction).values() for each in symbols]
        if instruction.opcode == "select" and instruction.operands[0].type is I1:
            inputs = self._inputs(instruction).get(instruction.operands[0], [])
        if (site := instruction.call) and any("byval" in each for each in site.argument_attributes):
            return True
        # A rule says when it makes poison. These may give a box in other ways.
        may_surprise = site is not None or instruction.opcode in ("load", "getelementptr")
        return (
            any(map(_may_be_box, inputs)) or may_surprise and instruction.name in self.profile.odd
        )

    def _quick(self, instruction: Instruction, detour: str | None) -> Symbols:
        opcode = instruction.opcode
        if (slot := self.profile.slot_of(instruction)) is not None:
            self.accesses.require_notes(instruction)
            return [self.values.plain(self.slots[slot], instruction.type)]
        if opcode in ("load", "store"):
            return (self.accesses.load if opcode == "load" else self.accesses.store)(instruction)
        if instruction.call is not None:
            return self.calls.call(instruction, detour)
        if opcode == "getelementptr":
            return self.pointers.getelementptr(instruction)
        if opcode in ("ptrtoint", "ptrtoaddr"):
            return self.pointers.to_integer(instruction)
        if opcode == "inttoptr":
            if metadata_attributes(instruction, self.values.machine.module):
                raise NotCompiled
            return self.pointers.from_integer(instruction)
        if opcode in _NOT_RULES:
            raise NotCompiled
        return compute(self.values, instruction, opcode)

    def _guarded(self, instruction: Instruction) -> Symbols:
        source, result = self.source, self.source.fresh()
        poison, fatal = self.values.boxed(POISON).text, self._fatal_if_poison(instruction)
        if fatal:
            source.line(f"if {' or '.join(f'{v} is {poison}' for v in fatal)}: {result} = {poison}")
        with source.aside("else:") if fatal else nullcontext():
            with source.aside("try:"):
                detour = source.constant(Detour(self.profile.code, instruction, ()))
                symbols = self._quick(instruction, detour)
                texts = list(map(self.values.loose, symbols, leaf_types(instruction.type)))
                source.line(f"{result} = {as_one(texts)}")
            source.line(f"except Leave: {result} = None")
            source.line(f"if {result} is None: {result} = {self._detour(instruction)}")
        if instruction.call is not None:
            source.facts.close()
        return self._spread(result, instruction)

    def _fatal_if_poison(self, instruction: Instruction) -> list[str]:
        """The locals that make the result poison if they are, which spares many a detour."""
        opcode, inputs = instruction.opcode, self._inputs(instruction)
        if opcode in ("load", "store") or opcode in _NOT_RULES or instruction.call is not None:
            return []
        is_step = opcode == "getelementptr" and instruction.type is PTR
        return [
            packed(inputs[each][0])
            for index, each in enumerate(instruction.operands)
            if any(map(_may_be_box, inputs.get(each, ())))
            and (is_step or spreads_poison(self.values, instruction, opcode, index))
        ]

    def _detour(self, instruction: Instruction) -> str:
        inputs = self._inputs(instruction)
        slot = self.profile.slot_of(instruction)
        registers = tuple(each for each in inputs if isinstance(each, Local))
        detour = Detour(self.profile.code, instruction, registers, slot)
        texts = [packed(each) for symbols in inputs.values() for each in symbols]
        return f"detour({self.source.constant(detour)}, room, [{', '.join(texts)}])"

    def _spread(self, result: str, instruction: Instruction) -> Symbols:
        count = len(list(leaf_types(instruction.type)))
        if count == 1:
            return [Opaque(result)]
        return [Opaque(self.source.named(f"{result}[{at}]")) for at in range(count)]

    def _store_slot(self, instruction: Instruction) -> bool:
        if (slot := self.profile.slot_of(instruction)) is None:
            return False
        stored = instruction.operands[0]
        try:
            self.accesses.require_notes(instruction)
            symbol = self.values.kept(self.values.operand(stored)[0], stored.type, slot)
        except NotCompiled:
            self.source.line("raise Leave")
            symbol = self.values.boxed(UNSET)
        self.slots = self.slots | {slot: symbol}
        return True

    def _alloca(self, instruction: Instruction) -> None:
        source, name, world = self.source, instruction.name or "", self.values.world
        if name in self.profile.slots:
            self.slots = self.slots | {name: self.values.boxed(UNSET)}
            return
        origin, size = self.tier.handover.origin_of(self.profile.code, instruction)
        pool = source.constant(world.pool_for(origin, size))
        region = source.named(f"create({source.constant(origin)}, {size}, {pool})")
        root = Int(source.named(f"{region}.base"), 1, world.arena.size, origin.align)
        source.facts.extents[region, root.text] = size
        if instruction in self.profile.code.starts_dead:
            source.line(f"suspend({region}, None)")
        else:
            source.facts.open[region] = True
        self.values.registers[name] = [Ptr(region, root)]
        self.owned.append(region)


def as_one(texts: list[str]) -> str:
    """The lanes and fields of a value as one Python value: a list, unless there is just one."""
    return texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"


def _may_be_box(symbol: Symbol) -> bool:
    return isinstance(symbol, Opaque) and symbol.box is None
